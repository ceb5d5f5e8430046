// What the integer kernels have of their own: exact sums, blocks of pixels, passes and exits.

#include "ops/convolution.h"
#include "ops/matmul.h"
#include "tests/kernels/cases/known.h"
#include "tests/kernels/layers.h"

namespace linnet {

using enum DType;
using enum LayerKind;

// Every product is as large as zero points can make it, and the bias cancels all but a few units of
// the sum. With all scales at 1, one unit that is lost shows in the output.
LINNET_CASES(SumsAreExact, 48) {
  const bool depthwise = c.index() % 3 == 0, high_input = c.index() / 3 % 2 == 0;
  const bool high_weights = c.index() / 6 % 2 == 0, symmetric = c.index() / 12 % 2 == 0;
  const DType type = c.index() / 24 % 2 == 0 ? kInt8 : kUint8;
  const int kernel = depthwise ? c.Pick({3, 5}) : c.Pick({1, 3}), outputs = 32;
  const int channels = depthwise ? outputs : kernel == 1 ? 4096 : 256;
  const int depth = kernel * kernel * (depthwise ? 1 : channels), width = 7;

  const int least = RangeOf(type).min;
  const double x = high_input ? 255 : -255;
  const double w = symmetric ? (high_weights ? 127 : -128) : (high_weights ? 255 : -255);
  const Encoding weights_encoding = {kInt8, {1, symmetric ? 0 : high_weights ? -128 : 127}};
  // One input that only the last output reads is a step nearer to zero.
  const Shape shape = {1, kernel, width + kernel - 1, channels};
  const double x_step = high_input ? -1 : 1;
  const auto is_marked = [&](int i) {
    return i / channels == shape[2] - 1 && (depthwise || i % channels == channels - 1);
  };
  const ValueId input = c.Input(
      Case::ArrayOf({type, {1, high_input ? least : least + 255}}, shape,
                    Table(shape.Elements(), [&](int i) { return x + is_marked(i) * x_step; })));
  const ValueId weights = c.Constant(Case::ArrayOf(
      weights_encoding,
      depthwise ? Shape{kernel, kernel, outputs} : Shape{outputs, kernel, kernel, channels}, {w}));
  const ValueId bias = c.Constant(Floats({outputs}, {-x * w * depth}));
  const double moved = x_step * w;
  const Encoding output = {type, {1, moved < 0 ? least + 255 : least}};
  const std::vector<ValueId> inputs = {input, weights, bias};
  c.tolerance = Tolerance::Exact();
  c.Expect(depthwise ? c.Add(DepthwiseConv{}, inputs, output) : c.Add(Conv{}, inputs, output),
           {1, 1, width, outputs},
           Table(width * outputs, [&](int i) { return i / outputs == width - 1 ? moved : 0; }));
}

// Several blocks of pixels, and strips of every width.
LINNET_CASES(LongQuantizedConv, 16) {
  const int kernel = c.Pick({1, 1, 3});
  Layer layer = CommonLayer(c, kConv, RandomQuantizedTypes(c), kernel, kernel == 1 ? 1 : 2);
  layer.input = {1, c.Between(9, 12), c.Between(25, 45), kernel == 1 ? c.Pick({8, 16, 20}) : 3};
  layer.outputs = c.Pick({8, 16, 24, 32, 40, 72, 96});
  AddLayer(c, layer);
}

// Layers as quantized networks have them, which take the kernels' shortest exits.
LINNET_CASES(UsualQuantizedLayers, 96) {
  const bool depthwise = c.index() % 2 == 0;
  const LayerTypes types =
      c.OneIn(3) ? LayerTypes{kUint8, kUint8, kUint8} : LayerTypes{kInt8, kInt8, kInt8, true};
  Layer layer = depthwise ? CommonLayer(c, kDepthwise, types, c.Pick({3, 3, 5}), c.Pick({1, 2}))
                          : CommonLayer(c, kConv, types, 1, 1);
  layer.input[0] = 1;
  layer.input[3] = 8 * (c.OneIn(4) ? c.Between(1, 18) : c.Between(1, 6));
  layer.outputs = depthwise ? layer.input[3] : 8 * c.Between(1, 14);
  layer.epilogue = c.Pick({Epilogue::kNone, Epilogue::kRelu, Epilogue::kRelu6, Epilogue::kHardSwish,
                           Epilogue::kHardSwishGains, Epilogue::kResidual});
  AddLayer(c, layer);
}

LINNET_CASES(QuantizedHardSwish, 24) {
  const int kernel = c.index() % 3 == 0 ? 1 : 3;
  const LayerTypes types =
      c.OneIn(3) ? LayerTypes{kUint8, kUint8, kUint8} : LayerTypes{kInt8, kInt8, kInt8, true};
  Layer layer = CommonLayer(c, kConv, types, kernel, 1);
  layer.input[3] = c.index() % 3 == 1 ? 3 : 4 * c.Between(1, 5);
  layer.outputs = c.Pick({16, 24, 48, 70});
  layer.epilogue = Epilogue::kHardSwish;
  AddLayer(c, layer);
}

// A model's own quantization clamps a layer's result before the next step.
LINNET_CASES(ClampBeforeQuantizedSteps, 24) {
  const bool depthwise = c.index() % 2 == 0, adds = c.index() / 2 % 2 == 0;
  const DType type = c.Pick({kInt8, kUint8});
  const int channels = c.Pick({16, 24, 35});
  const Shape shape = {1, 3, c.Between(1, 9), channels};
  const Shape weights = depthwise ? Shape{3, 3, channels} : Shape{channels, 1, 1, channels};
  std::vector<ValueId> inputs = {c.Input(c.Encode(type, 4), shape),
                                 c.Constant({kInt8, {0.004}}, weights),
                                 c.Constant(kFloat32, {channels})};
  if (adds) inputs.push_back(c.Input(c.Encode(type, 4), shape));
  const Program epilogue = {Step::Unary(StepKind::kClamp, c.Uniform(-5, -1), c.Uniform(1, 5)),
                            adds ? Step::Binary(StepKind::kAdd, kFirstEpilogueInput)
                                 : Step::Unary(StepKind::kHardSwish, 1.f / 6, 0.5)};
  if (depthwise) {
    c.Add(DepthwiseConv{{.pad_mode = PadMode::kSameUpper}, epilogue}, inputs, type);
  } else {
    c.Add(Conv{.epilogue = epilogue}, inputs, type);
  }
}

// An output so fine that most results saturate, some of them from far beyond the range of int16.
LINNET_CASES(SaturatingQuantizedOutputs, 16) {
  const bool depthwise = c.index() % 2 == 0;
  const int channels = c.Pick({16, 32, 21}), stride = c.Pick({1, 2});
  const Encoding input = {c.Pick({kInt8, kUint8}), {1, 100}};
  const Shape weights = depthwise ? Shape{3, 3, channels} : Shape{channels, 3, 3, channels};
  const std::vector<ValueId> inputs = {c.Input(input, {1, 5, 9, channels}),
                                       c.Constant({kInt8, {c.Uniform(0.2, 2.5)}}, weights)};
  const Window window = {.stride = {stride, stride}};
  if (depthwise) {
    c.Add(DepthwiseConv{window}, inputs);
  } else {
    c.Add(Conv{window}, inputs);
  }
}

LINNET_CASES(DilatedQuantizedDepthwise, 16) {
  const Shape input = {c.Pick({1, 2}), c.Between(1, 11), c.Between(1, 14), c.Pick({3, 16, 21, 72})};
  AddLayer(c, DilatedDepthwiseLayer(c, RandomQuantizedTypes(c), input));
}

// Other runtimes have refused these multipliers, or computed them wrongly.
LINNET_CASES(QuantizedMultiplierOnOneChannel, 4) {
  const Layer layers[] = {{kDepthwise, {1, 5, 5, 1}, 9, {3, 1}},
                          {kDepthwise, {1, 6, 70, 1}, 32, {3, 3}, {.stride = {2, 2}}}};
  Layer layer = layers[c.index() % std::size(layers)];
  layer.window.pad_mode = PadMode::kSameUpper;
  layer.types = RandomQuantizedTypes(c);
  AddLayer(c, layer);
}

LINNET_CASES(QuantizedMatMul, 32) {
  const MatMul product = {c.OneIn(2), c.OneIn(2)};
  const int rows = c.OneIn(8) ? 250 : c.Between(1, 20);
  const int depth = RandomChannels(c, 40), columns = RandomChannels(c, rows > 20 ? 20 : 90);
  const DType type = c.Pick({kInt8, kUint8});
  const auto factor = [&](int height, int width, bool transposed) {
    Shape shape = c.Pick({Shape{}, Shape{2}, Shape{3, 1}, Shape{1, 2}});
    shape.push_back(transposed ? width : height);
    shape.push_back(transposed ? height : width);
    const Encoding encoding = c.Encode(c.OneIn(6) ? c.Pick({kInt8, kUint8}) : type);
    return c.OneIn(6) ? c.Constant(encoding, shape) : c.Input(encoding, shape);
  };
  c.Add(product,
        {factor(rows, depth, product.transpose_a), factor(depth, columns, product.transpose_b)},
        c.OneIn(4) ? kFloat32 : type);
}

LINNET_CASES(Int16Convolutions, 24) {
  const bool depthwise = c.index() % 2 == 0;
  const LayerTypes types = {kInt16, depthwise ? kInt8 : c.Pick({kInt8, kInt16}), kInt16,
                            c.OneIn(2)};
  Layer layer = RandomLayer(c, depthwise ? kDepthwise : kConv, types);
  layer.extremes = c.OneIn(3);
  AddLayer(c, layer);
}

}  // namespace linnet
