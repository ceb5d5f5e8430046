#include "tools/optimizer/steps.h"

#include <algorithm>
#include <cmath>

#include "runtime/graph/elements.h"
#include "tools/graph/error.h"

namespace linnet {

using enum StepKind;

namespace {

bool IsPowerOfTwo(float number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5f;
}

std::optional<Step> Merged(const Step& first, const Step& second) {
  if (first.kind == kClamp && second.kind == kClamp) {
    const auto clamp = [&](float x) { return std::min(std::max(x, second.a), second.b); };
    return Step::Unary(kClamp, clamp(first.a), clamp(first.b));
  }
  const auto next = AsLinear(second);
  if (first.kind != kAffine || !next) return {};
  if (second.kind == kDiv) {
    if (first.a != second.a || first.b != 0) return {};
    return Step::Unary(kAffine, 1, 0);
  }
  // Offsets that cancel are there to round.
  const Linear both = Linear{first.a, first.b}.Then(*next);
  const bool cancels = std::abs(both.b) * 1024 < std::abs(next->b);
  if (cancels || !std::isnormal(both.a) || !std::isfinite(both.b)) return {};
  return Step::Unary(kAffine, both.a, both.b);
}

bool ClampsNothing(const Step& step, Interval interval, float slack) {
  return step.kind == kClamp && step.a <= interval.min + slack && step.b >= interval.max - slack;
}

}  // namespace

Step Canonical(const Step& step) {
  if (step.reads_input()) {
    const bool commutes = step.kind == kAdd || step.kind == kMul;
    return Step::Binary(step.kind, step.operand, step.swapped != 0 && !commutes);
  }
  if (const auto linear = AsLinear(step); linear && (step.kind != kDiv || IsPowerOfTwo(step.a))) {
    return Step::Unary(kAffine, linear->a, linear->b);
  }
  if (step.kind == kMax && !std::isnan(step.a)) return Step::Unary(kClamp, step.a, kInfinity);
  if (step.kind == kMin && !std::isnan(step.a)) return Step::Unary(kClamp, -kInfinity, step.a);
  if (step.kind == kPow && step.swapped == 0 && step.a == 2) return Step::Unary(kSquare);
  if (step.kind == kPow && step.swapped == 0 && step.a == 0.5f) return Step::Unary(kSqrt);
  return step;
}

Steps StepsOf(const Program& program, const Node& node) {
  Steps steps(program.begin(), program.end());
  for (Step& step : steps) {
    if (step.reads_input()) step.operand = node.inputs[step.operand];
  }
  return steps;
}

Program ProgramOf(const Steps& steps, std::vector<ValueId>& inputs, size_t first_operand) {
  if (steps.size() > kMaxSteps) Fail(Unsupported("too many steps for one node"));
  Program program;
  for (Step step : steps) {
    if (step.reads_input()) {
      size_t index = first_operand;
      while (index < inputs.size() && inputs[index] != step.operand) ++index;
      inputs.resize(std::max(inputs.size(), index + 1), kNoValue);
      inputs[index] = std::exchange(step.operand, static_cast<int32_t>(index));
    }
    program.push_back(step);
  }
  return program;
}

bool HasJumps(const Step& step) {
  return (step.kind >= kFloorDiv && step.kind <= kLastBinary) ||
         (step.kind >= kSign && step.kind <= kRound);
}

std::optional<Linear> AsLinear(const Step& step) {
  if (step.reads_input() || !std::isfinite(step.a)) return {};
  switch (step.kind) {
    case kAffine:
      return Linear{step.a, step.b};
    case kNeg:
      return Linear{-1, 0};
    case kAdd:
      return Linear{1, step.a};
    case kSub:
      return step.swapped != 0 ? Linear{-1, step.a} : Linear{1, -step.a};
    case kMul:
      return Linear{step.a, 0};
    case kDiv:
      if (step.swapped != 0 || !std::isnormal(1 / step.a)) return {};
      return Linear{1 / step.a, 0};
    default:
      return {};
  }
}

bool IsPerChannel(const Value& operand, const Shape& shape) {
  const int64_t count = operand.shape.Elements();
  return operand.is_constant() && operand.shape.rank() <= shape.rank() &&
         operand.shape.channels() == count && (count == 1 || count == shape.channels());
}

std::optional<std::vector<Linear>> AsChannelLinear(const GraphView& graph, const Step& step,
                                                   const Shape& shape) {
  if (shape.channels() <= 0) return {};
  if (step.reads_input() && !IsPerChannel(graph[step.operand], shape)) return {};
  std::vector<Linear> channels;
  for (int64_t channel = 0; channel < shape.channels(); ++channel) {
    Step scalar = step;
    if (step.reads_input()) {
      const Value& operand = graph[step.operand];
      scalar.operand = Step::kImmediate;
      scalar.a = static_cast<float>(RealAt(operand, channel % operand.shape.Elements()));
    }
    const auto linear = AsLinear(scalar);
    if (!linear) return {};
    channels.push_back(*linear);
  }
  return channels;
}

Interval Representable(const Value& value) {
  const Quantization& quantization = value.quantization;
  if (quantization.scale <= 0) return {};
  const IntegerRange range = RangeOf(value.type);
  const auto real = [&](int64_t stored) {
    return static_cast<float>((static_cast<double>(stored) - quantization.zero_point) *
                              quantization.scale);
  };
  return {real(range.min), real(range.max)};
}

Interval BoundsAfter(const Steps& steps) {
  if (steps.empty()) return {};
  switch (const Step& last = steps.back(); last.kind) {
    case kClamp:
      return {std::min(last.a, last.b), last.b};
    case kSigmoid:
    case kHardSigmoid:
      return {0, 1};
    case kTanh:
      return {-1, 1};
    case kAbs:
    case kSquare:
    case kExp:
    case kSoftplus:
      return {0, kInfinity};
    default:
      return {};
  }
}

Steps Joined(Steps first, const Value& between, const Steps& second) {
  const Interval range = Representable(between);
  const Step clamp = Step::Unary(kClamp, range.min, range.max);
  // A sigmoid's 1 is stored as 255/256, which is rounding rather than clamping.
  if (!ClampsNothing(clamp, BoundsAfter(first), between.quantization.scale)) first.push_back(clamp);
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Steps Simplified(const Steps& steps, const Value& output) {
  Steps result;
  for (const Step& given : steps) {
    Step step = Canonical(given);
    if (const auto merged = result.empty() ? std::nullopt : Merged(result.back(), step)) {
      step = *merged;
      result.pop_back();
    }
    if (step == Step::Unary(kAffine, 1, 0) || ClampsNothing(step, BoundsAfter(result), 0)) continue;
    result.push_back(step);
  }
  const float rounded_away = 0.49f * output.quantization.scale;
  if (!result.empty() && ClampsNothing(result.back(), Representable(output), rounded_away)) {
    result.pop_back();
  }
  return result;
}

}  // namespace linnet
