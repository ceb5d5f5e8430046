#pragma once

#include <functional>
#include <string_view>

#include "tools/quantizer/judge.h"
#include "tools/quantizer/scheme.h"

// A guard takes a selection, and gives the part of it that keeps the error within a limit.
namespace linnet::quantizer {

using Progress = std::function<void(std::string_view)>;

struct Guarded {
  Selection narrow;
  Verdict verdict;
};

using Worthwhile = std::function<bool(const Selection&)>;

// Widens first the nodes that remove most of the outputs' error for what they cost, and down to
// half the limit those that cost next to nothing. It stops, with an error above the limit, before
// it would reach a selection that is not `worthwhile`.
Guarded GuardOutputs(const Scheme& scheme, const Selection& narrow, const Judge& judge,
                     double limit, const Worthwhile& worthwhile, const Progress& progress);

// The same without bargains, in some fifteen runs however many nodes there are. It estimates each
// node's harm from `layer_errors`.
Guarded GuardOutputsQuickly(const Scheme& scheme, const Selection& narrow,
                            const std::vector<double>& layer_errors, const Judge& judge,
                            double limit, const Worthwhile& worthwhile);

// For each narrow node, the error of its own outputs, on the tensors that `module` computes from
// the sample. The others get zero.
std::vector<double> LayerErrors(const Scheme& scheme, const Selection& narrow, const Module& module,
                                const Sample& sample);

}  // namespace linnet::quantizer
