#include "tools/optimizer/probe.h"

#include <utility>

#include "tools/optimizer/patch.h"

namespace linnet {
namespace {

template <class T>
void Append(Vec<T>& to, const Vec<T>& from) {
  for (const T& item : from) Check(to.Push(item));
}

}  // namespace

std::unique_ptr<Module> EmptyLike(const Module& source) {
  auto module = std::make_unique<Module>(source.arena.allocator());
  module->entry_points = source.entry_points;
  Append(module->labels, source.labels);
  Append(module->normalizations, source.normalizations);
  return module;
}

std::unique_ptr<Module> ShallowCopy(const Module& source) {
  std::unique_ptr<Module> module = EmptyLike(source);
  for (const Graph* graph : source.graphs) {
    Graph& copy = *Check(module->AddGraph());
    copy.name = graph->name;
    Append(copy.values, graph->values);
    Append(copy.nodes, graph->nodes);
    Append(copy.inputs, graph->inputs);
    Append(copy.outputs, graph->outputs);
    Append(copy.states, graph->states);
  }
  return module;
}

std::unique_ptr<Module> Watching(const Module& source, int entry_point,
                                 const std::vector<ValueId>& watched) {
  std::unique_ptr<Module> module = ShallowCopy(source);
  std::swap(module->graphs[0], module->graphs[entry_point]);
  Vec<ValueId>& outputs = module->graphs[0]->outputs;
  outputs.Truncate(0);
  for (const ValueId id : watched) Check(outputs.Push(id));
  return module;
}

void ReadInputsInstead(Module& module, const std::vector<ValueId>& ids,
                       const std::vector<Shape>& shapes) {
  Graph& graph = *module.graphs[0];
  Builder builder(module, graph);
  std::vector<ValueId> fed(graph.values.size(), kNoValue);
  for (size_t i = 0; i < ids.size(); ++i)
    fed[ids[i]] = builder.AddInput("", graph.values[ids[i]], shapes[i]);
  for (Node& node : graph.nodes) {
    node.inputs = Kept(module.arena, node.inputs);
    for (ValueId& id : node.inputs) {
      if (id != kNoValue && fed[id] != kNoValue) id = fed[id];
    }
  }
}

Value ValueOf(const Tensor& tensor) {
  return {.name = tensor.name(),
          .type = tensor.type(),
          .shape = tensor.shape(),
          .quantization = {tensor.scale(), tensor.zero_point()},
          .data = tensor.data()};
}

}  // namespace linnet
