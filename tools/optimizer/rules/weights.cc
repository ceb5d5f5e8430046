#include <algorithm>
#include <cmath>

#include "ops/convolution.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/rules/rules.h"

namespace linnet {
namespace {

using Channels = std::vector<Linear>;

bool Scales(const Channels& channels) {
  return std::ranges::any_of(channels, [](Linear linear) { return linear.a != 1; });
}
bool Shifts(const Channels& channels) {
  return std::ranges::any_of(channels, [](Linear linear) { return linear.b != 0; });
}

bool HasConstantParameters(const GraphView& graph, const Layer& layer) {
  return graph[layer.weights].is_constant() && graph[layer.x].shape.channels() > 0 &&
         (layer.bias == kNoValue || graph[layer.bias].is_constant());
}

// Rewriting weights that other layers read too would store them twice.
bool OwnsWeights(const GraphView& graph, const Layer& layer) {
  return graph.Uses(layer.weights) == 1;
}

// Quantized weights keep their integers, and take the factors into their scales. fp16 weights would
// double in size, so their factors are left to the epilogue.
std::optional<ValueId> ScaledOutputs(Patch& patch, const Value& weights, const WeightLayout& layout,
                                     const Channels& channels) {
  if (weights.type == DType::kFloat16) return {};
  if (!weights.is_quantized()) {
    std::vector<float> reals = RealsOf(weights);
    layout.ForEach([&](size_t index, int output, int) { reals[index] *= channels[output].a; });
    return patch.Floats(weights.shape, reals);
  }
  std::vector<float> scales(channels.size());
  for (int i = 0; i < std::ssize(scales); ++i) {
    scales[i] = weights.quantization.ScaleOf(i) * channels[i].a;
    if (scales[i] <= 0 || !std::isnormal(scales[i])) return {};
  }
  const Quantization scaled = {0, weights.quantization.zero_point, scales, layout.output_axis()};
  return patch.Recast(weights.id, {weights.type, scaled}, weights.shape);
}

bool SeesPadding(const GraphView& graph, const Layer& layer) {
  if (layer.node->Is<TransposedConv>()) return true;
  if (layer.window.pad_mode == PadMode::kExplicit) {
    return layer.window.pads != std::array<int32_t, 4>{};
  }
  const Shape& weights = graph[layer.weights].shape;
  return weights.Product(weights.rank() - 3, weights.rank() - 1) != 1;
}

}  // namespace

std::optional<Patch> FoldIntoProducerWeights(const GraphView& graph, const Node& node) {
  const auto chain = Chain::Of(graph, &node);
  if (!chain || chain->steps.empty() || chain->Reads(chain->x)) return {};
  const Value& between = graph[chain->x];
  auto layer = Layer::Of(graph.PrivateProducer(between.id));
  if (!layer || !layer->epilogue.empty() || between.type != DType::kFloat32) return {};
  if (!HasConstantParameters(graph, *layer)) return {};
  const auto channels = AsChannelLinear(graph, chain->steps[0], between.shape);
  if (!channels) return {};

  Patch patch(graph, node);
  if (Scales(*channels)) {
    if (!OwnsWeights(graph, *layer)) return {};
    const Value& weights = graph[layer->weights];
    const WeightLayout layout(*layer, weights.shape, graph[layer->x].shape.channels());
    const auto scaled = ScaledOutputs(patch, weights, layout, *channels);
    if (!scaled) return {};
    layer->weights = *scaled;
  }
  std::vector<float> bias = RealsOf(graph[layer->bias], channels->size());
  for (size_t i = 0; i < bias.size(); ++i) bias[i] = bias[i] * (*channels)[i].a + (*channels)[i].b;
  layer->bias = patch.Floats({between.shape.channels()}, bias);
  return patch.Yield(chain->After(layer->AddTo(patch, between)).AddTo(patch, graph.Out(node)));
}

std::optional<Patch> FoldIntoConsumerWeights(const GraphView& graph, const Node& node) {
  auto layer = Layer::Of(&node);
  if (!layer || !HasConstantParameters(graph, *layer) || !OwnsWeights(graph, *layer)) return {};
  const Value &between = graph[layer->x], &weights = graph[layer->weights];
  auto chain = Chain::Of(graph, graph.PrivateProducer(between.id));
  if (!chain || chain->steps.empty() || graph[chain->x].shape != between.shape) return {};
  if (between.type != DType::kFloat32 || weights.type != DType::kFloat32) return {};
  const auto channels = AsChannelLinear(graph, chain->steps.back(), between.shape);
  // The padding would stay zero, where the offset should have reached it.
  if (!channels || (Shifts(*channels) && SeesPadding(graph, *layer))) return {};

  const WeightLayout layout(*layer, weights.shape, between.shape.channels());
  std::vector<float> reals = RealsOf(weights);
  std::vector<double> offsets(layout.outputs());
  layout.ForEach([&](size_t index, int output, int input) {
    offsets[output] += static_cast<double>(reals[index]) * (*channels)[input].b;
    reals[index] *= (*channels)[input].a;
  });
  std::vector<float> bias = RealsOf(graph[layer->bias], offsets.size());
  for (size_t i = 0; i < bias.size(); ++i) bias[i] += static_cast<float>(offsets[i]);

  Patch patch(graph, node);
  chain->steps.pop_back();
  layer->x = chain->AddTo(patch, between);
  layer->weights = patch.Floats(weights.shape, reals);
  layer->bias = patch.Floats({layout.outputs()}, bias);
  return patch.Yield(layer->AddTo(patch, graph.Out(node)));
}

}  // namespace linnet
