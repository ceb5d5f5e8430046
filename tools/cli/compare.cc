#include <filesystem>
#include <map>

#include "runtime/files/mapped_file.h"
#include "runtime/loader/loader.h"
#include "tools/cli/commands.h"
#include "tools/cli/difference.h"
#include "tools/cli/inputs.h"
#include "tools/cli/session.h"
#include "tools/cli/text.h"
#include "tools/cli/words.h"
#include "tools/graph/evaluator.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"

namespace linnet::cli {
namespace {

// One of the two things that are compared: a model file, on a target.
class Side {
 public:
  struct Layer {
    const Node* node;
    // The same in two conversions of one source: the node's name, op and shape, and a count.
    std::string key;
    Array output;
  };

  explicit Side(const SessionFlags& flags)
      : options_(OptionsOf(flags)), file_(Check(MappedFile::Open(flags.model.c_str()))) {
    Within(flags.model, [&] {
      Check(VerifyFileChecksum(file_.bytes()));
      Check(LoadModule(file_.bytes(), LinkedRegistry(), *module_));
    });
    graph_ = module_->graphs[EntryPointOf(*module_, flags)];
  }

  const Module& module() const { return *module_; }
  const Value& output(int index) const { return graph_->values[graph_->outputs[index]]; }

  std::vector<Array> RunOutputs(std::vector<Array> inputs) const {
    for (size_t i = 0; i < inputs.size() && i < graph_->inputs.size(); ++i) {
      const Value& input = graph_->values[graph_->inputs[i]];
      if (SameEncoding(inputs[i].AsValue(), input)) continue;
      inputs[i] = ToEncoding(Array(inputs[i].shape, inputs[i].Reals()), input);
    }
    return Evaluator(*module_, options_).Run(inputs);
  }

  // Runs with every node's results as outputs, which keeps kernels from covering several nodes.
  std::vector<Layer> RunLayers(const std::vector<Array>& inputs) {
    const int declared = graph_->outputs.size();
    std::vector<Layer> layers;
    for (const Node& node : graph_->nodes) {
      for (const ValueId id : node.outputs) {
        Check(graph_->outputs.Push(id));
        layers.push_back({&node});
      }
    }
    std::vector<Array> outputs = RunOutputs(inputs);
    graph_->outputs.Truncate(declared);
    std::map<std::string, int> seen;
    for (size_t i = 0; i < layers.size(); ++i) {
      auto& [node, key, output] = layers[i];
      output = std::move(outputs[declared + i]);
      key = Format("%s %s %s #", node->name, node->op->name, ShapeText(output.shape).c_str());
      key += std::to_string(seen[key]++);
    }
    return layers;
  }

  int IndexOf(const Node* node) const { return static_cast<int>(node - graph_->nodes.data()); }

 private:
  const Options options_;
  const MappedFile file_;
  const std::unique_ptr<Module> module_ = NewModule();
  Graph* graph_;
};

void PrintLayers(Side& side, Side& baseline, const std::vector<Array>& inputs) {
  std::map<std::string, Array> expected;
  for (Side::Layer& layer : baseline.RunLayers(inputs))
    expected[layer.key] = std::move(layer.output);
  Table table = DifferenceTable("node");
  int unmatched = 0;
  for (const auto& [node, key, output] : side.RunLayers(inputs)) {
    const auto match = expected.find(key);
    if (match == expected.end()) {
      ++unmatched;
    } else {
      AddDifference(table, Format("%d %s", side.IndexOf(node), node->op->name), node->name, output,
                    match->second);
    }
  }
  table.Print();
  if (unmatched > 0) Print(Format("%d tensors have no counterpart", unmatched));
  Print("");
}

// Prints the layers' errors on the way.
std::vector<Array> RunBaseline(Side& side, const CompareFlags& flags,
                               const std::vector<Array>& inputs) {
  SessionFlags other = {.model = flags.against,
                        .options = {.threads = flags.options.threads},
                        .signature = flags.signature};
  if (Contains(kTargets, flags.against)) {
    other.model = flags.model;
    other.options.target = EnumOf<Target>(kTargets, flags.against);
  }
  Side baseline(other);
  PrintLayers(side, baseline, inputs);
  return baseline.RunOutputs(inputs);
}

// Integers in a file are an output's stored numbers, and floats are the reals they stand for.
std::vector<Array> ReadExpected(const std::string& folder, const std::vector<Array>& outputs) {
  std::vector<Array> arrays;
  arrays.reserve(outputs.size());
  for (const Array& output : outputs) {
    Array& array = arrays.emplace_back(ReadNpy(folder + Format("/%zu.npy", arrays.size())));
    if (!IsFloat(array.encoding.type)) array.encoding.quantization = output.encoding.quantization;
  }
  return arrays;
}

}  // namespace

void CompareCommand(const CompareFlags& flags) {
  Side side(flags);
  const std::vector<Array> inputs = ReadOrMakeInputs(side.module(), flags);
  const std::vector<Array> outputs = side.RunOutputs(inputs);
  const bool is_folder =
      !Contains(kTargets, flags.against) && std::filesystem::is_directory(flags.against);
  if (is_folder && flags.inputs.size() != inputs.size()) {
    Fail(InvalidArgument("give a file for each input that the outputs in %s came from",
                         flags.against.c_str()));
  }
  const std::vector<Array> expected =
      is_folder ? ReadExpected(flags.against, outputs) : RunBaseline(side, flags, inputs);
  if (expected.size() != outputs.size()) {
    Fail(InvalidArgument("the models have %zu and %zu outputs", outputs.size(), expected.size()));
  }
  Table table = DifferenceTable("output");
  double worst = 0;
  for (int i = 0; i < static_cast<int>(outputs.size()); ++i) {
    worst = std::max(worst, AddDifference(table, std::to_string(i), side.output(i).name, outputs[i],
                                          expected[i]));
  }
  table.Print();
  if (flags.tolerance && !(worst <= *flags.tolerance)) {
    Fail(InvalidArgument("a relative error of %.3g is above the tolerance of %g", worst,
                         *flags.tolerance));
  }
}

}  // namespace linnet::cli
