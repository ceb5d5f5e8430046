#include "tools/importers/common/lowering.h"

#include <algorithm>
#include <functional>

#include "ops/elementwise.h"
#include "runtime/graph/elements.h"
#include "tools/graph/evaluator.h"
#include "tools/importers/common/known_elements.h"

namespace linnet {
namespace {

// Folding may make a constant of this many elements out of smaller ones.
constexpr int64_t kMaxGrownElements = 1 << 16;

// Smaller fp16 constants are widened at once, since ops may need them as attributes.
constexpr int64_t kMinNarrowElements = 256;

// Whether the node dequantizes, or widens fp16 weights.
bool Dequantizes(const Node& node, const Graph& graph) {
  if (!node.Is<Elementwise>() || !node.As<Elementwise>().program.empty()) return false;
  const Value &from = graph.values[node.inputs[0]], &to = graph.values[node.outputs[0]];
  if (from.is_quantized()) return IsFloat(to.type);
  return from.type == DType::kFloat16 && to.type == DType::kFloat32 && from.is_constant() &&
         from.shape.rank() > 1 && from.shape.Elements() >= kMinNarrowElements;
}

}  // namespace

ValueId Lowering::Emit(const OpDef& op, const void* attributes, const std::vector<ValueId>& inputs,
                       const std::optional<Encoding>& output) {
  if (!output && (inputs.empty() || inputs[0] == kNoValue)) {
    Fail(InvalidModel("%s lacks its first input", op.name));
  }
  return EmitWithOutputs(op, attributes, inputs, {output ? *output : encoding(inputs[0])})[0];
}

std::vector<ValueId> Lowering::EmitWithOutputs(const OpDef& op, const void* attributes,
                                               const std::vector<ValueId>& inputs,
                                               const std::vector<Encoding>& encodings) {
  std::vector<ValueId> outputs;
  outputs.reserve(encodings.size());
  for (const Encoding& encoding : encodings) outputs.push_back(AddValue(encoding, {}));
  AddNode(op, attributes, inputs, outputs);
  const Node node = graph().nodes.back();
  if (Dequantizes(node, graph())) {
    dequantized_from_[outputs[0]] = inputs[0];
  } else if (FoldKnownElements(node) || FoldConstants(node)) {
    graph().nodes.Truncate(graph().nodes.size() - 1);
  }
  return outputs;
}

bool Lowering::FoldConstants(const Node& node) {
  int64_t read = 0;
  for (const ValueId id : node.inputs) {
    if (id == kNoValue) continue;
    if (!is_constant(id)) return false;
    read += shape(id).Elements();
  }
  if (shape(node.outputs[0]).Elements() > std::max(read, kMaxGrownElements)) return false;
  return FoldNode(module(), graph(), node);
}

bool Lowering::FoldKnownElements(const Node& node) {
  std::optional<std::vector<Known>> elements = DeduceElements(*this, node);
  if (!elements) return false;
  const ValueId output = node.outputs[0];
  if (!std::ranges::all_of(*elements, &Known::is_number)) {
    partly_known_[output] = std::move(*elements);
    return false;
  }
  const ValueId constant = AddConstant(encoding(output), shape(output), nullptr);
  for (size_t i = 0; i < elements->size(); ++i) {
    StoreInteger(type(output), MutableData<void>(constant), i, (*elements)[i].number);
  }
  (*this)[output].data = (*this)[constant].data;
  return true;
}

ValueId Lowering::Borrow(const Encoding& encoding, const Shape& shape, const void* data) {
  if (shape.Elements() <= 0) return AddConstant(encoding, shape, nullptr);
  const ValueId id = AddValue(encoding, shape);
  (*this)[id].data = data;
  borrowed_.insert(data);
  return id;
}

ValueId Lowering::Alias(ValueId constant, const Encoding& encoding, const Shape& shape) {
  const ValueId id = AddValue(encoding, shape);
  if (!shape.IsKnown() || (*this)[id].bytes() != (*this)[constant].bytes()) {
    Fail(InvalidModel("a constant of %s cannot be read as %s",
                      ShapeText(this->shape(constant)).c_str(), ShapeText(shape).c_str()));
  }
  (*this)[id].data = (*this)[constant].data;
  return id;
}

ValueId Lowering::Scalar(double number, DType type) {
  const ValueId id = AddConstant(type, Shape{}, nullptr);
  StoreNumber(type, MutableData<void>(id), 0, number);
  return id;
}

ValueId Lowering::BeforeDequantizing(ValueId id) const {
  const auto found = dequantized_from_.find(id);
  return found == dequantized_from_.end() ? id : found->second;
}

std::vector<int64_t> Lowering::Integers(ValueId id, const char* what) const {
  if (id == kNoValue) Fail(InvalidModel("%s must be given", what));
  if (!is_constant(id)) Fail(Unsupported("%s must be a constant", what));
  std::vector<int64_t> integers(shape(id).Elements());
  for (size_t i = 0; i < integers.size(); ++i) integers[i] = IntegerAt((*this)[id], i);
  return integers;
}

std::vector<float> Lowering::Reals(ValueId id, const char* what) const {
  if (id == kNoValue) Fail(InvalidModel("%s must be given", what));
  const Value& value = (*this)[BeforeDequantizing(id)];
  if (!value.is_constant()) Fail(Unsupported("%s must be a constant", what));
  std::vector<float> reals(value.shape.Elements());
  for (size_t i = 0; i < reals.size(); ++i) reals[i] = static_cast<float>(RealAt(value, i));
  return reals;
}

std::optional<std::vector<Known>> Lowering::Elements(ValueId id) const {
  if (id == kNoValue || !IsFollowed((*this)[id])) return std::nullopt;
  if (const auto found = partly_known_.find(id); found != partly_known_.end()) return found->second;
  std::vector<Known> elements(shape(id).Elements(), Known::Nothing());
  if (is_constant(id)) {
    for (size_t i = 0; i < elements.size(); ++i) elements[i] = {IntegerAt((*this)[id], i)};
  }
  return elements;
}

void Lowering::Finish() {
  Graph& graph = this->graph();
  const auto for_each_root = [&](const auto& visit) {
    for (ValueId& id : graph.inputs) visit(id);
    for (ValueId& id : graph.outputs) visit(id);
    for (State& state : graph.states) {
      for (ValueId* id : {&state.read, &state.written, &state.initial}) visit(*id);
    }
  };
  const auto for_each_operand = [](const Node& node, const auto& visit) {
    for (ValueId& id : node.outputs) visit(id);
    for (ValueId& id : node.inputs) {
      if (id != kNoValue) visit(id);
    }
  };

  std::vector<bool> needed(graph.values.size());
  const auto need = [&](ValueId id) { needed[id] = true; };
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](ValueId id) { return needed[id]; });
  };
  for_each_root(need);
  for (int i = graph.nodes.size() - 1; i >= 0; --i) {
    if (is_needed(graph.nodes[i])) for_each_operand(graph.nodes[i], need);
  }
  const auto dead = std::ranges::remove_if(graph.nodes, std::not_fn(is_needed));
  graph.nodes.Truncate(dead.begin() - graph.nodes.begin());

  std::vector<ValueId> new_id(needed.size(), kNoValue);
  int kept = 0;
  for (Value value : graph.values) {
    if (!needed[value.id]) continue;
    if (borrowed_.contains(value.data)) {
      value.data = module().arena.CopyBytes(value.data, value.bytes(), value.bytes() < 64 ? 8 : 64);
      if (value.data == nullptr) Fail(Status::OutOfMemory());
    }
    new_id[value.id] = kept;
    value.id = kept;
    graph.values[kept++] = value;
  }
  graph.values.Truncate(kept);
  const auto renumber = [&](ValueId& id) { id = new_id[id]; };
  for_each_root(renumber);
  for (const Node& node : graph.nodes) for_each_operand(node, renumber);
}

}  // namespace linnet
