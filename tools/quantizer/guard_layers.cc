#include <algorithm>

#include "tools/graph/evaluator.h"
#include "tools/optimizer/probe.h"
#include "tools/quantizer/guard.h"
#include "tools/quantizer/relative_error.h"

namespace linnet::quantizer {

std::vector<double> LayerErrors(const Scheme& scheme, const Selection& narrow, const Module& module,
                                const Sample& sample) {
  const Graph& graph = *module.graphs[0];
  std::vector<ValueId> ids;
  for (int node = 0; node < graph.nodes.size(); ++node) {
    const std::span<ValueId> outputs = graph.nodes[node].outputs;
    if (narrow[node]) ids.insert(ids.end(), outputs.begin(), outputs.end());
  }
  const std::vector<Array> expected = Evaluator(*Watching(module, 0, ids)).Run(sample.inputs);

  const std::unique_ptr<Module> variant = scheme.Simulate(narrow);
  const std::unique_ptr<Module> pieces = Watching(*variant, 0, ids);
  std::vector<Shape> shapes(expected.size());
  std::ranges::transform(expected, shapes.begin(), &Array::shape);
  ReadInputsInstead(*pieces, ids, shapes);
  std::vector<Array> inputs = sample.inputs;
  inputs.insert(inputs.end(), expected.begin(), expected.end());
  const std::vector<Array> actual = Evaluator(*pieces).Run(inputs);

  std::vector<double> errors(narrow.size());
  for (int node = 0, next = 0; node < graph.nodes.size(); ++node) {
    if (!narrow[node]) continue;
    RelativeError error;
    for (size_t left = graph.nodes[node].outputs.size(); left > 0; --left, ++next) {
      error.Add(expected[next], actual[next]);
    }
    errors[node] = error.value();
  }
  return errors;
}

}  // namespace linnet::quantizer
