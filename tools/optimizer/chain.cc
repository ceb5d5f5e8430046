#include "tools/optimizer/chain.h"

#include <algorithm>

#include "ops/elementwise.h"

namespace linnet {
namespace {

bool IsNarrowReal(const Value& value) { return value.is_real() && value.type != DType::kFloat64; }

}  // namespace

std::optional<Chain> Chain::Of(const GraphView& graph, const Node* node) {
  if (!Only<Elementwise>(node) || !IsNarrowReal(graph.Out(*node))) return {};
  Chain chain = {node->inputs[0], StepsOf(node->As<Elementwise>().program, *node)};
  for (const ValueId input : node->inputs) {
    if (!IsNarrowReal(graph[input]) || (input != chain.x && !chain.Reads(input))) return {};
  }
  return chain;
}

bool Chain::Reads(ValueId id) const {
  return std::ranges::any_of(
      steps, [&](const Step& step) { return step.reads_input() && step.operand == id; });
}

std::optional<Chain> Chain::From(ValueId id) const {
  if (id == x) return *this;
  if (steps.empty() || !steps[0].reads_input() || steps[0].operand != id) return {};
  Chain turned = {id, steps};
  turned.steps[0] = Canonical(Step::Binary(steps[0].kind, x, steps[0].swapped == 0));
  return turned;
}

ValueId Chain::AddTo(Patch& patch, const Encoding& output) const {
  if (steps.empty() &&
      SameEncoding(patch[x], {.type = output.type, .quantization = output.quantization})) {
    return x;
  }
  std::vector<ValueId> inputs = {x};
  const Program program = ProgramOf(steps, inputs, 0);
  return patch.Add(Elementwise{program}, inputs, output);
}

ValueId CastSource(const GraphView& graph, const Node* node) {
  const auto chain = Chain::Of(graph, node);
  return chain && chain->steps.empty() ? chain->x : kNoValue;
}

}  // namespace linnet
