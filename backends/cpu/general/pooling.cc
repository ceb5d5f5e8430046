#include "ops/pooling.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/general/storage.h"
#include "backends/cpu/simd/throughput.h"

LINNET_TIER_BEGIN
namespace {

// The taps of one output position along one axis.
struct Taps {
  int first, count;  // Those inside the input.
  int divisor;       // This axis's factor of an average's divisor.
};

struct Params {
  const Taps* rows;
  const Taps* columns;
  int row_step, column_step;  // Between taps.
  RowWindow window;           // An extent of 0 means an adaptive pool.
  int input_width, output_width, channels;
  Encoding input, output;
};

Taps WindowTaps(const WindowAxis& axis, int position, bool count_padding) {
  const int64_t start = int64_t{position} * axis.stride - axis.pad_begin;
  const auto taps_before = [&](int64_t limit) {
    return static_cast<int>(
        std::clamp<int64_t>(DivideRoundingUp(limit - start, axis.dilation), 0, axis.kernel));
  };
  const int skipped = taps_before(0), count = taps_before(axis.input) - skipped;
  return {count > 0 ? static_cast<int>(start + int64_t{skipped} * axis.dilation) : 0, count,
          count_padding ? taps_before(int64_t{axis.input} + axis.pad_end) : count};
}

Taps AdaptiveTaps(int64_t input, int output, int position) {
  const auto first = static_cast<int>(position * input / output);
  const auto count = static_cast<int>(DivideRoundingUp((position + 1) * input, output)) - first;
  return {first, count, count};
}

// A maximum of numbers that keep their encoding needs no conversion. All else goes through floats.
template <class T, bool kMax, bool kNative>
void Run(const void* untyped, const Work& work) {
  using V = std::conditional_t<kNative, Vector<std::conditional_t<kNative, T, float>>, Floats>;
  const auto load = [](const T* from) __attribute__((always_inline)) {
    if constexpr (kNative)
      return Load(from);
    else
      return LoadFloats(from);
  };
  const Params p = *static_cast<const Params*>(untyped);
  const TensorRef input = work.inputs[0], output = work.outputs[0];
  const ptrdiff_t column_step = ptrdiff_t{p.column_step} * input.pixel_stride;
  const ptrdiff_t row_step = ptrdiff_t{p.row_step} * p.input_width * input.pixel_stride;
  for (int row = work.rows.begin; row < work.rows.end; ++row) {
    const Taps y = p.rows[row % p.window.output_height];
    const ptrdiff_t input_row = row / p.window.output_height * p.window.input_height + y.first;
    T* to = output.as<T>() + ptrdiff_t{row} * p.output_width * output.pixel_stride;
    for (int column = 0; column < p.output_width; ++column, to += output.pixel_stride) {
      const Taps x = p.columns[column];
      if (x.count == 0 || y.count == 0) {
        std::memset(to, p.output.zero_point, p.channels * sizeof(T));
        continue;
      }
      const T* corner = input.as<T>() + (input_row * p.input_width + x.first) * input.pixel_stride;
      const float factor =
          p.input.scale / p.output.scale / (kMax ? 1.f : 1.f * x.divisor * y.divisor);
      const float offset = p.output.zero_point -
                           factor * p.input.zero_point * (kMax ? 1.f : 1.f * x.count * y.count);
      const auto sweep = [&](int rows, int columns) __attribute__((always_inline)) {
        LINNET_NO_UNROLL
        for (int channel = 0; channel < p.channels; channel += kLanesOf<V>) {
          V result = kMax ? load(corner + channel) : V(0);
          for (int i = 0; i < rows; ++i) {
            const T* line = corner + channel + i * row_step;
            V part = load(line);
            _Pragma("clang loop vectorize(disable) interleave(disable)") for (int j = 1;
                                                                              j < columns; ++j) {
              part = kMax ? Max(part, load(line + j * column_step))
                          : part + load(line + j * column_step);
            }
            result = kMax ? Max(result, part) : result + part;
          }
          const int lanes = std::min(p.channels - channel, kLanesOf<V>);
          if constexpr (kNative) {
            StorePartial(to + channel, result, lanes);
          } else {
            StoreFloats(to + channel, MulAdd(result, Splat(factor), Splat(offset)), lanes);
          }
        }
      };
      if (kNative && x.count == 3 && y.count == 3) {
        sweep(3, 3);
      } else if (kNative && x.count == 2 && y.count == 2) {
        sweep(2, 2);
      } else {
        sweep(y.count, x.count);
      }
    }
  }
}

Range InputRows(const void* untyped, int, Range rows) {
  const auto& p = *static_cast<const Params*>(untyped);
  if (p.window.extent > 0) return p.window.InputRows(rows);
  const int height = p.window.output_height, last = rows.end - 1;
  const Taps& bottom = p.rows[last % height];
  return {rows.begin / height * p.window.input_height + p.rows[rows.begin % height].first,
          last / height * p.window.input_height + bottom.first + bottom.count};
}

// The fp16 tier leaves averages, which are summed in float32, to the baseline.
constexpr bool kMaxOfHalvesOnly = sizeof(Real) == 2;
constexpr uint8_t kPrecisions = kMaxOfHalvesOnly ? kFp16 : kAnyPrecision;

PoolKind KindOf(const Operands& node) {
  return node.Is<Pool>() ? node.As<Pool>().kind : node.As<AdaptivePool>().kind;
}

template <bool kHalves = kMaxOfHalvesOnly>
auto RunFunction(const Operands& node) {
  if constexpr (kHalves) {
    return &Run<Real, true, true>;
  } else {
    return WithStoredType(node.in().type, [&]<class T>(T) {
      if (KindOf(node) == PoolKind::kAverage) return &Run<T, false, false>;
      if constexpr (std::is_same_v<T, Half>) {
        return &Run<T, true, false>;
      } else {
        return SameEncoding(node.in(), node.out()) ? &Run<T, true, true>
                                                   : &Run<T, true, sizeof(T) != 1>;
      }
    });
  }
}

float Cost(const KernelQuery& query) {
  const Value& output = query.out();
  if (!IsStoredReal(query.in()) || !IsStoredReal(output) || query.in().type != output.type) {
    return kNotApplicable;
  }
  if (kMaxOfHalvesOnly && (output.type != DType::kFloat16 || KindOf(query) != PoolKind::kMax)) {
    return kNotApplicable;
  }
  const auto outputs = static_cast<float>(output.shape.Elements());
  const float taps = query.Is<Pool>()
                         ? 1.f * query.As<Pool>().kernel[0] * query.As<Pool>().kernel[1]
                         : query.in().shape.Elements() / outputs;
  return kTaskCycles + VectorCycles(query, outputs / kRealLanes * (2 * taps + 4)) +
         ActivationCycles(query.in().bytes() + output.bytes());
}

Result<Task> Prepare(const KernelQuery& query, KernelResources& resources) {
  const Shape& in = query.in().shape;
  const Shape& out = query.out().shape;
  Taps* rows = LINNET_ALLOCATED(resources.arena().NewArray<Taps>(out[1] + out[2]));
  Taps* columns = rows + out[1];
  Params params = {rows,
                   columns,
                   1,
                   1,
                   {in[1], out[1]},
                   in[2],
                   out[2],
                   in[3],
                   Encoding::Of(query.in()),
                   Encoding::Of(query.out())};
  if (query.Is<Pool>()) {
    const Pool& pool = query.As<Pool>();
    const auto [batch, y, x] = pool.Geometry(query);
    for (int i = 0; i < y.output; ++i) rows[i] = WindowTaps(y, i, pool.count_padding);
    for (int i = 0; i < x.output; ++i) columns[i] = WindowTaps(x, i, pool.count_padding);
    params.row_step = y.dilation;
    params.column_step = x.dilation;
    params.window = {y.input, y.output, y.stride, y.pad_begin, y.extent()};
  } else {
    for (int i = 0; i < out[1]; ++i) rows[i] = AdaptiveTaps(in[1], out[1], i);
    for (int i = 0; i < out[2]; ++i) columns[i] = AdaptiveTaps(in[2], out[2], i);
  }
  return Task{.params = LINNET_ALLOCATED(resources.arena().New<Params>(params)),
              .run = RunFunction(query),
              .rows = out.rows(),
              .input_rows = InputRows,
              .strided = true};
}

}  // namespace

LINNET_TIER_KERNEL(pool, "Pool", Target::kCpu, kPrecisions, Cost, Prepare);
LINNET_TIER_KERNEL(adaptive_pool, "AdaptivePool", Target::kCpu, kPrecisions, Cost, Prepare);

LINNET_TIER_END
