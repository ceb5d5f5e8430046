#pragma once

#include "ops/window.h"
#include "tools/importers/onnx/call.h"

// What convolution and pooling share with their quantized forms.
namespace linnet::onnx {

// The attributes of a window over any number of spatial axes.
struct Sliding {
  // `kernel` is the default of kernel_shape.
  Sliding(Call& call, int spatial_rank, const Integers& kernel = {});

  int rank() const { return static_cast<int>(kernel.size()); }
  int64_t Extent(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  // The core window over two of the axes. -1 stands for an axis of size 1 that does not slide.
  Window WindowOver(int y, int x) const;

  Integers kernel, strides, dilations;
  Integers pads;  // Before each axis, then after each.
  PadMode pad_mode;
};

// [N, C, H, W] gives [N, H, W, C], and [N, C, W] gives [N, 1, W, C].
ValueId ToImage(Lowering& g, ValueId x);
ValueId FromImage(Lowering& g, ValueId image, int spatial_rank);

// Each reads the node's attributes. x and the result have their channels on axis 1.
ValueId Convolve(Call& call, ValueId x, ValueId weights, ValueId bias, const Output& output = {});
ValueId AveragePool(Call& call, ValueId x, const Output& output = {});
ValueId GlobalPool(Lowering& g, ReduceKind kind, ValueId x, const Output& output = {});

}  // namespace linnet::onnx
