#include "tests/kernels/layers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/convolution.h"
#include "ops/matmul.h"

namespace linnet {
namespace {

using enum StepKind;

Shape WeightsShape(const Layer& layer, int inputs) {
  const auto [height, width] = layer.kernel;
  if (layer.kind == LayerKind::kFullyConnected) return {layer.outputs, inputs};
  if (layer.kind == LayerKind::kDepthwise) return {height, width, layer.outputs};
  return {layer.outputs, height, width, inputs / layer.groups};
}

// The output channel of a weight.
size_t ChannelOf(const Layer& layer, const Array& weights, size_t index) {
  return layer.kind == LayerKind::kDepthwise ? index % layer.outputs
                                             : index / (weights.size() / layer.outputs);
}

// Each element takes one end of its type, and one in eight the other.
void MakeExtreme(Case& c, Array& array, FunctionRef<bool(size_t)> is_high) {
  const IntegerRange range = RangeOf(array.encoding.type);
  for (size_t i = 0; i < array.size(); ++i) {
    StoreInteger(array.encoding.type, array.bytes.data(), i,
                 is_high(i) != c.OneIn(8) ? range.max : range.min);
  }
}

ValueId AddWeights(Case& c, const Layer& layer, int inputs) {
  const Shape shape = WeightsShape(layer, inputs);
  const int64_t depth = shape.Elements() / layer.outputs;
  const float magnitude = 3 / std::sqrt(std::max<float>(depth, 4));
  Encoding encoding = c.Encode(layer.types.weights, magnitude);
  Quantization& quantization = encoding.quantization;
  const bool per_channel = quantization.present() && layer.types.per_channel;
  if (per_channel || encoding.type != DType::kUint8)
    quantization.zero_point = encoding.type == DType::kUint8 ? 128 : 0;
  std::vector<float> scales(layer.outputs);
  if (per_channel) {
    for (float& scale : scales) scale = quantization.scale * c.Uniform(0.3, 1.5);
    quantization = {0, quantization.zero_point, scales,
                    layer.kind == LayerKind::kDepthwise ? 2 : 0};
  }
  Array weights = c.RandomArray(encoding, shape, -magnitude, magnitude);
  if (layer.extremes && quantization.present()) {
    MakeExtreme(c, weights, [&](size_t i) { return ChannelOf(layer, weights, i) % 2 == 1; });
  }
  return layer.constant_weights || per_channel ? c.Constant(weights) : c.Input(weights);
}

ValueId AddBias(Case& c, const Layer& layer, const Array& x, const Array& weights) {
  if (!layer.extremes) return layer.bias ? c.Constant(DType::kFloat32, {layer.outputs}) : kNoValue;
  const std::vector<double> inputs = x.Reals(), factors = weights.Reals();
  const double mean = std::accumulate(inputs.begin(), inputs.end(), 0.0) / inputs.size();
  std::vector<double> bias(layer.outputs);
  for (size_t i = 0; i < factors.size(); ++i)
    bias[ChannelOf(layer, weights, i)] -= mean * factors[i];
  return c.Constant(Case::ArrayOf(DType::kFloat32, {layer.outputs}, bias));
}

Step RandomStep(Case& c, DType type, const Shape& output, std::vector<ValueId>& inputs) {
  if (c.OneIn(2)) {
    return c.Pick({Step::Unary(kClamp, -0.5, 0.75), Step::Unary(kAffine, 0.5, 0.25),
                   Step::Unary(kSigmoid), Step::Unary(kTanh), Step::Unary(kSwish, 1.25),
                   Step::Unary(kHardSigmoid, 0.2, 0.5), Step::Unary(kGelu), Step::Unary(kAbs),
                   Step::WithImmediate(kPrelu, 0.1), Step::WithImmediate(kSub, 0.5, true)});
  }
  Shape shape = c.Pick({output, output, Shape{output.back()}, Shape{}});
  for (int32_t& dim : shape) {
    if (c.OneIn(4)) dim = 1;
  }
  inputs.push_back(c.OneIn(2) ? c.Constant(DType::kFloat32, shape)
                              : c.Input(c.Encode(type), shape));
  const StepKind kind = c.Pick({kAdd, kSub, kMul, kMax, kPrelu});
  return Step::Binary(kind, inputs.size() - 1, kind == kSub && c.OneIn(2));
}

// Appends the epilogue's operands to `inputs`.
Program MakeEpilogue(Case& c, const Layer& layer, const Shape& output,
                     std::vector<ValueId>& inputs) {
  constexpr Step kRelu = Step::Unary(kClamp, 0, INFINITY);
  const auto residual = [&] {
    inputs.push_back(c.Input(c.Encode(layer.types.output), output));
    return Step::Binary(kAdd, kFirstEpilogueInput);
  };
  switch (layer.epilogue) {
    case Epilogue::kNone:
      return {};
    case Epilogue::kRelu:
      return {kRelu};
    case Epilogue::kRelu6:
      // Results of unit size would never reach 6.
      return {Step::Unary(kClamp, 0, c.Pick({6.f, 0.75f}))};
    case Epilogue::kHardSwish:
      return {Step::Unary(kHardSwish, 1.f / 6, 0.5)};
    case Epilogue::kResidual:
      return {residual()};
    case Epilogue::kResidualRelu:
      return {residual(), kRelu};
    case Epilogue::kHardSwishGains:
      inputs.push_back(c.Constant(DType::kFloat32, {output.channels()},
                                  c.Pick({1.f, 1.f, 1e-4f, -1.f}), c.Pick({4.f, 60.f})));
      return {Step::Unary(kHardSwish, 1.f / 6, 0.5), Step::Binary(kMul, kFirstEpilogueInput)};
    case Epilogue::kMixed:
      break;
  }
  Program program;
  for (int steps = c.Between(1, 4); steps > 0; --steps) {
    program.push_back(RandomStep(c, layer.types.output, output, inputs));
  }
  return program;
}

template <class Op>
ValueId AddWithEpilogue(Case& c, const Layer& layer, Op op, std::vector<ValueId> inputs) {
  op.epilogue = MakeEpilogue(c, layer, c.InferShape(DefOf<Op>(), &op, inputs), inputs);
  if (inputs.back() == kNoValue && c.OneIn(2)) inputs.pop_back();
  return c.Add(op, inputs, layer.types.output);
}

Layer BareLayer(Case& c, LayerKind kind, const LayerTypes& types) {
  return {.kind = kind,
          .input = {c.Pick({1, 1, 1, 2, 3}), c.Between(1, 9),
                    c.Pick({c.Between(1, 8), c.Between(1, 20)}), 1},
          .types = types,
          .bias = !c.OneIn(5),
          .epilogue = c.Any<Epilogue>()};
}

// Keeps a case quick under emulation, by taking off images and rows first.
void Trim(Layer& layer) {
  constexpr int64_t kMostMultiplyAdds = 150'000;
  const int64_t per_pixel = WeightsShape(layer, layer.input[3]).Elements() + 16 * layer.outputs;
  const bool transposed = layer.kind == LayerKind::kTransposed;
  const int strides = layer.window.stride[0] * layer.window.stride[1];
  const auto work = [&] {
    const int64_t dense = layer.input.Product(0, 3) * per_pixel;
    return transposed ? dense * strides : dense / strides;
  };
  for (const int axis : {0, 1, 2}) {
    while (work() > kMostMultiplyAdds && layer.input[axis] > (axis == 0 ? 1 : 3))
      --layer.input[axis];
  }
  if (!transposed) FitWindow(layer.input, layer.window, layer.kernel);
}

}  // namespace

ValueId AddLayer(Case& c, const Layer& layer, ValueId x) {
  if (x == kNoValue) {
    Array input = c.RandomArray(c.Encode(layer.types.input), layer.input);
    if (layer.extremes && input.encoding.quantization.present()) {
      MakeExtreme(c, input, [high = c.OneIn(2)](size_t) { return high; });
    }
    x = c.Input(input);
  }
  const ValueId weights = AddWeights(c, layer, c.value(x).shape.back());
  const std::vector<ValueId> inputs = {x, weights,
                                       AddBias(c, layer, c.contents(x), c.contents(weights))};
  c.tolerance.least_scale = 1;
  switch (layer.kind) {
    case LayerKind::kConv:
      return AddWithEpilogue(c, layer, Conv{layer.window, layer.groups}, inputs);
    case LayerKind::kDepthwise:
      return AddWithEpilogue(c, layer, DepthwiseConv{layer.window}, inputs);
    case LayerKind::kTransposed:
      return AddWithEpilogue(
          c, layer, TransposedConv{layer.window, layer.output_padding, layer.groups}, inputs);
    case LayerKind::kFullyConnected:
      break;
  }
  return AddWithEpilogue(c, layer, FullyConnected{}, inputs);
}

LayerTypes RandomFloatTypes(Case& c) {
  return {.weights = c.OneIn(4) ? c.Pick({DType::kFloat16, DType::kInt8}) : DType::kFloat32,
          .per_channel = c.OneIn(2)};
}

LayerTypes RandomQuantizedTypes(Case& c) {
  const DType type = c.Pick({DType::kInt8, DType::kUint8});
  const bool per_channel =
      c.OneIn(type == DType::kInt8 ? 2 : 3) || (type == DType::kInt8 && c.OneIn(2));
  LayerTypes types = {type, per_channel ? DType::kInt8 : type, type, per_channel};
  if (c.OneIn(8)) types.weights = c.Pick({DType::kInt8, DType::kUint8});
  if (c.OneIn(6))
    types.output = c.Pick({DType::kFloat32, DType::kFloat32, DType::kInt8, DType::kUint8});
  return types;
}

int RandomChannels(Case& c, int most) {
  const int multiple = 8 * c.Between(1, std::max(most / 8, 1));
  return std::min(most, c.Pick({c.Between(1, 4), c.Between(1, most), multiple, multiple,
                                multiple + c.Pick({-1, 1})}));
}

Window RandomWindow(Case& c) {
  Window window;
  for (int32_t& stride : window.stride) stride = c.Pick({1, 1, 2, 2, 3});
  for (int32_t& dilation : window.dilation) dilation = c.Pick({1, 1, 1, 2, 3});
  if (c.OneIn(4)) window.pad_mode = c.Any<PadMode>();
  for (int32_t& pad : window.pads)
    pad = window.pad_mode == PadMode::kExplicit ? c.Between(0, 3) : 0;
  return window;
}

void FitWindow(Shape& image, const Window& window, const std::array<int32_t, 2>& kernel) {
  for (int i = 0; i < 2 && window.pad_mode == PadMode::kExplicit; ++i) {
    const int extent = (kernel[i] - 1) * window.dilation[i] + 1;
    image[1 + i] = std::max(image[1 + i], extent - window.pads[i] - window.pads[i + 2]);
  }
}

Layer RandomLayer(Case& c, LayerKind kind, const LayerTypes& types) {
  Layer layer = BareLayer(c, kind, types);
  layer.constant_weights = !c.OneIn(20);
  if (kind == LayerKind::kFullyConnected) {
    const int inputs = RandomChannels(c, c.Pick({40, 200}));
    layer.input = c.Pick({Shape{inputs}, Shape{1, inputs}, Shape{1, 1, 1, inputs},
                          Shape{c.Between(2, 17), inputs}, Shape{2, c.Between(1, 7), inputs}});
    layer.outputs = RandomChannels(c, 100);
    return layer;
  }
  layer.kernel = {c.Between(1, 5), c.Between(1, 5)};
  layer.window = RandomWindow(c);
  if (kind == LayerKind::kDepthwise) {
    const int multiplier = c.Pick({1, 1, 1, 2, 3, 8});
    layer.input[3] = RandomChannels(c, 72 / multiplier);
    layer.outputs = layer.input[3] * multiplier;
  } else {
    layer.groups = c.Pick({1, 1, 1, 2, 3});
    layer.input[3] = layer.groups * RandomChannels(c, 24 / layer.groups);
    layer.outputs = layer.groups * RandomChannels(c, 66 / layer.groups);
  }
  Trim(layer);
  for (int i = 0; i < 2 && kind == LayerKind::kTransposed; ++i) {
    Window& window = layer.window;
    if (window.pad_mode != PadMode::kExplicit) break;
    const int full = (layer.input[1 + i] - 1) * window.stride[i] + layer.kernel[i];
    for (const int side : {i, i + 2}) {
      window.pads[side] = c.OneIn(12) ? -1 : std::min(window.pads[side], (full - 1) / 2);
    }
    layer.output_padding[i] = c.Between(0, window.stride[i] - 1);
  }
  return layer;
}

Layer CommonLayer(Case& c, LayerKind kind, const LayerTypes& types, int kernel, int stride) {
  Layer layer = BareLayer(c, kind, types);
  layer.kernel = {kernel, kernel};
  layer.window.stride = {stride, stride};
  const bool any_pads = kernel > 1 && c.OneIn(3);
  for (int32_t& pad : layer.window.pads) pad = any_pads ? c.Between(0, kernel - 1) : kernel / 2;
  if (kind == LayerKind::kTransposed) {
    layer.window.pads.fill((kernel - 1) / 2);
  } else if (c.OneIn(4)) {
    layer.window = {.stride = {stride, stride}, .pad_mode = PadMode::kSameUpper};
  }
  layer.input[3] = RandomChannels(c, kernel == 1 || kind == LayerKind::kDepthwise ? 80 : 34);
  layer.outputs = kind == LayerKind::kDepthwise ? layer.input[3] : RandomChannels(c, 80);
  Trim(layer);
  return layer;
}

Layer DilatedDepthwiseLayer(Case& c, const LayerTypes& types, const Shape& input) {
  const int kernel = c.Pick({3, 5}), dilation = c.Between(2, 4);
  Layer layer = CommonLayer(c, LayerKind::kDepthwise, types, kernel, 1);
  layer.input = input;
  layer.outputs = input[3];
  layer.window = {.dilation = {dilation, dilation}};
  for (int32_t& pad : layer.window.pads) pad = kernel / 2 * dilation - c.Pick({0, 0, 1, 2});
  FitWindow(layer.input, layer.window, layer.kernel);
  return layer;
}

}  // namespace linnet
