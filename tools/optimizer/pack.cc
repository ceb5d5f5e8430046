#include "tools/optimizer/pack.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ops/convolution.h"
#include "runtime/graph/packing.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/probe.h"

namespace linnet {
namespace {

Packing BestPacking(const Layer& layer, const Value& weights) {
  if (layer.node->Is<DepthwiseConv>() || !weights.is_constant()) return {};
  const bool bytes = IsByte(weights.type) && weights.is_quantized();
  if (!bytes && weights.type != DType::kFloat32 && weights.type != DType::kFloat16) return {};
  const Packing packing = {bytes ? Packing::kPanel16x4 : Packing::kPanel16, layer.groups};
  if (!CanPack(weights.shape, packing)) return {};
  const auto plain = static_cast<uint64_t>(weights.shape.Elements());
  return PackedElements(weights.shape, packing) <= 2 * plain ? packing : Packing{};
}

// How all readers of a constant would have it.
struct Wish {
  Packing packing;
  bool only_weights = false;
};

std::vector<std::optional<Wish>> WishesOf(const Graph& graph) {
  std::vector<std::optional<Wish>> wishes(graph.values.size());
  const auto add = [&](ValueId id, Wish wish) {
    if (id == kNoValue) return;
    if (const std::optional<Wish>& earlier = wishes[id]) {
      if (earlier->packing != wish.packing) wish.packing = {};
      wish.only_weights &= earlier->only_weights;
    }
    wishes[id] = wish;
  };
  for (const Node& node : graph.nodes) {
    const std::optional<Layer> layer = Layer::Of(&node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool weights = layer && i == kWeightsInput;
      add(node.inputs[i],
          weights ? Wish{BestPacking(*layer, graph.values[layer->weights]), true} : Wish{});
    }
  }
  for (const ValueId output : graph.outputs) add(output, {});
  for (const State& state : graph.states) {
    add(state.initial, {});
    add(state.written, {});
  }
  return wishes;
}

using Contents = std::unordered_set<std::string_view>;

std::string_view ContentsOf(const Value& constant) {
  return {static_cast<const char*>(constant.data), constant.bytes()};
}

// A file holds equal constants once, unless they are stored in different ways.
struct Footprint {
  std::string_view contents;
  std::vector<Packing> packings;
  size_t bytes = 0;

  size_t waste() const { return bytes - contents.size(); }
};

std::vector<Footprint> FootprintsOf(const Module& module) {
  std::vector<Footprint> footprints;
  std::unordered_map<std::string_view, size_t> places;
  for (const Graph* graph : module.graphs) {
    const std::vector<std::optional<Wish>> wishes = WishesOf(*graph);
    for (const Value& value : graph->values) {
      const std::optional<Wish>& wish = wishes[value.id];
      if (!value.is_constant() || !wish || value.bytes() == 0) continue;
      const auto [place, is_new] = places.try_emplace(ContentsOf(value), footprints.size());
      if (is_new) footprints.push_back({place->first});
      Footprint& footprint = footprints[place->second];
      if (std::ranges::count(footprint.packings, wish->packing) > 0) continue;
      footprint.packings.push_back(wish->packing);
      footprint.bytes += PackedElements(value.shape, wish->packing) * SizeOf(value.type);
    }
  }
  return footprints;
}

// A session must pack these itself, so take those that waste most for their size.
Contents ChooseToLeavePlain(const Module& module, size_t bytes_to_save) {
  if (bytes_to_save == 0) return {};
  std::vector<Footprint> footprints = FootprintsOf(module);
  std::ranges::sort(footprints, std::greater(), [](const Footprint& footprint) {
    return static_cast<double>(footprint.waste()) / static_cast<double>(footprint.contents.size());
  });
  Contents plain;
  size_t saved = 0;
  for (const Footprint& footprint : footprints) {
    if (saved >= bytes_to_save || footprint.waste() == 0) break;
    plain.insert(footprint.contents);
    saved += footprint.waste();
  }
  return plain;
}

void StoreConstant(Value& constant, const Wish& wish, Arena& arena) {
  const void* plain = constant.data;
  std::vector<uint8_t> moved;
  if (wish.only_weights && constant.type == DType::kUint8 && constant.is_quantized()) {
    const auto* bytes = static_cast<const uint8_t*>(plain);
    moved.assign(bytes, bytes + constant.bytes());
    for (uint8_t& byte : moved) byte ^= 0x80;
    plain = moved.data();
    constant.type = DType::kInt8;
    constant.quantization.zero_point -= 128;
  }
  const size_t bytes = PackedElements(constant.shape, wish.packing) * SizeOf(constant.type);
  void* packed = arena.Allocate(bytes, bytes < kAlignment ? 8 : kAlignment);
  if (packed == nullptr) Fail(Status::OutOfMemory());
  Pack(constant.shape, wish.packing, SizeOf(constant.type), plain, packed);
  constant.packing = wish.packing;
  constant.data = packed;
}

void CopyGraph(const Graph& source, const Contents& plain, Module& module) {
  const Builder builder(module);
  Arena& arena = module.arena;
  Graph& graph = builder.graph();
  graph.name = builder.CopyText(source.name);
  const std::vector<std::optional<Wish>> wishes = WishesOf(source);
  for (Value value : source.values) {
    value.name = builder.CopyText(value.name);
    value.quantization.channel_scales = Kept(arena, value.quantization.channel_scales);
    if (value.is_constant()) {
      const bool stays = !plain.empty() && plain.contains(ContentsOf(value));
      StoreConstant(value, stays ? Wish{} : wishes[value.id].value_or(Wish{}), arena);
    }
    Check(graph.values.Push(value));
  }
  for (Node node : source.nodes) {
    node.name = builder.CopyText(node.name);
    node.attributes = KeptAttributes(arena, *node.op, node.attributes);
    node.inputs = Kept(arena, node.inputs);
    node.outputs = Kept(arena, node.outputs);
    Check(graph.nodes.Push(node));
  }
  for (const ValueId input : source.inputs) Check(graph.inputs.Push(input));
  for (const ValueId output : source.outputs) Check(graph.outputs.Push(output));
  for (const State& state : source.states) Check(graph.states.Push(state));
}

}  // namespace

size_t ConstantBytes(const Module& module) {
  size_t bytes = 0;
  for (const Footprint& footprint : FootprintsOf(module)) bytes += footprint.contents.size();
  return bytes;
}

std::unique_ptr<Module> PackWeights(const Module& source, size_t bytes_to_save) {
  std::unique_ptr<Module> module = EmptyLike(source);
  for (const char*& label : module->labels) {
    label = module->arena.CopyText(label);
    if (label == nullptr) Fail(Status::OutOfMemory());
  }
  const Contents plain = ChooseToLeavePlain(source, bytes_to_save);
  for (const Graph* graph : source.graphs) CopyGraph(*graph, plain, *module);
  return module;
}

}  // namespace linnet
