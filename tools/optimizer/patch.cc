#include "tools/optimizer/patch.h"

#include <algorithm>
#include <cstring>

namespace linnet {

const void* KeptAttributes(Arena& arena, const OpDef& op, const void* attributes) {
  const void* copy = arena.CopyBytes(attributes, op.attribute_bytes, 8);
  if (copy == nullptr) Fail(Status::OutOfMemory());
  return copy;
}

Patch::Patch(const GraphView& graph, const Node& anchor)
    : graph_(&graph), anchor_(&anchor), name_(anchor.name), last_symbol_(graph.last_symbol()) {}

const Value& Patch::operator[](ValueId id) const {
  return id < graph_->value_count() ? (*graph_)[id] : values_[id - graph_->value_count()]->value;
}

Patch::NewValue& Patch::AddValue(const Encoding& encoding, const Shape& shape) {
  const auto id = static_cast<ValueId>(graph_->value_count() + values_.size());
  NewValue& added = *values_.emplace_back(std::make_unique<NewValue>());
  added.value = {"", id, encoding.type, shape, encoding.quantization};
  auto& scales = added.value.quantization.channel_scales;
  scales = Kept(graph_->arena(), scales);
  return added;
}

std::pair<ValueId, std::byte*> Patch::Blank(const Encoding& encoding, const Shape& shape) {
  Check(CheckSize(shape));
  NewValue& added = AddValue(encoding, shape);
  const auto bytes = std::make_shared<Buffer>();
  Check(bytes->Reserve(graph_->arena().allocator(), added.value.bytes()));
  std::memset(bytes->data(), 0, added.value.bytes());
  added.storage = bytes;
  added.value.data = bytes->data();
  return {added.value.id, bytes->data()};
}

ValueId Patch::Constant(const Encoding& encoding, const Shape& shape, const void* data) {
  const auto [id, bytes] = Blank(encoding, shape);
  std::copy_n(static_cast<const std::byte*>(data), (*this)[id].bytes(), bytes);
  return id;
}

ValueId Patch::Recast(ValueId constant, const Encoding& encoding, const Shape& shape) {
  NewValue& added = AddValue(encoding, shape);
  const ValueId in_patch = constant - graph_->value_count();
  added.storage = in_patch < 0 ? graph_->StorageOf(constant) : values_[in_patch]->storage;
  added.value.data = (*this)[constant].data;
  return added.value.id;
}

ValueId Patch::Add(const OpDef& op, const void* attributes, const std::vector<ValueId>& inputs,
                   const Encoding& encoding) {
  std::vector<Value> operands;
  operands.reserve(inputs.size());
  for (const ValueId input : inputs) operands.push_back((*this)[input]);
  Value& output = AddValue(encoding, {}).value;
  Check(InferNode({&op, attributes, operands, {&output, 1}}));
  for (int32_t& dim : output.shape) {
    if (dim == kUnknownDim) dim = --last_symbol_;
  }
  Arena& arena = graph_->arena();
  nodes_.push_back({name_, &op, KeptAttributes(arena, op, attributes),
                    Kept(arena, std::span(inputs)), Kept(arena, std::span(&output.id, 1)),
                    anchor_->allow_fp16});
  return output.id;
}

Patch Patch::Yield(ValueId replacement) {
  Replace(anchor_->outputs[0], replacement);
  return std::move(*this);
}

}  // namespace linnet
