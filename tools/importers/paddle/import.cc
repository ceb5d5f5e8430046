#include "tools/importers/paddle/import.h"

#include <algorithm>

#include "tools/importers/common/memory_limit.h"
#include "tools/importers/common/problems.h"
#include "tools/importers/paddle/files.h"
#include "tools/importers/paddle/op_table.h"

namespace linnet {
namespace paddle {
namespace {

using Values = std::map<std::string, ValueId>;

void AddInputs(Lowering& g, const SourceProgram& program, const ImportOptions& options,
               Values& values) {
  std::vector<DeclaredInput> declared;
  declared.reserve(program.inputs.size());
  for (const auto& [place, port] : program.inputs) {
    if (!program.variables.contains(port.variable))
      Fail(InvalidModel("input '%s' is not a tensor", port.name.c_str()));
    declared.push_back({port.name, lower::MakeShape(program.variables.at(port.variable).dims)});
  }
  ApplyShapes(options, declared);
  size_t index = 0;
  for (const auto& [place, port] : program.inputs) {
    const DType type = ElementType(program.variables.at(port.variable).type);
    values[port.variable] = g.AddInput(port.name, type, declared[index++].shape);
  }
}

// The outputs of an op that fails become kNoValue.
void LowerOps(Lowering& g, const SourceProgram& program, Values& values) {
  Problems problems;
  const auto has_failed = [&](const Slots::value_type& slot) {
    return std::ranges::any_of(slot.second, [&](const std::string& name) {
      return values.contains(name) && values[name] == kNoValue;
    });
  };
  for (const SourceOp& op : program.ops) {
    const auto main =
        op.outputs.contains("Y") ? op.outputs.find("Y") : op.outputs.lower_bound("Out");
    const std::string& name = main == op.outputs.end() ? op.type : main->second[0];
    const OpEntry* entry = FindOp(op.type);
    if (entry == nullptr) problems.AddUnknownOp(op.type, name);
    const auto lower = [&] {
      g.SetNode(name);
      Call call(g, program, op, values);
      entry->lower(call);
      call.CheckAllRead();
    };
    if (entry != nullptr && std::ranges::none_of(op.inputs, has_failed) &&
        problems.Try(op.type, name, lower))
      continue;
    for (const auto& [slot, variables] : op.outputs) {
      for (const std::string& variable : variables) values[variable] = kNoValue;
    }
  }
  problems.ThrowIfAny();
}

}  // namespace
}  // namespace paddle

std::unique_ptr<Module> ImportPaddle(const std::string& path, const ImportOptions& options) {
  const std::string program_path = paddle::FindProgram(path);
  const paddle::SourceProgram program = paddle::ReadProgram(program_path);
  if (program.outputs.empty())
    Fail(InvalidModel("the program fetches nothing; export it for inference"));
  std::unique_ptr<Module> module = MemoryLimit::NewModule(
      options.memory_limit, program_path, paddle::ParameterFiles(program, program_path));
  Lowering g(*module);
  paddle::Values values = paddle::ReadParameters(g, program, program_path);
  paddle::AddInputs(g, program, options, values);
  paddle::LowerOps(g, program, values);
  for (const auto& [place, port] : program.outputs) {
    if (!values.contains(port.variable))
      Fail(Unsupported("output '%s' is not computed", port.name.c_str()));
    g.AddOutput(port.name, values[port.variable]);
  }
  g.Finish();
  return module;
}

std::vector<SupportedOp> SupportedPaddleOps() {
  std::vector<SupportedOp> ops;
  for (const paddle::OpEntry& op : paddle::AllOps()) {
    if (*op.name != '\0') ops.push_back({op.name, op.core_ops});
    if (*op.pir != '\0') ops.push_back({"pd_op." + std::string(op.pir_name()), op.core_ops});
  }
  return ops;
}

}  // namespace linnet
