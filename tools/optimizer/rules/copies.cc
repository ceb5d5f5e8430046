#include <algorithm>

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/shaping.h"
#include "runtime/graph/elements.h"
#include "tools/optimizer/axes.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/rules/rules.h"
#include "tools/optimizer/rules/slices.h"

namespace linnet {
namespace {

// Merging longer lists, one after another, would take quadratic time.
constexpr size_t kLongestMergedConcat = 64;

bool ChangesNothing(const GraphView& graph, const Node& node) {
  if (IsReshape(&node) || node.Is<Expand>() || node.Is<Tile>() || node.Is<Reinterpret>()) {
    return true;
  }
  if (node.Is<Transpose>())
    return KeepsOrder(graph.In(node).shape, node.As<Transpose>().permutation);
  if (node.Is<Concat>()) return node.inputs.size() == 1;
  if (node.Is<Reduce>()) return true;
  if (node.Is<Resize>()) {
    const Resize& resize = node.As<Resize>();
    return !graph.In(node, 1).is_real() && resize.aspect == AspectPolicy::kStretch &&
           resize.coordinates < CoordinateMode::kTfHalfPixelForNearest;
  }
  if (node.Is<Elementwise>()) return node.As<Elementwise>().program.empty();
  if (node.Is<Pad>() && graph.In(node, 1).is_constant()) {
    return std::ranges::all_of(RealsOf(graph.In(node, 1)), [](float pad) { return pad == 0; });
  }
  const auto slice = SliceBounds::Of(graph, &node);
  return slice && std::ranges::all_of(slice->ranges, [](const auto& r) { return r.step > 0; });
}

// Whether a Concat joins just these values, itself or through the Concats that it begins with.
bool Joins(const GraphView& graph, const Node* concat, int axis, std::span<const ValueId> parts) {
  while (concat != nullptr && concat->As<Concat>().axis == axis) {
    const std::span<const ValueId> later = concat->inputs.subspan(1);
    if (later.empty() || parts.size() <= later.size() ||
        !std::ranges::equal(later, parts.last(later.size()))) {
      return false;
    }
    parts = parts.first(parts.size() - later.size());
    if (parts.size() == 1) return parts[0] == concat->inputs[0];
    concat = Only<Concat>(graph.Producer(concat->inputs[0]));
  }
  return false;
}

}  // namespace

std::optional<Patch> DropNeedlessCopy(const GraphView& graph, const Node& node) {
  const Value &input = graph.In(node), &output = graph.Out(node);
  if (input.shape != output.shape || !SameEncoding(input, output)) return {};
  if (!ChangesNothing(graph, node)) return {};
  return Patch(graph, node).Yield(input.id);
}

std::optional<Patch> MergeTransposes(const GraphView& graph, const Node& node) {
  if (!node.Is<Transpose>()) return {};
  const Node* first = Only<Transpose>(graph.Producer(node.inputs[0]));
  if (first == nullptr) return {};
  const Axes both = Permuted(first->As<Transpose>().permutation, node.As<Transpose>().permutation);
  Patch patch(graph, node);
  return patch.Yield(Transposed(patch, first->inputs[0], both));
}

std::optional<Patch> MergeReshapes(const GraphView& graph, const Node& node) {
  if (!IsReshape(&node) || !IsReshape(graph.Producer(node.inputs[0]))) return {};
  Patch patch(graph, node);
  const ValueId source = graph.Producer(node.inputs[0])->inputs[0];
  return patch.Yield(Reshaped(patch, source, graph.Out(node).shape));
}

std::optional<Patch> MergeConcats(const GraphView& graph, const Node& node) {
  if (!node.Is<Concat>()) return {};
  std::vector<ValueId> inputs;
  for (const ValueId input : node.inputs) {
    const Node* inner = Only<Concat>(graph.PrivateProducer(input));
    if (inner != nullptr && inner->As<Concat>().axis == node.As<Concat>().axis) {
      inputs.insert(inputs.end(), inner->inputs.begin(), inner->inputs.end());
    } else {
      inputs.push_back(input);
    }
  }
  if (inputs.size() == node.inputs.size() || inputs.size() > kLongestMergedConcat) return {};
  Patch patch(graph, node);
  return patch.Yield(patch.Add(node.As<Concat>(), inputs));
}

// In a dense block each layer reads all that came before it. If each Concat extends the last, they
// all become views of one tensor.
std::optional<Patch> ExtendEarlierConcat(const GraphView& graph, const Node& node) {
  constexpr int kDeepestLayer = 8;
  if (!node.Is<Concat>() || node.inputs.size() < 3 || node.inputs.size() > kLongestMergedConcat) {
    return {};
  }
  const Node* earlier = graph.Producer(node.inputs.back());
  for (int depth = 0; depth < kDeepestLayer && earlier != nullptr && !earlier->inputs.empty();
       ++depth) {
    earlier = graph.Producer(earlier->inputs[0]);
    if (Joins(graph, Only<Concat>(earlier), node.As<Concat>().axis,
              node.inputs.first(node.inputs.size() - 1)) &&
        SameEncoding(graph.Out(*earlier), graph.Out(node))) {
      Patch patch(graph, node);
      return patch.Yield(patch.Add(node.As<Concat>(), {earlier->outputs[0], node.inputs.back()}));
    }
  }
  return {};
}

std::optional<Patch> MergeSlices(const GraphView& graph, const Node& node) {
  auto second = SliceBounds::Of(graph, &node);
  if (!second) return {};
  const Node* producer = graph.Producer(node.inputs[0]);
  const auto first = SliceBounds::Of(graph, producer);
  if (!first || !second->Absorb(*first)) return {};
  Patch patch(graph, node);
  return patch.Yield(second->AddTo(patch, producer->inputs[0]));
}

std::optional<Patch> TransposeToReshape(const GraphView& graph, const Node& node) {
  if (!node.Is<Transpose>()) return {};
  if (!KeepsOrder(graph.In(node).shape, node.As<Transpose>().permutation)) return {};
  Patch patch(graph, node);
  return patch.Yield(Reshaped(patch, node.inputs[0], graph.Out(node).shape));
}

std::optional<Patch> GatherToSlice(const GraphView& graph, const Node& node) {
  if (!node.Is<Gather>() || node.As<Gather>().batch_dims != 0) return {};
  const Value &input = graph.In(node), &indices = graph.In(node, 1);
  if (!indices.is_constant() || indices.shape.Elements() != 1) return {};
  const int axis = node.As<Gather>().axis;
  int64_t index = IntegerAt(indices, 0);
  if (index < 0) index += input.shape[axis];
  if (index < 0 || index >= input.shape[axis] || !SameEncoding(input, graph.Out(node))) return {};
  SliceBounds bounds = {std::vector<SliceBounds::Range>(input.shape.rank())};
  bounds.ranges[axis] = {index, index + 1};
  Patch patch(graph, node);
  return patch.Yield(Reshaped(patch, bounds.AddTo(patch, input.id), graph.Out(node).shape));
}

}  // namespace linnet
