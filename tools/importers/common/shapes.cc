#include "tools/importers/common/shapes.h"

#include <algorithm>
#include <cinttypes>
#include <numeric>

#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/shaping.h"
#include "tools/graph/layout.h"
#include "tools/importers/common/arithmetic.h"

namespace linnet::lower {
namespace {

void CheckRank(size_t rank) {
  if (rank > kMaxRank) Fail(Unsupported("a rank of %zu is above %d", rank, kMaxRank));
}

void CheckParts(int parts) {
  if (parts < 1 || parts > kAnyCount) Fail(InvalidModel("cannot split into %d parts", parts));
}

ValueId PermuteConstant(Lowering& g, ValueId x, const Axes& order) {
  const Value source = g[x];
  const Encoding encoding = TransposedEncoding(source, order);
  const Shape shape = Permuted(source.shape, order);
  if (KeepsOrder(source.shape, order)) return g.Alias(x, encoding, shape);
  const ValueId result = g.AddConstant(encoding, shape, nullptr);
  TransposeElements(source.shape, order, SizeOf(source.type), source.data,
                    g.MutableData<void>(result));
  return result;
}

// Adds a node that keeps the order of x's elements. A constant is not copied.
template <class Op>
ValueId KeepOrder(Lowering& g, const Op& op, std::vector<ValueId> inputs) {
  const ValueId x = inputs[0];
  if (!std::ranges::all_of(inputs, [&](ValueId id) { return g.is_constant(id); })) {
    return g.Add(op, inputs);
  }
  // A stand-in finds the shape; nothing reads the node that it feeds.
  inputs[0] = g.AddValue(DType::kFloat32, g.shape(x));
  const Shape shape = g.shape(g.Add(op, inputs));
  return g.Alias(x, ReshapedEncoding(g[x], shape), shape);
}

// The list for a Reshape without allow_zero that means the same as `target`, if there is one.
std::optional<Integers> WithZerosAndRest(const Shape& input, const std::vector<Known>& target,
                                         bool allow_zero) {
  Integers dims(target.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (target[i].is_number()) {
      if (target[i].number == 0 && allow_zero) return std::nullopt;
      dims[i] = target[i].number;
    } else {
      dims[i] = target[i].is_symbol() && i < input.rank() && input[i] == target[i].symbol ? 0 : -1;
    }
  }
  if (std::ranges::count(dims, -1) > 1) return std::nullopt;
  return dims;
}

}  // namespace

int32_t Narrow(int64_t number) {
  if (number < INT32_MIN || number > INT32_MAX) {
    Fail(Unsupported("the number %" PRId64 " is too large", number));
  }
  return static_cast<int32_t>(number);
}

Shape MakeShape(const Integers& dims) {
  CheckRank(dims.size());
  Shape shape;
  for (const int64_t dim : dims) shape.push_back(dim < 0 ? kUnknownDim : Narrow(dim));
  Check(CheckSize(shape));
  return shape;
}

int32_t Axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    Fail(InvalidModel("axis %" PRId64 " is outside a rank of %d", axis, rank));
  }
  return static_cast<int32_t>(axis < 0 ? axis + rank : axis);
}

Axes SortedAxes(const Integers& axes, int rank) {
  CheckRank(rank);
  uint32_t mask = 0;
  for (const int64_t axis : axes) mask |= 1u << Axis(axis, rank);
  Axes sorted;
  for (int axis = 0; axis < rank; ++axis) {
    if ((mask >> axis & 1) != 0) sorted.push_back(axis);
  }
  return sorted;
}

Integers Iota(int begin, int end) {
  Integers list(std::max(end - begin, 0));
  std::iota(list.begin(), list.end(), begin);
  return list;
}

ValueId Dims(Lowering& g, ValueId x) { return g.Add(ShapeOf{}, {x}, DType::kInt64); }

ValueId Dims(Lowering& g, ValueId x, int begin, int end) {
  return SliceAxis(g, Dims(g, x), 0, begin, end);
}

ValueId Dim(Lowering& g, ValueId x, int64_t axis) {
  const int index = Axis(axis, g.rank(x));
  return Dims(g, x, index, index + 1);
}

ValueId DimProduct(Lowering& g, ValueId x, int begin, int end) {
  ValueId product = g.AddIntegers({1});
  for (int axis = begin; axis < end; ++axis) product = Mul(g, product, Dim(g, x, axis));
  return product;
}

ValueId Positions(Lowering& g, ValueId count) {
  const ValueId limit = Cast(g, AsScalar(g, count), DType::kInt64);
  return g.Add(Arange{}, {g.Scalar(0, DType::kInt64), limit, g.Scalar(1, DType::kInt64)});
}

ValueId Permute(Lowering& g, ValueId x, const Integers& permutation) {
  const int rank = g.rank(x);
  if (permutation.size() != rank || SortedAxes(permutation, rank).size() != rank) {
    Fail(InvalidModel("the permutation does not fit a rank of %d", rank));
  }
  Axes order;
  for (const int64_t axis : permutation) order.push_back(Axis(axis, rank));
  if (std::ranges::is_sorted(order)) return x;
  return g.is_constant(x) ? PermuteConstant(g, x, order) : g.Add(Transpose{order}, {x});
}

ValueId MoveAxis(Lowering& g, ValueId x, int64_t from, int64_t to) {
  const int rank = g.rank(x);
  Integers order = Iota(0, rank);
  order.erase(order.begin() + Axis(from, rank));
  order.insert(order.begin() + Axis(to, rank), Axis(from, rank));
  return Permute(g, x, order);
}

ValueId ReshapeTo(Lowering& g, ValueId x, ValueId dims, bool allow_zero) {
  const auto target = g.Elements(dims);
  if (!target) return KeepOrder(g, Reshape{allow_zero}, {x, dims});
  const auto list = WithZerosAndRest(g.shape(x), *target, allow_zero);
  const ValueId result = list ? KeepOrder(g, Reshape{}, {x, g.AddIntegers(*list)})
                              : KeepOrder(g, Reshape{allow_zero}, {x, dims});
  // Inference sees nothing of a computed list, though some of it may be known.
  for (int i = 0; i < g.rank(result); ++i) {
    const Known& known = (*target)[i];
    int32_t& dim = g[result].shape[i];
    if (dim < 0 && known.is_symbol()) dim = known.symbol;
    if (dim < 0 && known.is_number() && known.number > 0) dim = Narrow(known.number);
  }
  return result;
}

ValueId ReshapeAs(Lowering& g, ValueId x, const Integers& dims) {
  return ReshapeTo(g, x, g.AddIntegers(dims));
}

ValueId ReshapeToJoined(Lowering& g, ValueId x, const std::vector<ValueId>& lists) {
  return ReshapeTo(g, x, Join(g, lists), /*allow_zero=*/true);
}

ValueId MergeAxes(Lowering& g, ValueId x, int begin, int end) {
  if (end == begin + 1) return x;
  return ReshapeToJoined(
      g, x, {Dims(g, x, 0, begin), DimProduct(g, x, begin, end), Dims(g, x, end, g.rank(x))});
}

ValueId Flatten(Lowering& g, ValueId x, int axis) {
  const int rank = g.rank(x);
  if (axis != rank) axis = Axis(axis, rank);
  if (rank == 2 && axis == 1) return x;
  return ReshapeToJoined(g, x, {DimProduct(g, x, 0, axis), DimProduct(g, x, axis, rank)});
}

ValueId DropAxes(Lowering& g, ValueId x, const Integers& axes) {
  return axes.empty() ? x : KeepOrder(g, Squeeze{SortedAxes(axes, g.rank(x))}, {x});
}

ValueId InsertAxes(Lowering& g, ValueId x, const Integers& axes) {
  if (axes.empty()) return x;
  const Axes sorted = SortedAxes(axes, Narrow(g.rank(x) + axes.size()));
  if (sorted.size() != axes.size()) Fail(InvalidModel("an axis is listed twice"));
  return KeepOrder(g, Unsqueeze{sorted}, {x});
}

ValueId AlongAxis(Lowering& g, ValueId list, int64_t axis, int rank) {
  Integers dims(rank - Axis(axis, rank), 1);
  dims[0] = -1;
  return ReshapeAs(g, list, dims);
}

ValueId Join(Lowering& g, const std::vector<ValueId>& parts, int64_t axis) {
  if (parts.empty()) Fail(InvalidModel("there is nothing to concatenate"));
  const int32_t index = Axis(axis, g.rank(parts[0]));
  return parts.size() == 1 ? parts[0] : g.Add(Concat{index}, parts);
}

ValueId BroadcastTo(Lowering& g, ValueId x, ValueId dims) {
  const ValueId result = g.Add(Expand{}, {x, dims});
  const auto target = g.Elements(dims);
  const Shape input = g.shape(x);
  for (int back = 1; target && back <= target->size(); ++back) {
    const Known& known = (*target)[target->size() - back];
    const int32_t own = back <= input.rank() ? input[input.rank() - back] : 1;
    int32_t& dim = g[result].shape[g.rank(result) - back];
    if (known.is_number() && known.number >= 0)
      dim = known.number == 1 ? own : Narrow(known.number);
    if (known.is_symbol() && (own == 1 || own == known.symbol)) dim = known.symbol;
  }
  return result;
}

ValueId SliceAxes(Lowering& g, ValueId x, const Integers& axes, ValueId starts, ValueId ends,
                  ValueId steps) {
  const Axes sorted = SortedAxes(axes, g.rank(x));
  if (sorted.size() != axes.size()) Fail(InvalidModel("an axis is listed twice"));
  Integers order(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    order[std::ranges::find(sorted, Axis(axes[i], g.rank(x))) - sorted.begin()] = i;
  }
  std::vector<ValueId> inputs = {x, starts, ends};
  if (steps != kNoValue) inputs.push_back(steps);
  for (size_t i = 1; i < inputs.size() && !std::ranges::is_sorted(order); ++i) {
    inputs[i] = g.Add(Gather{}, {inputs[i], g.AddIntegers(order)});
  }
  return g.Add(Slice{sorted}, inputs);
}

ValueId SliceAxis(Lowering& g, ValueId x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  const int32_t size = g.shape(x)[Axis(axis, g.rank(x))];
  if (start == 0 && step == 1 && end >= (size < 0 ? INT32_MAX : size)) return x;
  return SliceAxes(g, x, {axis}, g.AddIntegers({start}), g.AddIntegers({end}),
                   step == 1 ? kNoValue : g.AddIntegers({step}));
}

ValueId Pick(Lowering& g, ValueId x, int64_t axis, int64_t index) {
  const int64_t end = index == -1 ? INT64_MAX : int64_t{Narrow(index)} + 1;
  return DropAxes(g, SliceAxis(g, x, axis, index, end), {axis});
}

std::vector<ValueId> Split(Lowering& g, ValueId x, int64_t axis, ValueId sizes) {
  if (g.rank(sizes) != 1 || !g.shape(sizes).IsKnown()) {
    Fail(Unsupported("the parts' sizes must be a list of known length"));
  }
  CheckParts(g.shape(sizes)[0]);
  sizes = Cast(g, sizes, DType::kInt64);
  Integers known(g.shape(sizes)[0]);
  if (g.is_constant(sizes)) known = g.Integers(sizes, "sizes");
  int64_t total = 0;
  for (const int64_t size : known) {
    if (size < -1) Fail(InvalidModel("a part has a negative size"));
    total += size == -1 ? 0 : Narrow(size);
  }
  const auto rests = std::ranges::count(known, -1);
  const int32_t length = g.shape(x)[Axis(axis, g.rank(x))];
  const bool is_checkable = length >= 0 && g.is_constant(sizes);
  if (rests > 1 || (is_checkable && (rests == 0 ? total != length : total > length))) {
    Fail(InvalidModel("the parts' sizes do not add up to the axis"));
  }
  std::vector<ValueId> parts(known.size());
  ValueId start = g.AddIntegers({0});
  for (int i = 0; i < known.size(); ++i) {
    const ValueId size = known[i] == -1 ? Sub(g, Dim(g, x, axis), g.AddIntegers({total}))
                                        : SliceAxis(g, sizes, 0, i, i + 1);
    const ValueId end = Add(g, start, size);
    parts[i] = SliceAxes(g, x, {axis}, start, end);
    start = end;
  }
  return parts;
}

std::vector<ValueId> SplitEvenly(Lowering& g, ValueId x, int64_t axis, int parts) {
  CheckParts(parts);
  const ValueId size =
      Div(g, Add(g, Dim(g, x, axis), g.AddIntegers({parts - 1})), g.AddIntegers({parts}));
  const auto bound = [&](int part) { return Mul(g, size, g.AddIntegers({part})); };
  std::vector<ValueId> result(parts);
  for (int i = 0; i < parts; ++i) result[i] = SliceAxes(g, x, {axis}, bound(i), bound(i + 1));
  return result;
}

}  // namespace linnet::lower
