#include "tools/importers/tflite/operator.h"

#include <algorithm>
#include <cmath>

#include "tools/importers/tflite/tensors.h"

namespace linnet::tflite {

int32_t Operator::InputTensor(int input) const {
  if (!Has(input)) Fail(InvalidModel("input %d is missing", input));
  return source.inputs()->Get(input);
}

int32_t Operator::OutputTensor(int output) const {
  if (output >= outputs()) Fail(InvalidModel("output %d is missing", output));
  return source.outputs()->Get(output);
}

ValueId Operator::In(int input) {
  if (IsComplex(scope.Tensor(InputTensor(input)))) Fail(Unsupported("complex numbers"));
  return scope.ValueOf(InputTensor(input));
}

bool Operator::TakesComplex() const { return IsComplex(scope.Tensor(InputTensor(0))); }

std::vector<ValueId> Operator::InFrom(int first) {
  std::vector<ValueId> values(std::max(inputs() - first, 0));
  for (int i = first; i < inputs(); ++i) values[i - first] = In(i);
  return values;
}

ValueId Operator::RealIn(int input) {
  const ValueId value = In(input);
  return g[value].is_quantized() ? lower::Cast(g, value, DType::kFloat32) : value;
}

ValueId Operator::Stored(int input) {
  const ValueId stored = scope.BindingOf(InputTensor(input)).stored;
  return stored == kNoValue ? In(input) : stored;
}

int64_t Operator::Integer(int input, const char* what) {
  const lower::Integers list = Integers(input, what);
  if (list.size() != 1) Fail(InvalidModel("%s must be one number", what));
  return list[0];
}

Encoding Operator::Out(int output) const {
  const Encoding encoding = EncodingOf(scope.Tensor(OutputTensor(output)));
  if (!encoding.quantization.channel_scales.empty()) {
    Fail(Unsupported("a computed tensor with a scale for each channel"));
  }
  return encoding;
}

void Operator::Set(ValueId value, int output) {
  if (value == kNoValue) Fail(Unsupported("its subgraph cannot be converted"));
  value = lower::Cast(g, value, Out(output));
  const int32_t index = OutputTensor(output);
  if (*g[value].name == '\0') g[value].name = g.CopyText(TextOf(scope.Tensor(index).name()));
  scope.BindingOf(index) = {value};
}

void Operator::SetAll(const std::vector<ValueId>& values) {
  if (values.size() != outputs()) {
    Fail(InvalidModel("it has %d outputs, not %zu", outputs(), values.size()));
  }
  for (int i = 0; i < outputs(); ++i) Set(values[i], i);
}

void Operator::SetCopy(ValueId value, int output) {
  Set(lower::WithQuantization(g, value, Out(output).quantization), output);
}

void Operator::WriteVariable(int input, ValueId value) {
  const std::string& variable = scope.BindingOf(InputTensor(input)).variable;
  if (variable.empty()) Fail(InvalidModel("its state is not a variable tensor"));
  scope.variables().Write(variable, value);
}

const void* Operator::ReadOptions(const void* table, size_t fields) {
  if (table != nullptr) {
    understood_fields_ = fields;
    return table;
  }
  // A list of no fields, and then a table that points back at it.
  alignas(4) static constexpr uint8_t kEmptyTable[] = {4, 0, 4, 0, 4, 0, 0, 0};
  return kEmptyTable + 4;
}

void Operator::CheckOptionsWereRead() const {
  if (source.options_type() == fb::Options::NONE) return;
  scope.context.file.CheckFields(source.options(), understood_fields_);
}

Program StepsOf(fb::Activation activation) {
  switch (activation) {
    case fb::Activation::NONE:
      return {};
    case fb::Activation::RELU:
      return {Step::Unary(StepKind::kClamp, 0, INFINITY)};
    case fb::Activation::RELU_N1_TO_1:
      return {Step::Unary(StepKind::kClamp, -1, 1)};
    case fb::Activation::RELU6:
      return {Step::Unary(StepKind::kClamp, 0, 6)};
    case fb::Activation::TANH:
      return {Step::Unary(StepKind::kTanh)};
    default:
      Fail(Unsupported("fused activation %d", static_cast<int>(activation)));
  }
}

}  // namespace linnet::tflite
