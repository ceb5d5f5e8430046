#include "ops/movement.h"

#include <algorithm>

#include "ops/indexing.h"
#include "tools/importers/onnx/op_table.h"
#include "tools/importers/onnx/ops/axes.h"

namespace linnet::onnx {
namespace {

ValueId RequiredList(Call& call, const char* attribute, int input) {
  const ValueId list = call.List(attribute, input);
  if (list == kNoValue) Fail(InvalidModel("'%s' is missing", attribute));
  return list;
}

void LowerReshape(Call& call) {
  call.Out(
      ReshapeTo(call.g, call.Stored(), RequiredList(call, "shape", 1), call.Flag("allowzero")));
}

void LowerFlatten(Call& call) {
  call.Out(Flatten(call.g, call.Stored(), Narrow(call.Int("axis", 1))));
}

void LowerSqueeze(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.Stored(), axes = call.List("axes", 1);
  if (axes != kNoValue && g.shape(axes).Elements() != 0)
    return call.Out(DropListedAxes(g, x, axes));
  // An open batch is taken to be 1. Any other size then fails the run.
  Integers ones = Iota(0, g.rank(x));
  std::erase_if(ones, [&](int64_t axis) { return g.shape(x)[axis] >= 0 && g.shape(x)[axis] != 1; });
  if (g.shape(x).Product(1, g.rank(x)) < 0) {
    Fail(Unsupported("without axes, its rank depends on the input's size; fix that with --shape"));
  }
  call.Out(DropAxes(g, x, ones));
}

void LowerUnsqueeze(Call& call) {
  call.Out(InsertListedAxes(call.g, call.Stored(), RequiredList(call, "axes", 1)));
}

void LowerTranspose(Call& call) {
  const ValueId x = call.Stored();
  Integers reversed = Iota(0, call.g.rank(x));
  std::ranges::reverse(reversed);
  call.Out(Permute(call.g, x, call.Ints("perm", reversed)));
}

void LowerConcat(Call& call) {
  Lowering& g = call.g;
  std::vector<ValueId> parts(call.input_count());
  for (int i = 0; i < call.input_count(); ++i) parts[i] = call.Stored(i);
  if (!std::ranges::all_of(parts, [&](ValueId id) { return SameEncoding(g[id], g[parts[0]]); })) {
    parts = call.InputsFrom(0);
  }
  // PyTorch lets an empty list stand for an empty tensor of any rank.
  const auto is_empty_list = [&](ValueId id) { return g.shape(id) == Shape{0}; };
  if (!std::ranges::all_of(parts, is_empty_list)) std::erase_if(parts, is_empty_list);
  call.Out(Join(g, parts, call.Int("axis")));
}

void LowerSplit(Call& call) {
  const ValueId x = call.Stored(), sizes = call.List("split", 1);
  const int64_t axis = call.Int("axis", 0);
  const int64_t parts =
      sizes == kNoValue ? call.Int("num_outputs", call.output_count()) : call.g.shape(sizes)[0];
  if (parts >= 0 && parts != call.output_count())
    Fail(InvalidModel("parts and outputs differ in number"));
  call.Out(sizes == kNoValue ? SplitEvenly(call.g, x, axis, call.output_count())
                             : Split(call.g, x, axis, sizes));
}

// A backward slice differs from NumPy's in two ways. From before an axis's start it takes the first
// element. And as in ONNX Runtime, the largest end means that start.
ValueId SliceAsOnnx(Lowering& g, ValueId x, const Integers& axes, ValueId starts, ValueId ends,
                    ValueId steps) {
  const auto is_at_least = [&](ValueId list, int64_t least) {
    const auto known = KnownList(g, list);
    return known && std::ranges::all_of(*known, [&](int64_t number) { return number >= least; });
  };
  if (steps == kNoValue || is_at_least(steps, 1)) return SliceAxes(g, x, axes, starts, ends, steps);
  if (!is_at_least(starts, -1)) {
    const ValueId sizes = g.Add(Gather{}, {Dims(g, x), g.AddIntegers(axes)});
    starts = Binary(g, StepKind::kMax, starts, Unary(g, StepKind::kNeg, sizes));
  }
  const ValueId runs_out =
      Binary(g, StepKind::kBitAnd, WithNumber(g, StepKind::kLess, steps, 0),
             Binary(g, StepKind::kLessEqual, g.AddIntegers({INT32_MAX}), ends));
  return SliceAxes(g, x, axes, starts, Where(g, runs_out, g.AddIntegers({INT64_MIN}), ends), steps);
}

void LowerSlice(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.Stored();
  const ValueId starts = RequiredList(call, "starts", 1), ends = RequiredList(call, "ends", 2);
  const ValueId axes = call.List("axes", 3), steps = call.List("steps", 4);
  const auto known = axes == kNoValue ? Iota(0, LengthOf(g, starts)) : KnownList(g, axes);
  if (known) return call.Out(SliceAsOnnx(g, x, *known, starts, ends, steps));
  const auto spread = [&](ValueId list, int64_t fill) {
    return list == kNoValue ? kNoValue : SpreadOverAxes(g, list, axes, g.rank(x), fill);
  };
  call.Out(SliceAsOnnx(g, x, Iota(0, g.rank(x)), spread(starts, 0), spread(ends, INT64_MAX),
                       spread(steps, 1)));
}

ValueId PadListedAxes(Lowering& g, ValueId pads, ValueId axes, int rank) {
  std::vector<ValueId> halves = SplitEvenly(g, pads, 0, 2);
  for (ValueId& half : halves) half = SpreadOverAxes(g, half, axes, rank, 0);
  return Join(g, halves);
}

void LowerPad(Call& call) {
  constexpr PadKind kKinds[] = {PadKind::kConstant, PadKind::kReflect, PadKind::kEdge,
                                PadKind::kWrap};
  Lowering& g = call.g;
  const PadKind kind = kKinds[call.Choice("mode", {"constant", "reflect", "edge", "wrap"})];
  const ValueId x = kind == PadKind::kConstant ? call.In() : call.Stored();
  std::vector<ValueId> inputs = {x, RequiredList(call, "pads", 1)};
  if (call.Has(3)) inputs[1] = PadListedAxes(g, inputs[1], call.List("axes", 3), g.rank(x));
  const ValueId fill = call.Has(2) ? call.In(2) : g.Scalar(call.Float("value", 0), g.type(x));
  const bool is_zero = g.shape(fill).Elements() == 0 ||
                       (g.is_constant(fill) && g.Reals(fill, "the value") == std::vector<float>{0});
  if (kind == PadKind::kConstant && !is_zero) inputs.push_back(AsScalar(g, fill));
  call.Out(g.Add(Pad{kind}, inputs));
}

void LowerCenterCropPad(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In();
  const Integers axes = call.Ints("axes", Iota(0, g.rank(x)));
  std::vector<ValueId> sizes(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) sizes[i] = Dim(g, x, axes[i]);
  const ValueId growth = Sub(g, RequiredList(call, "shape", 1), Join(g, sizes));
  const ValueId before = Div(g, growth, g.AddIntegers({2}));
  const ValueId pads = Join(g, {before, Sub(g, growth, before)});
  call.Out(g.Add(Pad{}, {x, PadListedAxes(g, pads, g.AddIntegers(axes), g.rank(x))}));
}

template <class Op>
void LowerBlockMove(Call& call) {
  Lowering& g = call.g;
  const Op op = {Narrow(call.Int("blocksize")), call.Choice("mode", {"DCR", "CRD"}) == 1};
  call.Out(ToChannelsFirst(g, g.Add(op, {ToChannelsLast(g, call.Stored())})));
}

constexpr OnnxOp kOps[] = {
    {"CenterCropPad", "Pad", LowerCenterCropPad},
    {"Concat", "Concat", LowerConcat},
    {"DepthToSpace", "DepthToSpace", LowerBlockMove<DepthToSpace>},
    {"Expand", "Expand",
     [](Call& c) { c.Out(BroadcastTo(c.g, c.Stored(), RequiredList(c, "shape", 1))); }},
    {"Flatten", "Reshape", LowerFlatten},
    {"Pad", "Pad", LowerPad},
    {"Reshape", "Reshape", LowerReshape},
    {"Slice", "Slice", LowerSlice},
    {"SpaceToDepth", "SpaceToDepth", LowerBlockMove<SpaceToDepth>},
    {"Split", "Slice", LowerSplit},
    {"Squeeze", "Squeeze", LowerSqueeze},
    {"Tile", "Tile", [](Call& c) { c.Out(c.g.Add(Tile{}, {c.Stored(), c.In(1)})); }},
    {"Transpose", "Transpose", LowerTranspose},
    {"Unsqueeze", "Unsqueeze", LowerUnsqueeze},
};

}  // namespace

OpFamily MovementOps() { return kOps; }

}  // namespace linnet::onnx
