#pragma once

#include <string>
#include <vector>

#include "ops/program.h"
#include "tools/importers/common/arithmetic.h"
#include "tools/importers/common/shapes.h"
#include "tools/importers/tflite/scope.h"

namespace linnet::tflite {

// One operator of the source, as its lowering sees it. Indices are places in its own lists.
class Operator {
 public:
  Operator(Scope& scope, const fb::Operator& source, const std::string& type)
      : scope(scope), g(scope.g), source(source), type(type) {}

  int inputs() const { return static_cast<int>(CountOf(source.inputs())); }
  int outputs() const { return static_cast<int>(CountOf(source.outputs())); }
  int version() const { return scope.context.file.model().codes()->Get(source.code())->version(); }
  bool Has(int input) const { return input < inputs() && source.inputs()->Get(input) >= 0; }
  int32_t InputTensor(int input) const;
  int32_t OutputTensor(int output) const;

  // Refuses complex numbers, whose last axis most ops would take for a real one.
  ValueId In(int input = 0);
  // Input 0, for an op that knows of that axis.
  bool TakesComplex() const;
  ValueId RealOrComplexIn() { return scope.ValueOf(InputTensor(0)); }
  std::vector<ValueId> InFrom(int first);
  // As plain floats, if it is quantized.
  ValueId RealIn(int input = 0);
  // As the file stores it, if it is a constant that is only dequantized.
  ValueId Stored(int input);
  lower::Integers Integers(int input, const char* what) { return g.Integers(In(input), what); }
  int64_t Integer(int input, const char* what);

  Encoding Out(int output = 0) const;
  // Converts the value to the output's encoding.
  void Set(ValueId value, int output = 0);
  void SetAll(const std::vector<ValueId>& values);
  // For ops that copy stored numbers, whatever their quantization.
  void SetCopy(ValueId value, int output = 0);
  // Gives an input that is a variable tensor its next value.
  void WriteVariable(int input, ValueId value);

  // Absent options have their default values.
  template <class Table>
  const Table& Options() {
    return *static_cast<const Table*>(
        ReadOptions(source.options_as<Table>(), Table::MiniReflectTypeTable()->num_elems));
  }
  Bytes CustomOptions() const { return scope.context.file.CustomOptions(source); }
  void CheckOptionsWereRead() const;

  Scope& scope;
  Lowering& g;
  const fb::Operator& source;
  const std::string& type;

 private:
  const void* ReadOptions(const void* table, size_t fields);

  size_t understood_fields_ = 0;
};

// A fused activation.
Program StepsOf(fb::Activation activation);

}  // namespace linnet::tflite
