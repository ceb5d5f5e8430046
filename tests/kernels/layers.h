#pragma once

#include <array>

#include "ops/window.h"
#include "tests/kernels/case.h"

// Convolutions and fully connected layers for cases. Their results are of about unit size.
namespace linnet {

enum class LayerKind { kConv, kDepthwise, kTransposed, kFullyConnected };

enum class Epilogue {
  kNone,
  kRelu,
  kRelu6,
  kHardSwish,
  kResidual,
  kResidualRelu,
  kHardSwishGains,  // Then a factor for each channel, as the quantizer adds.
  kMixed,           // Random steps, with operands that broadcast in every way.
  kLast = kMixed,
};

// Integer types are quantized.
struct LayerTypes {
  DType input = DType::kFloat32, weights = DType::kFloat32, output = DType::kFloat32;
  // Weights are symmetric, unless they are uint8 with one scale.
  bool per_channel = false;
};

struct Layer {
  LayerKind kind = LayerKind::kConv;
  Shape input;
  int outputs = 1;
  std::array<int32_t, 2> kernel = {1, 1};
  Window window;
  int groups = 1;
  std::array<int32_t, 2> output_padding = {};
  LayerTypes types;
  bool bias = true;
  Epilogue epilogue = Epilogue::kNone;
  bool constant_weights = true;
  // Quantized inputs and weights take only their types' ends, mostly the same one. The bias takes
  // off the sums' mean, so that the output resolves what is left.
  bool extremes = false;
};

// Adds the layer on `x`, or on a new input.
ValueId AddLayer(Case& c, const Layer& layer, ValueId x = kNoValue);

// Mostly float32, and at times with float16 or int8 weights.
LayerTypes RandomFloatTypes(Case& c);
// int8 or uint8, at times mixed, or with a float output.
LayerTypes RandomQuantizedTypes(Case& c);
// Small counts, and those around the multiples of a vector or a panel.
int RandomChannels(Case& c, int most);
// Unequal strides, dilation, and four pads or a "same" mode.
Window RandomWindow(Case& c);
// Grows an image [N, H, W, C] until the window fits in it.
void FitWindow(Shape& image, const Window& window, const std::array<int32_t, 2>& kernel);

// A layer with a random shape, bias and epilogue. This one has any window, groups and multiplier.
Layer RandomLayer(Case& c, LayerKind kind, const LayerTypes& types);
// This one has a square kernel and stride, with no dilation, groups or multiplier.
Layer CommonLayer(Case& c, LayerKind kind, const LayerTypes& types, int kernel, int stride);
// This one is 3x3 or 5x5 at stride 1, with pads that about keep the size.
Layer DilatedDepthwiseLayer(Case& c, const LayerTypes& types, const Shape& input);

}  // namespace linnet
