#include "tools/optimizer/axes.h"

#include <algorithm>

#include "ops/movement.h"
#include "ops/shaping.h"

namespace linnet {
namespace {

// The axes of `longer`, each of size 1, without which it is `shorter`.
std::optional<Axes> ExtraUnitAxes(const Shape& longer, const Shape& shorter) {
  Axes extra;
  int matched = 0;
  for (int axis = 0; axis < longer.rank(); ++axis) {
    if (matched < shorter.rank() && longer[axis] == shorter[matched]) {
      ++matched;
    } else if (longer[axis] == 1) {
      extra.push_back(axis);
    } else {
      return {};
    }
  }
  if (matched < shorter.rank()) return {};
  return extra;
}

}  // namespace

Shape WithRank(const Shape& shape, int rank) {
  Shape result;
  result.resize(rank - shape.rank(), 1);
  for (const int32_t dim : shape) result.push_back(dim);
  return result;
}

bool IsReshape(const Node* node) {
  return node != nullptr && (node->Is<Reshape>() || node->Is<Squeeze>() || node->Is<Unsqueeze>());
}

ValueId Transposed(Patch& patch, ValueId id, const Axes& permutation) {
  if (IsIdentity(permutation)) return id;
  const Value& value = patch[id];
  if (!value.is_constant()) return patch.Add(Transpose{permutation}, {id});
  const Encoding encoding = TransposedEncoding(value, permutation);
  const Shape shape = Permuted(value.shape, permutation);
  if (KeepsOrder(value.shape, permutation)) return patch.Recast(id, encoding, shape);
  const auto [result, bytes] = patch.Blank(encoding, shape);
  TransposeElements(value.shape, permutation, SizeOf(value.type), value.data, bytes);
  return result;
}

ValueId Reshaped(Patch& patch, ValueId id, const Shape& shape) {
  const Value& value = patch[id];
  if (value.shape == shape) return id;
  if (value.is_constant()) return patch.Recast(id, ReshapedEncoding(value, shape), shape);
  if (!shape.IsKnown()) {
    if (const auto axes = ExtraUnitAxes(value.shape, shape)) return patch.Add(Squeeze{*axes}, {id});
    if (const auto axes = ExtraUnitAxes(shape, value.shape)) {
      return patch.Add(Unsqueeze{*axes}, {id});
    }
  }
  std::vector<int64_t> target(shape.begin(), shape.end());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] >= 0) continue;
    target[axis] = axis < value.shape.rank() && value.shape[axis] == shape[axis] ? 0 : -1;
  }
  // Any second -1, and a 0 that was not meant to copy, make inference refuse.
  return patch.Add(Reshape{.allow_zero = Contains(shape, 0)}, {id, patch.Integers(target)});
}

}  // namespace linnet
