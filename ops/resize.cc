#include "ops/resize.h"

#include <algorithm>
#include <cmath>

#include "ops/checks.h"
#include "runtime/graph/elements.h"

namespace linnet {

void Resize::Fields(AttributeIo& io) {
  io("axes", axes);
  io("kind", kind);
  io("coordinates", coordinates);
  io("nearest", nearest);
  io("aspect", aspect);
  io("cubic_coefficient", cubic_coefficient);
  io("extrapolation", extrapolation);
  io("exclude_outside", exclude_outside);
  io("antialias", antialias);
}

Status Resize::Infer(const Operands& node) const {
  const Shape& input = node.in().shape;
  const Value& targets = node.in(1);
  LINNET_TRY(node.in().is_real() ? CheckRealToReal(node) : CheckSameEncoding(node, 0));
  LINNET_TRY(CheckAxes(axes, input.rank()));
  LINNET_TRY(CheckElements(node, 1, axes.size()));
  if (coordinates == CoordinateMode::kCropAndResize) {
    LINNET_REQUIRE(node.has(2), "it lacks the region to crop");
    LINNET_TRY(CheckElements(node, 2, 2 * axes.size()));
  }
  const bool by_scale = targets.is_real();
  const bool keeps_aspect = !by_scale && aspect != AspectPolicy::kStretch;
  bool known = targets.is_constant();
  for (const int axis : axes) known &= !keeps_aspect || input[axis] > 0;

  Shape& shape = node.out().shape = input;
  for (int entry = 0; entry < axes.size(); ++entry) {
    int32_t& dim = shape[axes[entry]];
    if (!known || (by_scale && dim < 0)) {
      if (!known || RealAt(targets, entry) != 1) dim = kUnknownDim;
      continue;
    }
    double size = RealAt(targets, entry);
    LINNET_REQUIRE(size > 0 || (size == 0 && !by_scale), "it cannot resize by %g", size);
    if (by_scale) size = static_cast<float>(size * dim);
    if (keeps_aspect) size = Scale(node, entry) * dim + 0.5;
    LINNET_REQUIRE(size >= 0 && size <= kMaxElements && (dim != 0 || size < 1),
                   "it cannot resize %d to %g", dim, size);
    dim = static_cast<int32_t>(size);
  }
  return {};
}

double Resize::Scale(const Operands& node, int entry) const {
  if (node.in(1).is_real()) return RealAt(node.in(1), entry);
  const auto ratio = [&](int index) {
    return RealAt(node.in(1), index) / node.in().shape[axes[index]];
  };
  double scale = ratio(entry);
  for (int other = 0; aspect != AspectPolicy::kStretch && other < axes.size(); ++other) {
    if ((ratio(other) < scale) == (aspect == AspectPolicy::kNotLarger)) scale = ratio(other);
  }
  return scale;
}

float Resize::SourcePosition(const Operands& node, int entry, int position) const {
  const double input = node.in().shape[axes[entry]], output = node.out().shape[axes[entry]];
  const double scale = Scale(node, entry);
  const double centre = (position + 0.5) / scale;
  switch (coordinates) {
    case CoordinateMode::kHalfPixel:
      break;
    case CoordinateMode::kHalfPixelSymmetric:
      return (input - output / scale) / 2 + centre - 0.5;
    case CoordinateMode::kPytorchHalfPixel:
      return output > 1 ? centre - 0.5 : 0;
    case CoordinateMode::kAlignCorners:
      return output > 1 ? position * (input - 1) / (output - 1) : 0;
    case CoordinateMode::kAsymmetric:
      return position / scale;
    case CoordinateMode::kTfHalfPixelForNearest:
      return centre;
    case CoordinateMode::kCropAndResize: {
      const double start = RealAt(node.in(2), entry), end = RealAt(node.in(2), axes.size() + entry);
      return (start + (end - start) * (output > 1 ? position / (output - 1) : 0.5)) * (input - 1);
    }
  }
  return centre - 0.5;
}

int Resize::NearestSource(const Operands& node, int entry, int position) const {
  const double source = SourcePosition(node, entry, position);
  const bool by_half = nearest == NearestMode::kHalfDown || nearest == NearestMode::kHalfUp;
  const double shift = by_half ? 0.5 : 0;
  const double rounded = nearest == NearestMode::kHalfDown || nearest == NearestMode::kCeil
                             ? std::ceil(source - shift)
                             : std::floor(source + shift);
  const double last = node.in().shape[axes[entry]] - 1;
  return rounded > 0 ? static_cast<int>(std::min(rounded, last)) : 0;
}

LINNET_OP(Resize);

}  // namespace linnet
