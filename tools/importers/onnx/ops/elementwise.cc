#include <limits>

#include "tools/importers/onnx/op_table.h"

namespace linnet::onnx {
namespace {

using enum StepKind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void ApplySteps(Call& call, const Program& steps, const Output& output = {}) {
  call.Out(Apply(call.g, call.In(), steps, output));
}

void ApplyUnary(Call& call, StepKind kind, float a = 0, float b = 0) {
  call.Out(Unary(call.g, kind, call.In(), a, b));
}

void ApplyBinary(Call& call, StepKind kind) {
  if (call.opset() < 7) call.Accept({"broadcast"});  // Without an `axis` it is NumPy's.
  call.Out(Binary(call.g, kind, call.In(0), call.In(1)));
}

template <StepKind kKind>
void LowerUnary(Call& call) {
  ApplyUnary(call, kKind);
}

template <StepKind kKind>
void LowerBinary(Call& call) {
  ApplyBinary(call, kKind);
}

template <StepKind kKind>
void LowerSwapped(Call& call) {
  call.Out(Binary(call.g, kKind, call.In(1), call.In(0)));
}

ValueId CombineAll(Call& call, StepKind kind) {
  ValueId result = call.In(0);
  for (const ValueId input : call.InputsFrom(1)) result = Binary(call.g, kind, result, input);
  return result;
}

void LowerMod(Call& call) { ApplyBinary(call, call.Flag("fmod") ? kTruncMod : kFloorMod); }

void LowerBitShift(Call& call) {
  call.Text("direction");  // It has no default.
  ApplyBinary(call, call.Choice("direction", {"LEFT", "RIGHT"}) == 0 ? kShiftLeft : kShiftRight);
}

void LowerRelu(Call& call) {
  if (IsFloat(call.g.type(call.In()))) return ApplyUnary(call, kClamp, 0, kInfinity);
  call.Out(WithNumber(call.g, kMax, call.In(), 0));
}

void LowerClip(Call& call) {
  Lowering& g = call.g;
  ValueId x = call.In();
  if (call.opset() < 11) {
    return ApplyUnary(call, kClamp, call.Float("min", -kInfinity), call.Float("max", kInfinity));
  }
  const ValueId low = call.Optional(1), high = call.Optional(2);
  const auto is_fixed = [&](ValueId id) {
    return id == kNoValue || (g.is_constant(id) && g.shape(id).Elements() == 1);
  };
  if (g.type(x) != DType::kFloat64 && IsFloat(g.type(x)) && is_fixed(low) && is_fixed(high)) {
    return ApplyUnary(call, kClamp, low == kNoValue ? -kInfinity : g.Reals(low, "min")[0],
                      high == kNoValue ? kInfinity : g.Reals(high, "max")[0]);
  }
  if (low != kNoValue) x = Binary(g, kMax, x, low);
  call.Out(high == kNoValue ? x : Binary(g, kMin, x, high));
}

void LowerPrelu(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In(0);
  ValueId slope = call.In(1);
  if (call.opset() < 7 && g.rank(slope) == 1 && g.rank(x) > 1) {
    slope = AlongAxis(g, slope, 1, g.rank(x));
  }
  call.Out(Binary(g, kPrelu, x, slope));
}

void LowerSelu(Call& call) {
  ApplySteps(call, {Step::Unary(kElu, call.Float("alpha", 1.67326319f)),
                    Step::Unary(kAffine, call.Float("gamma", 1.05070102f))});
}

void LowerCelu(Call& call) {
  const float alpha = call.Float("alpha", 1);
  if (!(alpha > 0)) Fail(Unsupported("alpha is not positive"));
  ApplySteps(call,
             {Step::Unary(kAffine, 1 / alpha), Step::Unary(kElu, 1), Step::Unary(kAffine, alpha)});
}

void LowerGelu(Call& call) {
  ApplyUnary(call, call.Choice("approximate", {"none", "tanh"}) == 0 ? kGelu : kGeluTanh);
}

template <StepKind kKind>
void LowerBiasedGelu(Call& call) {
  const ValueId x = call.Has(1) ? Add(call.g, call.In(0), call.In(1)) : call.In(0);
  call.Out(Unary(call.g, kKind, x));
}

void LowerThresholdedRelu(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In();
  const ValueId is_below = WithNumber(g, kLessEqual, x, call.Float("alpha", 1));
  call.Out(Where(g, is_below, g.Scalar(0, g.type(x)), x));
}

void LowerShrink(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In();
  const float bias = call.Float("bias", 0), limit = call.Float("lambd", 0.5f);
  const ValueId real = IsFloat(g.type(x)) ? x : Cast(g, x, DType::kFloat64);
  const ValueId upper = Where(g, WithNumber(g, kLessEqual, real, limit), g.Scalar(0, g.type(real)),
                              Affine(g, real, 1, -bias));
  const ValueId is_low = WithNumber(g, kLess, real, -limit);
  call.Out(Cast(g, Where(g, is_low, Affine(g, real, 1, bias), upper), g.type(x)));
}

void LowerIsInf(Call& call) {
  const float low = call.Flag("detect_negative", true) ? -kInfinity : 0;
  const float high = call.Flag("detect_positive", true) ? kInfinity : 0;
  ApplySteps(
      call,
      {Step::Unary(kClamp, low, high), Step::Unary(kAbs), Step::WithImmediate(kEqual, kInfinity)},
      DType::kBool);
}

void CastTo(Call& call, DType type) {
  call.Accept({"saturate", "round_mode"});  // These concern only 8-bit floats.
  const ValueId x = call.In();
  call.Out(Cast(call.g, type == DType::kFloat32 ? call.FloatTwinOr(x) : x, type));
}

void LowerDropout(Call& call) {
  Lowering& g = call.g;
  call.Accept({"ratio", "seed"});
  call.Optional(1);
  const bool trains = call.Has(2) ? g.Integers(call.In(2), "training_mode") != Integers{0}
                                  : call.opset() < 7 && !call.Flag("is_test");
  if (trains) Fail(Unsupported("training mode"));
  const ValueId x = call.Stored();
  call.Out(x);
  if (call.Wants(1)) {
    const ValueId kept = g.Scalar(1, call.opset() < 10 ? g.type(x) : DType::kBool);
    call.Out(1, BroadcastTo(g, kept, Dims(g, x)));
  }
}

constexpr char kCore[] = "Elementwise";

constexpr OnnxOp kOps[] = {
    {"Abs", kCore, LowerUnary<kAbs>},
    {"Acos", kCore, LowerUnary<kAcos>},
    {"Acosh", kCore, LowerUnary<kAcosh>},
    {"Add", kCore, LowerBinary<kAdd>},
    {"And", kCore, LowerBinary<kBitAnd>},
    {"Asin", kCore, LowerUnary<kAsin>},
    {"Asinh", kCore, LowerUnary<kAsinh>},
    {"Atan", kCore, LowerUnary<kAtan>},
    {"Atanh", kCore, LowerUnary<kAtanh>},
    {"BitShift", kCore, LowerBitShift},
    {"BitwiseAnd", kCore, LowerBinary<kBitAnd>},
    {"BitwiseNot", kCore, [](Call& c) { ApplySteps(c, {Step::WithImmediate(kBitXor, -1)}); }},
    {"BitwiseOr", kCore, LowerBinary<kBitOr>},
    {"BitwiseXor", kCore, LowerBinary<kBitXor>},
    {"Cast", kCore, [](Call& c) { CastTo(c, ElementType(c.Int("to"))); }},
    {"CastLike", kCore, [](Call& c) { CastTo(c, c.g.type(c.Stored(1))); }},
    {"Ceil", kCore, LowerUnary<kCeil>},
    {"Celu", kCore, LowerCelu},
    {"Clip", kCore, LowerClip},
    {"Cos", kCore, LowerUnary<kCos>},
    {"Cosh", kCore, LowerUnary<kCosh>},
    {"Div", kCore, LowerBinary<kDiv>},
    {"Dropout", "", LowerDropout},
    {"Elu", kCore, [](Call& c) { ApplyUnary(c, kElu, c.Float("alpha", 1)); }},
    {"Equal", kCore, LowerBinary<kEqual>},
    {"Erf", kCore, LowerUnary<kErf>},
    {"Exp", kCore, LowerUnary<kExp>},
    {"Floor", kCore, LowerUnary<kFloor>},
    {"Gelu", kCore, LowerGelu},
    {"Greater", kCore, LowerSwapped<kLess>},
    {"GreaterOrEqual", kCore, LowerSwapped<kLessEqual>},
    {"HardSigmoid", kCore,
     [](Call& c) { ApplyUnary(c, kHardSigmoid, c.Float("alpha", 0.2f), c.Float("beta", 0.5f)); }},
    {"HardSwish", kCore, [](Call& c) { ApplyUnary(c, kHardSwish, 1.0f / 6, 0.5f); }},
    {"Identity", "", [](Call& c) { c.Out(c.Stored()); }},
    {"IsInf", kCore, LowerIsInf},
    {"IsNaN", kCore, [](Call& c) { c.Out(Binary(c.g, kNotEqual, c.In(), c.In())); }},
    {"LeakyRelu", kCore,
     [](Call& c) { c.Out(WithNumber(c.g, kPrelu, c.In(), c.Float("alpha", 0.01f))); }},
    {"Less", kCore, LowerBinary<kLess>},
    {"LessOrEqual", kCore, LowerBinary<kLessEqual>},
    {"Log", kCore, LowerUnary<kLog>},
    {"Max", kCore, [](Call& c) { c.Out(CombineAll(c, kMax)); }},
    {"Mean", kCore,
     [](Call& c) { c.Out(WithNumber(c.g, kDiv, CombineAll(c, kAdd), c.input_count())); }},
    {"Min", kCore, [](Call& c) { c.Out(CombineAll(c, kMin)); }},
    {"Mish", kCore, [](Call& c) { ApplySteps(c, kMish); }},
    {"Mod", kCore, LowerMod},
    {"Mul", kCore, LowerBinary<kMul>},
    {"Neg", kCore, LowerUnary<kNeg>},
    {"Not", kCore, [](Call& c) { c.Out(WithNumber(c.g, kEqual, c.In(), 0)); }},
    {"Or", kCore, LowerBinary<kBitOr>},
    {"PRelu", kCore, LowerPrelu},
    {"Pow", kCore, LowerBinary<kPow>},
    {"Reciprocal", kCore, [](Call& c) { ApplySteps(c, {Step::WithImmediate(kDiv, 1, true)}); }},
    {"Relu", kCore, LowerRelu},
    {"Round", kCore, LowerUnary<kRound>},
    {"Selu", kCore, LowerSelu},
    {"Shrink", "Elementwise Select", LowerShrink},
    {"Sigmoid", kCore, LowerUnary<kSigmoid>},
    {"Sign", kCore, LowerUnary<kSign>},
    {"Sin", kCore, LowerUnary<kSin>},
    {"Sinh", kCore, LowerUnary<kSinh>},
    {"Softplus", kCore, LowerUnary<kSoftplus>},
    {"Softsign", kCore, [](Call& c) { ApplySteps(c, kSoftsign); }},
    {"Sqrt", kCore, LowerUnary<kSqrt>},
    {"Sub", kCore, LowerBinary<kSub>},
    {"Sum", kCore, [](Call& c) { c.Out(CombineAll(c, kAdd)); }},
    {"Swish", kCore, [](Call& c) { ApplyUnary(c, kSwish, c.Float("alpha", 1)); }},
    {"Tan", kCore, LowerUnary<kTan>},
    {"Tanh", kCore, LowerUnary<kTanh>},
    {"ThresholdedRelu", "Elementwise Select", LowerThresholdedRelu},
    {"Where", "Select", [](Call& c) { c.Out(Where(c.g, c.In(0), c.In(1), c.In(2))); }},
    {"Xor", kCore, LowerBinary<kBitXor>},
    {"com.microsoft.BiasGelu", kCore, LowerBiasedGelu<kGelu>},
    {"com.microsoft.FastGelu", kCore, LowerBiasedGelu<kGeluTanh>},
    {"com.microsoft.Gelu", kCore, LowerUnary<kGelu>},
    {"com.microsoft.QuickGelu", kCore,
     [](Call& c) { ApplyUnary(c, kSwish, c.Float("alpha", 1.702f)); }},
};

}  // namespace

OpFamily ElementwiseOps() { return kOps; }

}  // namespace linnet::onnx
