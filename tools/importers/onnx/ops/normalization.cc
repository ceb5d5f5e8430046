#include "tools/importers/common/layers.h"
#include "tools/importers/onnx/op_table.h"

namespace linnet::onnx {
namespace {

float ReadEpsilon(Call& call, float fallback = 1e-5f) {
  call.Accept({"stash_type"});  // Sums are always made in fp32 or wider.
  return call.Float("epsilon", fallback);
}

void LowerBatchNorm(Call& call) {
  call.Accept({"momentum"});
  if (call.Flag("training_mode") || (call.opset() < 7 && !call.Flag("is_test"))) {
    Fail(Unsupported("training mode"));
  }
  const BatchNormParameters parameters = {call.In(1), call.In(2), call.In(3), call.In(4),
                                          ReadEpsilon(call)};
  if (!call.Flag("spatial", true) && call.g.rank(parameters.mean) != 1) {
    Fail(Unsupported("statistics for each position"));
  }
  call.Out(BatchNorm(call.g, call.In(), parameters, call.g.rank(call.In()) == 1 ? 0 : 1));
}

ValueId ScaleChannels(Call& call, ValueId x) {
  Lowering& g = call.g;
  const int rank = g.rank(x);
  return Add(g, Mul(g, x, AlongAxis(g, call.In(1), 1, rank)), AlongAxis(g, call.In(2), 1, rank));
}

void LowerInstanceNorm(Call& call) {
  call.Out(ScaleChannels(call, call.g.Add(LayerNorm{2, ReadEpsilon(call)}, {call.In()})));
}

void LowerGroupNorm(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In(), grouped = ReshapeAs(g, x, {0, call.Int("num_groups"), -1});
  const ValueId normal = g.Add(LayerNorm{2, ReadEpsilon(call)}, {grouped});
  // Before opset 21, the scale and bias belong to groups, and not to channels.
  call.Out(call.opset() < 21 ? ReshapeToJoined(g, ScaleChannels(call, normal), {Dims(g, x)})
                             : ScaleChannels(call, ReshapeToJoined(g, normal, {Dims(g, x)})));
}

// The scale and the optional bias broadcast against x.
ValueId NormalizeLayer(Lowering& g, const LayerNorm& op, ValueId x, ValueId scale, ValueId bias) {
  const Shape shape = g.shape(x);
  const Shape normalized(std::span(shape.begin() + op.axis, shape.end()));
  const auto fits = [&](ValueId id) { return id == kNoValue || g.shape(id) == normalized; };
  if (fits(scale) && fits(bias)) return g.Add(op, {x, scale, bias}, g.type(scale));
  const ValueId scaled = Binary(g, StepKind::kMul, g.Add(op, {x}), scale, g.type(scale));
  return bias == kNoValue ? scaled : Add(g, scaled, bias);
}

ValueId MeanSquare(Lowering& g, ValueId x, const Integers& axes) {
  return ReduceOver(g, ReduceKind::kMean, Unary(g, StepKind::kSquare, x), axes);
}

template <bool kCentered>
void LowerLayerNorm(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In();
  const LayerNorm op = {call.AxisOf(x, -1), ReadEpsilon(call), kCentered};
  call.Out(NormalizeLayer(g, op, x, call.In(1), call.Optional(2)));
  if (!kCentered || call.output_count() == 1) return;
  const Integers axes = Iota(op.axis, g.rank(x));
  const ValueId wide = Cast(g, x, ElementType(call.Int("stash_type", 1)));
  const ValueId mean = ReduceOver(g, ReduceKind::kMean, wide, axes);
  const ValueId variance = MeanSquare(g, Sub(g, wide, mean), axes);
  call.Out(1, mean);
  call.Out(2, Unary(g, StepKind::kRsqrt, Affine(g, variance, 1, op.epsilon)));
}

void LowerSkipLayerNorm(Call& call) {
  Lowering& g = call.g;
  ValueId sum = Add(g, call.In(0), call.In(1));
  if (call.Has(4)) sum = Add(g, sum, call.In(4));
  const LayerNorm op = {Axis(-1, g.rank(sum)), ReadEpsilon(call, 1e-12f)};
  call.Out(NormalizeLayer(g, op, sum, call.In(2), call.Optional(3)));
  call.Out(3, sum);
}

void LowerMeanVarianceNorm(Call& call) {
  Lowering& g = call.g;
  const Integers axes = call.Ints("axes", {0, 2, 3});
  const ValueId centered = Sub(g, call.In(), ReduceOver(g, ReduceKind::kMean, call.In(), axes));
  const ValueId deviation = Unary(g, StepKind::kSqrt, MeanSquare(g, centered, axes));
  call.Out(Div(g, centered, Affine(g, deviation, 1, 1e-9f)));
}

void LowerLpNorm(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In();
  const int64_t p = call.Int("p", 2);
  if (p != 1 && p != 2) Fail(InvalidModel("p is neither 1 nor 2"));
  const ValueId terms = Unary(g, p == 1 ? StepKind::kAbs : StepKind::kSquare, x);
  ValueId norm = ReduceOver(g, ReduceKind::kSum, terms, {call.Int("axis", -1)});
  if (p == 2) norm = Unary(g, StepKind::kSqrt, norm);
  call.Out(
      Div(g, x, Where(g, WithNumber(g, StepKind::kEqual, norm, 0), g.Scalar(1, g.type(x)), norm)));
}

void LowerLrn(Call& call) {
  const LocalResponse response = {Narrow(call.Int("size")), call.Float("bias", 1),
                                  call.Float("alpha", 1e-4f), call.Float("beta", 0.75f)};
  call.Out(LocalResponseNorm(call.g, call.In(), response, 1));
}

constexpr OnnxOp kOps[] = {
    {"BatchNormalization", "Elementwise", LowerBatchNorm},
    {"GroupNormalization", "LayerNorm Elementwise", LowerGroupNorm},
    {"InstanceNormalization", "LayerNorm Elementwise", LowerInstanceNorm},
    {"LRN", "Pool Elementwise", LowerLrn},
    {"LayerNormalization", "LayerNorm", LowerLayerNorm<true>},
    {"LpNormalization", "Reduce Elementwise", LowerLpNorm},
    {"MeanVarianceNormalization", "Reduce Elementwise", LowerMeanVarianceNorm},
    {"RMSNormalization", "LayerNorm", LowerLayerNorm<false>},
    {"SimplifiedLayerNormalization", "LayerNorm", LowerLayerNorm<false>},
    {"com.microsoft.SkipLayerNormalization", "Elementwise LayerNorm", LowerSkipLayerNorm},
};

}  // namespace

OpFamily NormalizationOps() { return kOps; }

}  // namespace linnet::onnx
