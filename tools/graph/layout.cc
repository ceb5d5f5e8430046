#include "tools/graph/layout.h"

#include <algorithm>
#include <cstring>

namespace linnet {
namespace {

template <size_t kBytes>
std::byte* CopyStrided(const std::byte* from, std::byte* to, const int32_t* extents,
                       const int32_t* strides, int rank) {
  for (size_t i = 0; i < static_cast<size_t>(extents[0]); ++i) {
    const std::byte* item = from + i * strides[0] * kBytes;
    if (rank > 1) {
      to = CopyStrided<kBytes>(item, to, extents + 1, strides + 1, rank - 1);
    } else {
      std::memcpy(to, item, kBytes);
      to += kBytes;
    }
  }
  return to;
}

}  // namespace

Axes Inverse(const Axes& permutation) {
  Axes inverse = permutation;
  for (int i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = i;
  return inverse;
}

bool IsIdentity(const Axes& permutation) { return std::ranges::is_sorted(permutation); }

bool Contains(const Axes& axes, int axis) { return std::ranges::find(axes, axis) != axes.end(); }

bool KeepsOrder(const Shape& input, const Axes& permutation) {
  Axes moved;
  for (const int axis : permutation) {
    if (input[axis] != 1) moved.push_back(axis);
  }
  return IsIdentity(moved);
}

void TransposeElements(const Shape& shape, const Axes& permutation, size_t element_bytes,
                       const void* source, void* destination) {
  if (shape.Elements() == 0) return;
  Axes extents = {1}, strides = {0};
  if (!permutation.empty()) extents = strides = {};
  for (const int axis : permutation) {
    extents.push_back(shape[axis]);
    strides.push_back(static_cast<int32_t>(shape.Product(axis + 1, shape.rank())));
  }
  const auto gather = element_bytes == 1   ? CopyStrided<1>
                      : element_bytes == 2 ? CopyStrided<2>
                      : element_bytes == 4 ? CopyStrided<4>
                                           : CopyStrided<8>;
  gather(static_cast<const std::byte*>(source), static_cast<std::byte*>(destination),
         extents.data(), strides.data(), extents.size());
}

Encoding TransposedEncoding(const Value& constant, const Axes& permutation) {
  Encoding encoding = constant;
  if (!constant.quantization.channel_scales.empty()) {
    encoding.quantization.axis = Inverse(permutation)[constant.quantization.axis];
  }
  return encoding;
}

Encoding ReshapedEncoding(const Value& constant, const Shape& shape) {
  Encoding encoding = constant;
  int32_t& axis = encoding.quantization.axis;
  if (encoding.quantization.channel_scales.empty()) return encoding;
  for (int candidate = 0; candidate < shape.rank(); ++candidate) {
    if (shape[candidate] == constant.shape[axis] &&
        shape.Product(0, candidate) == constant.shape.Product(0, axis)) {
      axis = candidate;
      return encoding;
    }
  }
  Fail(Unsupported("reshaping splits an axis that has channel scales"));
}

}  // namespace linnet
