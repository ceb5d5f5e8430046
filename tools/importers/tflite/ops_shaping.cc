
#include "ops/shaping.h"
#include "tools/importers/tflite/op_table.h"
#include "tools/importers/tflite/tensors.h"

namespace linnet::tflite {
namespace {

using namespace lower;

Integers ToIntegers(const flatbuffers::Vector<int32_t>* list) {
  return {SpanOf(list).begin(), SpanOf(list).end()};
}

// A shape in input 1 takes the place of one in the options, where [0] once meant a scalar.
void LowerReshape(Operator& op) {
  Integers dims = ToIntegers(op.Options<fb::ReshapeOptions>().shape());
  if (dims == Integers{0}) dims.clear();
  const bool has_list = op.Has(1) && op.g.rank(op.In(1)) == 1;
  ValueId list = has_list ? op.In(1) : op.g.AddIntegers(dims);
  if (op.TakesComplex()) {
    list = Join(op.g, {Cast(op.g, list, DType::kInt64), op.g.AddIntegers({2})});
  }
  op.SetCopy(ReshapeTo(op.g, op.RealOrComplexIn(), list, /*allow_zero=*/true));
}

// A negative axis does not count the one that holds a complex number's parts.
int64_t AxisBeforeParts(const Operator& op, int64_t axis) {
  return axis < 0 && op.TakesComplex() ? axis - 1 : axis;
}

void LowerExpandDims(Operator& op) {
  const int64_t axis = AxisBeforeParts(op, Narrow(op.Integer(1, "the axis")));
  op.SetCopy(InsertAxes(op.g, op.RealOrComplexIn(), {axis}));
}

void LowerSqueeze(Operator& op) {
  const ValueId x = op.RealOrComplexIn();
  Integers axes = ToIntegers(op.Options<fb::SqueezeOptions>().axes());
  for (int64_t& axis : axes) axis = AxisBeforeParts(op, axis);
  if (axes.empty()) {
    const Shape shape = op.g.shape(x);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) axes.push_back(axis);
    }
    // Which unknown dimensions go shows only in the rank that the output declares.
    const size_t dropped = shape.rank() - DeclaredShape(op.scope.Tensor(op.OutputTensor(0))).rank();
    if (!shape.IsKnown() && axes.size() != dropped) {
      Fail(Unsupported("it may drop an axis of unknown size; fix the size with --shape"));
    }
  }
  op.SetCopy(DropAxes(op.g, x, axes));
}

void LowerShape(Operator& op) {
  op.Options<fb::ShapeOptions>();
  op.Set(op.g.Add(ShapeOf{}, {op.In()}, op.Out()));
}

void LowerZerosLike(Operator& op) {
  op.Set(BroadcastTo(op.g, AddZeros(op.g, op.Out(), {}), Dims(op.g, op.In())));
}

void LowerBroadcastArgs(Operator& op) {
  Lowering& g = op.g;
  const ValueId one = g.Scalar(1, DType::kBool);
  op.Set(Dims(g, BroadcastTo(g, BroadcastTo(g, one, op.In(0)), op.In(1))));
}

void LowerRange(Operator& op) {
  std::vector<ValueId> bounds = op.InFrom(0);
  for (ValueId& bound : bounds) bound = ReshapeAs(op.g, bound, {});
  op.Set(op.g.Add(Arange{}, bounds, op.Out()));
}

constexpr OpEntry kOps[] = {
    {"BROADCAST_ARGS", "ShapeOf", LowerBroadcastArgs},
    {"BROADCAST_TO", "Expand",
     [](Operator& op) { op.SetCopy(BroadcastTo(op.g, op.In(0), op.In(1))); }},
    {"EXPAND_DIMS", "Unsqueeze", LowerExpandDims},
    {"FILL", "Expand", [](Operator& op) { op.SetCopy(BroadcastTo(op.g, op.In(1), op.In(0))); }},
    {"RANGE", "Arange", LowerRange},
    {"RANK", "", [](Operator& op) { op.Set(op.g.Scalar(op.g.rank(op.In()), op.Out().type)); }},
    {"RESHAPE", "Reshape", LowerReshape},
    {"SHAPE", "ShapeOf", LowerShape},
    {"SQUEEZE", "Squeeze", LowerSqueeze},
    {"ZEROS_LIKE", "Expand", LowerZerosLike},
};

}  // namespace

std::span<const OpEntry> ShapingOps() { return kOps; }

}  // namespace linnet::tflite
