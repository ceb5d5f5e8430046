#include "tools/importers/tflite/scope.h"

#include <algorithm>

#include "tools/importers/tflite/op_table.h"
#include "tools/importers/tflite/tensors.h"

namespace linnet::tflite {
namespace {

constexpr int kMaxDepth = 32;

fb::Builtin BuiltinOf(const fb::OperatorCode& code) {
  return std::max(code.builtin(), static_cast<fb::Builtin>(code.short_builtin()));
}

// An app may give its own op such a name.
bool IsBuiltinName(std::string_view name) {
  return std::ranges::any_of(fb::EnumValuesBuiltin(), [&](fb::Builtin builtin) {
    return name == fb::EnumNameBuiltin(builtin);
  });
}

std::string NameOf(const fb::OperatorCode& code) {
  const fb::Builtin builtin = BuiltinOf(code);
  if (builtin == fb::Builtin::CUSTOM) return TextOf(code.custom());
  const std::string name = fb::EnumNameBuiltin(builtin);
  return name.empty() ? "builtin " + std::to_string(static_cast<int>(builtin)) : name;
}

}  // namespace

Scope::Scope(Context& context, Lowering& g, uint32_t subgraph, Variables* variables)
    : context(context),
      g(g),
      index_(subgraph),
      subgraph_(ItemOf(context.file.model().subgraphs(), subgraph, "subgraph")),
      variables_(variables) {
  if (context.depth >= kMaxDepth) Fail(Unsupported("subgraphs call themselves, or nest too deep"));
  context.budget -= int64_t{CountOf(subgraph_.tensors())} + CountOf(subgraph_.operators());
  if (context.budget < 0) Fail(Unsupported("subgraphs are called from too many places"));
  bindings_.resize(CountOf(subgraph_.tensors()));
}

const fb::Tensor& Scope::Tensor(int32_t index) const {
  return ItemOf(subgraph_.tensors(), index, "tensor");
}

Binding& Scope::BindingOf(int32_t index) {
  Tensor(index);
  return bindings_[index];
}

Variables& Scope::variables() const {
  if (variables_ == nullptr) Fail(Unsupported("variables inside a branch or a loop"));
  return *variables_;
}

ValueId Scope::ValueOf(int32_t index) {
  const fb::Tensor& tensor = Tensor(index);
  Binding& binding = bindings_[index];
  if (binding.value != kNoValue) return binding.value;
  if (tensor.is_variable()) {
    if (binding.variable.empty()) {
      binding.variable = "tensor " + std::to_string(index_) + ":" + std::to_string(index);
      Shape shape = DeclaredShape(tensor);
      for (int i = 0; i < shape.rank() && i < CountOf(tensor.shape()); ++i) {
        shape[i] = tensor.shape()->Get(i);
      }
      variables().Initialize(binding.variable, AddZeros(g, EncodingOf(tensor), shape));
    }
    return variables().Read(binding.variable);
  }
  if (binding.stored != kNoValue) {
    binding.value = g.AddConstant(g.shape(binding.stored), g.Reals(binding.stored, "weights"));
  } else if (IsConstant(context.file, tensor)) {
    binding.value = AddConstantTensor(g, context.file, tensor);
    g[binding.value].name = g.CopyText(TextOf(tensor.name()));
  } else {
    EncodingOf(tensor);  // Names the cause if it is a resource.
    Fail(InvalidModel("tensor '%s' is read before it is written", TextOf(tensor.name())));
  }
  return binding.value;
}

void Scope::LowerOperator(const fb::Operator& source) {
  const fb::OperatorCode& code = ItemOf(context.file.model().codes(), source.code(), "op code");
  const std::string type = NameOf(code);
  const std::span<const int32_t> outputs = SpanOf(source.outputs());
  // Operators have no names of their own.
  const char* name = outputs.empty() ? "" : TextOf(Tensor(outputs[0]).name());

  const auto found = AllOps().find(type);
  const bool is_custom = BuiltinOf(code) == fb::Builtin::CUSTOM;
  const bool is_known = found != AllOps().end() && !(is_custom && IsBuiltinName(type));
  LowerFunction lower = is_known ? found->second->lower : nullptr;
  if (lower == nullptr && is_custom) {
    if (context.allow_custom_ops) {
      lower = LowerAppOp;
    } else {
      const Error error(StatusCode::kUnsupported,
                        "a custom op; if the app provides it, pass --allow-custom-ops");
      context.problems.Add(type, name, error);
    }
  } else if (lower == nullptr) {
    context.problems.AddUnknownOp(type, name);
  }

  const auto has_failed = [&](int32_t index) { return index >= 0 && BindingOf(index).failed; };
  const bool lowered = lower != nullptr &&
                       std::ranges::none_of(SpanOf(source.inputs()), has_failed) &&
                       context.problems.Try(type, name, [&] {
                         g.SetNode(name);
                         Operator op(*this, source, type);
                         lower(op);
                         op.CheckOptionsWereRead();
                       });
  for (const int32_t index : outputs) BindingOf(index).failed = !lowered;
}

std::vector<ValueId> Scope::Lower(const std::vector<ValueId>& arguments) {
  if (arguments.size() != inputs().size()) {
    Fail(InvalidModel("subgraph %u takes %zu inputs, not %zu", index_, inputs().size(),
                      arguments.size()));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    BindingOf(inputs()[i]) = {.value = arguments[i], .failed = arguments[i] == kNoValue};
  }
  ++context.depth;
  for (uint32_t i = 0; i < CountOf(subgraph_.operators()); ++i) {
    LowerOperator(*subgraph_.operators()->Get(i));
  }
  --context.depth;
  std::vector<ValueId> results(outputs().size());
  std::ranges::transform(outputs(), results.begin(), [&](int32_t index) {
    return BindingOf(index).failed ? kNoValue : ValueOf(index);
  });
  return results;
}

}  // namespace linnet::tflite
