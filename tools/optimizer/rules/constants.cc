#include <algorithm>

#include "ops/movement.h"
#include "tools/graph/evaluator.h"
#include "tools/optimizer/axes.h"
#include "tools/optimizer/chain.h"
#include "tools/optimizer/rules/rules.h"

namespace linnet {
namespace {

// A result may always be this much larger than the constants that it is made from.
constexpr size_t kFreeGrowthBytes = size_t{64} * 1024;

bool IsWidening(const GraphView& graph, const Node& node) {
  const Value& source = graph[CastSource(graph, &node)];
  return source.is_constant() && SizeOf(source.type) < SizeOf(graph.Out(node).type);
}

// Computes the node in a graph of its own.
std::optional<Patch> Computed(const GraphView& graph, const Node& node) {
  Module module(graph.arena().allocator());
  Graph& scratch = *Check(module.AddGraph());
  const auto copy_values = [&](std::span<ValueId> ids) {
    const std::span<ValueId> copies = Kept(module.arena, ids);
    for (ValueId& id : copies) {
      if (id == kNoValue) continue;
      Value value = graph[id];
      id = value.id = scratch.values.size();
      Check(scratch.values.Push(value));
    }
    return copies;
  };
  Node copy = node;
  copy.inputs = copy_values(node.inputs);
  copy.outputs = copy_values(node.outputs);
  if (!FoldNode(module, scratch, copy)) return {};
  Patch patch(graph, node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Value& result = scratch.values[copy.outputs[i]];
    patch.Replace(node.outputs[i], patch.Constant(result, result.shape, result.data));
  }
  return patch;
}

}  // namespace

std::optional<Patch> FoldConstants(const GraphView& graph, const Node& node) {
  const bool shape_only = node.op->traits.kind == OpKind::kShapeOnly;
  size_t read = 0, written = 0;
  for (const ValueId id : node.inputs) {
    if (id == kNoValue) continue;
    if (shape_only ? !graph[id].shape.IsKnown() : !graph[id].is_constant()) return {};
    read += graph[id].bytes();
  }
  for (const ValueId id : node.outputs) {
    if (graph[id].shape.IsKnown()) written += graph[id].bytes();
  }
  if (written > read + kFreeGrowthBytes || IsWidening(graph, node)) return {};

  Patch patch(graph, node);
  if (IsReshape(&node)) return patch.Yield(Reshaped(patch, node.inputs[0], graph.Out(node).shape));
  if (node.Is<Transpose>()) {
    return patch.Yield(Transposed(patch, node.inputs[0], node.As<Transpose>().permutation));
  }
  return Computed(graph, node);
}

std::optional<Patch> FoldWidening(const GraphView& graph, const Node& node) {
  return IsWidening(graph, node) ? Computed(graph, node) : std::nullopt;
}

}  // namespace linnet
