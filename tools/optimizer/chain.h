#pragma once

#include <optional>

#include "tools/optimizer/patch.h"
#include "tools/optimizer/steps.h"

namespace linnet {

// An Elementwise node that takes and gives real numbers, no wider than float32.
struct Chain {
  ValueId x;
  Steps steps;

  static std::optional<Chain> Of(const GraphView& graph, const Node* node);

  // Whether a step has the value as its operand.
  bool Reads(ValueId id) const;
  // The same computation, starting from `id`: x itself, or the first step's operand.
  std::optional<Chain> From(ValueId id) const;
  // What is left to do on `result`, the outcome of the first step.
  Chain After(ValueId result) const { return {result, {steps.begin() + 1, steps.end()}}; }

  // Adds a node, unless there is nothing to do.
  ValueId AddTo(Patch& patch, const Encoding& output) const;
};

// What a node that only changes the encoding of real numbers reads, and kNoValue for any other.
ValueId CastSource(const GraphView& graph, const Node* node);

}  // namespace linnet
