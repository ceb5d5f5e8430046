#include "backends/reference/view.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace linnet::reference {
namespace {

template <class T>
void Widen(const void* data, int first, int step, int count, double zero, double* numbers) {
  for (int i = 0; i < count; ++i) numbers[i] = static_cast<const T*>(data)[first + i * step] - zero;
}

}  // namespace

void View::SetInteger(int index, int64_t number) const {
  if (value->is_quantized()) return SetReal(index, static_cast<double>(number));
  StoreInteger(value->type, data, index, number);
}

void View::LoadUnscaled(int first, int step, int count, double* numbers) const {
  const double zero = value->is_quantized() ? value->quantization.zero_point : 0;
  switch (value->type) {
    case DType::kFloat32:
      return Widen<float>(data, first, step, count, zero, numbers);
    case DType::kInt8:
      return Widen<int8_t>(data, first, step, count, zero, numbers);
    case DType::kUint8:
      return Widen<uint8_t>(data, first, step, count, zero, numbers);
    default:
      for (int i = 0; i < count; ++i) {
        numbers[i] = LoadNumber(value->type, data, first + i * step) - zero;
      }
  }
}

void View::LoadReals(int first, int step, int count, double* reals) const {
  if (!value->is_quantized()) return LoadUnscaled(first, step, count, reals);
  for (int i = 0; i < count; ++i) reals[i] = Real(first + i * step);
}

void View::CopyFrom(int first, const View& source, int source_first, int count) const {
  if (count > 0 && SameEncoding(*value, *source.value)) {
    const size_t bytes = SizeOf(value->type);
    std::memcpy(static_cast<std::byte*>(data) + first * bytes,
                static_cast<const std::byte*>(source.data) + source_first * bytes, count * bytes);
    return;
  }
  for (int i = 0; i < count; ++i) SetReal(first + i, source.Real(source_first + i));
}

bool View::Less(int a, int b) const {
  if (value->type == DType::kUint64) {
    return static_cast<uint64_t>(Integer(a)) < static_cast<uint64_t>(Integer(b));
  }
  if (!is_real()) return Integer(a) < Integer(b);
  const double x = Real(a), y = Real(b);
  return x < y || (std::isnan(y) && !std::isnan(x));
}

void View::Sort(std::span<int> positions, int first, int step, bool smallest_first) const {
  const auto comes_first = [&](int a, int b) {
    if (Less(first + a * step, first + b * step)) return smallest_first;
    if (Less(first + b * step, first + a * step)) return !smallest_first;
    return a < b;
  };
  // A heap sort, for its small code.
  std::partial_sort(positions.begin(), positions.end(), positions.end(), comes_first);
}

double Dot(const double* a, const double* b, int count) {
  using Eight [[gnu::vector_size(64), gnu::aligned(8)]] = double;
  Eight sums = {};
  int i = 0;
  for (; i + 8 <= count; i += 8) {
    sums += *reinterpret_cast<const Eight*>(a + i) * *reinterpret_cast<const Eight*>(b + i);
  }
  double sum = (sums[0] + sums[2] + sums[4] + sums[6]) + (sums[1] + sums[3] + sums[5] + sums[7]);
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

int OffsetOf(int index, const Shape& shape, const Axes& strides) {
  int offset = 0;
  for (int axis = shape.rank() - 1; index > 0; index /= shape[axis--]) {
    offset += index % shape[axis] * strides[axis];
  }
  return offset;
}

int BroadcastIndex(int index, const Shape& output, const Shape& input) {
  if (input == output) return index;
  int offset = 0, stride = 1;
  for (int back = 1; back <= input.rank(); ++back) {
    const int dim = input.end()[-back], output_dim = output.end()[-back];
    if (dim != 1) offset += index % dim * stride;
    index /= output_dim;
    stride *= dim;
  }
  return offset;
}

Lines::Lines(const Shape& shape, int axis)
    : length(shape[axis]),
      step(shape.Product(axis + 1, shape.rank())),
      count(shape.Product(0, axis) * step) {}

}  // namespace linnet::reference
