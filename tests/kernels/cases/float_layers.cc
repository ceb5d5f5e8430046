// What the float kernels have of their own: deep slices, long rows, planes and vectorized steps.

#include "ops/convolution.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "tests/kernels/layers.h"

namespace linnet {

using enum DType;
using enum LayerKind;

LINNET_CASES(ConvOnPlanes, 16) {
  const int kernel = c.Pick({3, 3, 7});
  Layer layer = CommonLayer(c, kConv, {}, kernel, c.Pick({1, 2, 2}));
  layer.outputs = c.Pick({8, 16, 20});
  const Shape planes = {c.Pick({1, 1, 2}), c.Pick({3, 3, 3, 1, 4}), c.Between(7, 9),
                        c.Between(7, 37)};
  if (planes[1] == 4) layer.groups = c.Pick({1, 2});
  AddLayer(c, layer, c.Add(Transpose{{0, 2, 3, 1}}, {c.Input(kFloat32, planes)}));
}

// Several slices of Winograd's weights, and several chunks of its tiles or of padded rows.
LINNET_CASES(LargeConv3x3, 7) {
  const Layer layers[] = {{kConv, {1, 5, 7, 70}, 50},
                          {kConv, {2, 35, 37, 2}, 3},
                          {kConv, {1, 3, 400, 3}, 5},
                          {kConv, {1, 13, 14, 150}, 18}};
  Layer layer = layers[c.index() % std::size(layers)];
  layer.kernel = {3, 3};
  layer.window.pads.fill(1);
  layer.epilogue = c.Pick({Epilogue::kResidualRelu, Epilogue::kMixed});
  AddLayer(c, layer);
}

// Enough fp16 weights that they are widened as they are needed.
LINNET_CASES(ManyNarrowWeights, 3) {
  const Layer layers[] = {{kConv, {1, 3, 5, 70}, 51, {3, 3}, {.pads = {1, 1, 1, 1}}},
                          {kConv, {1, 5, 5, 70}, 54, {3, 3}, {.stride = {2, 2}}, 2},
                          {kTransposed, {1, 2, 2, 40}, 50, {3, 3}, {.stride = {2, 2}}}};
  Layer layer = layers[c.index() % std::size(layers)];
  layer.types.weights = kFloat16;
  AddLayer(c, layer);
}

LINNET_CASES(LongPointwiseConv, 6) {
  Layer layer = CommonLayer(c, kConv, RandomFloatTypes(c), 1, c.Pick({1, 2}));
  layer.input = {1, c.Between(20, 30), c.Between(20, 40), c.Between(5, 12)};
  layer.outputs = c.Between(17, 30);
  AddLayer(c, layer);
}

LINNET_CASES(NarrowWeights, 24) {
  const LayerTypes types = {.weights = c.Pick({kFloat16, kInt8}), .per_channel = c.OneIn(2)};
  AddLayer(
      c, c.OneIn(2) ? CommonLayer(c, kConv, types, 1, 1) : RandomLayer(c, kFullyConnected, types));
}

// Several strips of columns, and a last panel of channels that fills no vector.
LINNET_CASES(WideDepthwise, 16) {
  Layer layer = CommonLayer(c, kDepthwise, {}, c.Pick({3, 5}), c.Pick({1, 2}));
  layer.input = c.OneIn(4) ? Shape{1, 5, 6, c.Pick({65, 131})}
                           : Shape{c.Between(1, 2), c.Between(5, 6), c.Between(63, 70), 9};
  layer.outputs = layer.input[3];
  AddLayer(c, layer);
}

LINNET_CASES(SevenWideDepthwise, 12) {
  Layer layer = RandomLayer(c, kDepthwise, {});
  layer.kernel = {c.Pick({7, 7, 1}), 7};
  layer.window.stride[1] = layer.window.dilation[1] = 1;
  layer.input[2] = c.Between(7, 23);
  FitWindow(layer.input, layer.window, layer.kernel);
  AddLayer(c, layer);
}

// One running fp16 sum of so many products would be too far off.
LINNET_CASES(DeepSums, 2) {
  AddLayer(c, c.index() % 2 == 0 ? Layer{kFullyConnected, {6, 12001}, 40}
                                 : Layer{kConv, {1, 3, 9, 1030}, 32, {3, 4}});
}

LINNET_CASES(DilatedDepthwise, 24) {
  const Shape input = {1, c.Between(1, 6), c.Between(1, 40), c.Pick({3, 16, 21, 130})};
  AddLayer(c, DilatedDepthwiseLayer(c, {}, input));
}

LINNET_CASES(TransposedBlocks, 16) {
  Layer layer = CommonLayer(c, kTransposed, RandomFloatTypes(c), 2, 2);
  layer.kernel = layer.window.stride = {c.Between(1, 3), c.Between(1, 4)};
  layer.outputs = c.Pick({1, 1, 3, 8, 13});
  AddLayer(c, layer);
}

LINNET_CASES(FloatMatMul, 32) {
  const MatMul product = {c.OneIn(2), c.OneIn(2)};
  const int rows = c.OneIn(8) ? 180 : c.Between(1, 20);
  const int depth = RandomChannels(c, 40), columns = RandomChannels(c, rows > 20 ? 20 : 70);
  const auto factor = [&](int height, int width, bool transposed) {
    Shape shape = c.Pick({Shape{}, Shape{2}, Shape{3, 1}, Shape{1, 2}});
    shape.push_back(transposed ? width : height);
    shape.push_back(transposed ? height : width);
    return c.OneIn(6) ? c.Constant(kFloat32, shape) : c.Input(kFloat32, shape);
  };
  c.tolerance.least_scale = 1;
  c.Add(product,
        {factor(rows, depth, product.transpose_a), factor(depth, columns, product.transpose_b)});
}

// Each step that real numbers have, after a layer that passes its input on exactly.
LINNET_CASES(EveryEpilogueStep, static_cast<int>(StepKind::kLast) + 1) {
  const auto kind = static_cast<StepKind>(c.index() % (static_cast<int>(StepKind::kLast) + 1));
  const bool on_bits = kind >= StepKind::kBitAnd && kind <= StepKind::kShiftRight;
  const Step step = IsBinary(kind)
                        ? Step::Binary(on_bits ? StepKind::kAdd : kind, kFirstEpilogueInput)
                        : Step::Unary(kind, 0.25, 0.5);
  const Shape shape = {1, 2, 9, 21};
  std::vector<double> numbers(shape.Elements());
  for (double& number : numbers) number = c.Between(-400, 400) / 64.0 + 1.0 / 128;
  std::vector<ValueId> inputs = {c.Input(Case::ArrayOf(kFloat32, shape, numbers)),
                                 c.Constant(Case::ArrayOf(kFloat32, {1, 1, 21}, {1})), kNoValue};
  if (IsBinary(kind))
    inputs.push_back(c.Input(Case::ArrayOf(kFloat32, shape, {2, -0.5, 1, 3, 0.25})));
  c.Add(DepthwiseConv{.epilogue = {step}}, inputs);
}

}  // namespace linnet
