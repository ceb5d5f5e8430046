// Depthwise convolution with a window of 3x3 or 5x5. The weights of one vector of channels stay in
// registers while the window slides along a row or two, so each input there is loaded once.

#include <array>

#include "backends/cpu/float_conv/depthwise_layer.h"

LINNET_TIER_BEGIN
namespace {

// The part of the input that goes through the channels at a time, and stays in the first cache.
constexpr int kStripColumns = kVectorBytes == 64 ? 64 : 32,
              kStripPixels = kVectorBytes == 64 ? 224 : 112;
constexpr Real kZeros[kRealLanes] = {};

enum Activation { kNone, kClamp, kHardSwish };

// Some columns of some rows of one image. Pointers are at the first channel and column in use.
struct Strip {
  const Real* input;  // In the image's first row.
  ptrdiff_t input_step, input_row_step;
  int top, height;  // The first window's row, and the input's rows.
  int row_stride, row_dilation;
  int rows;
  Real* output;
  ptrdiff_t output_step, output_row_step;
  const Real* weights;
  ptrdiff_t weight_step;
  const Real* bias;
  int channels;
  int pad;      // The first window's columns that are before the input.
  int columns;  // Of the input, from that window's first.
  int pixels;
  Real a, b;  // The activation's constants.
};

// Slides along a strip, for one vector of channels.
template <int kKernel, int kStride, int kRows, Activation kActivation>
class Slider {
 public:
  using Weights = Reals[kKernel][kKernel];

  // For kRows rows from `row` on.
  LINNET_INLINE Slider(const Strip& strip, const Weights& weights, ptrdiff_t channel, int row)
      : strip_(strip),
        weights_(weights),
        bias_(strip.bias + channel),
        output_(strip.output + row * strip.output_row_step + channel),
        lanes_(strip.channels - channel) {
    int top = strip_.top + row * strip_.row_stride;
    const Real* input = strip_.input + top * strip_.input_row_step + channel;
    ForTile<kInputRows, 1>([&](int y, int) {
      const bool exists = static_cast<unsigned>(top) < strip_.height;
      inputs_[y] = exists ? input : kZeros;
      input_steps_[y] = exists ? strip_.input_step : 0;
      top += strip_.row_dilation;
      input += strip_.row_dilation * strip_.input_row_step;
    });
    ForTile<kOpen, kRows>([&](int i, int y) { sums_[i][y] = Bias(); });
  }

  // `inside` pixels have their window's last column in the input.
  LINNET_INLINE void Run(int inside) {
    Reals x[kInputRows];
    ForTile<1, kKernel>([&](int, int tap) {
      if (tap < strip_.pad || tap >= strip_.columns) return;
      LoadColumn(x);
      AddColumn(x, tap);
    });
    LINNET_NO_UNROLL
    for (int left = inside - 1; left > 0;) Slide<kOpen>(left);
    LINNET_NO_UNROLL
    for (int pixel = std::max(1, inside);; ++pixel) {
      Close();
      if (pixel == strip_.pixels) break;
      if (kStride == 2 && pixel * 2 + kKernel - 2 < strip_.columns) {
        LoadColumn(x);
        AddColumn(x, kKernel - 2);
      }
    }
  }

 private:
  static constexpr int kInputRows = kKernel + (kRows - 1) * kStride;
  // The pixels whose windows hold one column.
  static constexpr int kOpen = DivideRoundingUp(kKernel, kStride);

  LINNET_INLINE Reals Bias() {
    bias_ = ToReload(bias_);
    return Load(bias_);
  }

  // Moves on by kCount pixels, or as many as are left. After kOpen each sum is back in its
  // register.
  template <int kCount>
  LINNET_INLINE void Slide(int& left) {
    ForTile<1, kStride>([&](int, int column) {
      // The loads go ahead of the store where there are registers for them, to fill its wait.
      Reals x[kInputRows];
      if (column == 0 && kKernel > 3) Close();
      LoadColumn(x);
      if (column == 0 && kKernel == 3) Close();
      AddColumn(x, kKernel - kStride + column);
    });
    left = Opaque(left - 1);
    if constexpr (kCount > 1) {
      if (left > 0) [[likely]]
        Slide<kCount - 1>(left);
    }
  }

  LINNET_INLINE void LoadColumn(Reals (&x)[kInputRows]) {
    ForTile<kInputRows, 1>([&](int y, int) {
      x[y] = Load(inputs_[y]);
      inputs_[y] = Opaque(inputs_[y] + input_steps_[y]);
    });
  }

  // The column is `tap` in the window of the first open pixel.
  LINNET_INLINE void AddColumn(const Reals (&x)[kInputRows], int tap) {
    ForTile<kInputRows, 1>([&](int y, int) {
      ForTile<kOpen, kRows>([&](int i, int row) {
        const int tap_y = y - row * kStride, tap_x = tap - i * kStride;
        if (tap_y < 0 || tap_y >= kKernel || tap_x < 0) return;
        sums_[i][row] = MulAdd(x[y], weights_[tap_y][tap_x], sums_[i][row]);
      });
    });
  }

  // Stores the first open pixel, and opens another.
  LINNET_INLINE void Close() {
    ForTile<1, kRows>([&](int, int row) {
      Reals x = sums_[0][row];
      if (kActivation == kClamp) x = Clamp(x, a_, b_);
      if (kActivation == kHardSwish) x = HardSwish(x, a_, b_);
      StorePartial(output_ + row * output_row_step_, x, kMasksStores ? lanes_ : kRealLanes);
    });
    output_ = Opaque(output_ + output_step_);
    // Swaps, since a loop of copies would become a memmove and leave the sums in memory.
    ForTile<kOpen - 1, kRows>([&](int i, int row) { std::swap(sums_[i][row], sums_[i + 1][row]); });
    ForTile<1, kRows>([&](int, int row) { sums_[kOpen - 1][row] = Bias(); });
  }

  const Strip& strip_;
  const Weights& weights_;
  const ptrdiff_t output_step_ = strip_.output_step, output_row_step_ = strip_.output_row_step;
  const Reals a_ = strip_.a, b_ = strip_.b;
  const Real* bias_;
  Real* output_;
  const int lanes_;
  const Real* inputs_[kInputRows];
  ptrdiff_t input_steps_[kInputRows];  // A row in the padding stays on one vector of zeros.
  Reals sums_[kOpen][kRows];
};

template <int kKernel, int kStride, int kRows, Activation kActivation>
void ComputeStrip(const Strip& strip) {
  const int inside = std::clamp((strip.columns - kKernel + kStride) / kStride, 0, strip.pixels);
  LINNET_NO_UNROLL
  for (ptrdiff_t channel = 0; channel < strip.channels; channel += kRealLanes) {
    // Without masks, a last partial vector reaches back over finished channels.
    if (!kMasksStores) channel = std::min<ptrdiff_t>(channel, strip.channels - kRealLanes);
    Reals weights[kKernel][kKernel];
    const Real* tap = strip.weights + channel;
    ForTile<kKernel, kKernel>([&](int y, int x) {
      weights[y][x] = Load(tap);
      tap = Opaque(tap + strip.weight_step);
    });
    LINNET_NO_UNROLL
    for (int row = 0; row < strip.rows; row += kRows) {
      Slider<kKernel, kStride, kRows, kActivation>(strip, weights, channel, row).Run(inside);
    }
  }
}

using StripFunction = void (*)(const Strip&);
// For one row and for two, if the registers hold that many.
using StripFunctions = std::array<StripFunction, 2>;

template <int kKernel, int kStride, Activation kActivation>
constexpr StripFunctions FunctionsFor() {
  // To save code, the rarer cases clamp to infinity.
  constexpr Activation kOtherwise = kActivation == kNone ? kClamp : kActivation;
  constexpr Activation kUsual = kStride == 1 ? kActivation : kOtherwise;
  if constexpr (kKernel == 3 && kVectorRegisters == 32) {
    return {ComputeStrip<kKernel, kStride, 1, kOtherwise>,
            ComputeStrip<kKernel, kStride, 2, kUsual>};
  } else {
    return {ComputeStrip<kKernel, kStride, 1, kUsual>};
  }
}

// By activation. A larger window leaves no registers for hard-swish.
template <int kKernel, int kStride>
constexpr StripFunctions kFunctions[] = {
    FunctionsFor<kKernel, kStride, kNone>(), FunctionsFor<kKernel, kStride, kClamp>(),
    FunctionsFor<kKernel, kStride, kKernel == 3 && kStride == 1 ? kHardSwish : kClamp>()};

struct Depthwise : DepthwiseLayer {
  StripFunctions functions;
  Real a, b;
};

// Pixels that lie a dilation apart form an undilated row of their own.
void ComputeRows(const Depthwise& layer, const Work& work, const DepthwiseLayer::Rows& rows) {
  const WindowAxis &y = layer.y, &x = layer.x;
  const ptrdiff_t input_step = work.inputs[0].pixel_stride, step = work.outputs[0].pixel_stride;
  const int channel = rows.channels.begin;
  const Real* const image =
      work.inputs[0].as<Real>() + input_step * rows.image * y.input * x.input + channel;
  Real* const output = work.outputs[0].as<Real>() + step * rows.first_pixel + channel;
  Strip strip = {.input_step = input_step * x.dilation,
                 .input_row_step = input_step * x.input,
                 .height = y.input,
                 .row_stride = y.stride,
                 .row_dilation = y.dilation,
                 .output_step = step * x.dilation,
                 .output_row_step = step * x.output,
                 .weights = layer.weights + channel,
                 .weight_step = layer.channels,
                 .bias = layer.bias + channel,
                 .channels = rows.channels.size(),
                 .a = layer.a,
                 .b = layer.b};
  const int strip_pixels = x.stride == 1 ? kStripColumns : kStripColumns / 2;
  for (int phase = 0; phase < std::min(x.dilation, x.output); ++phase) {
    for (int pixel = phase; pixel < x.output; pixel += strip_pixels * x.dilation) {
      const auto columns_in = [&](int span) {
        return x.dilation == 1 ? span : DivideRoundingUp(span, x.dilation);
      };
      const int left = pixel * x.stride - x.pad_begin;
      strip.pad = columns_in(std::max(0, -left));
      strip.columns = columns_in(x.input - left);
      strip.pixels = std::min(strip_pixels, columns_in(x.output - pixel));
      strip.input = image + (left + strip.pad * x.dilation) * input_step;
      // Rows go in pairs if they can, and then singly.
      const int paired = layer.functions[1] != nullptr ? rows.count / 2 * 2 : 0;
      for (int row = 0; row < rows.count; row += strip.rows) {
        strip.rows = row < paired ? paired : rows.count - row;
        strip.top = (rows.position + row) * y.stride - y.pad_begin;
        strip.output = output + pixel * step + row * strip.output_row_step;
        layer.functions[row < paired](strip);
      }
    }
  }
}

void Run(const void* params, const Work& work) {
  const auto& layer = *static_cast<const Depthwise*>(params);
  layer.ForEachRows(work, [&](const auto& rows) { ComputeRows(layer, work, rows); });
}

float Cost(const KernelQuery& query, int kernel, int stride) {
  const auto [batch, y, x] = query.As<DepthwiseConv>().Geometry(query);
  const int channels = query.out().shape.channels();
  if (y.kernel != kernel || x.kernel != kernel || x.stride != stride ||
      (stride > 1 && x.dilation > 1) || x.pad_begin < 0 ||
      std::max(x.pad_begin, x.pad_end) > x.extent() / 2 ||
      query.in().shape.channels() != channels || (!kMasksStores && channels < kRealLanes)) {
    return kNotApplicable;
  }
  return DepthwiseLayer::Cost(query, kernel * (kernel + 0.5f));
}

Result<Task> Prepare(const KernelQuery& query, const StripFunctions* by_activation,
                     KernelResources& resources) {
  auto& layer = *LINNET_ALLOCATED(resources.arena().New<Depthwise>());
  const Program& program = query.As<DepthwiseConv>().epilogue;
  const bool swishes = by_activation[kHardSwish] != by_activation[kClamp] && !program.empty() &&
                       program[0].kind == StepKind::kHardSwish;
  Task task = LINNET_UNWRAP(
      layer.PrepareTask(query, Run, swishes ? kHeadHardSwish : kHeadClamp, resources));
  const ProgramHead& head = layer.epilogue.head;
  layer.functions = by_activation[swishes ? kHardSwish : head.clamps ? kClamp : kNone];
  layer.a = static_cast<Real>(swishes ? head.hard_swish_a : head.low);
  layer.b = static_cast<Real>(swishes ? head.hard_swish_b : head.high);
  if (layer.y.stride != layer.x.stride || layer.y.dilation != 1) layer.functions[1] = nullptr;
  if (layer.functions[1] != nullptr) task.row_step = 2;
  const int columns = std::min(layer.x.input, kStripColumns);
  layer.rows_at_once = RoundUp(std::max(1, kStripPixels / columns / layer.y.stride), 2);
  return task;
}

}  // namespace

#define LINNET_DEPTHWISE(name, kernel, stride)                              \
  LINNET_TIER_KERNEL(                                                       \
      name, "DepthwiseConv", Target::kCpu, kRealPrecision,                  \
      [](const KernelQuery& query) { return Cost(query, kernel, stride); }, \
      [](const KernelQuery& query, KernelResources& resources) {            \
        return Prepare(query, kFunctions<kernel, stride>, resources);       \
      })

LINNET_DEPTHWISE(depthwise_3x3_s1, 3, 1);
LINNET_DEPTHWISE(depthwise_3x3_s2, 3, 2);
LINNET_DEPTHWISE(depthwise_5x5_s1, 5, 1);
LINNET_DEPTHWISE(depthwise_5x5_s2, 5, 2);

LINNET_TIER_END
