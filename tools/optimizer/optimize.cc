#include "tools/optimizer/optimize.h"

#include "tools/optimizer/probe.h"
#include "tools/optimizer/rewriter.h"
#include "tools/optimizer/rules/rules.h"

namespace linnet {

std::vector<Phase> StandardPhases() {
  std::vector<Phase> phases = {
      // One spelling for each thing, with narrow weights kept narrow.
      {IntegersAsQuantized, CopyBeforeWidening, MatMulToFullyConnected, ReadNarrowWeights,
       GlobalPoolToReduce},
      // Channels last.
      {FoldWidening, GatherToSlice, SinkThroughElementwise, SinkThroughAxisOp, SinkThroughReshape,
       PermuteFlattenedWeights},
      // True quantized nodes. This moves casts past transposes, which the phase before undoes.
      {FoldWidening, CopyBeforeWidening, ReadQuantized, WriteQuantized, TransposeToReshape},
      // Fewer passes over memory.
      {FoldWidening, RecognizeActivation, RecognizeLayerNorm, FoldIntoLayerNorm, FoldPad, FoldFocus,
       FoldIntoProducerWeights, FoldIntoConsumerWeights, FuseEpilogue, ElementwiseBeforeReshape,
       MergeChains, MergeConcats, MergeSlices, TransposeIntoMatMul, SkipChangeOfSign},
      // Less arithmetic.
      {ConvolveBeforeUpsampling, SplitOffUpsampledChannels, AverageBeforeConvolving,
       ExtendEarlierConcat, MergeChains},
  };
  for (Phase& phase : phases) {
    phase.insert(phase.begin(), {FoldConstants, FoldKnownDims, ResolveReshape, DropNeedlessCopy,
                                 MergeTransposes, MergeReshapes, SimplifyChain});
  }
  return phases;
}

Optimized Optimize(const Module& source, const std::vector<Phase>& phases) {
  Optimized result = {EmptyLike(source)};
  result.origins.reserve(source.graphs.size());
  for (const Graph* graph : source.graphs) {
    Rewriter rewriter(*graph, *result.module);
    for (const Phase& phase : phases) rewriter.Run(phase);
    result.origins.push_back(rewriter.Finish());
  }
  return result;
}

}  // namespace linnet
