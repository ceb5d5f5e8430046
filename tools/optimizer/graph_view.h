#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "runtime/graph/graph.h"

namespace linnet {

// The contents of a constant that a rule made. They are freed once nothing reads the constant.
using Storage = std::shared_ptr<const Buffer>;

// What a rule may know of the graph that is being rewritten. Every query takes constant time.
class GraphView {
 public:
  // kNoValue gives an absent value.
  const Value& operator[](ValueId id) const { return id == kNoValue ? absent_ : slots_[id].value; }
  const Value& In(const Node& node, size_t index = 0) const {
    return (*this)[index < node.inputs.size() ? node.inputs[index] : kNoValue];
  }
  const Value& Out(const Node& node) const { return (*this)[node.outputs[0]]; }

  // How often nodes, outputs and states read the value.
  int Uses(ValueId id) const { return slots_[id].uses; }

  // Null for an input, a constant or kNoValue.
  const Node* Producer(ValueId id) const {
    return id == kNoValue || slots_[id].producer < 0 ? nullptr : &nodes_[slots_[id].producer];
  }
  // Null too if the value is read more than once, so that its producer would have to stay.
  const Node* PrivateProducer(ValueId id) const {
    return id != kNoValue && Uses(id) == 1 ? Producer(id) : nullptr;
  }

  const Storage& StorageOf(ValueId id) const { return slots_[id].storage; }
  ValueId value_count() const { return static_cast<ValueId>(slots_.size()); }
  // No dimension has a symbol below this one.
  int32_t last_symbol() const { return last_symbol_; }
  // For attributes, lists and scales. It outlives the rewritten graph.
  Arena& arena() const { return arena_; }

 protected:
  struct Slot {
    Value value;
    Storage storage;
    int producer = -1;
    int uses = 0;
  };

  explicit GraphView(Arena& arena) : arena_(arena) {}

  Arena& arena_;
  std::deque<Slot> slots_;
  std::deque<Node> nodes_;
  int32_t last_symbol_ = kUnknownDim;
  Value absent_;
};

// The node, if it is not null and has this op.
template <class Op>
const Node* Only(const Node* node) {
  return node != nullptr && node->Is<Op>() ? node : nullptr;
}

}  // namespace linnet
