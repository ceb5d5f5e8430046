#include "tools/quantizer/relative_error.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>

#include "tools/optimizer/layer.h"

namespace linnet::quantizer {
namespace {

// If the numbers are rows of probabilities, the mean squared difference in the worst tenth of rows.
std::optional<double> WorstRowsSquare(const std::vector<float>& wanted,
                                      const std::vector<float>& got, int width) {
  if (width < 2) return {};
  std::vector<double> rows;
  for (size_t first = 0; first < wanted.size(); first += width) {
    double total = 0, squares = 0;
    for (size_t i = first; i < first + width; ++i) {
      if (!(wanted[i] >= 0) || !std::isfinite(got[i])) return {};
      total += wanted[i];
      squares += (got[i] - wanted[i]) * (got[i] - wanted[i]);
    }
    if (std::abs(total - 1) > 1e-3) return {};
    rows.push_back(squares / width);
  }
  const auto worst = static_cast<int>(DivideRoundingUp(std::ssize(rows), 10));
  std::ranges::nth_element(rows, rows.begin() + worst - 1, std::greater());
  return std::accumulate(rows.begin(), rows.begin() + worst, 0.0) / worst;
}

}  // namespace

void RelativeError::Add(const Array& expected, const Array& actual) {
  if (expected.shape != actual.shape) {
    differences_ = kInfinity;
    return;
  }
  const std::vector<float> wanted = RealsOf(expected.AsValue()), got = RealsOf(actual.AsValue());
  double count = 0, differences = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const double x = wanted[i];
    if (!std::isfinite(x)) continue;
    ++count;
    are_scores_ &= x >= 0 && x <= 1;
    sum_ += x;
    squares_ += x * x;
    differences += (got[i] - x) * (got[i] - x);
  }
  if (count == 0) return;
  count_ += count;
  ++samples_;
  const std::optional<double> rows = WorstRowsSquare(wanted, got, expected.shape.channels());
  are_scores_ &= !rows;
  differences_ += std::sqrt(rows.value_or(differences / count));
}

double RelativeError::value() const {
  if (differences_ == 0) return 0;
  if (!std::isfinite(differences_)) return kInfinity;
  // Numbers that are few, or all but equal, have no spread to go by. Their size stands in.
  const double floor = count_ < 16 ? squares_ : 1e-6 * squares_;
  const double spread = std::max(squares_ - sum_ * sum_ / count_, floor);
  return differences_ / samples_ /
         std::max(std::sqrt(spread / count_), are_scores_ ? least_score_spread_ : 0);
}

}  // namespace linnet::quantizer
