#include "backends/cpu/factors.h"

#include "ops/matmul.h"
#include "ops/regions.h"

namespace linnet::cpu {

int MatMulDepth(const Operands& node) {
  const Shape& a = node.in().shape;
  return node.As<MatMul>().transpose_a ? a.width() : a.channels();
}

Status Factors::Prepare(const Operands& node, DType (*type_of)(const Value&),
                        KernelResources& resources) {
  output_ = node.out().shape;
  rows = output_.width();
  depth = MatMulDepth(node);
  columns = output_.channels();
  transpose_a = node.As<MatMul>().transpose_a;
  transpose_b = node.As<MatMul>().transpose_b;
  for (const int input : {0, 1}) {
    const Value& value = node.in(input);
    constants_[input] =
        value.is_constant() ? LINNET_UNWRAP(resources.Constant(value, type_of(value))) : nullptr;
    strides_[input] = BroadcastStrides(value.shape, output_.rank());
  }
  return {};
}

ptrdiff_t Factors::OffsetOf(int input, int batch) const {
  ptrdiff_t offset = 0;
  for (int axis = output_.rank() - 3; axis >= 0; batch /= output_[axis--]) {
    offset += ptrdiff_t{batch % output_[axis]} * strides_[input][axis];
  }
  return offset;
}

}  // namespace linnet::cpu
