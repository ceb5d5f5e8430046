#include <cmath>

#include "ops/elementwise.h"
#include "tools/importers/paddle/op_table.h"

namespace linnet::paddle {
namespace {

using namespace lower;

using enum StepKind;

void SetSteps(Call& c, const Program& steps) { c.Set(Apply(c.g, c.In(), steps)); }
void SetStep(Call& c, StepKind kind, float a = 0, float b = 0) {
  SetSteps(c, {Step::Unary(kind, a, b)});
}

template <StepKind kKind, float kA = 0.f, float kB = 0.f>
void LowerUnary(Call& c) {
  SetStep(c, kKind, kA, kB);
}

// The operand of the lower rank lines up with the other from `axis` on.
template <StepKind kKind, bool kSwapped = false>
void LowerBinary(Call& c) {
  Lowering& g = c.g;
  ValueId x = c.In("X"), y = c.In("Y");
  ValueId& smaller = g.rank(x) < g.rank(y) ? x : y;
  const int rank = std::max(g.rank(x), g.rank(y)), own = g.rank(smaller), axis = c.Int("axis", -1);
  if (axis >= 0 && own < rank) {
    const int room = rank - Axis(axis, rank);
    smaller = DropAxes(g, InsertAxes(g, smaller, Iota(own, room)), Iota(room, own));
  }
  if (kSwapped) std::swap(x, y);
  c.Set(Binary(g, kKind, x, y, g[y].is_real() && !g[x].is_real() ? Output(c.OutType()) : Output()));
}

void LowerScale(Call& c) {
  const float bias = c.Real("bias", 0), scale = c.Real("scale", 1, {"ScaleTensor"});
  c.Set(Affine(c.g, c.In(), scale, c.Flag("bias_after_scale", true) ? bias : bias * scale));
}

void LowerHardSwish(Call& c) {
  const float threshold = c.Real("threshold", 6), scale = c.Real("scale", 6);
  const ValueId y = Unary(c.g, kHardSwish, c.In(), 1 / threshold, c.Real("offset", 3) / threshold);
  c.Set(Affine(c.g, y, threshold / scale));
}

// Above the threshold Paddle gives x, which differs by less than rounding if that is high enough.
void CheckSoftplusThreshold(Call& c) {
  if (c.Real("threshold", 20) < 15) Fail(Unsupported("a threshold below 15"));
}

void LowerSoftplus(Call& c) {
  CheckSoftplusThreshold(c);
  const float beta = c.Real("beta", 1);
  c.Set(Affine(c.g, Unary(c.g, kSoftplus, Affine(c.g, c.In(), beta)), 1 / beta));
}

void LowerMish(Call& c) {
  CheckSoftplusThreshold(c);
  SetSteps(c, kMish);
}

void LowerSelu(Call& c) {
  SetSteps(c, {Step::Unary(kElu, c.Real("alpha", 1.67326324)),
               Step::Unary(kAffine, c.Real("scale", 1.05070099))});
}

void LowerPrelu(Call& c) {
  const ValueId x = c.In(), alpha = c.In("Alpha");
  const int axis = c.ChannelsFirst() ? 1 : -1,
            mode = c.Choice("mode", {"all", "channel", "element"});
  const ValueId slopes = mode == 0   ? ReshapeAs(c.g, alpha, {})
                         : mode == 1 ? AlongAxis(c.g, alpha, axis, c.g.rank(x))
                                     : alpha;
  c.Set(Binary(c.g, kPrelu, x, slopes));
}

void LowerDropout(Call& c) {
  const float kept = 1 - c.Real("dropout_prob", 0.5);
  const bool downgrades =
      c.Choice("dropout_implementation", {"downgrade_in_infer", "upscale_in_train"}) == 0;
  c.Accept({"Seed"});
  c.Set(Affine(c.g, c.In(), downgrades ? kept : 1));
}

void LowerCast(Call& c) {
  c.Accept({"in_dtype"});
  c.Set(Cast(c.g, c.In(), ElementType(c.Int("out_dtype", -1))));
}

void LowerSum(Call& c) {
  ValueId sum = kNoValue;
  for (const ValueId term : c.All("X")) sum = sum == kNoValue ? term : Add(c.g, sum, term);
  c.Set(sum);
}

constexpr const char* kCore = "Elementwise";

constexpr OpEntry kOps[] = {
    {"abs", "abs X", kCore, LowerUnary<kAbs>},
    {"assign", "assign X", "", [](Call& c) { c.Set(c.In()); }},
    {"brelu", "hardtanh X", kCore,
     [](Call& c) { SetStep(c, kClamp, c.Real("t_min", 0), c.Real("t_max", 24)); }},
    {"cast", "cast X out_dtype=dtype", kCore, LowerCast},
    {"ceil", "ceil X", kCore, LowerUnary<kCeil>},
    {"clip", "clip X min max", kCore,
     [](Call& c) {
       SetStep(c, kClamp, c.Real("min", -INFINITY, {"Min"}), c.Real("max", INFINITY, {"Max"}));
     }},
    {"cos", "cos X", kCore, LowerUnary<kCos>},
    {"dropout", "dropout X Seed dropout_prob dropout_implementation=mode", kCore, LowerDropout},
    {"elementwise_add", "add X Y", kCore, LowerBinary<kAdd>},
    {"elementwise_div", "divide X Y", kCore, LowerBinary<kDiv>},
    {"elementwise_floordiv", "floor_divide X Y", kCore, LowerBinary<kFloorDiv>},
    {"elementwise_max", "maximum X Y", kCore, LowerBinary<kMax>},
    {"elementwise_min", "minimum X Y", kCore, LowerBinary<kMin>},
    {"elementwise_mod", "remainder X Y", kCore, LowerBinary<kFloorMod>},
    {"elementwise_mul", "multiply X Y", kCore, LowerBinary<kMul>},
    {"elementwise_pow", "elementwise_pow X Y", kCore, LowerBinary<kPow>},
    {"elementwise_sub", "subtract X Y", kCore, LowerBinary<kSub>},
    {"elu", "elu X", kCore, [](Call& c) { SetStep(c, kElu, c.Real("alpha", 1)); }},
    {"equal", "equal X Y", kCore, LowerBinary<kEqual>},
    {"erf", "erf X", kCore, LowerUnary<kErf>},
    {"exp", "exp X", kCore, LowerUnary<kExp>},
    {"floor", "floor X", kCore, LowerUnary<kFloor>},
    {"gelu", "gelu X", kCore,
     [](Call& c) { SetStep(c, c.Flag("approximate") ? kGeluTanh : kGelu); }},
    {"greater_equal", "greater_equal X Y", kCore, LowerBinary<kLessEqual, true>},
    {"greater_than", "greater_than X Y", kCore, LowerBinary<kLess, true>},
    {"hard_sigmoid", "hardsigmoid X", kCore,
     [](Call& c) { SetStep(c, kHardSigmoid, c.Real("slope", 0.2), c.Real("offset", 0.5)); }},
    {"hard_swish", "hardswish X", kCore, LowerHardSwish},
    {"leaky_relu", "leaky_relu X alpha=negative_slope", kCore,
     [](Call& c) { SetStep(c, kPrelu, c.Real("alpha", 0.02)); }},
    {"less_equal", "less_equal X Y", kCore, LowerBinary<kLessEqual>},
    {"less_than", "less_than X Y", kCore, LowerBinary<kLess>},
    {"log", "log X", kCore, LowerUnary<kLog>},
    {"logical_and", "logical_and X Y", kCore, LowerBinary<kBitAnd>},
    {"logical_not", "logical_not X", kCore, LowerUnary<kEqual>},
    {"logical_or", "logical_or X Y", kCore, LowerBinary<kBitOr>},
    {"logsigmoid", "logsigmoid X", kCore,
     [](Call& c) { SetSteps(c, {Step::Unary(kNeg), Step::Unary(kSoftplus), Step::Unary(kNeg)}); }},
    {"mish", "mish X threshold=lambda", kCore, LowerMish},
    {"not_equal", "not_equal X Y", kCore, LowerBinary<kNotEqual>},
    {"pow", "pow X factor=y", kCore,
     [](Call& c) { SetStep(c, kPow, c.Real("factor", 1, {"FactorTensor"})); }},
    {"prelu", "prelu X Alpha", kCore, LowerPrelu},
    {"reciprocal", "reciprocal X", kCore,
     [](Call& c) { SetSteps(c, {Step::WithImmediate(kDiv, 1, true)}); }},
    {"relu", "relu X", kCore, LowerUnary<kClamp, 0.f, INFINITY>},
    {"relu6", "relu6 X", kCore, [](Call& c) { SetStep(c, kClamp, 0, c.Real("threshold", 6)); }},
    {"rsqrt", "rsqrt X", kCore, LowerUnary<kRsqrt>},
    {"scale", "scale X scale", kCore, LowerScale},
    {"selu", "selu X", kCore, LowerSelu},
    {"sigmoid", "sigmoid X", kCore, LowerUnary<kSigmoid>},
    {"sign", "sign X", kCore, LowerUnary<kSign>},
    {"silu", "silu X", kCore, LowerUnary<kSwish, 1.f>},
    {"sin", "sin X", kCore, LowerUnary<kSin>},
    {"softplus", "softplus X", kCore, LowerSoftplus},
    {"softsign", "softsign X", kCore, [](Call& c) { SetSteps(c, kSoftsign); }},
    {"sqrt", "sqrt X", kCore, LowerUnary<kSqrt>},
    {"square", "square X", kCore, LowerUnary<kSquare>},
    {"sum", "add_n X", kCore, LowerSum},
    {"swish", "swish X", kCore, [](Call& c) { SetStep(c, kSwish, c.Real("beta", 1)); }},
    {"tanh", "tanh X", kCore, LowerUnary<kTanh>},
    {"where", "where Condition X Y", "Select",
     [](Call& c) { c.Set(Where(c.g, c.In("Condition"), c.In(), c.In("Y"))); }},
};

}  // namespace

std::span<const OpEntry> ElementwiseOps() { return kOps; }

}  // namespace linnet::paddle
