#include <algorithm>

#include "ops/indexing.h"
#include "ops/movement.h"
#include "tools/importers/paddle/op_table.h"

namespace linnet::paddle {
namespace {

using namespace lower;

void LowerTranspose(Call& c) {
  c.Accept({"data_format"});
  c.Set(Permute(c.g, c.In(), c.Ints("axis")));
}

void LowerFlattenRange(Call& c) {
  const int rank = c.g.rank(c.In());
  const int first = Axis(c.Int("start_axis", 1), rank), last = Axis(c.Int("stop_axis", 1), rank);
  if (last < first) Fail(InvalidModel("stop_axis is before start_axis"));
  c.Set(MergeAxes(c.g, c.In(), first, last + 1));
}

// An axis of another size than 1 stays. One of unknown size is taken to be 1, unless no later op
// depends on the rank.
void LowerSqueeze(Call& c) {
  const Shape shape = c.g.shape(c.In());
  Integers axes = c.Ints("axes");
  if (axes.empty() && !shape.IsKnown())
    Fail(Unsupported("it may drop an axis of unknown size; fix that with --shape"));
  if (axes.empty()) axes = Iota(0, shape.rank());
  std::erase_if(axes, [&](int64_t axis) {
    const int32_t size = shape[Axis(axis, shape.rank())];
    return size > 1 || (size < 0 && c.IsOnlyFetched());
  });
  c.Set(DropAxes(c.g, c.In(), axes));
}

void LowerUnsqueeze(Call& c) {
  ValueId x = c.In();
  for (const int64_t axis : c.Ints("axes", {"AxesTensor", "AxesTensorList"}))
    x = InsertAxes(c.g, x, {axis});
  c.Set(x);
}

void LowerShape(Call& c) { c.Set(Cast(c.g, Dims(c.g, c.In("Input")), c.OutType())); }

void LowerStack(Call& c) {
  const int axis = c.Int("axis", 0);
  std::vector<ValueId> parts = c.All("X");
  for (ValueId& part : parts) part = InsertAxes(c.g, part, {axis});
  c.Set(Join(c.g, parts, axis));
}

void LowerSplit(Call& c) {
  const int axis = c.Int("axis", 0, {"AxisTensor"}), count = c.Int("num", 0);
  const ValueId sizes = c.List("sections", {"SectionsTensorList"});
  c.SetAll(count > 0 ? SplitEvenly(c.g, c.In(), axis, count) : Split(c.g, c.In(), axis, sizes));
}

// In a ProgramDesc, a backward slice that ends at -1 runs to the axis's start.
ValueId EndsOf(Call& c, ValueId steps) {
  Lowering& g = c.g;
  const ValueId ends = c.List("ends", {"EndsTensor", "EndsTensorList"});
  if (c.is_pir() || g.shape(steps)[0] == 0) return ends;
  const ValueId runs_out = Binary(g, StepKind::kBitAnd, WithNumber(g, StepKind::kLess, steps, 0),
                                  WithNumber(g, StepKind::kEqual, ends, -1));
  return Where(g, runs_out, g.AddIntegers({INT32_MIN}), ends);
}

void LowerSlice(Call& c) {
  const ValueId steps = c.List("strides", {"StridesTensor", "StridesTensorList"});
  const ValueId y = SliceAxes(c.g, c.In("Input"), c.Ints("axes"),
                              c.List("starts", {"StartsTensor", "StartsTensorList"}),
                              EndsOf(c, steps), c.g.shape(steps)[0] == 0 ? kNoValue : steps);
  c.Set(DropAxes(c.g, y, c.Ints("decrease_axis")));
}

void LowerFlip(Call& c) {
  ValueId x = c.In();
  for (const int64_t axis : c.Ints("axis")) x = Reversed(c.g, x, axis);
  c.Set(x);
}

// The shorter of the list and the shape gets leading ones.
void LowerTile(Call& c) {
  Lowering& g = c.g;
  const ValueId repeats = c.List("repeat_times", {"RepeatTimes", "repeat_times_tensor"});
  const int excess = g.shape(repeats)[0] - g.rank(c.In());
  if (excess > kMaxRank || excess < -g.rank(c.In())) Fail(Unsupported("that many repeats"));
  const ValueId ones = g.AddIntegers(Integers(std::max(-excess, 0), 1));
  c.Set(g.Add(Tile{}, {InsertAxes(g, c.In(), Iota(0, excess)), Join(g, {ones, repeats})}));
}

// A -1 keeps a dimension, as a 1 does when broadcasting.
void LowerExpand(Call& c) {
  c.Set(BroadcastTo(
      c.g, c.In(), Unary(c.g, StepKind::kAbs, c.List("shape", {"Shape", "expand_shapes_tensor"}))));
}

// The pads are pairs for the spatial axes: the first axis first in pad2d, and last in pad3d.
template <bool kLastFirst>
void LowerPad(Call& c) {
  Lowering& g = c.g;
  constexpr PadKind kKinds[] = {PadKind::kConstant, PadKind::kReflect, PadKind::kEdge,
                                PadKind::kEdge, PadKind::kWrap};
  const Pad pad = {
      kKinds[c.Choice("mode", {"constant", "reflect", "edge", "replicate", "circular"})]};
  ValueId pairs = ReshapeAs(g, c.List("paddings", {"Paddings"}), {-1, 2});
  if (kLastFirst) pairs = Reversed(g, pairs, 0);
  const ValueId none = g.AddConstant(DType::kInt64, Shape{1, 2}, nullptr);
  pairs = c.ChannelsFirst() ? Join(g, {none, none, pairs}) : Join(g, {none, pairs, none});
  const ValueId fill = g.Scalar(c.Real("pad_value", c.Real("value", 0)), g.type(c.In()));
  c.Set(g.Add(pad, {c.In(), PadList(g, pairs), fill}));
}

void LowerPadAll(Call& c) {
  Lowering& g = c.g;
  const ValueId pairs = ReshapeAs(g, c.List("paddings"), {-1, 2});
  const ValueId fill = g.Scalar(c.Real("pad_value", 0), g.type(c.In()));
  c.Set(g.Add(Pad{}, {c.In(), PadList(g, pairs), fill}));
}

void LowerShuffleChannel(Call& c) {
  Lowering& g = c.g;
  const ValueId x = c.In(), parts = g.AddIntegers({c.Int("groups", c.Int("group", 1)), -1});
  const int axis = c.ChannelsFirst() ? 1 : 3;
  const ValueId groups =
      ReshapeToJoined(g, x, {Dims(g, x, 0, axis), parts, Dims(g, x, axis + 1, 4)});
  c.Set(MergeAxes(g, MoveAxis(g, groups, axis, axis + 1), axis, axis + 2));
}

void LowerGather(Call& c) {
  c.Accept({"overwrite"});
  const ValueId x = c.In(), index = c.In("Index");
  const Gather gather = {Axis(c.Int("axis", 0, {"Axis"}), c.g.rank(x))};
  c.Set(c.g.Add(gather, {x, c.g.rank(index) == 2 ? DropAxes(c.g, index, {1}) : index}));
}

void LowerEmbedding(Call& c) {
  Lowering& g = c.g;
  c.Accept({"sparse", "is_sparse", "is_distributed", "remote_prefetch", "trainer_id", "slot",
            "epmap", "table_names", "height_sections"});
  const ValueId ids = c.In("Ids"), rows = g.Add(Gather{}, {c.In("W"), ids});
  const int padding = c.Int("padding_idx", -1);
  if (padding == -1) return c.Set(rows);
  const ValueId is_word =
      Binary(g, StepKind::kNotEqual, InsertAxes(g, ids, {-1}), g.Scalar(padding, g.type(ids)));
  c.Set(Where(g, is_word, rows, g.Scalar(0, g.type(rows))));
}

void LowerTakeAlongAxis(Call& c) {
  const ValueId x = c.In("Input");
  c.Set(c.g.Add(GatherElements{Axis(c.Int("Axis", 0), c.g.rank(x))}, {x, c.In("Index")}));
}

void LowerUnstack(Call& c) {
  c.Accept({"num"});
  std::vector<ValueId> parts(c.OutputCount());
  for (int i = 0; i < std::ssize(parts); ++i) parts[i] = Pick(c.g, c.In(), c.Int("axis", 0), i);
  c.SetAll(parts);
}

void LowerExpandAs(Call& c) {
  const ValueId listed = c.List("target_shape");
  c.Set(BroadcastTo(c.g, c.In(), c.Has("Y") ? Dims(c.g, c.In("Y")) : listed));
}

void LowerMeshGrid(Call& c) {
  Lowering& g = c.g;
  std::vector<ValueId> lists = c.All("X"), sizes = lists;
  for (ValueId& size : sizes) size = Dim(g, size, 0);
  const ValueId dims = Join(g, sizes);
  const int rank = Narrow(std::ssize(lists));
  for (int i = 0; i < rank; ++i) lists[i] = BroadcastTo(g, AlongAxis(g, lists[i], i, rank), dims);
  c.SetAll(lists);
}

void LowerRoll(Call& c) {
  Lowering& g = c.g;
  const Integers axes = c.Ints("axis"), shifts = c.Ints("shifts", {"ShiftsTensor"});
  if (axes.size() != shifts.size()) Fail(Unsupported("a shift without an axis"));
  ValueId x = c.In();
  for (size_t i = 0; i < axes.size(); ++i) {
    const ValueId size = Dim(g, x, axes[i]);
    const ValueId cut = Binary(g, StepKind::kFloorMod, g.AddIntegers({-shifts[i]}), size);
    x = Join(g,
             {SliceAxes(g, x, {axes[i]}, cut, size),
              SliceAxes(g, x, {axes[i]}, g.AddIntegers({0}), cut)},
             axes[i]);
  }
  c.Set(x);
}

constexpr OpEntry kOps[] = {
    {"", "shape64 Input", "ShapeOf", LowerShape},
    {"", "split_with_num X axis", "Slice", LowerSplit},
    {"channel_shuffle", "channel_shuffle X", "Transpose", LowerShuffleChannel},
    {"concat", "concat X axis", "Concat",
     [](Call& c) { c.Set(Join(c.g, c.All("X"), c.Int("axis", 0, {"AxisTensor"}))); }},
    {"expand_as_v2", "expand_as X Y", "Expand", LowerExpandAs},
    {"expand_v2", "expand X shape", "Expand", LowerExpand},
    {"flatten2", "", "Reshape", [](Call& c) { c.Set(Flatten(c.g, c.In(), c.Int("axis", 1))); }},
    {"flatten_contiguous_range", "flatten X", "Reshape", LowerFlattenRange},
    {"flip", "flip X", "Slice", LowerFlip},
    {"gather", "gather X Index axis", "Gather", LowerGather},
    {"gather_nd", "gather_nd X Index", "GatherND",
     [](Call& c) { c.Set(c.g.Add(GatherND{}, {c.In(), c.In("Index")})); }},
    {"index_select", "index_select X Index dim=axis", "Gather",
     [](Call& c) {
       c.Set(c.g.Add(Gather{Axis(c.Int("dim", 0), c.g.rank(c.In()))}, {c.In(), c.In("Index")}));
     }},
    {"lookup_table_v2", "embedding Ids W", "Gather", LowerEmbedding},
    {"meshgrid", "meshgrid X", "Expand", LowerMeshGrid},
    {"pad", "pad X pad_value", "Pad", LowerPadAll},
    {"pad2d", "", "Pad", LowerPad<false>},
    {"pad3d", "pad3d X paddings", "Pad", LowerPad<true>},
    {"reshape2", "reshape X shape", "Reshape",
     [](Call& c) { c.Set(ReshapeTo(c.g, c.In(), c.List("shape", {"ShapeTensor", "Shape"}))); }},
    {"roll", "roll X shifts", "Slice Concat", LowerRoll},
    {"shape", "shape Input", "ShapeOf", LowerShape},
    {"shuffle_channel", "shuffle_channel X", "Transpose", LowerShuffleChannel},
    {"slice", "slice Input starts ends", "Slice", LowerSlice},
    {"split", "split X sections axis", "Slice", LowerSplit},
    {"squeeze2", "squeeze X axes", "Squeeze", LowerSqueeze},
    {"stack", "stack X", "Concat", LowerStack},
    {"strided_slice", "strided_slice Input starts ends strides", "Slice", LowerSlice},
    {"take_along_axis", "take_along_axis Input Index Axis=axis", "GatherElements",
     LowerTakeAlongAxis},
    {"tile", "tile X repeat_times", "Tile", LowerTile},
    {"transpose2", "transpose X axis=perm", "Transpose", LowerTranspose},
    {"unbind", "unbind X", "Slice", LowerUnstack},
    {"unsqueeze2", "unsqueeze X axes", "Unsqueeze", LowerUnsqueeze},
    {"unstack", "unstack X", "Slice", LowerUnstack},
};

}  // namespace

std::span<const OpEntry> MovementOps() { return kOps; }

}  // namespace linnet::paddle
