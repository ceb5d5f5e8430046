#pragma once

#include <cstdint>
#include <vector>

#include "tools/quantizer/samples.h"

namespace linnet::quantizer {

// The tensors of the first graph whose error counts: its real outputs and states, and in place of
// what an ArgMax, a threshold or the like has picked, the numbers that it picked from.
std::vector<ValueId> JudgedTensors(const Graph& graph);

// For each node, whether any of the tensors depends on it.
std::vector<bool> NodesBehind(const Graph& graph, const std::vector<ValueId>& tensors);

struct Verdict {
  double error = 0;  // Of the worst tensor.
  ValueId worst = kNoValue;
  // The runs along the tensors' last axes, and those whose largest element is in the same place.
  int64_t rows = 0, agreeing_rows = 0;
};

// Compares variants of a module with the module itself, on samples that it keeps.
class Judge {
 public:
  // The last argument is RelativeError's.
  Judge(const Module& module, std::vector<Sample> samples, double least_score_spread = 0);

  // On the first `most` samples.
  Verdict Compare(const Module& variant, size_t most = SIZE_MAX) const;
  // The planner's estimate for a run on the first sample.
  double Cycles(const Module& variant) const;

  const std::vector<Sample>& samples() const { return samples_; }

 private:
  double least_score_spread_;
  std::vector<ValueId> judged_;
  std::vector<Sample> samples_;
  std::vector<std::vector<Array>> expected_;
};

}  // namespace linnet::quantizer
