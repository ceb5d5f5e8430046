// Depthwise convolution of any window and multiplier, a row of the output at a time.

#include "backends/cpu/float_conv/depthwise_layer.h"

LINNET_TIER_BEGIN
namespace {

constexpr int kWidePixels = 8, kSharedPixels = 7;

// One row of the output, for a range of channels. Pointers are at the range's first channel.
struct Row {
  // The window's rows that are inside the input, from the first of them.
  int taps;
  const Real* input;
  const Real* weights;
  ptrdiff_t input_row_stride, weight_row_stride;

  ptrdiff_t input_stride, weight_stride;  // From column to column.
  const Real* bias;
  Range channels;
  Sink sink;
};

using RowFunction = void (*)(const Row& row, const WindowAxis& x);

struct General : DepthwiseLayer {
  int multiplier;
  RowFunction compute_row;
};

// Computes pixels whose windows all have the same `taps` inside the row.
template <int kPixels>
void ComputeTile(const Row& row, const WindowAxis& axis, int pixel, Range taps) {
  const ptrdiff_t pixel_step = row.input_stride * axis.stride,
                  tap_step = row.input_stride * axis.dilation;
  const ptrdiff_t channels = row.channels.size();
  const Real* const input = row.input + (pixel * axis.stride - axis.pad_begin) * row.input_stride;
  LINNET_NO_UNROLL
  for (ptrdiff_t channel = 0; channel < channels; channel += kRealLanes) {
    Reals sums[kPixels][1];
    StartTile(sums, row.bias + channel);
    LINNET_NO_UNROLL
    for (int y = 0; y < row.taps; ++y) {
      const Real* x = input + y * row.input_row_stride + channel;
      const Real* weights = row.weights + y * row.weight_row_stride + channel;
      LINNET_NO_UNROLL
      for (int tap = taps.begin; tap < taps.end; ++tap) {
        const Reals w = Load(weights + tap * row.weight_stride);
        ForTile<kPixels, 1>([&](int p, int) {
          sums[p][0] = MulAdd(Load(x + tap * tap_step + p * pixel_step), w, sums[p][0]);
        });
      }
    }
    StoreTile(sums, row.sink, pixel, channel, channels - channel);
  }
}

// For windows of kWidth adjoining columns at stride 1. Each input is loaded once for all the pixels
// that read it, and not once for each.
template <int kWidth>
void ComputeSharedRow(const Row& row, const WindowAxis& axis) {
  constexpr int kPixels = kSharedPixels, kColumns = kPixels + kWidth - 1;
  const ptrdiff_t channels = row.channels.size(), stride = row.input_stride;
  for (int next = 0; next < axis.output; next += kPixels) {
    // A last partial tile reaches back over finished pixels.
    const int pixel = std::min(next, axis.output - kPixels), left = pixel - axis.pad_begin;
    const uint32_t inside = ColumnsInside(left, kColumns, axis.input);
    LINNET_NO_UNROLL
    for (ptrdiff_t channel = 0; channel < channels; channel += kRealLanes) {
      Reals sums[kPixels][1];
      StartTile(sums, row.bias + channel);
      LINNET_NO_UNROLL
      for (int y = 0; y < row.taps; ++y) {
        const Real* input = row.input + y * row.input_row_stride + left * stride + channel;
        const Real* weights = row.weights + y * row.weight_row_stride + channel;
        Reals w[kWidth];
        ForTile<1, kWidth>([&](int, int tap) { w[tap] = Load(weights + tap * row.weight_stride); });
        const uint32_t columns = Opaque(inside);
        ForTile<1, kColumns>([&](int, int x) __attribute__((always_inline)) {
          if (columns >> x & 1) [[likely]] {
            const Reals column = Load(input);
            ForTile<kPixels, 1>([&](int p, int) {
              if (x >= p && x - p < kWidth) sums[p][0] = MulAdd(column, w[x - p], sums[p][0]);
            });
          }
          input = Opaque(input + stride);
        });
      }
      StoreTile(sums, row.sink, pixel, channel, channels - channel);
    }
  }
}

void ComputeRow(const Row& row, const WindowAxis& x) {
  const auto is_inside = [&](int pixel) {
    return pixel < x.output && TapsInside(x, pixel).size() == x.kernel;
  };
  for (int pixel = 0; pixel < x.output;) {
    if (is_inside(pixel) && is_inside(pixel + kWidePixels - 1)) {
      ComputeTile<kWidePixels>(row, x, pixel, {0, x.kernel});
      pixel += kWidePixels;
    } else {
      ComputeTile<1>(row, x, pixel, TapsInside(x, pixel));
      ++pixel;
    }
  }
}

// Copies the window's rows with each channel repeated, so that they line up with the outputs.
Row Repeated(const Row& row, int width, int multiplier, Real* scratch) {
  const ptrdiff_t channels = row.channels.size();
  const int first = row.channels.begin / multiplier, skipped = row.channels.begin % multiplier;
  for (int y = 0; y < row.taps; ++y) {
    for (int x = 0; x < width; ++x) {
      const Real* from = row.input + y * row.input_row_stride + x * row.input_stride + first;
      Real* to = scratch + (y * width + x) * channels;
      for (ptrdiff_t start = -skipped; start < channels; start += multiplier, ++from) {
        const ptrdiff_t end = std::min(channels, start + multiplier);
        LINNET_NO_UNROLL
        for (ptrdiff_t i = std::max<ptrdiff_t>(0, start); i < end; i += kRealLanes) {
          Store(to + i, Splat<Reals>(*from));
        }
      }
    }
  }
  Row result = row;
  result.input = scratch;
  result.input_stride = channels;
  result.input_row_stride = width * channels;
  return result;
}

// With a multiplier, `input` is at channel 0.
Row RowOf(const General& layer, const Work& work, const DepthwiseLayer::Rows& rows) {
  const WindowAxis &y = layer.y, &x = layer.x;
  const Range taps = TapsInside(y, rows.position);
  const int top =
      rows.image * y.input + rows.position * y.stride - y.pad_begin + taps.begin * y.dilation;
  const int channel = rows.channels.begin;
  const ptrdiff_t stride = work.inputs[0].pixel_stride, row_stride = stride * x.input;
  const ptrdiff_t weight_row_stride = ptrdiff_t{x.kernel} * layer.channels;
  return {
      .taps = taps.size(),
      .input = work.inputs[0].as<Real>() + top * row_stride + (layer.multiplier == 1 ? channel : 0),
      .weights = layer.weights + taps.begin * weight_row_stride + channel,
      .input_row_stride = y.kernel > 1 ? row_stride * y.dilation : 0,
      .weight_row_stride = weight_row_stride,
      .input_stride = stride,
      .weight_stride = layer.channels,
      .bias = layer.bias + channel,
      .channels = rows.channels,
      .sink = layer.SinkAt(work, rows.first_pixel, channel)};
}

void Run(const void* params, const Work& work) {
  const auto& layer = *static_cast<const General*>(params);
  layer.ForEachRows(work, [&](const auto& rows) {
    Row row = RowOf(layer, work, rows);
    if (layer.multiplier > 1) {
      row = Repeated(row, layer.x.input, layer.multiplier, static_cast<Real*>(work.scratch));
    }
    layer.compute_row(row, layer.x);
  });
}

float Cost(const KernelQuery& query, float instructions_per_tap) {
  const auto [batch, y, x] = query.As<DepthwiseConv>().Geometry(query);
  const float repeated =
      static_cast<float>(std::min(y.kernel, y.input)) * x.input * query.out().shape.channels();
  if (!Layer::ScratchFits(query, repeated)) return kNotApplicable;
  return DepthwiseLayer::Cost(query, instructions_per_tap * y.kernel * x.kernel);
}

float SevenWideCost(const KernelQuery& query) {
  const WindowAxis x = query.As<DepthwiseConv>().Geometry(query).x;
  const bool applies =
      x.kernel == 7 && x.stride == 1 && x.dilation == 1 && x.output >= kSharedPixels;
  return applies ? Cost(query, 1.3f) : kNotApplicable;
}

template <RowFunction kComputeRow>
Result<Task> Prepare(const KernelQuery& query, KernelResources& resources) {
  auto& layer = *LINNET_ALLOCATED(resources.arena().New<General>());
  Task task = LINNET_UNWRAP(layer.PrepareTask(query, Run, kSinkSteps, resources));
  layer.compute_row = kComputeRow;
  layer.multiplier = layer.channels / query.in().shape.channels();
  if (layer.multiplier > 1) {
    task.scratch_bytes =
        sizeof(Real) * std::min(layer.y.kernel, layer.y.input) * layer.x.input * layer.channels +
        kVectorBytes;
  }
  return task;
}

}  // namespace

LINNET_TIER_KERNEL(
    depthwise_general, "DepthwiseConv", Target::kCpu, kRealPrecision,
    [](const KernelQuery& query) { return Cost(query, 2); }, Prepare<ComputeRow>);
LINNET_TIER_KERNEL(depthwise_7_wide_s1, "DepthwiseConv", Target::kCpu, kRealPrecision,
                   SevenWideCost, Prepare<ComputeSharedRow<7>>);

LINNET_TIER_END
