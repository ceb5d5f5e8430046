#pragma once

#include <cstdint>
#include <vector>

#include "tools/importers/common/lowering.h"

// Lowerings that move elements. They work on unknown dimensions, and leave no shape arithmetic
// behind where the dimensions are known. An axis may be negative, to count from the end.
namespace linnet::lower {

using Integers = std::vector<int64_t>;

// Each checks what a file gave, and throws Error.
int32_t Narrow(int64_t number);
Shape MakeShape(const Integers& dims);  // Negative ones become unknown.
int32_t Axis(int64_t axis, int rank);
Axes SortedAxes(const Integers& axes, int rank);

// begin, begin + 1 and so on, short of `end`.
Integers Iota(int begin, int end);

// Lists of int64: some of x's dimensions, one of them, and the product of [begin, end).
ValueId Dims(Lowering& g, ValueId x, int begin, int end);
ValueId Dims(Lowering& g, ValueId x);
ValueId Dim(Lowering& g, ValueId x, int64_t axis);
ValueId DimProduct(Lowering& g, ValueId x, int begin, int end);
// The int64 list 0, 1 and so on, short of a count that has one element.
ValueId Positions(Lowering& g, ValueId count);

// Reorders a constant at once, with its channel scales.
ValueId Permute(Lowering& g, ValueId x, const Integers& permutation);
ValueId MoveAxis(Lowering& g, ValueId x, int64_t from, int64_t to);
inline ValueId ToChannelsLast(Lowering& g, ValueId x) { return MoveAxis(g, x, 1, -1); }
inline ValueId ToChannelsFirst(Lowering& g, ValueId x) { return MoveAxis(g, x, -1, 1); }

// As the Reshape op. A computed list becomes a constant if 0 and -1 can stand for its unknowns.
ValueId ReshapeTo(Lowering& g, ValueId x, ValueId dims, bool allow_zero = false);
ValueId ReshapeAs(Lowering& g, ValueId x, const Integers& dims);
// The one element of a tensor, with rank 0.
inline ValueId AsScalar(Lowering& g, ValueId x) { return g.rank(x) == 0 ? x : ReshapeAs(g, x, {}); }
// Reshapes to lists joined end to end, in which a 0 is a size.
ValueId ReshapeToJoined(Lowering& g, ValueId x, const std::vector<ValueId>& lists);
// Makes one axis of those in [begin, end).
ValueId MergeAxes(Lowering& g, ValueId x, int begin, int end);
// To two axes: those before `axis`, and the rest.
ValueId Flatten(Lowering& g, ValueId x, int axis);
ValueId DropAxes(Lowering& g, ValueId x, const Integers& axes);
ValueId InsertAxes(Lowering& g, ValueId x, const Integers& axes);
// Makes a list [C] broadcast along `axis` of a tensor of the given rank.
ValueId AlongAxis(Lowering& g, ValueId list, int64_t axis, int rank);

ValueId Join(Lowering& g, const std::vector<ValueId>& parts, int64_t axis = 0);
ValueId BroadcastTo(Lowering& g, ValueId x, ValueId dims);

// From a row of (before, after) for each axis to the list that Pad takes.
inline ValueId PadList(Lowering& g, ValueId pairs) {
  return ReshapeAs(g, Permute(g, pairs, {1, 0}), {-1});
}

// As the Slice op, with the axes in any order.
ValueId SliceAxes(Lowering& g, ValueId x, const Integers& axes, ValueId starts, ValueId ends,
                  ValueId steps = kNoValue);
ValueId SliceAxis(Lowering& g, ValueId x, int64_t axis, int64_t start, int64_t end,
                  int64_t step = 1);
inline ValueId Reversed(Lowering& g, ValueId x, int64_t axis) {
  return SliceAxis(g, x, axis, -1, INT64_MIN, -1);
}
// One index of an axis, without that axis.
ValueId Pick(Lowering& g, ValueId x, int64_t axis, int64_t index);
// Into parts whose sizes a list gives. In a constant list, one may be -1 to take the rest.
std::vector<ValueId> Split(Lowering& g, ValueId x, int64_t axis, ValueId sizes);
// Into parts of one size, but for a last that may be smaller.
std::vector<ValueId> SplitEvenly(Lowering& g, ValueId x, int64_t axis, int parts);

}  // namespace linnet::lower
