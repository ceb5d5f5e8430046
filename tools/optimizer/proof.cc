#include "tools/optimizer/proof.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tools/graph/evaluator.h"
#include "tools/optimizer/axes.h"
#include "tools/optimizer/generated_inputs.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/probe.h"

namespace linnet {
namespace {

// Floats may differ by these shares of their largest magnitude, and of their group's inputs'.
constexpr double kOutputTolerance = 1e-3;
constexpr double kInputTolerance = 1e-5;

constexpr Options kReferenceOptions = {.target = Target::kReference, .memory_budget = UINT32_MAX};

// The tensors of an optimized graph that have a counterpart in the source.
struct Cuts {
  std::vector<const Node*> nodes;
  std::vector<ValueId> optimized, source;
};

Cuts CutsOf(const Graph& graph, const std::vector<Origin>& origins) {
  Cuts cuts;
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.outputs) {
      if (origins[id].value == kNoValue) continue;
      cuts.nodes.push_back(&node);
      cuts.optimized.push_back(id);
      cuts.source.push_back(origins[id].value);
    }
  }
  return cuts;
}

// Variables start out as zeros, which would hide most faults.
void TurnStatesIntoInputs(Graph& graph) {
  for (const State& state : graph.states) Check(graph.inputs.Push(state.read));
  graph.states.Truncate(0);
}

Array Arranged(const Value& tensor, const Axes& permutation) {
  if (permutation.empty()) return {tensor, tensor.shape, tensor.data};
  Array array(tensor, Permuted(tensor.shape, permutation));
  TransposeElements(tensor.shape, permutation, SizeOf(tensor.type), tensor.data,
                    array.bytes.data());
  return array;
}

double LargestMagnitude(const std::vector<float>& numbers) {
  float largest = 0;
  for (const float number : numbers) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  return largest;
}

// What leads up to a tensor, since the last tensors that were fed.
struct History {
  double input_magnitude = 0;
  // The roundings to a quantized tensor on the way, and the sum of their steps.
  double roundings = 0, steps = 0;
  bool computed = false;

  void Include(const History& other) {
    input_magnitude = std::max(input_magnitude, other.input_magnitude);
    roundings = std::max(roundings, other.roundings);
    steps = std::max(steps, other.steps);
    computed |= other.computed;
  }
};

// `fed` has the largest magnitude of each tensor that is fed.
std::vector<History> HistoriesOf(const Graph& graph, std::vector<std::optional<double>> fed) {
  fed.resize(graph.values.size());
  std::vector<History> histories(graph.values.size());
  for (const Node& node : graph.nodes) {
    History history = {.computed = node.op->traits.kind == OpKind::kCompute};
    for (const ValueId id : node.inputs) {
      if (id == kNoValue) continue;
      History before = fed[id] ? History{*fed[id]} : histories[id];
      if (const double step = graph.values[id].quantization.scale; before.computed && step > 0) {
        ++before.roundings;
        before.steps += step;
      }
      history.Include(before);
    }
    for (const ValueId id : node.outputs) histories[id] = history;
  }
  return histories;
}

class GraphProof {
 public:
  GraphProof(const Module& source, const Optimized& optimized, int entry_point)
      : graph_(*source.graphs[entry_point]),
        origins_(optimized.origins[entry_point]),
        cuts_(CutsOf(*optimized.module->graphs[entry_point], origins_)),
        watched_(Watching(source, entry_point, cuts_.source)),
        pieces_(Watching(*optimized.module, entry_point, cuts_.optimized)) {
    TurnStatesIntoInputs(*watched_->graphs[0]);
    TurnStatesIntoInputs(*pieces_->graphs[0]);
  }

  void Run(Proof& proof) {
    if (cuts_.nodes.empty() || !RunReference(proof.skipped)) return;
    CutIntoPieces();
    Evaluator evaluator(*pieces_);
    Session& session = evaluator.session();
    for (size_t i = 0; i < inputs_.size(); ++i)
      Fill(session.Input(static_cast<int>(i)), inputs_[i]);
    int input = static_cast<int>(inputs_.size());
    for (int cut = 0; cut < std::ssize(cuts_.nodes); ++cut) {
      if (IsFed(cut)) Fill(session.Input(input++), Expected(cut));
    }
    Check(session.Run().In("checking the optimized model"));
    const std::vector<History> histories = Histories();
    // A group may compute anew, with its own rounding, what the source reads from a fed tensor.
    const std::vector<History> own = HistoriesOf(*pieces_->graphs[0], {});
    for (int cut = 0; cut < std::ssize(cuts_.nodes); ++cut) {
      History history = histories[cuts_.source[cut]];
      history.Include(own[cuts_.optimized[cut]]);
      Compare(cut, ValueOf(session.Output(cut)), history, proof);
    }
  }

 private:
  static void Fill(const Tensor& tensor, const Array& array) {
    Check(tensor.Resize(array.shape));
    std::copy_n(array.bytes.data(), tensor.bytes(), static_cast<std::byte*>(tensor.data()));
  }

  bool RunReference(std::string& why_not) {
    std::vector<std::vector<Array>> sets;
    try {
      sets = GeneratedInputs(*watched_->graphs[0], 1);
    } catch (const Error& error) {
      why_not = error.what();
      return false;
    }
    std::string first_failure;
    for (std::vector<Array>& inputs : sets) {
      try {
        Session& session = reference_.emplace(*watched_, kReferenceOptions).session();
        for (int i = 0; i < std::ssize(inputs); ++i) Fill(session.Input(i), inputs[i]);
        Check(session.Run());
        inputs_ = std::move(inputs);
        return true;
      } catch (const Error& error) {
        if (first_failure.empty()) first_failure = error.what();
      }
    }
    why_not = "the source does not run on generated inputs: " + first_failure;
    return false;
  }

  Value Reference(int cut) { return ValueOf(reference_->session().Output(cut)); }
  Array Expected(int cut) {
    return Arranged(Reference(cut), origins_[cuts_.optimized[cut]].permutation);
  }
  // Integers are exact, and the planner has to see the lists that make shapes.
  bool IsFed(int cut) const { return graph_.values[cuts_.source[cut]].is_real(); }

  void CutIntoPieces() {
    std::vector<ValueId> ids;
    std::vector<Shape> shapes;
    for (int cut = 0; cut < std::ssize(cuts_.nodes); ++cut) {
      if (!IsFed(cut)) continue;
      const Axes& permutation = origins_[ids.emplace_back(cuts_.optimized[cut])].permutation;
      const Shape shape = Reference(cut).shape;
      shapes.push_back(permutation.empty() ? shape : Permuted(shape, permutation));
    }
    ReadInputsInstead(*pieces_, ids, shapes);
  }

  std::vector<History> Histories() {
    std::vector<std::optional<double>> fed(graph_.values.size());
    const Vec<ValueId>& inputs = watched_->graphs[0]->inputs;
    for (int i = 0; i < inputs.size(); ++i) {
      fed[inputs[i]] = LargestMagnitude(RealsOf(inputs_[i].AsValue()));
    }
    for (int cut = 0; cut < std::ssize(cuts_.nodes); ++cut) {
      if (IsFed(cut)) fed[cuts_.source[cut]] = LargestMagnitude(RealsOf(Reference(cut)));
    }
    return HistoriesOf(graph_, fed);
  }

  void Compare(int cut, const Value& actual, const History& history, Proof& proof) {
    const Node& node = *cuts_.nodes[cut];
    const Array expected = Expected(cut);
    const auto refuse = [&](const Status& how) {
      Fail(how.In("the optimized model disagrees with the source at %s '%s', so it was not written",
                  node.op->name, node.name));
    };
    if (actual.shape != expected.shape) {
      refuse(Unsupported("its shape is %s, and not %s", ShapeText(actual.shape).c_str(),
                         ShapeText(expected.shape).c_str()));
    }
    const std::vector<float> wanted = RealsOf(expected.AsValue()), got = RealsOf(actual);
    const double magnitude = LargestMagnitude(wanted);
    double tolerance = 0;
    if (actual.is_real()) {
      // A fused group skips roundings, whose error later steps may have scaled.
      tolerance = kOutputTolerance * magnitude + kInputTolerance * history.input_magnitude +
                  actual.quantization.scale * 1.01 +
                  2 * std::max(history.steps, history.roundings * magnitude / 127);
    }
    if (actual.type == DType::kFloat16) tolerance += 4 * kOutputTolerance * magnitude;
    double worst = 0;
    for (size_t i = 0; i < wanted.size(); ++i) {
      // Where the source overflows or is undefined, any order of arithmetic is as good.
      if (!std::isfinite(wanted[i])) continue;
      const double error = std::abs(static_cast<double>(got[i]) - wanted[i]);
      if (!(error <= tolerance)) {
        refuse(Unsupported("element %zu is %g, and not %g", i, got[i], wanted[i]));
      }
      worst = std::max(worst, error);
    }
    ++proof.tensors;
    if (actual.type == DType::kFloat32 && history.roundings == 0 && magnitude > 0) {
      proof.worst_float_error = std::max(proof.worst_float_error, worst / magnitude);
    }
  }

  const Graph& graph_;
  const std::vector<Origin>& origins_;
  Cuts cuts_;
  std::unique_ptr<Module> watched_, pieces_;
  std::optional<Evaluator> reference_;
  std::vector<Array> inputs_;
};

}  // namespace

Proof Prove(const Module& source, const Optimized& optimized) {
  Proof proof;
  for (int entry_point = 0; entry_point < source.entry_points; ++entry_point) {
    GraphProof(source, optimized, entry_point).Run(proof);
  }
  return proof;
}

}  // namespace linnet
