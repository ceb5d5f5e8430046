#include "tools/quantizer/judge.h"

#include <algorithm>

#include "ops/reduction.h"
#include "ops/selection.h"
#include "tools/graph/evaluator.h"
#include "tools/io/file.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/probe.h"
#include "tools/quantizer/rebuilder.h"
#include "tools/quantizer/relative_error.h"

namespace linnet::quantizer {
namespace {

bool Picks(const Node& node) {
  return node.Is<ArgReduce>() || node.Is<TopK>() || node.Is<NonZero>() ||
         node.Is<NonMaxSuppression>() || node.Is<DetectionPostProcess>();
}

// For each value, whether it depends on what a node picked.
std::vector<bool> PickedValues(const Graph& graph) {
  std::vector<bool> picked(graph.values.size());
  for (const Node& node : graph.nodes) {
    const bool after = Picks(node) || std::ranges::any_of(node.inputs, [&](ValueId id) {
                         return id != kNoValue && picked[id];
                       });
    for (const ValueId id : node.outputs) picked[id] = after;
  }
  return picked;
}

void CountAgreement(const Array& expected, const Array& actual, Verdict& verdict) {
  const int width = expected.shape.channels();
  if (width < 2 || expected.shape != actual.shape) return;
  const std::vector<float> wanted = RealsOf(expected.AsValue()), got = RealsOf(actual.AsValue());
  for (size_t first = 0; first < wanted.size(); first += width) {
    const auto place = [&](const float* row) { return std::max_element(row, row + width) - row; };
    ++verdict.rows;
    verdict.agreeing_rows += place(&wanted[first]) == place(&got[first]);
  }
}

}  // namespace

std::vector<ValueId> JudgedTensors(const Graph& graph) {
  const std::vector<bool> picked = PickedValues(graph);
  const std::vector<int> producers = ProducersOf(graph);
  std::vector<ValueId> pending(graph.outputs.begin(), graph.outputs.end()), judged;
  for (const State& state : graph.states) pending.push_back(state.written);
  std::vector<bool> seen(graph.values.size());
  for (size_t next = 0; next < pending.size(); ++next) {
    const ValueId id = pending[next];
    if (id == kNoValue || seen[id] || producers[id] < 0) continue;
    seen[id] = true;
    const Node& node = graph.nodes[producers[id]];
    if (graph.values[id].is_real() && !picked[id]) {
      judged.push_back(id);
    } else if (node.op->traits.kind != OpKind::kShapeOnly) {
      pending.insert(pending.end(), node.inputs.begin(), node.inputs.end());
    }
  }
  return judged;
}

std::vector<bool> NodesBehind(const Graph& graph, const std::vector<ValueId>& tensors) {
  std::vector<bool> needed(graph.values.size()), behind(graph.nodes.size());
  for (const ValueId id : tensors) needed[id] = true;
  for (int index = graph.nodes.size() - 1; index >= 0; --index) {
    const Node& node = graph.nodes[index];
    behind[index] = std::ranges::any_of(node.outputs, [&](ValueId id) { return needed[id]; });
    for (const ValueId id : node.inputs) {
      if (behind[index] && id != kNoValue) needed[id] = true;
    }
  }
  return behind;
}

Judge::Judge(const Module& module, std::vector<Sample> samples, double least_score_spread)
    : least_score_spread_(least_score_spread),
      judged_(JudgedTensors(*module.graphs[0])),
      samples_(std::move(samples)) {
  const std::unique_ptr<Module> watching = Watching(module, 0, judged_);
  Evaluator evaluator(*watching);
  for (const Sample& sample : samples_) {
    expected_.push_back(Within(sample.name, [&] { return evaluator.Run(sample.inputs); }));
  }
}

Verdict Judge::Compare(const Module& variant, size_t most) const {
  const std::unique_ptr<Module> watching = Watching(variant, 0, judged_);
  Evaluator evaluator(*watching);
  std::vector<RelativeError> errors(judged_.size(), RelativeError(least_score_spread_));
  Verdict verdict;
  for (size_t sample = 0; sample < std::min(most, samples_.size()); ++sample) {
    const std::vector<Array> actual = evaluator.Run(samples_[sample].inputs);
    for (size_t i = 0; i < judged_.size(); ++i) {
      errors[i].Add(expected_[sample][i], actual[i]);
      CountAgreement(expected_[sample][i], actual[i], verdict);
    }
  }
  for (size_t i = 0; i < judged_.size(); ++i) {
    if (errors[i].value() < verdict.error) continue;
    verdict.error = errors[i].value();
    verdict.worst = judged_[i];
  }
  return verdict;
}

double Judge::Cycles(const Module& variant) const {
  Evaluator evaluator(variant);
  evaluator.Run(samples_[0].inputs);
  double cycles = 0;
  for (const StepInfo& step : Check(evaluator.session().Steps())) {
    // A desktop's planner rates conversions by its wide vectors, and sees none to or from fp16.
    constexpr double kConversionOnPhones = 3;
    const bool converts =
        std::string_view(step.op) == "Elementwise" && step.type != step.input_type;
    cycles += step.cycles * (converts ? kConversionOnPhones : 1);
  }
  return cycles;
}

}  // namespace linnet::quantizer
