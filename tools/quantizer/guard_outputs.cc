#include <algorithm>
#include <cmath>
#include <span>

#include "tools/io/format.h"
#include "tools/quantizer/guard.h"

namespace linnet::quantizer {
namespace {

// Enough to rank the nodes. Every selection is then judged on all the samples.
constexpr size_t kRankingSamples = 12;
// Widening a node changes the conversions around it, and so the price of so many on either side.
constexpr int kNeighbours = 3;

// The quick guard measures the harm of so many runs of nodes.
constexpr size_t kStretches = 8;

struct Suspect {
  int node;
  double harm;       // The squared error that it causes alone. Such errors roughly add up.
  double price = 0;  // Of widening it, as a share of the whole cost.

  double harm_for_price() const { return harm / price; }
};

Selection With(Selection narrow, int node, bool is_narrow) {
  narrow[node] = is_narrow;
  return narrow;
}

double SquaredError(const Scheme& scheme, const Selection& narrow, const Judge& judge) {
  constexpr double kRuin = 1e6;  // Keeps sums and differences finite.
  return std::pow(std::min(judge.Compare(*scheme.Simulate(narrow), kRankingSamples).error, kRuin),
                  2);
}

std::vector<Suspect> FindSuspects(const Scheme& scheme, const Selection& narrow, const Judge& judge,
                                  const Progress& progress) {
  const Selection none(narrow.size());
  const double floor = SquaredError(scheme, none, judge);
  const int count = static_cast<int>(std::ranges::count(narrow, true));
  std::vector<Suspect> suspects;
  for (int node = 0; node < std::ssize(narrow); ++node) {
    if (!narrow[node]) continue;
    if (suspects.size() % 20 == 0) {
      progress(
          Format("Measuring each layer's share of the error: %zu of %d", suspects.size(), count));
    }
    const double harm = SquaredError(scheme, With(none, node, true), judge) - floor;
    suspects.push_back({node, std::max(harm, 0.0)});
  }
  return suspects;
}

// What follows magnifies the errors of neighbouring nodes about alike. So each node takes a share
// of its stretch's harm, by its own squared error.
std::vector<Suspect> EstimateSuspects(const Scheme& scheme, const Selection& narrow,
                                      const std::vector<double>& layer_errors, const Judge& judge) {
  std::vector<Suspect> suspects;
  for (int node = 0; node < std::ssize(narrow); ++node) {
    if (narrow[node]) suspects.push_back({node, std::pow(layer_errors[node], 2)});
  }
  const size_t length = DivideRoundingUp(suspects.size(), kStretches);
  for (size_t first = 0; first < suspects.size(); first += length) {
    const auto stretch =
        std::span(suspects).subspan(first, std::min(length, suspects.size() - first));
    Selection alone(narrow.size());
    double own = 0;
    for (const Suspect& suspect : stretch) {
      alone[suspect.node] = true;
      own += suspect.harm;
    }
    const double gain = own > 0 ? SquaredError(scheme, alone, judge) / own : 0;
    for (Suspect& suspect : stretch) suspect.harm *= gain;
  }
  return suspects;
}

void Price(std::span<Suspect> suspects, const Scheme& scheme, const Selection& narrow) {
  // Even a node that is no faster when narrow is smaller.
  constexpr double kLeastPrice = 3e-3;
  const double cost = std::max(scheme.Cost(narrow), 1.0);
  for (Suspect& suspect : suspects) {
    const double wider = scheme.Cost(With(narrow, suspect.node, false));
    suspect.price = std::max(wider / cost - 1, 0.0) + kLeastPrice;
  }
}

// Within the limit a node is widened only if that removes a share of the squared error that is ten
// times its share of the cost.
bool IsBargain(double harm, double error, double price) {
  return harm > 10 * price * error * error;
}

bool IsBargain(const Guarded& wider, const Guarded& narrower, double price) {
  const double before = narrower.verdict.error, after = wider.verdict.error;
  return IsBargain(before * before - after * after, before, price);
}

}  // namespace

Guarded GuardOutputs(const Scheme& scheme, const Selection& narrow, const Judge& judge,
                     double limit, const Worthwhile& worthwhile, const Progress& progress) {
  const auto judged = [&](const Selection& selection) {
    return Guarded{selection, judge.Compare(*scheme.Simulate(selection))};
  };
  Guarded result = judged(narrow);
  if (result.verdict.error <= limit / 2) return result;
  progress(Format("The error is %.3g, and the limit %g", result.verdict.error, limit));

  std::vector<Suspect> suspects = FindSuspects(scheme, narrow, judge, progress), widened;
  Price(suspects, scheme, narrow);
  while (result.verdict.error > limit / 2) {
    std::erase_if(suspects, [&](const Suspect& s) {
      return !worthwhile(With(result.narrow, s.node, false));
    });
    if (suspects.empty()) break;
    const auto place = std::ranges::max_element(suspects, {}, &Suspect::harm_for_price);
    const Suspect best = *place;
    const int index = static_cast<int>(suspects.erase(place) - suspects.begin());
    const double before = result.verdict.error;
    if (before <= limit && !IsBargain(best.harm, before, best.price)) break;
    Guarded wider = judged(With(result.narrow, best.node, false));
    if (before <= limit && !IsBargain(wider, result, best.price)) continue;
    result = std::move(wider);
    widened.push_back(best);
    progress(Format("With %zu kept wider the error is %.3g", widened.size(), result.verdict.error));
    Price({suspects.begin() + std::max(index - kNeighbours, 0),
           suspects.begin() + std::min<int>(index + kNeighbours, std::ssize(suspects))},
          scheme, result.narrow);
  }

  // A late choice may have made an earlier one needless.
  std::ranges::sort(widened, std::greater(), &Suspect::price);
  for (const Suspect& suspect : widened) {
    if (std::pow(result.verdict.error, 2) + suspect.harm / 2 > limit * limit) continue;
    Guarded narrower = judged(With(result.narrow, suspect.node, true));
    if (narrower.verdict.error <= limit && !IsBargain(result, narrower, suspect.price)) {
      result = std::move(narrower);
    }
  }

  // Beside wider nodes, a narrow one may cost more in conversions than it saves.
  for (int node = 0; node < std::ssize(narrow) && result.narrow != narrow; ++node) {
    const Selection selection = With(result.narrow, node, false);
    if (!result.narrow[node] || !worthwhile(selection) ||
        scheme.Cost(selection) > 0.99 * scheme.Cost(result.narrow)) {
      continue;
    }
    if (Guarded wider = judged(selection); wider.verdict.error <= limit) result = std::move(wider);
  }
  return result;
}

Guarded GuardOutputsQuickly(const Scheme& scheme, const Selection& narrow,
                            const std::vector<double>& layer_errors, const Judge& judge,
                            double limit, const Worthwhile& worthwhile) {
  std::vector<Suspect> suspects = EstimateSuspects(scheme, narrow, layer_errors, judge);
  Price(suspects, scheme, narrow);
  std::ranges::sort(suspects, std::greater(), &Suspect::harm_for_price);
  std::vector<Selection> widenings = {narrow};
  for (const Suspect& suspect : suspects) {
    Selection wider = With(widenings.back(), suspect.node, false);
    if (worthwhile(wider)) widenings.push_back(std::move(wider));
  }
  // Bisects for the first that meets the limit, or else the last.
  Guarded result;
  for (size_t low = 0, high = widenings.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    const Verdict verdict = judge.Compare(*scheme.Simulate(widenings[middle]));
    if (verdict.error <= limit || middle + 1 == widenings.size()) {
      result = {widenings[middle], verdict};
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return result;
}

}  // namespace linnet::quantizer
