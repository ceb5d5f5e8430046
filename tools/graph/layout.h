#pragma once

#include <cstddef>

#include "tools/graph/builder.h"

// Permutations, as Transpose takes them, and what moving a constant's axes does to it.
namespace linnet {

// Item i of the result is items[permutation[i]]. On a permutation, that appends a second transpose.
template <class List>
List Permuted(const List& items, const Axes& permutation) {
  List result;
  for (const int axis : permutation) result.push_back(items[axis]);
  return result;
}
Axes Inverse(const Axes& permutation);
bool IsIdentity(const Axes& permutation);
bool Contains(const Axes& axes, int axis);
// Whether the transpose leaves the elements in their order, as it moves only axes of size 1.
bool KeepsOrder(const Shape& input, const Axes& permutation);

// Writes the elements of a dense tensor, transposed.
void TransposeElements(const Shape& shape, const Axes& permutation, size_t element_bytes,
                       const void* source, void* destination);

// Channel scales follow their axis. ReshapedEncoding throws Error unless that stays whole.
Encoding TransposedEncoding(const Value& constant, const Axes& permutation);
Encoding ReshapedEncoding(const Value& constant, const Shape& shape);

}  // namespace linnet
