#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tools/graph/builder.h"

namespace linnet {

// What is known of one element of an integer tensor, such as a shape, before the model runs.
struct Known {
  static Known Nothing() { return {0, kUnknownDim}; }
  static Known Dimension(int32_t dim) { return dim < 0 ? Known{0, dim} : Known{dim}; }

  bool is_number() const { return symbol == 0; }
  bool is_symbol() const { return symbol < kUnknownDim; }

  int64_t number = 0;
  // 0 for a number, the symbol of the dimension that the element equals, or kUnknownDim.
  int32_t symbol = 0;
};

// A Builder that computes what it can as it goes, because importers must know ranks, axes and
// weights that source models often leave to be computed. A node of constants becomes a constant,
// and small integer tensors are followed element by element, so that arithmetic on a partly known
// shape vanishes too. arithmetic.h, shapes.h and layers.h have the lowerings that formats share.
class Lowering : public Builder {
 public:
  using Builder::Builder;

  Shape shape(ValueId id) const { return (*this)[id].shape; }
  int rank(ValueId id) const { return (*this)[id].shape.rank(); }
  DType type(ValueId id) const { return (*this)[id].type; }
  Encoding encoding(ValueId id) const { return (*this)[id]; }
  bool is_constant(ValueId id) const { return (*this)[id].is_constant(); }

  // As Builder's, with folding. Dequantizing is never folded, so that weights stay small.
  template <class Op>
  ValueId Add(const Op& op, const std::vector<ValueId>& inputs,
              const std::optional<Encoding>& output = {}) {
    return Emit(DefOf<Op>(), &op, inputs, output);
  }
  template <class Op>
  std::vector<ValueId> AddWithOutputs(const Op& op, const std::vector<ValueId>& inputs,
                                      const std::vector<Encoding>& encodings) {
    return EmitWithOutputs(DefOf<Op>(), &op, inputs, encodings);
  }

  // A constant that points at the caller's aligned memory, which must last until Finish. That
  // copies it only if it is still read, so weights that get reordered are not held twice.
  ValueId Borrow(const Encoding& encoding, const Shape& shape, const void* data);
  // The bytes of a constant, under another encoding and shape.
  ValueId Alias(ValueId constant, const Encoding& encoding, const Shape& shape);
  // A constant of rank 0.
  ValueId Scalar(double number, DType type = DType::kFloat32);

  // The quantized value or the fp16 weights that `id` was widened from, or else `id`.
  ValueId BeforeDequantizing(ValueId id) const;

  // The elements of a constant. For any other value they throw "WHAT must be a constant".
  std::vector<int64_t> Integers(ValueId id, const char* what) const;
  std::vector<float> Reals(ValueId id, const char* what) const;

  // What is known of each element; nothing at all unless the value is a small integer tensor.
  std::optional<std::vector<Known>> Elements(ValueId id) const;

  // Drops the nodes and values that no output or state needs, and copies borrowed constants. Call
  // it last: it renumbers the values.
  void Finish();

 private:
  ValueId Emit(const OpDef& op, const void* attributes, const std::vector<ValueId>& inputs,
               const std::optional<Encoding>& output);
  std::vector<ValueId> EmitWithOutputs(const OpDef& op, const void* attributes,
                                       const std::vector<ValueId>& inputs,
                                       const std::vector<Encoding>& encodings);
  // Each gives whether the node's outputs have become constants.
  bool FoldConstants(const Node& node);
  bool FoldKnownElements(const Node& node);

  std::unordered_map<ValueId, std::vector<Known>> partly_known_;
  std::unordered_map<ValueId, ValueId> dequantized_from_;
  std::unordered_set<const void*> borrowed_;
};

}  // namespace linnet
