#include "ops/shaping.h"

#include <algorithm>
#include <cmath>

#include "ops/checks.h"
#include "ops/regions.h"
#include "runtime/graph/elements.h"

namespace linnet {
namespace {

// Scales for each channel may pass through, if each element keeps its own.
Status CheckReshapedEncoding(const Operands& node) {
  const auto elements_per_scale = [](const Value& value) -> int64_t {
    const Quantization& quantization = value.quantization;
    const int axis = quantization.axis, rank = value.shape.rank();
    if (axis < 0 || axis >= rank || value.shape[axis] != quantization.channel_scales.size())
      return -1;
    return value.shape.Product(axis + 1, rank);
  };
  Value input = node.in();
  const int64_t run = elements_per_scale(input);
  input.quantization.axis = node.out().quantization.axis;
  if (run > 0 && run == elements_per_scale(node.out()) && SameEncoding(input, node.out()))
    return {};
  return CheckSameEncoding(node, 0);
}

void CopyInOrder(const Operands& node, RegionSink sink) {
  Emit(DenseRegion(node.out().shape), sink);
}

// What is left of `input` for a dimension of -1, given the others in `given`. Unknown dimensions
// that both have are already taken out.
int32_t RemainingDim(Shape input, int64_t given) {
  int32_t* unknown = std::find_if(input.begin(), input.end(), [](int32_t dim) { return dim < 0; });
  if (unknown == input.end()) return ToDim(input.Elements() / given);
  const int32_t symbol = std::exchange(*unknown, 1);
  return input.Elements() == given ? symbol : kUnknownDim;
}

}  // namespace

void Reshape::Fields(AttributeIo& io) { io("allow_zero", allow_zero); }

Status Reshape::Infer(const Operands& node) const {
  Shape& shape = node.out().shape = LINNET_UNWRAP(UnknownShapeFor(node, 1));
  if (!node.in(1).is_constant()) return CheckSameEncoding(node, 0);

  // Kept dimensions cancel, so that the rest is found even where they are unknown or zero.
  Shape input = node.in().shape, given = shape;
  int rest = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t dim = IntegerAt(node.in(1), axis);
    given[axis] = 1;
    if (dim == 0 && !allow_zero && axis < input.rank()) {
      shape[axis] = std::exchange(input[axis], 1);
    } else if (dim == -1 && rest < 0) {
      rest = axis;
    } else {
      LINNET_REQUIRE(dim > 0 || (dim == 0 && allow_zero), "dimension %d cannot be %lld", axis,
                     static_cast<long long>(dim));
      shape[axis] = given[axis] = ToDim(dim);
    }
  }
  if (rest >= 0) {
    LINNET_REQUIRE(given.Elements() > 0, "a dimension of -1 cannot go with one of 0");
    shape[rest] = RemainingDim(input, given.Elements());
  }
  LINNET_REQUIRE(MayEqual(shape.Elements(), node.in().shape.Elements()), "%s cannot become %s",
                 ShapeText(node.in().shape).c_str(), ShapeText(shape).c_str());
  return CheckReshapedEncoding(node);
}

void Reshape::Regions(const Operands& node, RegionSink sink) const { CopyInOrder(node, sink); }

LINNET_OP(Reshape);

void Squeeze::Fields(AttributeIo& io) { io("axes", axes); }

Status Squeeze::Infer(const Operands& node) const {
  const Shape& input = node.in().shape;
  LINNET_TRY(CheckAxes(axes, input.rank()));
  Shape& shape = node.out().shape = {};
  for (int axis = 0, next = 0; axis < input.rank(); ++axis) {
    if (next < axes.size() && axes[next] == axis) {
      if (!MayEqual(input[axis], 1)) return BadShapes(node, "it can drop only axes of size 1");
      ++next;
    } else {
      shape.push_back(input[axis]);
    }
  }
  return CheckReshapedEncoding(node);
}

void Squeeze::Regions(const Operands& node, RegionSink sink) const { CopyInOrder(node, sink); }

LINNET_OP(Squeeze);

void Unsqueeze::Fields(AttributeIo& io) { io("axes", axes); }

Status Unsqueeze::Infer(const Operands& node) const {
  const Shape& input = node.in().shape;
  Shape& shape = node.out().shape = input;
  LINNET_TRY(AppendDims(shape, Shape(axes), 0, axes.size()));
  LINNET_TRY(CheckAxes(axes, shape.rank()));
  for (int axis = 0, added = 0; axis < shape.rank(); ++axis) {
    const bool is_new = added < axes.size() && axes[added] == axis;
    shape[axis] = is_new ? 1 : input[axis - added];
    added += is_new;
  }
  return CheckReshapedEncoding(node);
}

void Unsqueeze::Regions(const Operands& node, RegionSink sink) const { CopyInOrder(node, sink); }

LINNET_OP(Unsqueeze);

Status ShapeOf::Infer(const Operands& node) const {
  node.out().shape = {node.in().shape.rank()};
  return CheckIntegerOutput(node, 0);
}

LINNET_OP(ShapeOf);

Status Arange::Infer(const Operands& node) const {
  bool known = true;
  for (int input = 0; input < 3; ++input) {
    LINNET_TRY(CheckElements(node, input, 1));
    known &= node.in(input).is_constant();
  }
  node.out().shape = {kUnknownDim};
  if (!known) return {};
  const double delta = RealAt(node.in(2), 0);
  // The sources subtract and divide in the operands' type: from 0 to 0.3f by 0.1f is three steps.
  const auto rounded = [&](double x) -> double {
    return node.in().type == DType::kFloat32 ? static_cast<float>(x) : x;
  };
  const double steps = rounded(rounded(RealAt(node.in(1), 0) - RealAt(node.in(0), 0)) / delta);
  LINNET_REQUIRE(delta != 0 && steps <= kMaxElements, "its range has too many elements, or no end");
  node.out().shape[0] = steps > 0 ? static_cast<int32_t>(std::ceil(steps)) : 0;
  return {};
}

LINNET_OP(Arange);

}  // namespace linnet
