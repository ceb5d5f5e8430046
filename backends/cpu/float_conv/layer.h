#pragma once

#include "backends/cpu/float_conv/sink.h"
#include "backends/cpu/simd/program.h"
#include "backends/cpu/simd/throughput.h"
#include "ops/convolution.h"
#include "runtime/kernel/kernel.h"

LINNET_TIER_BEGIN

inline constexpr DType kRealType = sizeof(Real) == 2 ? DType::kFloat16 : DType::kFloat32;
inline constexpr uint8_t kRealPrecision = sizeof(Real) == 2 ? kFp16 : kDeclared;

inline constexpr uint32_t kSinkSteps = kHeadAdd | kHeadClamp | kHeadHardSwish;

// A layer that needs more scratch than this, beyond the size of its own tensors, is refused.
inline constexpr float kSpareScratchBytes = 16 << 20;

// What all ops with weights share: the bias, the epilogue and the rows that they read.
struct Layer {
  const Real* bias;
  ProgramPlan epilogue;
  OperandRows operand_rows;
  RowWindow window;
  int width, channels;  // Of the output.
  bool in_order;

  // Whether the tensors have this tier's type, and the weights and the bias are constants.
  static bool Supports(const Operands& node, const Program& epilogue);
  // The cycles of all but the multiplications, with the weights read as `weights_type`.
  static float OverheadCycles(const KernelQuery& query, const Operands& node,
                              const Program& epilogue, DType weights_type = kRealType);
  static bool ScratchFits(const Operands& node, float elements);

  // `y` is null for a layer that reads its input row for row. `head` holds the HeadSteps that the
  // kernel applies itself; a Sink does those of the default.
  Status Prepare(const KernelQuery& query, const Operands& node, const Program& program,
                 const WindowAxis* y, KernelResources& resources, uint32_t head = kSinkSteps);
  // A task over the output's rows, whose params are this object.
  Task MakeTask(const Operands& node, void (*run)(const void*, const Work&), int panels) const;
  // Task::in_place_inputs, for a kernel that writes each output once.
  uint32_t ReusableAddend(const Operands& node) const;
  Range InputRows(int input, Range rows) const;

  // The output from a pixel and a channel on, with the head of the epilogue.
  Sink SinkAt(const Work& work, int pixel, int channel) const;
  // Applies the rest of the epilogue to what a sink has stored.
  void Finish(const Work& work, const Tile& tile) const {
    if (!epilogue.steps.empty()) RunRest(work, tile);
  }

 private:
  void RunRest(const Work& work, const Tile& tile) const;
};

// A constant in this tier's type.
Result<const Real*> RealConstant(const Value& constant, Packing packing,
                                 KernelResources& resources);

// Whether a Conv is a matrix product of its input's pixels: 1x1, with no groups or padding.
enum class PointwiseKind { kNone, kEveryPixel, kSomePixels };
PointwiseKind PointwiseKindOf(const Operands& node);

// The taps of a window at `position` that fall inside the input.
inline Range TapsInside(const WindowAxis& axis, int position) {
  const int first = position * axis.stride - axis.pad_begin;
  const int before = std::max(0, -first), inside = std::max(0, axis.input - first);
  const auto taps = [&](int span) {
    return std::min(axis.kernel, axis.dilation == 1 ? span : DivideRoundingUp(span, axis.dilation));
  };
  return {taps(before), taps(inside)};
}

// A bit for each of `count` columns from `left` on that lies in an image of `width`.
inline uint32_t ColumnsInside(int left, int count, int width) {
  const auto before = [&](int column) { return (1u << std::clamp(column - left, 0, count)) - 1; };
  return before(width) & ~before(0);
}

LINNET_TIER_END
