#pragma once

#include "backends/cpu/int8_conv/gemm.h"

// The tasks of the layers that come to a Gemm. They are the same for every tier.
namespace linnet::cpu {

// Whether each output pixel reads just the input pixel at its own place.
bool IsPointwise(const Operands& conv);

// For FullyConnected and a pointwise Conv, which multiply their input where it lies.
Result<Task> PreparePointwise(const GemmEngine& engine, const Operands& node,
                              KernelResources& resources);

// For any Conv. Weights are read in place unless a tap's channels leave a quad partly empty, as
// they do in a network's first layer. They are then packed anew without the gaps.
Result<Task> PrepareConv(const GemmEngine& engine, const Operands& node,
                         KernelResources& resources);

Result<Task> PrepareTransposedConv(const GemmEngine& engine, const Operands& node,
                                   KernelResources& resources);

// Whether both factors of a MatMul are 8-bit with one scale, and the first is `byte_type`.
bool IsQuantizedMatMul(const Operands& node, DType byte_type);
Result<Task> PrepareMatMul(const GemmEngine& engine, const Operands& node,
                           KernelResources& resources);

// The node's weights as a matrix in kPanel16x4, whose rows hold the taps that `tap_at` names, by
// their index in the window. A tap of -1 is all zero points.
Result<const int8_t*> PackTaps(const Operands& node, int groups, int taps, int variant,
                               FunctionRef<int(int)> tap_at, KernelResources& resources);

}  // namespace linnet::cpu
