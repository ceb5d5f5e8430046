#include "tools/optimizer/rules/sinking.h"

#include <algorithm>

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/shaping.h"
#include "runtime/graph/elements.h"
#include "tools/optimizer/axes.h"
#include "tools/optimizer/rules/rules.h"

namespace linnet {
namespace {

// Whether undoing the permutation on an operand moves no elements when the model runs.
bool UndoesForFree(const GraphView& graph, ValueId id, const Axes& permutation) {
  const Axes back = Inverse(permutation);
  const Shape shape = WithRank(graph[id].shape, back.size());
  if (graph[id].is_constant() || KeepsOrder(shape, back)) return true;
  const Node* transpose = Only<Transpose>(graph.Producer(id));
  return transpose != nullptr && graph[id].shape.rank() == back.size() &&
         KeepsOrder(graph.In(*transpose).shape,
                    Permuted(transpose->As<Transpose>().permutation, back));
}

// What the permutation would turn into the operand.
ValueId Undone(Patch& patch, const GraphView& graph, ValueId id, const Axes& permutation) {
  if (graph[id].shape.empty()) return id;
  Axes back = Inverse(permutation);
  const Node* transpose = Only<Transpose>(graph.Producer(id));
  if (transpose != nullptr && graph[id].shape.rank() == back.size()) {
    back = Permuted(transpose->As<Transpose>().permutation, back);
    id = transpose->inputs[0];
  }
  const Shape shape = WithRank(graph[id].shape, back.size());
  if (shape.IsKnown() && KeepsOrder(shape, back)) return Reshaped(patch, id, Permuted(shape, back));
  return Transposed(patch, Reshaped(patch, id, shape), back);
}

// The permutation to sink through a node whose inputs all line up with its output. Images go
// channels-last even if some operands have to be transposed for it, as convolutions will follow.
std::optional<Axes> SharedPermutation(const GraphView& graph, const Node& node) {
  std::optional<Axes> best;
  int64_t best_size = -1;
  for (const ValueId input : node.inputs) {
    const Node* transpose = SinkableTranspose(graph, input);
    if (transpose == nullptr || graph[input].shape.rank() != graph.Out(node).shape.rank()) continue;
    const Axes& permutation = transpose->As<Transpose>().permutation;
    // Undone leaves such a transpose on other operands, so sinking it too would never end.
    const Shape& source = graph.In(*transpose).shape;
    if (permutation != kToChannelsFirst && !source.IsKnown() && KeepsOrder(source, permutation)) {
      continue;
    }
    const int64_t size =
        permutation == kToChannelsFirst ? INT64_MAX : graph[input].shape.Elements();
    if (!best || size > best_size) {
      best = permutation;
      best_size = size;
    }
  }
  if (!best || *best == kToChannelsFirst) return best;
  const auto free = [&](ValueId input) { return UndoesForFree(graph, input, *best); };
  return std::ranges::all_of(node.inputs, free) ? best : std::nullopt;
}

// An op's list of axes, as they are numbered before the transpose. `order` gets the place that each
// had in the list.
Axes AxesBefore(const Axes& axes, const Axes& permutation, Axes& order) {
  Axes before;
  for (int axis = 0; axis < permutation.size(); ++axis) {
    for (int i = 0; i < axes.size(); ++i) {
      if (permutation[axes[i]] != axis) continue;
      before.push_back(axis);
      order.push_back(i);
    }
  }
  return before;
}

// Reorders each run of `order.size()` numbers in a list.
ValueId Reordered(Patch& patch, ValueId list, const Axes& order) {
  if (list == kNoValue || IsIdentity(order)) return list;
  std::vector<int64_t> indices(std::max<int64_t>(patch[list].shape.Elements(), 0));
  for (int i = 0; i < std::ssize(indices); ++i) {
    indices[i] = i - i % order.size() + order[i % order.size()];
  }
  return patch.Add(Gather{}, {list, patch.Integers(indices)});
}

// What is left of a permutation once the axes of its input in `dropped` are gone.
Axes Without(const Axes& permutation, const Axes& dropped) {
  Axes result;
  for (const int axis : permutation) {
    if (Contains(dropped, axis)) continue;
    const auto below = std::ranges::count_if(dropped, [&](int other) { return other < axis; });
    result.push_back(axis - static_cast<int>(below));
  }
  return result;
}

}  // namespace

const Node* SinkableTranspose(const GraphView& graph, ValueId id) {
  const Node* node = Only<Transpose>(graph.Producer(id));
  if (node == nullptr) return nullptr;
  const Axes& permutation = node->As<Transpose>().permutation;
  return permutation == kToChannelsLast || IsIdentity(permutation) ? nullptr : node;
}

std::optional<Patch> SinkThroughElementwise(const GraphView& graph, const Node& node) {
  if (!node.Is<Elementwise>() && !node.Is<Select>() && !node.Is<Reinterpret>() &&
      !node.Is<Concat>()) {
    return {};
  }
  const std::optional<Axes> permutation = SharedPermutation(graph, node);
  if (!permutation) return {};
  Patch patch(graph, node);
  std::vector<ValueId> inputs = InputsOf(node);
  for (ValueId& input : inputs) input = Undone(patch, graph, input, *permutation);
  const ValueId result = node.Is<Concat>()
                             ? patch.Add(Concat{(*permutation)[node.As<Concat>().axis]}, inputs)
                             : patch.Add(*node.op, node.attributes, inputs, graph.Out(node));
  return patch.Yield(Transposed(patch, result, *permutation));
}

std::optional<Patch> SinkThroughAxisOp(const GraphView& graph, const Node& node) {
  const Node* transpose = SinkableTranspose(graph, graph.In(node).id);
  if (transpose == nullptr) return {};
  const Axes& permutation = transpose->As<Transpose>().permutation;
  Patch patch(graph, node);
  std::vector<ValueId> inputs = InputsOf(node);
  inputs[0] = transpose->inputs[0];
  Axes order;  // Of the lists among the other inputs.
  Axes after = permutation;
  const auto finish = [&](const auto& op) {
    for (size_t i = 1; i < (node.Is<Pad>() ? 2 : inputs.size()); ++i) {
      inputs[i] = Reordered(patch, inputs[i], order);
    }
    return patch.Yield(Transposed(patch, patch.Add(op, inputs, graph.Out(node)), after));
  };
  const auto with_axes = [&](auto op) {
    op.axes = AxesBefore(op.axes, permutation, order);
    if constexpr (requires { op.keep_dims; }) {
      if (!op.keep_dims) after = Without(permutation, op.axes);
    }
    return finish(op);
  };
  const auto with_axis = [&](auto op) -> std::optional<Patch> {
    // These are fastest along the last axis.
    if (op.axis == permutation.size() - 1 && permutation[op.axis] != op.axis) return {};
    op.axis = permutation[op.axis];
    if constexpr (requires { op.keep_dims; }) {
      if (!op.keep_dims) after = Without(permutation, {op.axis});
    }
    return finish(op);
  };

  if (node.Is<Slice>()) return with_axes(node.As<Slice>());
  if (node.Is<Reduce>()) return with_axes(node.As<Reduce>());
  if (node.Is<Resize>()) return with_axes(node.As<Resize>());
  if (node.Is<Softmax>()) return with_axis(node.As<Softmax>());
  if (node.Is<ArgReduce>()) return with_axis(node.As<ArgReduce>());
  if (node.Is<ShapeOf>()) {
    const ValueId dims = patch.Add(ShapeOf{}, inputs, graph.Out(node));
    return patch.Yield(Reordered(patch, dims, permutation));
  }
  order = Inverse(permutation);
  if (node.Is<Pad>()) return finish(node.As<Pad>());
  if (node.Is<Tile>()) return finish(Tile{});
  return {};
}

}  // namespace linnet
