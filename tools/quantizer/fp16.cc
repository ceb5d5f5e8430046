#include "tools/quantizer/fp16.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "ops/indexing.h"
#include "tools/optimizer/layer.h"
#include "tools/quantizer/rebuilder.h"
#include "tools/quantizer/weight_matrix.h"

namespace linnet::quantizer {
namespace {

constexpr float kLargestHalf = 65504;
// Other inputs than the samples give larger numbers, and so do the insides of some kernels.
constexpr float kLargestSafe = kLargestHalf / 4;

// For each value, whether it depends on the inputs' contents, and not only on their shapes.
std::vector<bool> DataValues(const Graph& graph) {
  std::vector<bool> data(graph.values.size());
  for (const ValueId id : graph.inputs) data[id] = true;
  for (const State& state : graph.states) data[state.read] = true;
  for (const Node& node : graph.nodes) {
    const bool reads_data =
        node.op->traits.kind != OpKind::kShapeOnly &&
        std::ranges::any_of(node.inputs, [&](ValueId id) { return id != kNoValue && data[id]; });
    for (const ValueId id : node.outputs) data[id] = reads_data;
  }
  return data;
}

bool IsCandidate(const Graph& graph, const Node& node, const std::vector<bool>& data) {
  const auto is_float = [&](ValueId id) { return IsFloatTensor(graph, id); };
  const auto is_bytes = [&](ValueId id) {
    return id != kNoValue && graph.values[id].is_quantized() && !graph.values[id].is_constant();
  };
  return std::ranges::none_of(node.inputs, is_bytes) &&
         node.op->traits.kind != OpKind::kDataDependent && data[node.outputs[0]] &&
         std::ranges::all_of(node.outputs, is_float) &&
         (std::ranges::any_of(node.inputs, is_float) || WeightsInputOf(graph, node) >= 0);
}

// A layer's sums may overflow where its activation hides that from the statistics.
double LargestSum(const Graph& graph, const Node& node, const TensorStatistics& input) {
  const WeightMatrix matrix(graph, node);
  const int last = static_cast<int>(input.channels.size()) - 1;
  double largest = 0;
  for (int output = 0; output < matrix.outputs; ++output) {
    double mean = 0, squares = 0;
    const std::span<const float> row = matrix.Row(output);
    for (size_t k = 0; k < row.size(); ++k) {
      const int channel = std::min<int>(matrix.FirstInput(output) + k % matrix.inputs, last);
      const double term = double{row[k]} * input.Peak(channel);
      mean += row[k] * input.Mean(channel);
      squares += term * term;
    }
    largest = std::max(largest, std::abs(mean) + std::sqrt(squares));
  }
  return largest;
}

bool StaysInRange(const Graph& graph, const Node& node, const Statistics& statistics) {
  const auto fits = [&](ValueId id) {
    if (id == kNoValue || !graph.values[id].is_real()) return true;
    if (graph.values[id].is_constant()) {
      return std::ranges::all_of(RealsOf(graph.values[id]),
                                 [](float x) { return std::abs(x) <= kLargestHalf; });
    }
    return statistics[id].finite && statistics[id].Peak() <= kLargestSafe;
  };
  const auto step_fits = [](const Step& step) {
    return step.kind == StepKind::kClamp ||
           std::max(std::abs(step.a), std::abs(step.b)) <= kLargestHalf;
  };
  if (!std::ranges::all_of(node.inputs, fits) || !std::ranges::all_of(node.outputs, fits) ||
      !std::ranges::all_of(StepsOf(node), step_fits)) {
    return false;
  }
  return !Layer::Of(&node) || WeightsInputOf(graph, node) < 0 ||
         !statistics[node.inputs[0]].usable() ||
         LargestSum(graph, node, statistics[node.inputs[0]]) <= kLargestSafe;
}

// A sum of `depth` terms is rounded after each, by about 2e-4 of its size, which grows as the root
// of the terms so far. That is as much noise as each weight's being off by the same share of itself
// times the root of half the depth. No back end takes one fp16 sum past a depth of 1024.
void AddSumNoise(std::vector<float>& weights, size_t depth) {
  depth = std::min<size_t>(depth, 1024);
  const float bound = std::sqrt(3.f) * 2e-4f * std::sqrt(static_cast<float>(depth) / 2);
  std::mt19937 random(1);
  for (float& weight : weights) weight *= 1 + bound * (static_cast<float>(random()) / 0x1p31f - 1);
}

}  // namespace

Fp16Scheme::Fp16Scheme(const Module& module, const Statistics& statistics,
                       std::vector<NodeWork> work)
    : module_(module), work_(std::move(work)), halves_(work_.size()), noisy_(work_.size()) {
  const Graph& graph = *module.graphs[0];
  const std::vector<bool> data = DataValues(graph);
  for (int index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    candidates_.push_back(IsCandidate(graph, node, data));
    in_range_.push_back(candidates_.back() && StaysInRange(graph, node, statistics));
    const int input = WeightsInputOf(graph, node);
    if (!in_range_.back() || input < 0) continue;
    const Value& weights = graph.values[node.inputs[input]];
    std::vector<float>& noisy = noisy_[index] = RealsOf(weights);
    for (float& weight : noisy) {
      const Half half = ToHalf(weight);
      if (weights.type == DType::kFloat32) halves_[index].push_back(half);
      weight = ToFloat(half);
    }
    if (!node.Is<Gather>()) AddSumNoise(noisy, WeightMatrix(graph, node).depth());
  }
}

std::unique_ptr<Module> Fp16Scheme::Build(const Selection& narrow) const {
  const Graph& graph = *module_.graphs[0];
  Rebuilder rebuilder(module_);
  for (int index = 0; index < graph.nodes.size(); ++index) {
    Node node = graph.nodes[index];
    std::vector<ValueId> inputs = InputsOf(node);
    node.allow_fp16 = narrow[index];
    if (narrow[index] && !halves_[index].empty()) {
      ValueId& weights = inputs[WeightsInputOf(graph, node)];
      weights = rebuilder.Borrow(weights, DType::kFloat16, halves_[index].data());
    }
    rebuilder.Add(node, inputs, {node.outputs.begin(), node.outputs.end()});
  }
  return rebuilder.Finish();
}

std::unique_ptr<Module> Fp16Scheme::Simulate(const Selection& narrow) const {
  const Graph& graph = *module_.graphs[0];
  Rebuilder rebuilder(module_);
  for (int index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    std::vector<ValueId> inputs = InputsOf(node), outputs(node.outputs.begin(), node.outputs.end());
    if (!narrow[index]) {
      rebuilder.Add(node, inputs, outputs);
      continue;
    }
    const auto round = [&](ValueId from, ValueId to) {
      const ValueId half = rebuilder.Twin(from, DType::kFloat16);
      rebuilder.Convert(node, from, {}, half);
      rebuilder.Convert(node, half, {}, to);
      return to;
    };
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_shape = i < 32 && (node.op->traits.shape_inputs >> i & 1) != 0;
      if (is_shape || !IsFloatTensor(graph, inputs[i])) continue;
      inputs[i] = round(inputs[i], rebuilder.Twin(inputs[i], DType::kFloat32));
    }
    if (!noisy_[index].empty()) {
      ValueId& weights = inputs[WeightsInputOf(graph, node)];
      weights = rebuilder.Borrow(weights, DType::kFloat32, noisy_[index].data());
    }
    for (ValueId& id : outputs) id = rebuilder.Twin(id, DType::kFloat32);
    rebuilder.Add(node, inputs, outputs);
    for (size_t i = 0; i < outputs.size(); ++i) round(outputs[i], node.outputs[i]);
  }
  return rebuilder.Finish();
}

// A desktop has no fp16 kernels to ask. On a phone they take about half the time.
double Fp16Scheme::Cost(const Selection& narrow) const {
  double cycles = 0;
  for (size_t node = 0; node < work_.size(); ++node) {
    cycles += work_[node].cycles / (narrow[node] ? 2 : 1);
  }
  return cycles;
}

}  // namespace linnet::quantizer
