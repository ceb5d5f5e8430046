// The sum or product of two quantized tensors in one pass: residual adds and squeeze-and-excite.
// The gate of the latter may also be floats.

#include <algorithm>
#include <optional>

#include "backends/cpu/general/pixel_grid.h"
#include "backends/cpu/general/storage.h"
#include "backends/cpu/simd/throughput.h"
#include "ops/elementwise.h"

LINNET_TIER_BEGIN
namespace {

struct Params {
  int x, y;  // The inputs. x has the output's shape.
  // y has the output's shape if this is 1, and otherwise one pixel for each run of so many.
  int pixels_for_each_y;
  bool multiplies;
  Encoding x_encoding, y_encoding, output;
  int low, high;
  PixelGrid grid;
  int channels;

  bool is_gate() const {
    return y_encoding.type == DType::kFloat32 || (multiplies && pixels_for_each_y > 1);
  }
};

std::optional<Params> Match(const Operands& node) {
  const Program& program = node.As<Elementwise>().program;
  const Value& output = node.out();
  if (node.inputs.size() != 2 || program.empty() || program[0].operand != 1 ||
      (program[0].kind != StepKind::kAdd && program[0].kind != StepKind::kMul) ||
      program.size() > (program.back().kind == StepKind::kClamp ? 2 : 1) || !IsByte(output.type)) {
    return {};
  }
  const int x = node.in(0).shape == output.shape ? 0 : 1;
  const Shape& shape = output.shape;
  const Shape& other = node.in(1 - x).shape;
  const bool float_gate =
      node.in(1 - x).type == DType::kFloat32 && program[0].kind == StepKind::kMul && other != shape;
  for (const Value* value : {&node.in(x), &node.in(float_gate ? x : 1 - x), &output}) {
    if (value->type != output.type || !IsStoredReal(*value)) return {};
  }
  const int pixels = shape.rows() * shape.width();
  const int other_pixels = other.rows() * other.width();
  const bool one_for_each_image = other.rank() == shape.rank() && other.rank() > 1 &&
                                  other[0] == shape[0] && other_pixels == shape[0];
  if (node.in(x).shape != shape || other.channels() != shape.channels() ||
      (other != shape && other_pixels != 1 && !one_for_each_image)) {
    return {};
  }
  Params params = {x,
                   1 - x,
                   pixels / other_pixels,
                   program[0].kind == StepKind::kMul,
                   Encoding::Of(node.in(x)),
                   Encoding::Of(node.in(1 - x)),
                   Encoding::Of(output)};
  const float least = output.type == DType::kInt8 ? -128 : 0;
  const auto stored = [&](float real) {
    const float number = __builtin_rintf(real / params.output.scale) + params.output.zero_point;
    return static_cast<int>(std::max(least, std::min(least + 255, number)));
  };
  params.low = stored(program.size() == 2 ? program[1].a : -kNotApplicable);
  params.high = stored(program.size() == 2 ? program[1].b : kNotApplicable);
  params.grid = PixelGrid(shape);
  params.channels = shape.channels();
  return params;
}

// A vector of bytes, less their zero point, as four vectors of floats.
template <class T>
LINNET_INLINE void Widen(const T* from, int16_t zero_point, Floats (&to)[4]) {
  const auto wide = Convert<Vector<int16_t, kVectorBytes>>(Load(from)) - zero_point;
  to[0] = Convert<Floats>(Convert<Ints>(wide.lo.lo));
  to[1] = Convert<Floats>(Convert<Ints>(wide.lo.hi));
  to[2] = Convert<Floats>(Convert<Ints>(wide.hi.lo));
  to[3] = Convert<Floats>(Convert<Ints>(wide.hi.hi));
}

template <class T>
void Run(const void* untyped, const Work& work) {
  const Params p = *static_cast<const Params*>(untyped);
  const TensorRef x = work.inputs[p.x], y = work.inputs[p.y], output = work.outputs[0];
  const Floats zero_point = Splat(p.output.zero_point);
  const Floats x_scale =
      p.x_encoding.scale / p.output.scale * (p.multiplies ? p.y_encoding.scale : 1);
  const Floats y_scale = p.y_encoding.scale / p.output.scale;
  const auto low = Splat<Vector<T>>(p.low), high = Splat<Vector<T>>(p.high);
  const bool dense = p.pixels_for_each_y == 1 && x.pixel_stride == p.channels &&
                     y.pixel_stride == p.channels && output.pixel_stride == p.channels;
  p.grid.ForEachRun(work, [&](int first, int count) {
    const int run = dense ? count : 1, length = run * p.channels;
    ptrdiff_t y_pixel = first / p.pixels_for_each_y;
    int next_y_at = (y_pixel + 1) * p.pixels_for_each_y;
    for (ptrdiff_t pixel = first; pixel < first + count; pixel += run) {
      if (pixel == next_y_at) {
        ++y_pixel;
        next_y_at += p.pixels_for_each_y;
      }
      LINNET_NO_UNROLL
      for (int i = 0; i < length; i += kVectorBytes) {
        Floats a[4], b[4];
        Widen(x.as<T>() + pixel * x.pixel_stride + i, p.x_encoding.zero_point, a);
        Widen(y.as<T>() + y_pixel * y.pixel_stride + i, p.y_encoding.zero_point, b);
        if (p.multiplies) {
          for (int part = 0; part < 4; ++part)
            a[part] = MulAdd(a[part] * b[part], x_scale, zero_point);
        } else {
          for (int part = 0; part < 4; ++part) {
            a[part] = MulAdd(a[part], x_scale, MulAdd(b[part], y_scale, zero_point));
          }
        }
        StorePartial(output.as<T>() + pixel * output.pixel_stride + i,
                     Clamp(NarrowToBytes<T>(a), low, high), length - i);
      }
    }
  });
}

// A product with one pixel for each image. It takes a vector of channels at a time, so that their
// gates stay in registers.
template <class T>
void RunGate(const void* untyped, const Work& work) {
  const Params p = *static_cast<const Params*>(untyped);
  const TensorRef x = work.inputs[p.x], y = work.inputs[p.y], output = work.outputs[0];
  const Floats zero_point = Splat(p.output.zero_point);
  const float scale = p.x_encoding.scale / p.output.scale * p.y_encoding.scale;
  const auto low = Splat<Vector<T>>(p.low), high = Splat<Vector<T>>(p.high);
  p.grid.ForEachRun(work, [&](int first, int count) {
    constexpr int kCachedPixels = 32;
    for (ptrdiff_t begin = first, end; begin < first + count; begin = end) {
      const ptrdiff_t image = begin / p.pixels_for_each_y;
      end = std::min<ptrdiff_t>(
          {first + count, (image + 1) * p.pixels_for_each_y, begin + kCachedPixels});
      for (int i = 0; i < p.channels; i += kVectorBytes) {
        const int lanes = p.channels - i;
        Floats gates[4];
        if (p.y_encoding.type == DType::kFloat32) {
          const float* gate = y.as<float>() + image * y.pixel_stride + i;
          for (int part = 0; part < 4; ++part)
            gates[part] = Load(gate + (part * kLanes < lanes ? part * kLanes : 0));
        } else {
          Widen(y.as<T>() + image * y.pixel_stride + i, p.y_encoding.zero_point, gates);
        }
        for (Floats& gate : gates) gate *= scale;
        LINNET_NO_UNROLL
        for (ptrdiff_t pixel = begin; pixel < end; ++pixel) {
          Floats a[4];
          Widen(x.as<T>() + pixel * x.pixel_stride + i, p.x_encoding.zero_point, a);
          for (int part = 0; part < 4; ++part) a[part] = MulAdd(a[part], gates[part], zero_point);
          StorePartial(output.as<T>() + pixel * output.pixel_stride + i,
                       Clamp(NarrowToBytes<T>(a), low, high), lanes);
        }
      }
    }
  });
}

float Cost(const KernelQuery& query) {
  const std::optional<Params> params = Match(query);
  if (!params) return kNotApplicable;
  const int channels = params->channels;
  const auto bytes = static_cast<float>(query.out().bytes());
  const float lanes =
      params->pixels_for_each_y == 1 ? bytes : bytes / channels * RoundUp(channels, kVectorBytes);
  const float instructions = params->is_gate() ? 28 : 36;
  return kTaskCycles + VectorCycles(query, lanes / kVectorBytes * instructions) +
         ActivationCycles(2 * bytes);
}

Result<Task> Prepare(const KernelQuery& query, KernelResources& resources) {
  Task task = PixelGrid::TaskFor(query.out().shape);
  struct Kept : Params {
    OperandRows rows;
  };
  const Params params = *Match(query);
  task.params = LINNET_ALLOCATED(resources.arena().New<Kept>(Kept{params, OperandRows(query)}));
  const bool is_signed = query.out().type == DType::kInt8;
  task.run = is_signed ? Run<int8_t> : Run<uint8_t>;
  if (params.is_gate()) task.run = is_signed ? RunGate<int8_t> : RunGate<uint8_t>;
  task.input_rows = [](const void* kept, int input, Range rows) {
    return static_cast<const Kept*>(kept)->rows.InputRows(input, rows);
  };
  task.strided = true;
  task.in_place_inputs = 0b11;
  return task;
}

}  // namespace

LINNET_TIER_KERNEL(elementwise_bytes, "Elementwise", Target::kCpu, kInt8 | kUint8, Cost, Prepare);

LINNET_TIER_END
