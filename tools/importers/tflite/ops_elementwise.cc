#include <algorithm>
#include <cmath>

#include "ops/elementwise.h"
#include "tools/importers/tflite/angles.h"
#include "tools/importers/tflite/op_table.h"
#include "tools/importers/tflite/tensors.h"

namespace linnet::tflite {
namespace {

using namespace lower;

using enum StepKind;

void SetUnary(Operator& op, const Program& steps) { op.Set(Apply(op.g, op.In(), steps, op.Out())); }

void SetBinary(Operator& op, StepKind kind, bool swapped, const Program& then = {}) {
  Program steps = {Step::Binary(kind, 1, swapped)};
  for (const Step& step : then) steps.push_back(step);
  op.Set(op.g.Add(Elementwise{steps}, {op.In(0), op.In(1)}, op.Out()));
}

template <StepKind kKind, float kA = 0.f, float kB = 0.f>
void LowerUnary(Operator& op) {
  SetUnary(op, {Step::Unary(kKind, kA, kB)});
}

template <StepKind kKind, bool kSwapped = false>
void LowerBinary(Operator& op) {
  SetBinary(op, kKind, kSwapped);
}

template <StepKind kKind, class Options>
void LowerWithActivation(Operator& op) {
  SetBinary(op, kKind, false, StepsOf(op.Options<Options>().activation()));
}

void LowerLeakyRelu(Operator& op) {
  SetUnary(op, {Step::WithImmediate(kPrelu, op.Options<fb::LeakyReluOptions>().alpha())});
}

void LowerGelu(Operator& op) {
  SetUnary(op, {Step::Unary(op.Options<fb::GeluOptions>().approximate() ? kGeluTanh : kGelu)});
}

void LowerAddN(Operator& op) {
  ValueId sum = op.RealIn(0);
  for (int i = 1; i < op.inputs(); ++i) sum = Add(op.g, sum, op.In(i));
  op.Set(sum);
}

// With eight bits, a cast would not wrap and quantizing would not saturate where the source does.
void RefuseSubByteOutput(const Operator& op) {
  if (IsSubByte(op.scope.Tensor(op.OutputTensor(0)))) Fail(Unsupported("results of under 8 bits"));
}

// Quantization means nothing to a cast.
void LowerCast(Operator& op) {
  op.Options<fb::CastOptions>();
  RefuseSubByteOutput(op);
  if (op.TakesComplex() != IsComplex(op.scope.Tensor(op.OutputTensor(0)))) {
    Fail(Unsupported("casts between real and complex numbers"));
  }
  op.SetCopy(Cast(op.g, WithQuantization(op.g, op.RealOrComplexIn(), {}), op.Out().type));
}

void LowerQuantize(Operator& op) {
  RefuseSubByteOutput(op);
  op.Set(op.In());
}

// LiteRT divides floats as doubles, so a quotient just short of a whole number is not rounded up.
void LowerFloorDiv(Operator& op) {
  const ValueId x = op.g[op.In()].is_real() ? Cast(op.g, op.In(), DType::kFloat64) : op.In();
  op.Set(Binary(op.g, kFloorDiv, x, op.In(1), op.Out()));
}

void LowerRightShift(Operator& op) {
  const auto most = static_cast<float>(8 * SizeOf(op.Out().type) - 1);
  op.Set(Binary(op.g, kShiftRight, op.In(0), Unary(op.g, kClamp, op.In(1), 0, most)));
}

void LowerDequantize(Operator& op) {
  if (op.g.is_constant(op.In()) && op.Out().type == DType::kFloat32) {
    op.scope.BindingOf(op.OutputTensor(0)) = {.stored = op.In()};
  } else {
    op.Set(op.In());
  }
}

void LowerFakeQuant(Operator& op) {
  const auto& options = op.Options<fb::FakeQuantOptions>();
  if (options.narrow_range() || options.bits() < 2 || options.bits() > 16 ||
      !(options.low() < options.high())) {
    Fail(Unsupported("a narrow or empty range, or %d bits", options.bits()));
  }
  const auto levels = static_cast<float>((1 << options.bits()) - 1);
  const float scale = (options.high() - options.low()) / levels;
  const float low = -std::clamp(std::round(-options.low() / scale), 0.f, levels) * scale;
  SetUnary(op, {Step::Unary(kAffine, 1 / scale, 0.5f - low / scale), Step::Unary(kFloor),
                Step::Unary(kClamp, 0, levels), Step::Unary(kAffine, scale, low)});
}

void SetSelected(Operator& op, ValueId condition) {
  op.Set(Where(op.g, condition, Cast(op.g, op.In(1), op.Out()), Cast(op.g, op.In(2), op.Out())));
}

// A list as the condition picks whole rows.
void LowerSelect(Operator& op) {
  const ValueId condition = op.In(0);
  const int rank = op.g.rank(op.In(1));
  SetSelected(
      op, op.g.rank(condition) == 1 && rank > 1 ? AlongAxis(op.g, condition, 0, rank) : condition);
}

constexpr const char* kCore = "Elementwise";

constexpr OpEntry kOps[] = {
    {"ABS", kCore, LowerUnary<kAbs>},
    {"ADD", kCore, LowerWithActivation<kAdd, fb::AddOptions>},
    {"ADD_N", kCore, LowerAddN},
    {"ATAN2", "Elementwise Select", [](Operator& op) { op.Set(Atan2(op.g, op.In(0), op.In(1))); }},
    {"BITWISE_XOR", kCore, LowerBinary<kBitXor>},
    {"CAST", kCore, LowerCast},
    {"CEIL", kCore, LowerUnary<kCeil>},
    {"COS", kCore, LowerUnary<kCos>},
    {"DENSIFY", "", [](Operator& op) { op.scope.BindingOf(op.OutputTensor(0)) = {op.In()}; }},
    {"DEQUANTIZE", kCore, LowerDequantize},
    {"DIV", kCore, LowerWithActivation<kDiv, fb::DivOptions>},
    {"ELU", kCore, LowerUnary<kElu, 1.f>},
    {"EQUAL", kCore, LowerBinary<kEqual>},
    {"EXP", kCore, LowerUnary<kExp>},
    {"FAKE_QUANT", kCore, LowerFakeQuant},
    {"FLOOR", kCore, LowerUnary<kFloor>},
    {"FLOOR_DIV", kCore, LowerFloorDiv},
    {"FLOOR_MOD", kCore, LowerBinary<kFloorMod>},
    {"GELU", kCore, LowerGelu},
    {"GREATER", kCore, LowerBinary<kLess, true>},
    {"GREATER_EQUAL", kCore, LowerBinary<kLessEqual, true>},
    {"HARD_SWISH", kCore, LowerUnary<kHardSwish, 1.f / 6, 0.5f>},
    {"LEAKY_RELU", kCore, LowerLeakyRelu},
    {"LESS", kCore, LowerBinary<kLess>},
    {"LESS_EQUAL", kCore, LowerBinary<kLessEqual>},
    {"LOG", kCore, LowerUnary<kLog>},
    {"LOGICAL_AND", kCore, LowerBinary<kBitAnd>},
    {"LOGICAL_NOT", kCore, [](Operator& op) { SetUnary(op, {Step::WithImmediate(kEqual, 0)}); }},
    {"LOGICAL_OR", kCore, LowerBinary<kBitOr>},
    {"LOGISTIC", kCore, LowerUnary<kSigmoid>},
    {"MAXIMUM", kCore, LowerBinary<kMax>},
    {"MINIMUM", kCore, LowerBinary<kMin>},
    {"MUL", kCore, LowerWithActivation<kMul, fb::MulOptions>},
    {"NEG", kCore, LowerUnary<kNeg>},
    {"NOT_EQUAL", kCore, LowerBinary<kNotEqual>},
    {"POW", kCore, LowerBinary<kPow>},
    {"PRELU", kCore, LowerBinary<kPrelu>},
    {"QUANTIZE", kCore, LowerQuantize},
    {"RELU", kCore, LowerUnary<kClamp, 0.f, INFINITY>},
    {"RELU6", kCore, LowerUnary<kClamp, 0.f, 6.f>},
    {"RELU_0_TO_1", kCore, LowerUnary<kClamp, 0.f, 1.f>},
    {"RELU_N1_TO_1", kCore, LowerUnary<kClamp, -1.f, 1.f>},
    {"RIGHT_SHIFT", kCore, LowerRightShift},
    {"ROUND", kCore, LowerUnary<kRound>},
    {"RSQRT", kCore, LowerUnary<kRsqrt>},
    {"SELECT", "Select", LowerSelect},
    {"SELECT_V2", "Select", [](Operator& op) { SetSelected(op, op.In(0)); }},
    {"SIGN", kCore, LowerUnary<kSign>},
    {"SIN", kCore, LowerUnary<kSin>},
    {"SQRT", kCore, LowerUnary<kSqrt>},
    {"SQUARE", kCore, LowerUnary<kSquare>},
    {"SQUARED_DIFFERENCE", kCore,
     [](Operator& op) { SetBinary(op, kSub, false, {Step::Unary(kSquare)}); }},
    {"SUB", kCore, LowerWithActivation<kSub, fb::SubOptions>},
    {"TANH", kCore, LowerUnary<kTanh>},
};

}  // namespace

std::span<const OpEntry> ElementwiseOps() { return kOps; }

}  // namespace linnet::tflite
