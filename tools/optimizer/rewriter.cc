#include "tools/optimizer/rewriter.h"

#include <algorithm>
#include <stdexcept>

#include "ops/movement.h"
#include "tools/optimizer/axes.h"
#include "tools/optimizer/twins.h"

namespace linnet {
namespace {

// Rules that undo each other would never end. Sound ones stay far below this.
constexpr size_t kMostNodesPerSourceNode = 200;

bool CanStandFor(const Value& a, const Value& b) {
  if (a.shape.rank() != b.shape.rank() || !SameEncoding(a, b)) return false;
  return std::ranges::equal(a.shape, b.shape,
                            [](int32_t x, int32_t y) { return x == y || x < 0 || y < 0; });
}

// The node's outputs, with the shapes that its inputs now give them.
Result<std::vector<Value>> Inferred(const GraphView& graph, const Node& node) {
  std::vector<Value> inputs, outputs;
  inputs.reserve(node.inputs.size());
  outputs.reserve(node.outputs.size());
  for (const ValueId id : node.inputs) inputs.push_back(graph[id]);
  for (const ValueId id : node.outputs) outputs.push_back(graph[id]);
  LINNET_TRY(InferNode({node.op, node.attributes, inputs, outputs}));
  return outputs;
}

// An importer takes a source's word for some shapes, which folding may then contradict.
Status CheckShapes(const GraphView& graph, const Node& node) {
  const std::vector<Value> outputs = LINNET_UNWRAP(Inferred(graph, node));
  for (const Value& output : outputs) {
    if (CanStandFor(output, graph[output.id])) continue;
    return InvalidModel("it gives %s, and the source says %s", ShapeText(output.shape).c_str(),
                        ShapeText(graph[output.id].shape).c_str());
  }
  return {};
}

}  // namespace

Rewriter::Rewriter(const Graph& source, Module& module)
    : GraphView(module.arena), source_(source), module_(module) {
  for (const Value& value : source.values) {
    AddValue(value, nullptr);
    origins_.back().value = value.id;
    for (const int32_t dim : value.shape) last_symbol_ = std::min(last_symbol_, dim);
  }
  for (Node node : source.nodes) {
    node.inputs = Kept(arena_, node.inputs);
    AddNode(node);
  }
  exits_.assign(source.outputs.begin(), source.outputs.end());
  for (const State& state : source.states) exits_.push_back(state.written);
  for (int i = 0; i < std::ssize(exits_); ++i) AddReader(exits_[i], {kExit, i});
  for (int i = 0; i < std::ssize(nodes_); ++i) RemoveIfDead(i);
}

void Rewriter::AddValue(const Value& value, const Storage& storage) {
  slots_.push_back({value, storage});
  readers_.emplace_back();
  origins_.emplace_back();
}

void Rewriter::AddNode(const Node& node) {
  const int index = static_cast<int>(nodes_.size());
  nodes_.push_back(node);
  removed_.push_back(false);
  queued_.push_back(false);
  for (int i = 0; i < std::ssize(node.inputs); ++i) AddReader(node.inputs[i], {index, i});
  for (const ValueId output : node.outputs) slots_[output].producer = index;
}

void Rewriter::AddReader(ValueId id, Reader reader) {
  if (id == kNoValue) return;
  readers_[id].push_back(reader);
  ++slots_[id].uses;
}

void Rewriter::Enqueue(int node) {
  if (node == kExit || removed_[node] || queued_[node]) return;
  queued_[node] = true;
  queue_.push_back(node);
}

void Rewriter::EnqueueReaders(ValueId id) {
  std::erase_if(readers_[id], [&](Reader reader) { return !IsLive(reader); });
  for (const Reader reader : readers_[id]) Enqueue(reader.node);
}

void Rewriter::Run(std::span<const Rule> rules) {
  queue_.clear();
  queued_.assign(queued_.size(), false);
  for (const int node : Schedule()) Enqueue(node);
  while (!queue_.empty()) {
    const int node = queue_.front();
    queue_.pop_front();
    queued_[node] = false;
    if (!removed_[node]) Visit(node, rules);
    if (nodes_.size() > kMostNodesPerSourceNode * (source_.nodes.size() + size_t{1})) {
      throw std::logic_error(std::string("the optimizer does not settle at ") + nodes_[node].name);
    }
  }
}

void Rewriter::Visit(int index, std::span<const Rule> rules) {
  const Node& node = nodes_[index];
  RefineShapes(node);
  if (MergeWithTwin(index)) return;
  for (const Rule rule : rules) {
    std::optional<Patch> patch;
    try {
      patch = rule(*this, node);
    } catch (const Error& error) {
      if (error.code() == StatusCode::kOutOfMemory) throw;
    }
    if (patch) return Apply(*patch);
  }
}

void Rewriter::RefineShapes(const Node& node) {
  const auto known = [&](ValueId id) { return (*this)[id].shape.IsKnown(); };
  if (std::ranges::all_of(node.outputs, known)) return;
  const Result<std::vector<Value>> outputs = Inferred(*this, node);
  if (!outputs.ok()) return;
  for (const Value& inferred : *outputs) {
    Shape& shape = slots_[inferred.id].value.shape;
    const Shape before = shape;
    if (inferred.shape.rank() != shape.rank()) continue;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] < 0 && inferred.shape[axis] != kUnknownDim) {
        shape[axis] = inferred.shape[axis];
      }
    }
    if (shape != before) EnqueueReaders(inferred.id);
  }
}

bool Rewriter::MergeWithTwin(int index) {
  const Node& node = nodes_[index];
  const std::optional<std::string> key = TwinKey(*this, node);
  if (!key) return false;
  int& twin = twins_.try_emplace(*key, index).first->second;
  if (twin == index || removed_[twin] || TwinKey(*this, nodes_[twin]) != key) {
    twin = index;
    return false;
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    Redirect(node.outputs[i], nodes_[twin].outputs[i]);
  }
  RemoveIfDead(index);
  return true;
}

void Rewriter::Apply(const Patch& patch) {
  const int first_node = static_cast<int>(nodes_.size());
  for (const auto& added : patch.values()) AddValue(added->value, added->storage);
  for (const Node& node : patch.nodes()) AddNode(node);
  for (const auto& [old, replacement] : patch.replacements()) {
    if (!CanStandFor((*this)[old], (*this)[replacement])) {
      for (int index = 0; index < first_node; ++index) {
        const Node& node = nodes_[index];
        if (!removed_[index])
          Check(CheckShapes(*this, node).In("%s node '%s'", node.op->name, node.name));
      }
      throw std::logic_error(std::string("a rule changed the shape or type of ") +
                             Producer(old)->name);
    }
    // Keep what was known, and the symbols that later values share.
    Shape& shape = slots_[replacement].value.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] < last_symbol_) shape[axis] = (*this)[old].shape[axis];
    }
    Redirect(old, replacement);
  }
  last_symbol_ = patch.last_symbol();
  for (const auto& replaced : patch.replacements()) RemoveIfDead(slots_[replaced.first].producer);

  // New nodes come next, in their order.
  for (int index = static_cast<int>(nodes_.size()) - 1; index >= first_node; --index) {
    RemoveIfDead(index);
    if (removed_[index]) continue;
    queued_[index] = true;
    queue_.push_front(index);
    const Node& node = nodes_[index];
    const Origin& after = origins_[node.outputs[0]];
    if (!node.Is<Transpose>() || after.value == kNoValue) continue;
    if (Origin& before = origins_[node.inputs[0]]; before.value == kNoValue) {
      const Axes back = Inverse(node.As<Transpose>().permutation);
      before = {after.value, after.permutation.empty() ? back : Permuted(after.permutation, back)};
    }
  }
}

void Rewriter::Redirect(ValueId old, ValueId replacement) {
  for (const Reader reader : std::exchange(readers_[old], {})) {
    if (!IsLive(reader)) continue;
    (reader.node == kExit ? exits_[reader.input] : nodes_[reader.node].inputs[reader.input]) =
        replacement;
    AddReader(replacement, reader);
    Enqueue(reader.node);
  }
  slots_[old].uses = 0;
  if (origins_[replacement].value == kNoValue) origins_[replacement] = origins_[old];
  if (const char*& name = slots_[replacement].value.name; *name == '\0' && Producer(replacement)) {
    name = (*this)[old].name;
  }
}

void Rewriter::RemoveIfDead(int node) {
  const auto unread = [&](ValueId id) { return Uses(id) == 0; };
  for (std::vector<int> pending = {node}; !pending.empty();) {
    const int index = pending.back();
    pending.pop_back();
    if (index < 0 || removed_[index] || !std::ranges::all_of(nodes_[index].outputs, unread)) {
      continue;
    }
    removed_[index] = true;
    for (const ValueId input : nodes_[index].inputs) {
      if (input == kNoValue) continue;
      Slot& slot = slots_[input];
      --slot.uses;
      if (slot.uses == 1 && slot.producer >= 0) EnqueueReaders(input);
      if (slot.uses > 0) continue;
      slot.storage.reset();
      pending.push_back(slot.producer);
    }
  }
}

}  // namespace linnet
