#pragma once

#include <cstdint>
#include <span>

#include "runtime/graph/elements.h"

namespace linnet::reference {

// The elements of a dense tensor of any type.
struct View {
  const Value* value;
  void* data;

  // A value that carries its contents.
  static View Of(const Value& value) { return {&value, const_cast<void*>(value.data)}; }

  const Shape& shape() const { return value->shape; }
  int size() const { return static_cast<int>(value->shape.Elements()); }
  bool is_real() const { return value->is_real(); }

  double Real(int index) const { return LoadReal(*value, data, index); }
  int64_t Integer(int index) const { return LoadInteger(value->type, data, index); }
  void SetReal(int index, double real) const { StoreReal(*value, data, index, real); }
  void SetInteger(int index, int64_t number) const;

  // Reads `count` elements that lie `step` apart, less the zero point and without the scale.
  // Products and sums of 8-bit and 16-bit integers are exact in doubles.
  void LoadUnscaled(int first, int step, int count, double* numbers) const;
  void LoadReals(int first, int step, int count, double* reals) const;

  // Takes elements from another tensor: their bits if the encodings agree, or else their values.
  void CopyFrom(int first, const View& source, int source_first, int count = 1) const;

  // A total order, in which NaN is the largest number.
  bool Less(int a, int b) const;
  // Sorts positions by the elements at `first + position * step`, and equal ones by position.
  void Sort(std::span<int> positions, int first, int step, bool smallest_first) const;
};

double Dot(const double* a, const double* b, int count);

// The offset of a shape's element `index`, where its axes have the given strides.
int OffsetOf(int index, const Shape& shape, const Axes& strides);

// The element of `input` that broadcasting puts at element `index` of `output`.
int BroadcastIndex(int index, const Shape& output, const Shape& input);

// The runs of elements along one axis of a tensor.
struct Lines {
  Lines(const Shape& shape, int axis);

  int At(int line, int position) const {
    return (line / step * length + position) * step + line % step;
  }

  int length, step, count;
};

}  // namespace linnet::reference
