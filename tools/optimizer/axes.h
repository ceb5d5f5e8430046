#pragma once

#include <optional>
#include <vector>

#include "tools/graph/layout.h"
#include "tools/optimizer/patch.h"

// Transposes and changes of shape, in a patch.
namespace linnet {

inline constexpr Axes kToChannelsFirst = {0, 3, 1, 2};
inline constexpr Axes kToChannelsLast = {0, 2, 3, 1};

// The shape with ones ahead of it.
Shape WithRank(const Shape& shape, int rank);

// Reshape, Squeeze or Unsqueeze.
bool IsReshape(const Node* node);

// Each adds at most one node, and none for a constant. Reshaped throws Error if no one node can
// say which sizes the unknown dimensions have.
ValueId Transposed(Patch& patch, ValueId id, const Axes& permutation);
ValueId Reshaped(Patch& patch, ValueId id, const Shape& shape);

}  // namespace linnet
