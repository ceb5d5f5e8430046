#pragma once

#include <optional>

#include "tools/optimizer/patch.h"

// Every rule. optimize.cc puts them in order.
namespace linnet {

using RuleFunction = std::optional<Patch>(const GraphView& graph, const Node& node);

// constants.cc
RuleFunction FoldConstants;  // Unless the result is much larger than what it is made from.
RuleFunction FoldWidening;   // Casts of constants, which FoldConstants leaves.

// dimensions.cc
RuleFunction FoldKnownDims;   // Parts of a shape that are known, though others are not.
RuleFunction ResolveReshape;  // A computed target becomes a constant one.

// copies.cc
RuleFunction DropNeedlessCopy;
RuleFunction MergeTransposes;
RuleFunction MergeReshapes;
RuleFunction MergeConcats;
RuleFunction ExtendEarlierConcat;
RuleFunction MergeSlices;
RuleFunction TransposeToReshape;
RuleFunction GatherToSlice;

// sinking.cc and sinking_reshape.cc: op(transpose(x)) becomes transpose(op(x)), until it meets
// its inverse.
RuleFunction SinkThroughElementwise;
RuleFunction SinkThroughAxisOp;
RuleFunction SinkThroughReshape;

// products.cc
RuleFunction MatMulToFullyConnected;
RuleFunction TransposeIntoMatMul;
RuleFunction PermuteFlattenedWeights;

// windows.cc and focus.cc
RuleFunction GlobalPoolToReduce;
RuleFunction FoldPad;
RuleFunction FoldFocus;  // Strided slices, joined along the channels, into a larger kernel.

// commuting.cc
RuleFunction AverageBeforeConvolving;  // So that a squeeze-and-excite needs no whole result.
RuleFunction ConvolveBeforeUpsampling;
RuleFunction SplitOffUpsampledChannels;  // Those of a concatenation, as in a feature pyramid.

// quantized.cc
RuleFunction IntegersAsQuantized;  // For a cast, which then joins what follows it.
RuleFunction CopyBeforeWidening;
RuleFunction ReadNarrowWeights;
RuleFunction ReadQuantized;
RuleFunction SkipChangeOfSign;  // The planner picks int8 or uint8 for itself.
RuleFunction WriteQuantized;

// chains.cc
RuleFunction SimplifyChain;
RuleFunction MergeChains;
RuleFunction FuseEpilogue;
RuleFunction ElementwiseBeforeReshape;

// activations.cc and layer_norm.cc
RuleFunction RecognizeActivation;
RuleFunction RecognizeLayerNorm;
RuleFunction FoldIntoLayerNorm;

// weights.cc: a scale and an offset for each channel, such as a batch norm.
RuleFunction FoldIntoProducerWeights;
RuleFunction FoldIntoConsumerWeights;

}  // namespace linnet
