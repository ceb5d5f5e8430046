#pragma once

#include "tools/importers/tflite/operator.h"

namespace linnet::tflite {

// An input as the weights or table of an op that computes in this type, or in that of x. They keep
// the type that the file stores.
ValueId WeightsFor(Operator& op, DType arithmetic, int input);
inline ValueId WeightsFor(Operator& op, ValueId x, int input) {
  return WeightsFor(op, op.g.type(x), input);
}

// An input as a float32 bias, or kNoValue if it is absent.
ValueId BiasFor(Operator& op, ValueId x, ValueId weights, int input);

// x, the weights and the bias, as the ops with weights take them.
std::vector<ValueId> WeightedInputs(Operator& op, int x_input, int weights_input, int bias_input);

}  // namespace linnet::tflite
