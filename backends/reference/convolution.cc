#include "ops/convolution.h"

#include <algorithm>

#include "backends/reference/call.h"
#include "backends/reference/output_stage.h"
#include "backends/reference/taps.h"
#include "ops/matmul.h"

// Each output is the dot product of a row of the weights and a patch of the input.
namespace linnet::reference {
namespace {

// The pixels that share one reading of the weights.
constexpr int kBlock = 16;

int DepthOf(const Operands& node) {
  const Shape& weights = node.in(kWeightsInput).shape;
  return weights.Product(1, weights.rank());
}

int BlockOf(const Operands& node) {
  return std::min(kBlock, node.out().shape.rows() * node.out().shape.width());
}

// `tap_pixel` gives the input pixel that a tap reads for an output pixel, or -1 for none.
void RunProducts(const Call& call, int groups, const Program& epilogue,
                 FunctionRef<int(int pixel, int tap)> tap_pixel) {
  const View x = call.input(), weights = call.input(kWeightsInput);
  const OutputStage stage(call, epilogue);
  const int depth = DepthOf(call), block = BlockOf(call);
  const int inputs = weights.shape().back(), outputs = weights.shape()[0];
  const int width = call.out().shape.width(), end = call.work.rows.end * width;
  double* row = call.scratch<double>();
  const auto patch = [&](size_t pixel) { return row + (1 + pixel) * depth; };

  for (int first = call.work.rows.begin * width; first < end; first += block) {
    const int pixels = std::min(block, end - first);
    for (int group = 0; group < groups; ++group) {
      for (int p = 0; p < pixels; ++p) {
        for (int tap = 0; tap * inputs < depth; ++tap) {
          const int source = tap_pixel(first + p, tap);
          if (source < 0) {
            std::fill_n(patch(p) + tap * inputs, inputs, 0);
          } else {
            x.LoadUnscaled((source * groups + group) * inputs, 1, inputs, patch(p) + tap * inputs);
          }
        }
      }
      for (int o = group * (outputs / groups); o < (group + 1) * (outputs / groups); ++o) {
        weights.LoadUnscaled(o * depth, 1, depth, row);
        for (int p = 0; p < pixels; ++p) {
          stage.Store((first + p) * outputs + o, o, Dot(row, patch(p), depth));
        }
      }
    }
  }
}

template <auto kRun>
Result<Task> PrepareProducts(const KernelQuery& query, KernelResources& resources) {
  return MakeTask(query, resources, kRun, query.out().shape.rows(),
                  uint64_t{sizeof(double)} * (1 + BlockOf(query)) * DepthOf(query));
}

void RunConv(const Call& call) {
  const Conv& op = call.As<Conv>();
  const WindowGeometry geometry = op.Geometry(call);
  RunProducts(call, op.groups, op.epilogue, [&](int pixel, int tap) {
    const WindowAt at(geometry, pixel);
    const int y = TapPosition(geometry.y, at.y, tap / geometry.x.kernel);
    const int x = TapPosition(geometry.x, at.x, tap % geometry.x.kernel);
    const bool inside = y >= 0 && y < geometry.y.input && x >= 0 && x < geometry.x.input;
    return inside ? at.InputPixel(y, x) : -1;
  });
}

// Calls visit(tap, source) for the inputs that reach an output of a transposed convolution. It goes
// through the taps or through the inputs, whichever are fewer.
void ForEachSource(const WindowAxis& axis, int output, FunctionRef<void(int, int)> visit) {
  const int64_t position = int64_t{output} + axis.pad_begin;
  const bool by_tap = axis.kernel <= axis.input;
  for (int64_t i = 0; i < std::min(axis.kernel, axis.input); ++i) {
    const int64_t tap = by_tap ? i : (position - i * axis.stride) / axis.dilation;
    const int64_t source = by_tap ? (position - i * axis.dilation) / axis.stride : i;
    if (tap >= 0 && tap < axis.kernel && source >= 0 && source < axis.input &&
        source * axis.stride + tap * axis.dilation == position) {
      visit(static_cast<int>(tap), static_cast<int>(source));
    }
  }
}

// Most of a patch would be zeros here, so each output sums only the taps that reach it.
void RunTransposedConv(const Call& call) {
  const auto& op = call.As<TransposedConv>();
  const WindowGeometry geometry = op.Geometry(call);
  const View x = call.input(), weights = call.input(kWeightsInput);
  const OutputStage stage(call, op.epilogue);
  const int depth = DepthOf(call), inputs = weights.shape().back(), outputs = weights.shape()[0];
  const int width = call.out().shape.width();
  double *const tap_weights = call.scratch<double>(), *const numbers = tap_weights + inputs;
  for (int pixel = call.work.rows.begin * width; pixel < call.work.rows.end * width; ++pixel) {
    const WindowAt at(geometry, pixel);
    for (int o = 0; o < outputs; ++o) {
      const int group = o / (outputs / op.groups);
      double sum = 0;
      ForEachSource(geometry.y, at.y, [&](int tap_y, int source_y) {
        ForEachSource(geometry.x, at.x, [&](int tap_x, int source_x) {
          const int tap = tap_y * geometry.x.kernel + tap_x;
          const int source = at.InputPixel(source_y, source_x);
          weights.LoadUnscaled(o * depth + tap * inputs, 1, inputs, tap_weights);
          x.LoadUnscaled((source * op.groups + group) * inputs, 1, inputs, numbers);
          sum += Dot(tap_weights, numbers, inputs);
        });
      });
      stage.Store(pixel * outputs + o, o, sum);
    }
  }
}

void RunFullyConnected(const Call& call) {
  RunProducts(call, 1, call.As<FullyConnected>().epilogue, [](int pixel, int) { return pixel; });
}

}  // namespace

LINNET_REFERENCE_KERNEL(conv, "Conv", PrepareProducts<RunConv>);
LINNET_REFERENCE_KERNEL(transposed_conv, "TransposedConv", PrepareProducts<RunTransposedConv>);
LINNET_REFERENCE_KERNEL(fully_connected, "FullyConnected", PrepareProducts<RunFullyConnected>);

}  // namespace linnet::reference
