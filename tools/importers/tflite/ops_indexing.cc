#include <limits>

#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/selection.h"
#include "tools/importers/tflite/op_table.h"
#include "tools/importers/tflite/tensors.h"
#include "tools/importers/tflite/weights.h"

namespace linnet::tflite {
namespace {

using namespace lower;

// A table stays as small as the file stores it, and only the picked rows are widened.
void SetGathered(Operator& op, ValueId table, ValueId indices, int axis, int batch_dims) {
  Lowering& g = op.g;
  const Gather gather = {Axis(axis, g.rank(table)), batch_dims};
  const Quantization quantization = g[table].quantization;
  if (quantization.channel_scales.empty()) {
    const ValueId rows = g.Add(gather, {table, indices});
    g.type(rows) == op.Out().type ? op.SetCopy(rows) : op.Set(rows);
    return;
  }
  Shape shape = g.shape(table);
  if (quantization.axis != gather.axis) {
    op.Set(g.Add(gather, {Cast(g, table, DType::kFloat32), indices}));
    return;
  }
  table = WithQuantization(g, table, {.scale = 1, .zero_point = quantization.zero_point});
  for (int i = 0; i < shape.rank(); ++i) shape[i] = i == gather.axis ? shape[i] : 1;
  const ValueId scales = g.AddConstant(DType::kFloat32, shape, quantization.channel_scales.data());
  op.Set(Mul(g, g.Add(gather, {scales, indices}), g.Add(gather, {table, indices})));
}

void LowerGather(Operator& op) {
  const auto& options = op.Options<fb::GatherOptions>();
  const int batch_dims =
      options.batch_dims() + (options.batch_dims() < 0 ? op.g.rank(op.In(1)) : 0);
  SetGathered(op, op.Stored(0), op.In(1), options.axis(), batch_dims);
}

void LowerEmbeddingLookup(Operator& op) {
  SetGathered(op, WeightsFor(op, op.Out().type, 1), op.In(0), 0, 0);
}

void LowerScatterNd(Operator& op) {
  Lowering& g = op.g;
  const ValueId zeros = BroadcastTo(g, AddZeros(g, g.encoding(op.In(1)), {}), op.In(2));
  op.Set(g.Add(ScatterND{ScatterKind::kAdd}, {zeros, op.In(0), op.In(1)}));
}

void LowerOneHot(Operator& op) {
  Lowering& g = op.g;
  const int axis = op.Options<fb::OneHotOptions>().axis();
  const ValueId indices = InsertAxes(g, op.In(0), {axis});
  const ValueId classes = AlongAxis(g, Positions(g, op.In(1)), axis, g.rank(indices));
  op.Set(Where(g, Binary(g, StepKind::kEqual, indices, classes), op.In(2), op.In(3)));
}

// The update is padded out to the whole tensor, and a mask of ones with it.
void LowerDynamicUpdateSlice(Operator& op) {
  Lowering& g = op.g;
  const ValueId x = op.In(0), update = op.In(1);
  if (g.rank(update) != g.rank(x)) Fail(InvalidModel("its update differs in rank"));
  const ValueId room = Sub(g, Dims(g, x), Dims(g, update));
  const ValueId start = Binary(g, StepKind::kMin, room, WithNumber(g, StepKind::kMax, op.In(2), 0));
  const ValueId pads = Join(g, {start, Sub(g, room, start)});
  const ValueId ones = BroadcastTo(g, g.Scalar(1, DType::kBool), Dims(g, update));
  const ValueId result = Where(g, g.Add(Pad{}, {ones, pads}), g.Add(Pad{}, {update, pads}), x);
  g[result].shape = g.shape(x);
  op.SetCopy(result);
}

void LowerTopK(Operator& op) {
  Lowering& g = op.g;
  op.SetAll(g.AddWithOutputs(TopK{Axis(-1, g.rank(op.In()))}, {op.In(0), op.In(1)},
                             {g.encoding(op.In()), op.Out(1)}));
}

void LowerWhere(Operator& op) {
  op.Set(Permute(op.g, op.g.Add(NonZero{}, {op.In()}, DType::kInt64), {1, 0}));
}

// The outputs are the indices, in version 5 their scores, and their count. Zeros fill the lists.
void LowerNonMaxSuppression(Operator& op) {
  Lowering& g = op.g;
  if (op.Has(5) && g.Reals(op.In(5), "sigma") != std::vector<float>{0}) {
    Fail(Unsupported("soft suppression"));
  }
  const ValueId limit = Cast(g, ReshapeAs(g, op.In(2), {1}), DType::kInt64);
  // An overlap that equals the threshold suppresses too, so the core op gets the float before it.
  const ValueId overlap = Affine(g, op.In(3), 1 - 0x1p-24f, -std::numeric_limits<float>::min());
  const ValueId rows = g.Add(
      NonMaxSuppression{},
      {InsertAxes(g, op.In(0), {0}), InsertAxes(g, op.In(1), {0, 1}), limit, overlap, op.In(4)},
      DType::kInt64);
  const ValueId indices = Pick(g, rows, 1, 2), count = Dim(g, rows, 0);
  const ValueId pads = Join(g, {g.AddIntegers({0}), Sub(g, limit, count)});
  const auto filled = [&](ValueId list) { return ReshapeTo(g, g.Add(Pad{}, {list, pads}), limit); };
  std::vector<ValueId> results = {filled(indices)};
  if (op.Has(5)) results.push_back(filled(g.Add(Gather{}, {op.In(1), indices})));
  results.push_back(DropAxes(g, count, {0}));
  op.SetAll(results);
}

constexpr OpEntry kOps[] = {
    {"DYNAMIC_UPDATE_SLICE", "Pad Select", LowerDynamicUpdateSlice},
    {"EMBEDDING_LOOKUP", "Gather", LowerEmbeddingLookup},
    {"GATHER", "Gather", LowerGather},
    {"GATHER_ND", "GatherND",
     [](Operator& op) { op.SetCopy(op.g.Add(GatherND{}, {op.In(0), op.In(1)})); }},
    {"NON_MAX_SUPPRESSION_V4", "NonMaxSuppression", LowerNonMaxSuppression},
    {"NON_MAX_SUPPRESSION_V5", "NonMaxSuppression", LowerNonMaxSuppression},
    {"ONE_HOT", "Elementwise Select", LowerOneHot},
    {"SCATTER_ND", "ScatterND", LowerScatterNd},
    {"TOPK_V2", "TopK", LowerTopK},
    {"WHERE", "NonZero", LowerWhere},
};

}  // namespace

std::span<const OpEntry> IndexingOps() { return kOps; }

}  // namespace linnet::tflite
