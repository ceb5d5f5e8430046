#include "ops/pooling.h"

#include <algorithm>
#include <cmath>

#include "ops/indexing.h"
#include "ops/movement.h"
#include "tools/importers/common/layers.h"
#include "tools/importers/onnx/op_table.h"
#include "tools/importers/onnx/ops/axes.h"
#include "tools/importers/onnx/ops/windows.h"

namespace linnet::onnx {
namespace {

constexpr int64_t kMaxIndexedTaps = 256;

CeilMode ReadCeilMode(Call& call) {
  return call.Flag("ceil_mode") ? CeilMode::kCeilFromInside : CeilMode::kFloor;
}

// Fills in the op's kernel and window. Both kinds are separable, so more than two axes go in turn.
ValueId PoolOver(Lowering& g, Pool op, ValueId x, const Sliding& sliding,
                 const Output& output = {}) {
  const int rank = sliding.rank();
  if (rank <= 2) {
    op.kernel = {rank == 1 ? 1 : Narrow(sliding.kernel[0]), Narrow(sliding.kernel.back())};
    op.window = sliding.WindowOver(rank - 2, rank - 1);
    return FromImage(g, g.Add(op, {ToImage(g, x)}, output), rank);
  }
  if (output) x = Cast(g, x, DType::kFloat32);
  for (int axis = 0; axis < rank; ++axis) {
    op.kernel = {Narrow(sliding.kernel[axis]), 1};
    op.window = sliding.WindowOver(axis, -1);
    x = PoolAlongAxis(g, op, x, axis + 2);
  }
  return output ? Cast(g, x, *output) : x;
}

// Pads the ends so that rounding down gives the windows that ceil_mode would.
void PadForCeiling(Sliding& sliding) {
  for (int axis = 0; axis < sliding.rank(); ++axis) {
    int64_t& after = sliding.pads[axis + sliding.rank()];
    after = std::max(after, std::min(after + sliding.strides[axis], sliding.Extent(axis)) - 1);
  }
}

// Each window's taps, along a new first axis. Taps in the padding hold `fill`.
ValueId StackTaps(Lowering& g, ValueId x, ValueId fill, const Sliding& sliding) {
  const int rank = sliding.rank();
  Integers pads = sliding.pads;
  pads.insert(pads.begin() + rank, 2, 0);
  pads.insert(pads.begin(), 2, 0);
  x = InsertAxes(g, g.Add(Pad{}, {x, g.AddIntegers(pads), fill}), {0});
  for (int axis = rank - 1; axis >= 0; --axis) {
    std::vector<ValueId> taps(sliding.kernel[axis]);
    for (int tap = 0; tap < std::ssize(taps); ++tap) {
      const int64_t first = tap * sliding.dilations[axis], spare = sliding.Extent(axis) - 1 - first;
      taps[tap] =
          SliceAxis(g, x, axis + 3, first, spare == 0 ? INT64_MAX : -spare, sliding.strides[axis]);
    }
    x = Join(g, taps);
  }
  return x;
}

// Where each window's largest element lies in the flattened input.
ValueId IndicesOfMaxima(Call& call, ValueId x, Sliding sliding) {
  Lowering& g = call.g;
  if (sliding.pad_mode != PadMode::kExplicit) Fail(Unsupported("indices with auto_pad"));
  if (MakeShape(sliding.kernel).Elements() > kMaxIndexedTaps)
    Fail(Unsupported("indices of so large a window"));
  if (call.Flag("ceil_mode")) PadForCeiling(sliding);
  const int rank = g.rank(x);
  Integers order = Iota(0, rank);
  if (call.Flag("storage_order")) std::reverse(order.begin() + 2, order.end());
  const ValueId dims = g.Add(Gather{}, {Dims(g, x), g.AddIntegers(order)});
  const ValueId places =
      Permute(g, ReshapeToJoined(g, Positions(g, DimProduct(g, x, 0, rank)), {dims}), order);
  const ValueId values =
      StackTaps(g, Cast(g, x, DType::kFloat64), g.Scalar(-HUGE_VAL, DType::kFloat64), sliding);
  const ValueId best = g.Add(ArgReduce{}, {values}, DType::kInt64);
  const ValueId candidates = StackTaps(g, places, g.Scalar(-1, DType::kInt64), sliding);
  return DropAxes(g, g.Add(GatherElements{}, {candidates, best}), {0});
}

void LowerMaxPool(Call& call) {
  Lowering& g = call.g;
  const ValueId stored = call.Stored();
  // Plain integers are the real numbers of scale 1.
  const ValueId x = g[stored].is_real() ? stored : WithQuantization(g, stored, {.scale = 1});
  const Sliding sliding(call, g.rank(x) - 2);
  call.Out(PoolOver(g, {.kind = PoolKind::kMax, .ceil_mode = ReadCeilMode(call)}, x, sliding));
  call.Accept({"storage_order"});  // It concerns only the indices.
  if (call.Wants(1)) call.Out(1, IndicesOfMaxima(call, x, sliding));
}

void LowerMaxUnpool(Call& call) {
  Lowering& g = call.g;
  const ValueId x = call.In(0);
  const Sliding sliding(call, g.rank(x) - 2);
  const int rank = sliding.rank();
  Integers factors = {1, 1}, offsets = {0, 0};
  for (int axis = 0; axis < rank; ++axis) {
    factors.push_back(sliding.strides[axis]);
    offsets.push_back(sliding.kernel[axis] - sliding.strides[axis] - sliding.pads[axis] -
                      sliding.pads[axis + rank]);
  }
  const ValueId dims = Add(g, Mul(g, Dims(g, x), g.AddIntegers(factors)), g.AddIntegers(offsets));
  // ONNX's tests and ONNX Runtime disagree on which tensor the indices then count in.
  if (call.Has(2) &&
      g.Integers(call.In(2), "output_shape") != g.Integers(dims, "the input's shape")) {
    Fail(Unsupported("an output_shape other than the default"));
  }
  const ValueId zeros =
      BroadcastTo(g, g.Scalar(0, g.type(x)), ReduceOver(g, ReduceKind::kProduct, dims, {0}));
  const ValueId flat =
      g.Add(ScatterElements{}, {zeros, ReshapeAs(g, call.In(1), {-1}), ReshapeAs(g, x, {-1})});
  call.Out(ReshapeToJoined(g, flat, {dims}));
}

ValueId PowerOfMagnitude(Lowering& g, ValueId x, float power) {
  return Apply(g, x, {Step::Unary(StepKind::kAbs), Step::WithImmediate(StepKind::kPow, power)});
}

void LowerLpPool(Call& call) {
  Lowering& g = call.g;
  const auto p = static_cast<float>(call.Int("p", 2));
  Sliding sliding(call, g.rank(call.In()) - 2);
  if (call.Flag("ceil_mode") && sliding.pad_mode == PadMode::kExplicit) PadForCeiling(sliding);
  const ValueId mean = PoolOver(g, {.kind = PoolKind::kAverage, .count_padding = true},
                                PowerOfMagnitude(g, call.In(), p), sliding);
  call.Out(PowerOfMagnitude(g, Affine(g, mean, MakeShape(sliding.kernel).Elements()), 1 / p));
}

void LowerGlobalLpPool(Call& call) {
  Lowering& g = call.g;
  const auto p = static_cast<float>(call.Int("p", 2));
  call.Out(PowerOfMagnitude(g, GlobalPool(g, ReduceKind::kSum, PowerOfMagnitude(g, call.In(), p)),
                            1 / p));
}

constexpr OnnxOp kOps[] = {
    {"AveragePool", "Pool", [](Call& c) { c.Out(AveragePool(c, c.In())); }},
    {"GlobalAveragePool", "Reduce",
     [](Call& c) { c.Out(GlobalPool(c.g, ReduceKind::kMean, c.In())); }},
    {"GlobalLpPool", "Elementwise Reduce", LowerGlobalLpPool},
    {"GlobalMaxPool", "Reduce",
     [](Call& c) { c.Out(GlobalPool(c.g, ReduceKind::kMax, c.Stored())); }},
    {"LpPool", "Elementwise Pool", LowerLpPool},
    {"MaxPool", "Pool", LowerMaxPool},
    {"MaxUnpool", "ScatterElements", LowerMaxUnpool},
};

}  // namespace

ValueId AveragePool(Call& call, ValueId x, const Output& output) {
  const Pool op = {.kind = PoolKind::kAverage,
                   .ceil_mode = ReadCeilMode(call),
                   .count_padding = call.Flag("count_include_pad")};
  return PoolOver(call.g, op, x, Sliding(call, call.g.rank(x) - 2), output);
}

ValueId GlobalPool(Lowering& g, ReduceKind kind, ValueId x, const Output& output) {
  return ToChannelsFirst(
      g, ReduceOver(g, kind, ToChannelsLast(g, x), Iota(1, g.rank(x) - 1), true, output));
}

OpFamily PoolingOps() { return kOps; }

}  // namespace linnet::onnx
