#include "tools/importers/tflite/import.h"

#include <algorithm>
#include <deque>

#include "tools/importers/common/memory_limit.h"
#include "tools/importers/tflite/metadata.h"
#include "tools/importers/tflite/op_table.h"
#include "tools/importers/tflite/scope.h"
#include "tools/importers/tflite/tensors.h"

namespace linnet {
namespace tflite {
namespace {

struct EntryPoint {
  uint32_t subgraph = 0;
  const fb::Signature* signature = nullptr;
};

// As in LiteRT, the first subgraph is the default, whether or not a signature names it.
std::vector<EntryPoint> EntryPoints(const fb::Model& model) {
  std::vector<EntryPoint> entries(1);
  for (uint32_t i = 0; i < CountOf(model.signatures()); ++i) {
    const fb::Signature* signature = model.signatures()->Get(i);
    if (signature->subgraph() == 0 && entries[0].signature == nullptr) {
      entries[0].signature = signature;
    } else {
      entries.push_back({signature->subgraph(), signature});
    }
  }
  return entries;
}

// A signature's names replace the tensors' own. The order stays the subgraph's.
std::vector<std::string> PortNames(const Scope& scope, std::span<const int32_t> tensors,
                                   const List<fb::Port>* ports) {
  std::map<uint32_t, const char*> given;
  for (uint32_t i = 0; i < CountOf(ports); ++i) {
    given.emplace(ports->Get(i)->tensor(), TextOf(ports->Get(i)->name()));
  }
  std::vector<std::string> names(tensors.size());
  std::ranges::transform(tensors, names.begin(), [&](int32_t index) {
    const auto found = given.find(index);
    return found != given.end() ? found->second : TextOf(scope.Tensor(index).name());
  });
  return names;
}

void ImportEntryPoint(Context& context, Lowering& g, const EntryPoint& entry,
                      const ImportOptions& options) {
  const fb::Signature* signature = entry.signature;
  if (signature != nullptr) g.graph().name = g.CopyText(TextOf(signature->key()));
  Variables variables(g);
  Scope scope(context, g, entry.subgraph, &variables);

  const std::span<const int32_t> sources = scope.inputs();
  const auto names = PortNames(scope, sources, signature ? signature->inputs() : nullptr);
  std::vector<DeclaredInput> declared(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    declared[i] = {names[i], DeclaredShape(scope.Tensor(sources[i]))};
  }
  ApplyShapes(options, declared);
  std::vector<ValueId> inputs(sources.size(), kNoValue);
  for (size_t i = 0; i < sources.size(); ++i) {
    context.problems.Try("input", names[i], [&] {
      inputs[i] = g.AddInput(names[i], EncodingOf(scope.Tensor(sources[i])), declared[i].shape);
    });
  }

  const std::vector<ValueId> outputs = scope.Lower(inputs);
  if (!context.problems.empty()) return;
  const auto output_names =
      PortNames(scope, scope.outputs(), signature ? signature->outputs() : nullptr);
  for (size_t i = 0; i < outputs.size(); ++i) g.AddOutput(output_names[i], outputs[i]);
  variables.AddStates(context.shared_variables);
  g.Finish();
}

}  // namespace
}  // namespace tflite

std::unique_ptr<Module> ImportTflite(const std::string& path, const ImportOptions& options) {
  const tflite::ModelFile file(path);
  tflite::Context context(file, options.allow_custom_ops);
  std::unique_ptr<Module> module = MemoryLimit::NewModule(options.memory_limit, path);

  const std::vector<tflite::EntryPoint> entries = tflite::EntryPoints(file.model());
  module->entry_points = static_cast<int>(entries.size());
  // The entry points must precede the graphs that they call.
  std::deque<Lowering> graphs;
  while (graphs.size() < entries.size()) graphs.emplace_back(*module);
  for (size_t i = 0; i < entries.size(); ++i) {
    ImportEntryPoint(context, graphs[i], entries[i], i == 0 ? options : ImportOptions{});
  }
  context.problems.ThrowIfAny();
  tflite::ImportMetadata(file, graphs[0]);
  return module;
}

std::vector<SupportedOp> SupportedTfliteOps() {
  std::vector<SupportedOp> ops;
  ops.reserve(tflite::AllOps().size());
  for (const auto& [name, op] : tflite::AllOps()) ops.push_back({op->name, op->core_ops});
  return ops;
}

}  // namespace linnet
