#include "tools/importers/common/layers.h"

#include "ops/convolution.h"
#include "ops/matmul.h"
#include "tools/importers/common/shapes.h"

namespace linnet::lower {
namespace {

// The weights as the model stores them, if they are constant.
ValueId Stored(const Lowering& g, ValueId weights) {
  const ValueId source = g.BeforeDequantizing(weights);
  return g.is_constant(source) ? source : weights;
}

ValueId RealConstant(Lowering& g, ValueId id) {
  return g.AddConstant(g.shape(id), g.Reals(id, "a quantized operand"));
}

// Ops take channel scales only along their weights' output channels.
ValueId WithScalesOn(Lowering& g, ValueId weights, int axis) {
  const Quantization quantization = g[weights].quantization;
  const bool fits = quantization.channel_scales.empty() || quantization.axis == axis;
  return fits ? weights : RealConstant(g, weights);
}

std::vector<ValueId> WeightedInputs(Lowering& g, ValueId x, ValueId weights, ValueId bias) {
  if (bias == kNoValue) return {x, weights};
  bias = Stored(g, bias);
  if (g[bias].is_quantized()) {
    bias = g.is_constant(bias) ? RealConstant(g, bias) : Cast(g, bias, DType::kFloat32);
  }
  return {x, weights, bias};
}

void CheckFilter(const Shape& filter, int groups) {
  if (filter.rank() != 4 || groups < 1) {
    Fail(InvalidModel("weights of %s in %d groups are no filter", ShapeText(filter).c_str(),
                      groups));
  }
}

}  // namespace

ValueId ConvFromOihw(Lowering& g, ValueId x, ValueId weights, ValueId bias, const Window& window,
                     int groups, const Output& output) {
  CheckFilter(g.shape(weights), groups);
  weights = WithScalesOn(g, Stored(g, weights), 0);
  const bool has_group_channels = g.shape(x).channels() < 0 || g.shape(x).channels() == groups;
  if (groups > 1 && g.shape(weights)[1] == 1 && has_group_channels) {
    weights = Permute(g, DropAxes(g, weights, {1}), {1, 2, 0});
    return g.Add(DepthwiseConv{window}, WeightedInputs(g, x, weights, bias), output);
  }
  weights = ToChannelsLast(g, weights);
  return g.Add(Conv{window, groups}, WeightedInputs(g, x, weights, bias), output);
}

ValueId TransposedConvFromIohw(Lowering& g, ValueId x, ValueId weights, ValueId bias,
                               const Window& window, std::array<int32_t, 2> output_padding,
                               int groups, const Output& output) {
  const Shape filter = g.shape(weights);
  CheckFilter(filter, groups);
  weights = WithScalesOn(g, Stored(g, weights), groups == 1 ? 1 : -1);
  if (groups == 1) {
    weights = Permute(g, weights, {1, 2, 3, 0});
  } else {
    weights = ReshapeToJoined(g, weights, {g.AddIntegers({groups, -1}), Dims(g, weights, 1, 4)});
    weights = MergeAxes(g, Permute(g, weights, {0, 2, 3, 4, 1}), 0, 2);
  }
  return g.Add(TransposedConv{window, output_padding, groups}, WeightedInputs(g, x, weights, bias),
               output);
}

ValueId Dense(Lowering& g, ValueId x, ValueId weights, ValueId bias, const Output& output) {
  weights = WithScalesOn(g, Stored(g, weights), 0);
  return g.Add(FullyConnected{}, WeightedInputs(g, x, weights, bias), output);
}

ValueId MatrixProduct(Lowering& g, ValueId a, ValueId b, bool transpose_a, bool transpose_b,
                      const Output& output) {
  if (g.rank(a) == 0 || g.rank(b) == 0) Fail(InvalidModel("a scalar is no matrix"));
  if (const ValueId weights = Stored(g, b);
      g.is_constant(weights) && g.rank(b) == 2 && g[a].is_real() && g[b].is_real()) {
    if (transpose_a && g.rank(a) > 1) a = MoveAxis(g, a, -1, -2);
    return Dense(g, a, transpose_b ? weights : Permute(g, weights, {1, 0}), kNoValue, output);
  }
  // A vector becomes a matrix of one row or column, which the result loses again.
  Integers added;
  if (g.rank(a) == 1) {
    a = InsertAxes(g, a, {0});
    transpose_a = false;
    added.push_back(-2);
  }
  if (g.rank(b) == 1) {
    b = InsertAxes(g, b, {1});
    transpose_b = false;
    added.push_back(-1);
  }
  return DropAxes(g, g.Add(MatMul{transpose_a, transpose_b}, {a, b}, output), added);
}

ValueId PoolAlongAxis(Lowering& g, const Pool& op, ValueId x, int axis) {
  const int rank = g.rank(x);
  const ValueId image = ReshapeToJoined(g, x,
                                        {DimProduct(g, x, 0, axis), Dim(g, x, axis),
                                         g.AddIntegers({1}), DimProduct(g, x, axis + 1, rank)});
  const ValueId pooled = g.Add(op, {image});
  return ReshapeToJoined(g, pooled,
                         {Dims(g, x, 0, axis), Dim(g, pooled, 1), Dims(g, x, axis + 1, rank)});
}

ValueId LocalResponseNorm(Lowering& g, ValueId x, const LocalResponse& response, int64_t axis) {
  const int32_t size = response.size;
  if (size < 1) Fail(InvalidModel("its window is empty"));
  const Pool window = {.kind = PoolKind::kAverage,
                       .kernel = {size, 1},
                       .window = {.pads = {(size - 1) / 2, 0, size / 2, 0}},
                       .count_padding = true};
  const ValueId mean =
      PoolAlongAxis(g, window, Unary(g, StepKind::kSquare, x), Axis(axis, g.rank(x)));
  const ValueId base = Affine(g, mean, response.alpha, response.bias);
  return Mul(g, x, WithNumber(g, StepKind::kPow, base, -response.beta));
}

ValueId BatchNorm(Lowering& g, ValueId x, const BatchNormParameters& parameters, int axis) {
  const DType type = g.type(x) == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const ValueId variance = Cast(g, parameters.variance, type);
  const ValueId deviation = Unary(g, StepKind::kSqrt, Affine(g, variance, 1, parameters.epsilon));
  const ValueId factor = Div(g, Cast(g, parameters.scale, type), deviation);
  const ValueId offset = Sub(g, Cast(g, parameters.bias, type), Mul(g, factor, parameters.mean));
  const int rank = g.rank(x);
  return Add(g, Mul(g, x, AlongAxis(g, factor, axis, rank)), AlongAxis(g, offset, axis, rank));
}

}  // namespace linnet::lower
