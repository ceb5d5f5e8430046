#include "backends/cpu/factors.h"
#include "backends/cpu/int8_conv/conv.h"
#include "backends/cpu/int8_conv/gemm_engine.h"
#include "backends/cpu/simd/throughput.h"
#include "ops/matmul.h"

LINNET_TIER_BEGIN
namespace {

float ProductCycles(const KernelQuery& query, const Program& epilogue, int groups, float depth) {
  const Shape& output = query.out().shape;
  const float pixels = RoundUp(output.rows() * output.width(), kLeastTilePixels);
  const float vectors =
      1.f * groups * RoundUp(output.channels() / groups, kStripStepVectors * kLanes) / kLanes;
  const float quads = depth / 4;
  const float per_vector = quads * kInstructionsPerQuad / kLeastTilePixels + kLeastTilePixels +
                           OutputInstructions(epilogue);
  const float staging = 3 * quads * (vectors * kStagedWeightBytes + pixels * kStagedInputBytes / 4);
  return kTaskCycles + VectorCycles(query, pixels * vectors * per_vector + staging);
}

// `taps` is the mean number that reach an output.
float GemmCycles(const KernelQuery& query, const Program& epilogue, int groups, float taps) {
  const Shape& weights = query.in(kWeightsInput).shape;
  if (!IsQuantizedLayer(query, epilogue, kDTypeOf<Byte>, 0, weights.Product(1, weights.rank()))) {
    return kNotApplicable;
  }
  return ProductCycles(query, epilogue, groups, taps * weights.back()) +
         WeightCycles(weights.Elements());
}

float PatchCycles(const KernelQuery& query, float taps) {
  return ActivationCycles(taps * query.in().shape.channels() * query.out().shape.rows() *
                          query.out().shape.width());
}

float FullyConnectedCost(const KernelQuery& query) {
  return GemmCycles(query, query.As<FullyConnected>().epilogue, 1, 1);
}

float PointwiseCost(const KernelQuery& query) {
  const auto& conv = query.As<Conv>();
  return IsPointwise(query) ? GemmCycles(query, conv.epilogue, conv.groups, 1) : kNotApplicable;
}

template <bool kWholeQuads>
float ConvCost(const KernelQuery& query) {
  const auto& conv = query.As<Conv>();
  const Shape& weights = query.in(kWeightsInput).shape;
  const float taps = weights.Product(1, 3);
  if (kWholeQuads != (taps == 1 || weights.back() % 4 == 0)) return kNotApplicable;
  return GemmCycles(query, conv.epilogue, conv.groups, taps) + PatchCycles(query, taps);
}

float TransposedCost(const KernelQuery& query) {
  constexpr float kMaxPhases = 1024;  // Each has weights and constants of its own.
  const auto& conv = query.As<TransposedConv>();
  const float phases = 1.f * conv.window.stride[0] * conv.window.stride[1];
  if (phases > kMaxPhases) return kNotApplicable;
  const float taps = std::max(query.in(kWeightsInput).shape.Product(1, 3) / phases, 1.f);
  return GemmCycles(query, conv.epilogue, conv.groups, taps) + PatchCycles(query, taps);
}

float MatMulCost(const KernelQuery& query) {
  if (!IsQuantizedMatMul(query, kDTypeOf<Byte>)) return kNotApplicable;
  const float depth = MatMulDepth(query);
  const Shape& output = query.out().shape;
  return ProductCycles(query, {}, 1, depth) + depth * output.rows() * output.channels() / 2;
}

// A layer that ends in a hard-swish has kernels of its own.
template <auto kCost, bool kHardSwish>
float CostWith(const KernelQuery& query) {
  const Program& epilogue = query.As<Conv>().epilogue;
  const bool hard_swish = !epilogue.empty() && epilogue.back().kind == StepKind::kHardSwish;
  return hard_swish == kHardSwish ? kCost(query) : kNotApplicable;
}

template <bool kBigCore, bool kHardSwish>
const GemmEngine& EngineFor() {
  if constexpr (kHardSwish) return kHardSwishEngine<kBigCore>;
  return kGemmEngine<kBigCore>;
}

template <auto kPrepare, bool kHardSwish = false>
Result<Task> Prepare(const KernelQuery& query, KernelResources& resources) {
  const GemmEngine* engine = &EngineFor<kBigCoresReload, kHardSwish>();
  if constexpr (kHasInOrderTiles) {
    if (query.in_order_cores) engine = &EngineFor<false, kHardSwish>();
  }
  return kPrepare(*engine, query, resources);
}

}  // namespace

#define LINNET_CONV_KERNELS(name, cost, prepare)                                        \
  LINNET_TIER_KERNEL(name, "Conv", Target::kCpu, kBytePrecision, CostWith<cost, false>, \
                     Prepare<prepare>);                                                 \
  LINNET_TIER_KERNEL(name##_hard_swish, "Conv", Target::kCpu, kBytePrecision,           \
                     CostWith<cost, true>, Prepare<prepare, true>)
LINNET_CONV_KERNELS(int8_conv_pointwise, PointwiseCost, PreparePointwise);
LINNET_CONV_KERNELS(int8_conv_gemm, ConvCost<true>, PrepareConv);
LINNET_CONV_KERNELS(int8_conv_first_layer, ConvCost<false>, PrepareConv);
LINNET_TIER_KERNEL(int8_fully_connected, "FullyConnected", Target::kCpu, kBytePrecision,
                   FullyConnectedCost, Prepare<PreparePointwise>);
LINNET_TIER_KERNEL(int8_transposed_conv, "TransposedConv", Target::kCpu, kBytePrecision,
                   TransposedCost, Prepare<PrepareTransposedConv>);
LINNET_TIER_KERNEL(int8_matmul, "MatMul", Target::kCpu, kBytePrecision, MatMulCost,
                   Prepare<PrepareMatMul>);

LINNET_TIER_END
