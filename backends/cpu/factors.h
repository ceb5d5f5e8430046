#pragma once

#include <cstddef>

#include "runtime/kernel/kernel.h"

namespace linnet::cpu {

int MatMulDepth(const Operands& node);

// The two inputs of a MatMul, as a pair of matrices for each batch of its output.
class Factors {
 public:
  // A constant input is read in the type that `type_of` gives for it.
  Status Prepare(const Operands& node, DType (*type_of)(const Value&), KernelResources& resources);

  template <class T>
  const T* Matrix(const Work& work, int input, int batch) const {
    const void* data = constants_[input] != nullptr ? constants_[input] : work.inputs[input].data;
    return static_cast<const T*>(data) + OffsetOf(input, batch);
  }

  int rows, depth, columns;
  bool transpose_a, transpose_b;

 private:
  ptrdiff_t OffsetOf(int input, int batch) const;

  Shape output_;
  const void* constants_[2];
  Axes strides_[2];
};

}  // namespace linnet::cpu
