#pragma once

#include <array>
#include <cstdint>

#include "ops/pooling.h"
#include "tools/importers/common/arithmetic.h"

// Whole layers. Quantized and fp16 weights stay so, even if they were widened on the way. A bias is
// optional, and may be a quantized constant.
namespace linnet::lower {

// x is [N, H, W, C], and the weights are [O, C / groups, KH, KW]. Gives a Conv or a DepthwiseConv.
ValueId ConvFromOihw(Lowering& g, ValueId x, ValueId weights, ValueId bias, const Window& window,
                     int groups, const Output& output = {});

// x is [N, H, W, C], and the weights are [C, O / groups, KH, KW].
ValueId TransposedConvFromIohw(Lowering& g, ValueId x, ValueId weights, ValueId bias,
                               const Window& window, std::array<int32_t, 2> output_padding,
                               int groups, const Output& output = {});

// x is [..., K], and the weights are [O, K].
ValueId Dense(Lowering& g, ValueId x, ValueId weights, ValueId bias, const Output& output = {});

// NumPy's matmul, after exchanging the last two axes where a flag says so. With a constant matrix
// as b it is a FullyConnected.
ValueId MatrixProduct(Lowering& g, ValueId a, ValueId b, bool transpose_a = false,
                      bool transpose_b = false, const Output& output = {});

// Pools along one axis of any tensor, by the `y` of the op's window.
ValueId PoolAlongAxis(Lowering& g, const Pool& op, ValueId x, int axis);

// x / (bias + alpha * m) ^ beta, where m is the mean square of `size` neighbours along an axis.
struct LocalResponse {
  int32_t size;
  float bias, alpha, beta;
};
ValueId LocalResponseNorm(Lowering& g, ValueId x, const LocalResponse& response, int64_t axis);

struct BatchNormParameters {
  ValueId scale, bias, mean, variance;  // Each is [C].
  float epsilon;
};
// A multiplication and an addition, with the channels on `axis`.
ValueId BatchNorm(Lowering& g, ValueId x, const BatchNormParameters& parameters, int axis);

}  // namespace linnet::lower
