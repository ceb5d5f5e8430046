// A 1x1 convolution mixes channels, and a resize or a mean mixes pixels with weights that sum to
// one. So they commute, and the convolution is cheaper on the smaller image.

#include <algorithm>

#include "ops/convolution.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/rules/rules.h"

namespace linnet {
namespace {

// With fewer channels, the products that are saved do not pay for another pass over the result.
constexpr int kLeastChannels = 16;

bool IsPointwise(const GraphView& graph, const Layer& layer) {
  const Value& weights = graph[layer.weights];
  return layer.groups == 1 && weights.is_constant() && weights.shape.Product(1, 3) == 1 &&
         layer.window.stride == std::array{1, 1} && layer.window.pads == std::array<int32_t, 4>{};
}

// The Resize that gives a float image of at least twice the pixels, if any.
const Node* Upsampling(const GraphView& graph, ValueId id) {
  const Node* node = Only<Resize>(graph.Producer(id));
  if (node == nullptr) return nullptr;
  const Resize& resize = node->As<Resize>();
  const Value &small = graph.In(*node), &target = graph.In(*node, 1);
  if (resize.axes != Axes{1, 2} || resize.coordinates == CoordinateMode::kCropAndResize ||
      small.type != DType::kFloat32 || graph[id].type != DType::kFloat32 ||
      small.shape.channels() < kLeastChannels) {
    return nullptr;
  }
  if (target.is_constant() && target.is_real()) {
    const std::vector<float> scales = RealsOf(target);
    return scales[0] * scales[1] >= 2 ? node : nullptr;
  }
  const int64_t pixels = small.shape.Product(1, 3);
  return pixels == 1 || (pixels > 0 && graph[id].shape.Product(1, 3) >= 2 * pixels) ? node
                                                                                    : nullptr;
}

// The weights of the input channels from `begin` up to `end`, or else of all others.
ValueId WeightsOf(Patch& patch, const Value& weights, int begin, int end, bool inside) {
  const int depth = weights.shape[3], size = static_cast<int>(SizeOf(weights.type));
  auto [result, to] =
      patch.Blank(weights, {weights.shape[0], 1, 1, inside ? end - begin : depth - (end - begin)});
  const auto* from = static_cast<const std::byte*>(weights.data);
  for (int64_t i = 0, count = weights.shape.Elements(); i < count; ++i, from += size) {
    if ((i % depth >= begin && i % depth < end) == inside) to = std::copy_n(from, size, to);
  }
  return result;
}

ValueId ConvolvedThenResized(Patch& patch, Layer layer, const Node& resize) {
  layer.x = resize.inputs[0];
  layer.epilogue.clear();
  std::vector<ValueId> inputs = InputsOf(resize);
  inputs[0] = layer.AddTo(patch, DType::kFloat32);
  patch.NameAfter(resize);
  return patch.Add(resize.As<Resize>(), inputs);
}

}  // namespace

std::optional<Patch> AverageBeforeConvolving(const GraphView& graph, const Node& node) {
  if (!node.Is<Reduce>()) return {};
  const Reduce& reduce = node.As<Reduce>();
  auto layer = Layer::Of(Only<Conv>(graph.Producer(node.inputs[0])));
  if (reduce.kind != ReduceKind::kMean || reduce.axes != Axes{1, 2} || !layer ||
      !IsPointwise(graph, *layer) || !layer->epilogue.empty()) {
    return {};
  }
  const Value &x = graph[layer->x], &y = graph.In(node);
  if (x.type != DType::kFloat32 || y.type != DType::kFloat32 ||
      graph.Out(node).type != DType::kFloat32 ||
      (graph.Uses(y.id) > 1 && x.shape.channels() > y.shape.channels())) {
    return {};
  }
  Patch patch(graph, node);
  layer->x = patch.Add(reduce, {x.id});
  return patch.Yield(layer->AddTo(patch, DType::kFloat32));
}

std::optional<Patch> ConvolveBeforeUpsampling(const GraphView& graph, const Node& node) {
  const auto layer = Layer::Of(Only<Conv>(&node));
  if (!layer || !IsPointwise(graph, *layer) || graph.Uses(layer->x) != 1) return {};
  const Node* resize = Upsampling(graph, layer->x);
  if (resize == nullptr) return {};
  Patch patch(graph, node);
  const Chain rest = {ConvolvedThenResized(patch, *layer, *resize), layer->epilogue};
  patch.NameAfter(node);
  return patch.Yield(rest.AddTo(patch, graph.Out(node)));
}

std::optional<Patch> SplitOffUpsampledChannels(const GraphView& graph, const Node& node) {
  auto layer = Layer::Of(Only<Conv>(&node));
  if (!layer || !IsPointwise(graph, *layer) || graph.Uses(layer->weights) != 1) return {};
  const Node* concat = Only<Concat>(graph.Producer(layer->x));
  if (concat == nullptr || concat->As<Concat>().axis != 3 || concat->inputs.size() < 2) return {};
  std::vector<ValueId> parts = InputsOf(*concat);
  int begin = 0;
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (graph[*part].shape.channels() < 0) return {};
    const int end = begin + graph[*part].shape.channels();
    const Node* resize = Upsampling(graph, *part);
    if (resize == nullptr) {
      begin = end;
      continue;
    }
    Patch patch(graph, node);
    const Value& weights = graph[layer->weights];
    const Layer early = {&node, kNoValue, WeightsOf(patch, weights, begin, end, true), kNoValue};
    const ValueId share = ConvolvedThenResized(patch, early, *resize);
    parts.erase(part);
    patch.NameAfter(*concat);
    layer->x = parts.size() == 1 ? parts[0] : patch.Add(Concat{3}, parts);
    layer->weights = WeightsOf(patch, weights, begin, end, false);
    layer->epilogue.insert(layer->epilogue.begin(), Step::Binary(StepKind::kAdd, share));
    return patch.Yield(layer->AddTo(patch, graph.Out(node)));
  }
  return {};
}

}  // namespace linnet
