#include <cstdlib>

#include "ops/shaping.h"
#include "runtime/graph/elements.h"
#include "tools/importers/paddle/op_table.h"

// Ops that make tensors from attributes and shapes.
namespace linnet::paddle {
namespace {

using namespace lower;

void SetFilled(Call& c, ValueId dims) {
  Lowering& g = c.g;
  c.Accept({"dtype", "value"});
  const DType type = c.OutType();
  const std::string text = c.Text("str_value", "");
  const std::vector<double> value = c.Reals("value");
  const double number = !text.empty()   ? std::strtod(text.c_str(), nullptr)
                        : value.empty() ? 0
                                        : value[0];
  if (c.Has("ValueTensor")) {
    c.Set(BroadcastTo(g, Cast(g, ReshapeAs(g, c.In("ValueTensor"), {}), type), dims));
  } else if (g.is_constant(dims) && MakeShape(g.Integers(dims, "shape")).Elements() == 1) {
    c.Set(ReshapeTo(g, g.Scalar(number, type), dims));
  } else {
    c.Set(BroadcastTo(g, g.Scalar(number, type), dims));
  }
}

void LowerFill(Call& c) { SetFilled(c, c.List("shape", {"ShapeTensor", "ShapeTensorList"})); }
void LowerFillLike(Call& c) { SetFilled(c, Dims(c.g, c.In())); }

// The numbers are in whichever of these attributes is not empty.
void LowerValues(Call& c) {
  c.Accept({"dtype", "Overwritten"});
  std::vector<double> numbers;
  for (const char* name : {"value", "values", "fp32_values", "fp64_values", "int32_values",
                           "int64_values", "bool_values"}) {
    if (std::vector<double> list = c.Reals(name); !list.empty()) numbers = std::move(list);
  }
  const ValueId list = c.g.AddConstant(c.OutType(), MakeShape({std::ssize(numbers)}), nullptr);
  for (size_t i = 0; i < numbers.size(); ++i)
    StoreNumber(c.OutType(), c.g.MutableData<void>(list), i, numbers[i]);
  const Integers shape = c.Ints("shape");
  c.Set(shape.empty() ? list : ReshapeAs(c.g, list, shape));
}

void LowerRange(Call& c) {
  c.Accept({"dtype"});
  const auto bound = [&](const char* slot) {
    return Cast(c.g, ReshapeAs(c.g, c.In(slot), {}), c.OutType());
  };
  c.Set(c.g.Add(Arange{}, {bound("Start"), bound("End"), bound("Step")}));
}

constexpr OpEntry kOps[] = {
    {"", "full_int_array", "", LowerValues},
    {"", "full_with_tensor ValueTensor shape", "Expand", LowerFill},
    {"assign_value", "assign_value Overwritten", "", LowerValues},
    {"fill_any_like", "full_like X ValueTensor", "Expand", LowerFillLike},
    {"fill_constant", "full", "Expand", LowerFill},
    {"range", "arange Start End Step", "Arange", LowerRange},
};

}  // namespace

std::span<const OpEntry> GeneratorOps() { return kOps; }

}  // namespace linnet::paddle
