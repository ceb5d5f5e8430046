#include <algorithm>

#include "ops/convolution.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pooling.h"
#include "ops/resize.h"
#include "tools/importers/common/layers.h"
#include "tools/importers/tflite/op_table.h"
#include "tools/importers/tflite/weights.h"

namespace linnet::tflite {
namespace {

using namespace lower;

template <class Options>
Window WindowOf(const Options& options) {
  Window window = {.stride = {options.stride_h(), options.stride_w()}};
  if constexpr (requires { options.dilation_h(); }) {
    window.dilation = {options.dilation_h(), options.dilation_w()};
  }
  if (options.padding() == fb::Padding::SAME) {
    window.pad_mode = PadMode::kSameUpper;
  } else if (options.padding() != fb::Padding::VALID) {
    Fail(Unsupported("padding %d", static_cast<int>(options.padding())));
  }
  return window;
}

void LowerConv(Operator& op) {
  const auto& options = op.Options<fb::Conv2DOptions>();
  const auto inputs = WeightedInputs(op, 0, 1, 2);
  const int channels = op.g.shape(inputs[0]).channels();
  const int group_channels = op.g.shape(inputs[1]).channels();
  const int groups = group_channels > 0 ? std::max(channels / group_channels, 1) : 1;
  op.Set(
      op.g.Add(Conv{WindowOf(options), groups, StepsOf(options.activation())}, inputs, op.Out()));
}

// As in LiteRT, the shapes give the multiplier.
void LowerDepthwiseConv(Operator& op) {
  const auto& options = op.Options<fb::DepthwiseConv2DOptions>();
  auto inputs = WeightedInputs(op, 0, 1, 2);
  inputs[1] = DropAxes(op.g, inputs[1], {0});
  op.Set(
      op.g.Add(DepthwiseConv{WindowOf(options), StepsOf(options.activation())}, inputs, op.Out()));
}

// The output's size is an input, and the padding is that of the convolution that undoes this one.
void LowerTransposedConv(Operator& op) {
  Lowering& g = op.g;
  const auto& options = op.Options<fb::TransposeConvOptions>();
  const auto inputs = WeightedInputs(op, 2, 1, 3);
  const Shape input = g.shape(inputs[0]), filter = g.shape(inputs[1]);
  TransposedConv conv = {.window = WindowOf(options), .epilogue = StepsOf(options.activation())};
  const auto stride = conv.window.stride;
  if (input.rank() != 4 || filter.rank() != 4 || !filter.IsKnown() ||
      g.shape(op.In(0)) != Shape{4} || std::min(stride[0], stride[1]) < 1) {
    Fail(InvalidModel("its shapes or strides do not fit a transposed convolution"));
  }
  const ValueId size = Cast(g, SliceAxis(g, op.In(0), 0, 1, 3), DType::kInt64);
  ValueId begin = g.AddIntegers({0, 0});
  if (std::exchange(conv.window.pad_mode, PadMode::kExplicit) == PadMode::kSameUpper) {
    const ValueId last = Binary(g, StepKind::kFloorMod, Sub(g, size, g.AddIntegers({1})),
                                g.AddIntegers({stride[0], stride[1]}));
    const ValueId total = Sub(g, g.AddIntegers({filter[1] - 1, filter[2] - 1}), last);
    begin = Div(g, Binary(g, StepKind::kMax, total, begin), g.AddIntegers({2}));
  }
  if (!g.is_constant(size) || !g.is_constant(begin) || input[1] < 0 || input[2] < 0) {
    conv.window.pads = {0, 0, -stride[0], -stride[1]};
    op.Set(SliceAxes(g, g.Add(conv, inputs, op.Out()), {1, 2}, begin, Add(g, begin, size)));
    return;
  }
  const Integers sizes = g.Integers(size, "the size"), begins = g.Integers(begin, "the padding");
  for (int i = 0; i < 2; ++i) {
    const int64_t full = int64_t{input[1 + i] - 1} * stride[i] + filter[1 + i];
    conv.window.pads[i] = Narrow(begins[i]);
    conv.window.pads[2 + i] = Narrow(full - begins[i] - Narrow(sizes[i]));
  }
  op.Set(g.Add(conv, inputs, op.Out()));
}

void LowerFullyConnected(Operator& op) {
  const auto& options = op.Options<fb::FullyConnectedOptions>();
  if (options.weights_format() != 0) Fail(Unsupported("shuffled weights"));
  auto inputs = WeightedInputs(op, 0, 1, 2);
  const Shape input = op.g.shape(inputs[0]);
  const int depth = op.g.shape(inputs[1]).channels();
  if (!options.keep_dims() && (input.rank() != 2 || input.channels() != depth)) {
    inputs[0] =
        ReshapeToJoined(op.g, inputs[0], {op.g.AddIntegers({-1}), Dim(op.g, inputs[1], -1)});
  }
  op.Set(op.g.Add(FullyConnected{StepsOf(options.activation())}, inputs, op.Out()));
}

void LowerBatchMatMul(Operator& op) {
  const auto& options = op.Options<fb::BatchMatMulOptions>();
  op.Set(MatrixProduct(op.g, op.In(0), op.Stored(1), options.transpose_a(), options.transpose_b(),
                       op.Out()));
}

Pool PoolOf(PoolKind kind, const fb::Pool2DOptions& options) {
  return {kind, {options.kernel_h(), options.kernel_w()}, WindowOf(options)};
}

void SetActivated(Operator& op, ValueId value, fb::Activation activation) {
  const Program steps = StepsOf(activation);
  op.Set(steps.empty() ? value : Apply(op.g, value, steps));
}

template <PoolKind kKind>
void LowerPool(Operator& op) {
  const auto& options = op.Options<fb::Pool2DOptions>();
  SetActivated(op, op.g.Add(PoolOf(kKind, options), {op.In()}, op.Out()), options.activation());
}

void LowerL2Pool(Operator& op) {
  const auto& options = op.Options<fb::Pool2DOptions>();
  const ValueId squares = Unary(op.g, StepKind::kSquare, op.RealIn());
  const ValueId mean = op.g.Add(PoolOf(PoolKind::kAverage, options), {squares});
  SetActivated(op, Unary(op.g, StepKind::kSqrt, mean), options.activation());
}

// Its alpha multiplies the sum of the squares.
void LowerLocalResponseNorm(Operator& op) {
  const auto& options = op.Options<fb::LocalResponseNormalizationOptions>();
  const int32_t size = Narrow(2 * int64_t{options.radius()} + 1);
  const LocalResponse response = {size, options.bias(), options.alpha() * static_cast<float>(size),
                                  options.beta()};
  op.Set(LocalResponseNorm(op.g, op.RealIn(), response, -1));
}

template <class Options, ResizeKind kKind>
void LowerResize(Operator& op) {
  const auto& options = op.Options<Options>();
  Resize resize = {{1, 2}, kKind, CoordinateMode::kAsymmetric, NearestMode::kFloor};
  if (options.align_corners()) {
    if (options.half_pixel()) Fail(Unsupported("aligned corners with half-pixel centers"));
    resize.coordinates = CoordinateMode::kAlignCorners;
    resize.nearest = NearestMode::kHalfUp;
  } else if (options.half_pixel()) {
    resize.coordinates = kKind == ResizeKind::kLinear ? CoordinateMode::kHalfPixel
                                                      : CoordinateMode::kTfHalfPixelForNearest;
  }
  op.SetCopy(op.g.Add(resize, {op.In(0), op.In(1)}));
}

constexpr OpEntry kOps[] = {
    {"AVERAGE_POOL_2D", "Pool", LowerPool<PoolKind::kAverage>},
    {"BATCH_MATMUL", "MatMul FullyConnected", LowerBatchMatMul},
    {"CONV_2D", "Conv", LowerConv},
    {"DEPTHWISE_CONV_2D", "DepthwiseConv", LowerDepthwiseConv},
    {"FULLY_CONNECTED", "FullyConnected", LowerFullyConnected},
    {"L2_POOL_2D", "Pool Elementwise", LowerL2Pool},
    {"LOCAL_RESPONSE_NORMALIZATION", "Pool Elementwise", LowerLocalResponseNorm},
    {"MAX_POOL_2D", "Pool", LowerPool<PoolKind::kMax>},
    {"RESIZE_BILINEAR", "Resize", LowerResize<fb::ResizeBilinearOptions, ResizeKind::kLinear>},
    {"RESIZE_NEAREST_NEIGHBOR", "Resize",
     LowerResize<fb::ResizeNearestNeighborOptions, ResizeKind::kNearest>},
    {"TRANSPOSE_CONV", "TransposedConv", LowerTransposedConv},
};

}  // namespace

std::span<const OpEntry> LayerOps() { return kOps; }

}  // namespace linnet::tflite
