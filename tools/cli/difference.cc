#include "tools/cli/difference.h"

#include <algorithm>
#include <cmath>

namespace linnet::cli {
namespace {

struct Difference {
  double largest = 0;   // Infinite if the shapes differ, or only one side is finite.
  double relative = 0;  // To the largest expected magnitude.
  double decibels = 0;  // Of the expected signal over the error.

  Difference(const Array& actual, const Array& expected) {
    if (actual.shape != expected.shape) {
      largest = relative = INFINITY;
      decibels = -INFINITY;
      return;
    }
    const Value ours = actual.AsValue(), theirs = expected.AsValue();
    double scale = 0, signal = 0, noise = 0;
    for (size_t i = 0, count = actual.size(); i < count; ++i) {
      const double x = RealAt(ours, i), y = RealAt(theirs, i);
      if (std::isfinite(y)) {
        scale = std::max(scale, std::abs(y));
        signal += y * y;
      }
      if (x == y || (std::isnan(x) && std::isnan(y))) continue;
      const double error = std::isfinite(x - y) ? std::abs(x - y) : INFINITY;
      largest = std::max(largest, error);
      noise += error * error;
    }
    relative = largest == 0 ? 0 : largest / scale;
    decibels = noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
  }
};

}  // namespace

Table DifferenceTable(const char* subject) {
  return Table({subject, "tensor", ">max error", ">relative", ">SNR dB", "name"});
}

double AddDifference(Table& table, const std::string& subject, const char* name,
                     const Array& actual, const Array& expected) {
  const Difference difference(actual, expected);
  std::string tensor = TensorText(actual.encoding.type, actual.shape);
  if (actual.shape != expected.shape)
    tensor += Format(", not %s", ShapeText(expected.shape).c_str());
  table.Add({subject, tensor, Format("%.3g", difference.largest),
             Format("%.2e", difference.relative),
             difference.largest == 0 ? "exact" : Format("%.1f", difference.decibels), name});
  return difference.relative;
}

}  // namespace linnet::cli
