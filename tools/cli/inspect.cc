#include <algorithm>
#include <cstdio>

#include "runtime/threads/clock.h"
#include "tools/cli/commands.h"
#include "tools/cli/inputs.h"
#include "tools/cli/json.h"
#include "tools/cli/profile.h"
#include "tools/cli/session.h"
#include "tools/cli/text.h"
#include "tools/cli/words.h"
#include "tools/io/file.h"

namespace linnet::cli {
namespace {

constexpr std::string_view kPage =
#include "tools/cli/page.inc"
    ;

struct Plan {
  std::vector<StepInfo> steps;
  std::string summary;
};

// The plan stops at the first shape that the data decides, until the model has run.
bool MustRunToPlan(const Graph& graph) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
    return node.op->traits.kind == OpKind::kDataDependent ||
           std::any_of(node.outputs.begin(), node.outputs.end(),
                       [&](ValueId id) { return !graph.values[id].shape.IsKnown(); });
  });
}

Plan MakePlan(const Model& model, const Graph& graph, const InspectFlags& flags) {
  constexpr int kMostRuns = 20;
  constexpr double kProfileSeconds = 0.3;
  Options options = OptionsOf(flags);
  options.profile = flags.html.has_value();
  Session session = Check(model.CreateSession(options));
  SetInputs(session, ReadOrMakeInputs(model.module(), flags));
  Profile profile;
  const double end = Now() + kProfileSeconds;
  int runs = 0;
  do {
    Check(options.profile || MustRunToPlan(graph) ? session.Run() : session.Prepare());
    profile.Record(session);
  } while (options.profile && ++runs < kMostRuns && Now() < end);

  double multiply_adds = 0, weight_bytes = 0;
  for (const StepInfo& step : profile.steps()) {
    multiply_adds += static_cast<double>(step.multiply_adds);
    weight_bytes += static_cast<double>(step.weight_bytes);
  }
  return {profile.steps(),
          Format("%d nodes, %.1f MMAC, %s of weights; %s of memory on %s with %d thread%s",
                 graph.nodes.size(), multiply_adds / 1e6, BytesText(weight_bytes).c_str(),
                 BytesText(static_cast<double>(session.memory_used())).c_str(),
                 WordFor(session.target()), session.threads(), session.threads() == 1 ? "" : "s")};
}

void PrintInterface(const Module& module, const Graph& graph) {
  for (int index = 0; index < module.entry_points && module.entry_points > 1; ++index) {
    Print(Format("signature %s%s", module.graphs[index]->name,
                 module.graphs[index] == &graph ? " (shown)" : ""));
  }
  Table table({"", "name", "tensor", "quantization"});
  const auto add = [&](const char* role, ValueId id) {
    const Value& value = graph.values[id];
    const Quantization& quantization = value.quantization;
    table.Add({role, value.name, TensorText(value.type, value.shape),
               value.is_quantized()
                   ? Format("scale %g, zero point %d", quantization.scale, quantization.zero_point)
                   : ""});
  };
  for (const ValueId id : graph.inputs) add("input", id);
  for (const ValueId id : graph.outputs) add("output", id);
  for (const State& state : graph.states) add("state", state.read);
  table.Print();
  for (const auto& [input, mean, deviation, bgr] : module.normalizations) {
    Print(Format("input %d is an image: %s, mean %g,%g,%g, std %g,%g,%g", input,
                 bgr ? "BGR" : "RGB", mean[0], mean[1], mean[2], deviation[0], deviation[1],
                 deviation[2]));
  }
  if (!module.labels.empty()) Print(Format("%d labels", module.labels.size()));
}

void PrintPlan(const Plan& plan) {
  Table table({">node", "op", "kernel", "target", "output", ">MMAC", ">memory", ">weights",
               ">chain", "name"});
  for (const StepInfo& step : plan.steps) {
    table.Add({std::to_string(step.node_index), step.op, KernelText(step), WordFor(step.target),
               TensorText(step.type, step.shape),
               step.multiply_adds == 0
                   ? ""
                   : Format("%.2f", static_cast<double>(step.multiply_adds) / 1e6),
               BytesText(static_cast<double>(step.output_bytes)),
               BytesText(static_cast<double>(step.weight_bytes)),
               step.chain < 0 ? "" : std::to_string(step.chain), step.node});
  }
  Print("");
  table.Print();
  Print("\n" + plan.summary);
}

void WritePage(const std::string& path, const std::string& json) {
  constexpr std::string_view kPlaceholder = "GRAPH_JSON";
  std::string page(kPage);
  page.replace(page.find(kPlaceholder), kPlaceholder.size(), json);
  if (path.empty()) {
    std::fputs(page.c_str(), stdout);
  } else {
    WriteFile(path, page);
  }
}

}  // namespace

void InspectCommand(const InspectFlags& flags) {
  const Model model = OpenVerified(flags.model);
  const Graph& graph = *model.module().graphs[EntryPointOf(model.module(), flags)];
  // Ahead of planning, which may fail for want of the right shapes.
  if (!flags.html) PrintInterface(model.module(), graph);
  const Plan plan = MakePlan(model, graph, flags);
  if (!flags.html) return PrintPlan(plan);
  const std::string title = flags.model.substr(flags.model.rfind('/') + 1);
  WritePage(*flags.html, GraphJson(title, plan.summary, graph, plan.steps));
}

}  // namespace linnet::cli
