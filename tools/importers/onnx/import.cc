#include "tools/importers/onnx/import.h"

#include <fstream>
#include <unordered_set>

#include "tools/importers/common/memory_limit.h"
#include "tools/importers/onnx/scope.h"

namespace linnet {
namespace onnx {
namespace {

// Gives the file's size.
int64_t ReadModel(const std::string& path, proto::Model& model) {
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail(Status::Error(StatusCode::kIoError, "cannot open %s", path.c_str()));
  if (!model.ParseFromIstream(&file) || !model.has_graph()) {
    Fail(InvalidModel("%s is damaged, or is not an ONNX model", path.c_str()));
  }
  RefuseUnknownFields(model.unknown_fields(), "the model");
  file.clear();
  return file.seekg(0, std::ios::end).tellg();
}

// An input that has an initializer is a constant.
void AddInputs(const proto::Graph& graph, const ImportOptions& options, Scope& scope) {
  std::unordered_set<std::string_view> initialized;
  for (const proto::Tensor& tensor : graph.initializers()) initialized.insert(tensor.name());
  std::vector<const proto::Declaration*> declarations;
  std::vector<DeclaredInput> inputs;
  for (const proto::Declaration& input : graph.inputs()) {
    if (initialized.contains(input.name())) continue;
    if (!input.type().has_tensor()) {
      Fail(Unsupported("input '%s' is not a tensor", input.name().c_str()));
    }
    declarations.push_back(&input);
    inputs.push_back({input.name(), DeclaredShape(input), input.type().tensor().has_shape()});
  }
  ApplyShapes(options, inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = declarations[i]->name();
    const bool added = scope.model().problems.Try("input", name, [&] {
      const DType type = ElementType(declarations[i]->type().tensor().type());
      scope.Define(name, scope.g().AddInput(name, type, inputs[i].shape));
    });
    if (!added) scope.DefineAsFailed(name);
  }
}

std::unique_ptr<Module> Lower(const proto::Model& model, const std::string& path,
                              const ImportOptions& options, ModelContext& context) {
  std::unique_ptr<Module> module =
      MemoryLimit::NewModule(options.memory_limit, path, ExternalFiles(model));
  Lowering g(*module);
  const Environment environment = {ReadOpsets(model.opsets())};
  Scope scope(context, g, environment);
  AddInputs(model.graph(), options, scope);
  scope.LowerNodes(model.graph());
  context.problems.ThrowIfAny();
  if (model.graph().outputs().empty()) Fail(InvalidModel("the model has no outputs"));
  for (const proto::Declaration& output : model.graph().outputs()) {
    g.AddOutput(output.name(), Raw(g, scope.Find(output.name())));
  }
  g.Finish();
  return module;
}

}  // namespace
}  // namespace onnx

std::unique_ptr<Module> ImportOnnx(const std::string& path, const ImportOptions& options) {
  onnx::proto::Model model;
  const int64_t bytes = onnx::ReadModel(path, model);
  onnx::ModelContext context(model, path, bytes);
  try {
    return onnx::Lower(model, path, options, context);
  } catch (const Error& first_error) {
    if (!context.has_assumed_a_branch) throw;
    onnx::ModelContext other(model, path, bytes);
    other.assumed_condition = !context.assumed_condition;
    try {
      return onnx::Lower(model, path, options, other);
    } catch (const Error&) {
      throw Error(first_error);
    }
  }
}

}  // namespace linnet
