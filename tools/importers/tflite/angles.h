#pragma once

#include <numbers>

#include "tools/importers/common/arithmetic.h"

namespace linnet::tflite {

// The angle of the point (x, y), from -pi to pi, as std::atan2 gives it for finite numbers.
inline ValueId Atan2(Lowering& g, ValueId y, ValueId x) {
  using namespace lower;
  using enum StepKind;
  // Adding the reciprocal shows the sign of a zero too.
  const auto is_negative = [&](ValueId value) {
    return Apply(
        g, value,
        {Step::WithImmediate(kDiv, 1, true), Step::Binary(kAdd, 0), Step::WithImmediate(kLess, 0)},
        DType::kBool);
  };
  const ValueId height = Unary(g, kAbs, y);
  const ValueId slope =
      Where(g, WithNumber(g, kEqual, y, 0), height, Div(g, height, Unary(g, kAbs, x)));
  const ValueId acute = Unary(g, kAtan, slope);
  const ValueId angle =
      Where(g, is_negative(x), Affine(g, acute, -1, std::numbers::pi_v<float>), acute);
  return Where(g, is_negative(y), Unary(g, kNeg, angle), angle);
}

}  // namespace linnet::tflite
