#include "tools/importers/tflite/weights.h"

namespace linnet::tflite {

ValueId WeightsFor(Operator& op, DType arithmetic, int input) {
  Lowering& g = op.g;
  const ValueId weights = op.Stored(input);
  // Old dynamic-range models label their int8 weights as uint8.
  if (IsFloat(arithmetic) && g.type(weights) == DType::kUint8 && g.is_constant(weights) &&
      op.scope.Tensor(op.InputTensor(input)).type() == fb::TensorType::UINT8) {
    Encoding encoding(DType::kInt8, g[weights].quantization);
    encoding.quantization.zero_point = 0;
    return g.Alias(weights, encoding, g.shape(weights));
  }
  return weights;
}

ValueId BiasFor(Operator& op, ValueId x, ValueId weights, int input) {
  if (!op.Has(input)) return kNoValue;
  Lowering& g = op.g;
  const ValueId bias = op.In(input);
  if (IsFloat(g.type(bias)) || !g.is_constant(bias)) return lower::Cast(g, bias, DType::kFloat32);

  // An integer bias joins the sum of products as it is, whatever scale it declares.
  const Quantization weight = g[weights].quantization;
  const lower::Integers integers = g.Integers(bias, "the bias");
  if (!g[x].is_quantized() || !weight.present() ||
      (!weight.channel_scales.empty() && weight.channel_scales.size() != integers.size())) {
    Fail(InvalidModel("its integer bias does not fit the quantization of its other inputs"));
  }
  const double input_scale = g[x].quantization.scale;
  std::vector<float> reals(integers.size());
  for (int i = 0; i < reals.size(); ++i) {
    reals[i] =
        static_cast<float>(input_scale * weight.ScaleOf(i) * static_cast<double>(integers[i]));
  }
  return g.AddConstant(g.shape(bias), reals);
}

std::vector<ValueId> WeightedInputs(Operator& op, int x_input, int weights_input, int bias_input) {
  const ValueId x = op.In(x_input);
  const ValueId weights = WeightsFor(op, x, weights_input);
  const ValueId bias = BiasFor(op, x, weights, bias_input);
  if (bias == kNoValue) return {x, weights};
  return {x, weights, op.g.rank(bias) == 1 ? bias : lower::ReshapeAs(op.g, bias, {-1})};
}

}  // namespace linnet::tflite
