
#include "ops/movement.h"
#include "tools/importers/tflite/op_table.h"

namespace linnet::tflite {
namespace {

using namespace lower;

std::vector<ValueId> InputsAsOutput(Operator& op) {
  std::vector<ValueId> parts = op.InFrom(0);
  for (ValueId& part : parts) part = Cast(op.g, part, op.Out());
  return parts;
}

void LowerConcatenation(Operator& op) {
  const auto& options = op.Options<fb::ConcatenationOptions>();
  const ValueId joined = Join(op.g, InputsAsOutput(op), options.axis());
  const Program steps = StepsOf(options.activation());
  op.Set(steps.empty() ? joined : Apply(op.g, joined, steps));
}

void LowerPack(Operator& op) {
  const int axis = op.Options<fb::PackOptions>().axis();
  std::vector<ValueId> parts = InputsAsOutput(op);
  for (ValueId& part : parts) part = InsertAxes(op.g, part, {axis});
  op.Set(Join(op.g, parts, axis));
}

void LowerUnpack(Operator& op) {
  const int axis = op.Options<fb::UnpackOptions>().axis();
  for (int i = 0; i < op.outputs(); ++i) op.SetCopy(Pick(op.g, op.In(), axis, i), i);
}

void SetParts(Operator& op, const std::vector<ValueId>& parts) {
  if (parts.size() != op.outputs()) Fail(InvalidModel("its outputs and its parts differ in count"));
  for (int i = 0; i < op.outputs(); ++i) op.SetCopy(parts[i], i);
}

void LowerSplit(Operator& op) {
  const int count = op.Options<fb::SplitOptions>().count();
  SetParts(op, SplitEvenly(op.g, op.In(1), op.Integer(0, "the axis"), count));
}

void LowerSplitV(Operator& op) {
  op.Options<fb::SplitVOptions>();
  SetParts(op, Split(op.g, op.In(0), op.Integer(2, "the axis"), op.In(1)));
}

void SetPadded(Operator& op, PadKind kind) {
  std::vector<ValueId> inputs = {op.In(), PadList(op.g, op.In(1))};
  if (op.Has(2)) inputs.push_back(Cast(op.g, op.In(2), op.g.encoding(op.In())));
  op.SetCopy(op.g.Add(Pad{kind}, inputs));
}

void LowerPad(Operator& op) { SetPadded(op, PadKind::kConstant); }

void LowerMirrorPad(Operator& op) {
  const int8_t mode = op.Options<fb::MirrorPadOptions>().mode();
  if (mode != 0 && mode != 1) Fail(Unsupported("mode %d", mode));
  SetPadded(op, mode == 0 ? PadKind::kReflect : PadKind::kSymmetric);
}

// The end of a run that starts at `begin`, or the axis's end where `probe` is -1.
ValueId EndOfRun(Lowering& g, ValueId begin, ValueId size, ValueId probe) {
  const ValueId to_end = Binary(g, StepKind::kEqual, probe, g.AddIntegers({-1}));
  return Where(g, to_end, g.AddIntegers({INT32_MAX}), Add(g, begin, size));
}

void LowerSlice(Operator& op) {
  Lowering& g = op.g;
  const ValueId begin = Cast(g, op.In(1), DType::kInt64), size = Cast(g, op.In(2), DType::kInt64);
  const ValueId result =
      SliceAxes(g, op.In(), Iota(0, g.rank(op.In())), begin, EndOfRun(g, begin, size, size));
  const auto sizes = g.Elements(size);
  for (int i = 0; sizes && i < sizes->size() && i < g.rank(result); ++i) {
    const Known& known = (*sizes)[i];
    if (g[result].shape[i] < 0 && known.number > 0) g[result].shape[i] = Narrow(known.number);
  }
  op.SetCopy(result);
}

void LowerStridedSlice(Operator& op) {
  Lowering& g = op.g;
  const auto& options = op.Options<fb::StridedSliceOptions>();
  const Integers strides = op.Integers(3, "the strides");
  if (strides.size() > 2 * size_t{kMaxRank}) Fail(InvalidModel("it has too many strides"));
  const auto entries = static_cast<int>(strides.size());
  const auto has = [](int32_t mask, int entry) { return (mask >> entry & 1) != 0; };
  const auto element = [&](int input, int entry) {
    return Cast(g, SliceAxis(g, op.In(input), 0, entry, entry + 1), DType::kInt64);
  };

  // With the new axes in place, each entry but the ellipsis stands for one axis.
  int added = 0;
  for (int i = 0; i < entries; ++i) {
    added += has(options.new_axis_mask(), i) && !has(options.ellipsis_mask(), i);
  }
  Integers new_axes, axes, steps, dropped;
  std::vector<ValueId> begins, ends;
  for (int i = 0, axis = 0; i < entries; ++i, ++axis) {
    if (has(options.ellipsis_mask(), i)) {
      axis = g.rank(op.In()) + added - (entries - i);
      continue;
    }
    if (has(options.new_axis_mask(), i)) {
      new_axes.push_back(axis);
      continue;
    }
    const int64_t first = strides[i] > 0 ? 0 : -1, last = strides[i] > 0 ? INT32_MAX : INT32_MIN;
    const ValueId begin = has(options.begin_mask(), i) ? g.AddIntegers({first}) : element(1, i);
    const bool shrinks = has(options.shrink_mask(), i);
    if (shrinks) {
      dropped.push_back(axis);
      ends.push_back(EndOfRun(g, begin, g.AddIntegers({1}), begin));
    } else if (has(options.end_mask(), i)) {
      ends.push_back(g.AddIntegers({last}));
    } else if (options.offset()) {
      const ValueId size = Dim(g, op.In(), axis - std::ssize(new_axes));
      const ValueId from_start =
          Where(g, WithNumber(g, StepKind::kLess, begin, 0), Add(g, begin, size), begin);
      ends.push_back(Add(g, from_start, element(2, i)));
    } else {
      ends.push_back(element(2, i));
    }
    begins.push_back(begin);
    axes.push_back(axis);
    steps.push_back(shrinks ? 1 : strides[i]);
  }
  ValueId x = InsertAxes(g, op.In(), new_axes);
  if (!axes.empty()) {
    x = SliceAxes(g, x, axes, Join(g, begins), Join(g, ends), g.AddIntegers(steps));
  }
  op.SetCopy(DropAxes(g, x, dropped));
}

void LowerReverse(Operator& op) {
  ValueId x = op.In();
  for (const int64_t axis : op.Integers(1, "the axes")) x = Reversed(op.g, x, axis);
  op.SetCopy(x);
}

template <class Core, class Options>
void LowerBlocks(Operator& op) {
  op.SetCopy(op.g.Add(Core{op.Options<Options>().block()}, {op.In()}));
}

Integers BlockSizes(Operator& op) {
  Integers blocks = op.Integers(1, "the block's shape");
  if (blocks.empty() || blocks.size() + 2 != op.g.rank(op.In())) {
    Fail(Unsupported("a block of %zu axes on a rank of %d", blocks.size(), op.g.rank(op.In())));
  }
  return blocks;
}

// Pads for all axes, from pairs for those between the batch and the channels.
ValueId SpatialPads(Lowering& g, ValueId pairs) {
  const ValueId none = g.AddConstant(g.encoding(pairs), Shape{1, 2}, nullptr);
  return PadList(g, Join(g, {none, pairs, none}));
}

// The last axis is moved first, so that it ends up as the batch's innermost part.
void LowerSpaceToBatch(Operator& op) {
  Lowering& g = op.g;
  const Integers blocks = BlockSizes(op);
  ValueId x = g.Add(Pad{}, {op.In(), SpatialPads(g, op.In(2))});
  for (auto axis = static_cast<int>(blocks.size()); axis > 0; --axis) {
    const ValueId parts = g.AddIntegers({-1, blocks[axis - 1]});
    x = ReshapeToJoined(g, x, {Dims(g, x, 0, axis), parts, Dims(g, x, axis + 1, g.rank(x))});
    x = MergeAxes(g, MoveAxis(g, x, axis + 1, 0), 0, 2);
  }
  op.SetCopy(x);
}

void LowerBatchToSpace(Operator& op) {
  Lowering& g = op.g;
  ValueId x = op.In();
  int axis = 1;
  for (const int64_t block : BlockSizes(op)) {
    x = ReshapeToJoined(g, x, {g.AddIntegers({block, -1}), Dims(g, x, 1, g.rank(x))});
    x = MergeAxes(g, MoveAxis(g, x, 0, axis + 1), axis, axis + 2);
    ++axis;
  }
  op.SetCopy(g.Add(Pad{}, {x, Unary(g, StepKind::kNeg, SpatialPads(g, op.In(2)))}));
}

constexpr OpEntry kOps[] = {
    {"BATCH_TO_SPACE_ND", "Transpose Pad", LowerBatchToSpace},
    {"CONCATENATION", "Concat", LowerConcatenation},
    {"DEPTH_TO_SPACE", "DepthToSpace", LowerBlocks<DepthToSpace, fb::DepthToSpaceOptions>},
    {"MIRROR_PAD", "Pad", LowerMirrorPad},
    {"PACK", "Concat", LowerPack},
    {"PAD", "Pad", LowerPad},
    {"PADV2", "Pad", LowerPad},
    {"REVERSE_V2", "Slice", LowerReverse},
    {"SLICE", "Slice", LowerSlice},
    {"SPACE_TO_BATCH_ND", "Pad Transpose", LowerSpaceToBatch},
    {"SPACE_TO_DEPTH", "SpaceToDepth", LowerBlocks<SpaceToDepth, fb::SpaceToDepthOptions>},
    {"SPLIT", "Slice", LowerSplit},
    {"SPLIT_V", "Slice", LowerSplitV},
    {"STRIDED_SLICE", "Slice", LowerStridedSlice},
    {"TILE", "Tile", [](Operator& op) { op.SetCopy(op.g.Add(Tile{}, {op.In(0), op.In(1)})); }},
    {"TRANSPOSE", "Transpose",
     [](Operator& op) { op.SetCopy(Permute(op.g, op.In(), op.Integers(1, "the permutation"))); }},
    {"UNPACK", "Slice", LowerUnpack},
};

}  // namespace

std::span<const OpEntry> MovementOps() { return kOps; }

}  // namespace linnet::tflite
