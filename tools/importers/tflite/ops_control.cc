#include <algorithm>

#include "tools/importers/common/subgraph.h"
#include "tools/importers/tflite/op_table.h"

namespace linnet::tflite {
namespace {

using namespace lower;

Values Checked(Values results) {
  if (std::ranges::count(results, kNoValue) > 0)
    Fail(Unsupported("its subgraph cannot be converted"));
  return results;
}

// Lowers a subgraph into a branch or a loop's body. Its outputs take the encodings of the op's.
Values LowerCallee(Operator& op, Lowering& g, uint32_t subgraph, const Values& inputs) {
  Values results = Checked(Scope(op.scope.context, g, subgraph, nullptr).Lower(inputs));
  if (results.size() != op.outputs()) Fail(InvalidModel("its subgraph has other outputs than it"));
  for (int i = 0; i < op.outputs(); ++i) results[i] = Cast(g, results[i], op.Out(i));
  return results;
}

void LowerIf(Operator& op) {
  const auto& options = op.Options<fb::IfOptions>();
  const auto branch = [&](uint32_t subgraph) -> Body {
    return [&op, subgraph](Lowering& g, const Values& inputs) {
      return LowerCallee(op, g, subgraph, inputs);
    };
  };
  const ValueId condition = op.In(0);
  const std::optional<Values> outputs =
      AddIf(op.g, condition, op.InFrom(1), branch(options.then_subgraph()),
            branch(options.else_subgraph()));
  if (!outputs) Fail(Unsupported("the branches differ in rank"));
  op.SetAll(*outputs);
}

ValueId Condition(Scope scope, const Values& inputs) {
  const Values results = Checked(scope.Lower(inputs));
  if (results.size() != 1) Fail(InvalidModel("its condition must have one output"));
  return AsScalar(scope.g, results[0]);
}

// The condition is lowered twice: ahead of the loop, and at the end of the body.
void LowerWhile(Operator& op) {
  const auto& options = op.Options<fb::WhileOptions>();
  Values values = op.InFrom(0);
  const Scope source = op.scope.Inline(options.body());
  if (source.inputs().size() != values.size() || source.outputs().size() != values.size() ||
      op.outputs() != values.size()) {
    Fail(InvalidModel("it and its body must give as many tensors as they take"));
  }
  // The loop takes the values that change and then the others, of which a constant stays one.
  Integers changing, fixed;
  Values carried, shared;
  for (int i = 0; i < op.outputs(); ++i) {
    const bool changes = source.inputs()[i] != source.outputs()[i];
    (changes ? changing : fixed).push_back(i);
    (changes ? carried : shared).push_back(changes ? Cast(op.g, values[i], op.Out(i)) : values[i]);
  }
  const Body body = [&](Lowering& g, const Values& in) {
    Values inputs(values.size());
    auto given = in.begin() + 2;
    for (const int64_t i : changing) inputs[i] = *given++;
    for (const int64_t i : fixed) inputs[i] = *given++;
    const Values next = LowerCallee(op, g, options.body(), inputs);
    Values outputs = {Condition(Scope(op.scope.context, g, options.condition(), nullptr), next)};
    for (const int64_t i : changing) outputs.push_back(next[i]);
    return outputs;
  };
  const ValueId first = Condition(op.scope.Inline(options.condition()), values);
  const Values results = AddLoop(op.g, kNoValue, first, carried, shared, body);
  for (size_t i = 0; i < changing.size(); ++i) values[changing[i]] = results[i];
  op.SetAll(values);
}

// A composite op's attributes only describe the subgraph that defines it.
void LowerComposite(Operator& op) {
  const fb::CompositeOptions* options = op.source.more_options_as_CompositeOptions();
  if (options == nullptr) Fail(InvalidModel("it has no options"));
  op.SetAll(op.scope.Inline(options->decomposition()).Lower(op.InFrom(0)));
}

void LowerCallOnce(Operator& op) {
  Scope scope = op.scope.Inline(op.Options<fb::CallOnceOptions>().subgraph());
  scope.initializes = true;
  scope.Lower({});
}

void LowerVarHandle(Operator& op) {
  const auto& options = op.Options<fb::VarHandleOptions>();
  op.scope.BindingOf(op.OutputTensor(0)) = {.variable = std::string(TextOf(options.container())) +
                                                        "/" + TextOf(options.name())};
}

const std::string& VariableOf(Operator& op) {
  const std::string& name = op.scope.BindingOf(op.InputTensor(0)).variable;
  if (name.empty()) Fail(Unsupported("its variable must come straight from a VAR_HANDLE"));
  return name;
}

void LowerReadVariable(Operator& op) { op.SetCopy(op.scope.variables().Read(VariableOf(op))); }

void LowerAssignVariable(Operator& op) {
  if (op.scope.initializes) {
    op.scope.variables().Initialize(VariableOf(op), op.In(1));
  } else {
    op.scope.variables().Write(VariableOf(op), op.In(1));
  }
}

constexpr OpEntry kOps[] = {
    {"ASSIGN_VARIABLE", "", LowerAssignVariable},
    {"CALL_ONCE", "", LowerCallOnce},
    {"IF", "If", LowerIf},
    {"READ_VARIABLE", "", LowerReadVariable},
    {"STABLEHLO_COMPOSITE", "", LowerComposite},
    {"VAR_HANDLE", "", LowerVarHandle},
    {"WHILE", "Loop", LowerWhile},
};

}  // namespace

std::span<const OpEntry> ControlOps() { return kOps; }

}  // namespace linnet::tflite
