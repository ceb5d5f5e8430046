#include <cstdio>
#include <fstream>
#include <map>

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/recurrent.h"
#include "ops/resize.h"
#include "ops/selection.h"
#include "ops/shaping.h"
#include "tests/compatibility/features.h"
#include "tests/compatibility/record.h"
#include "tests/kernels/layers.h"
#include "tests/reliability/samples.h"
#include "tools/format/writer.h"
#include "tools/io/file.h"
#include "tools/optimizer/pack.h"

namespace linnet {
namespace {

using Cases = std::vector<std::unique_ptr<Case>>;

// Each case becomes an entry point of `all`.
void WriteCases(const std::string& stem, const Cases& cases,
                std::unique_ptr<Module> all = NewModule()) {
  all->entry_points = cases.size();
  std::ofstream record(stem + ".txt");
  for (const std::unique_ptr<Case>& one : cases) {
    Check(all->graphs.Push(one->module().graphs[0]));
    all->graphs.back()->name = one->name().c_str();
    WriteTensors(record, one->Inputs());
    WriteTensors(record, one->ExpectedOutputs());
  }
  WriteModule(*PackWeights(*all), stem + ".lnt");
}

Cases KnownValues() {
  Cases cases;
  for (const Suite& suite : AllSuites()) {
    if (!std::string_view(suite.name).starts_with("Known")) continue;
    for (int index = 0; index < suite.count; ++index) {
      cases.emplace_back(suite.Make(index))->ExposeEveryResult();
    }
  }
  return cases;
}

// Panels and quads that are only partly filled, in groups, of each type of weights.
Cases PackedLayers() {
  using enum DType;
  const Layer layers[] = {
      {LayerKind::kConv, {1, 2, 2, 14}, 28, {2, 1}, {}, 2},
      {LayerKind::kTransposed, {1, 1, 1, 7}, 15, {1, 2}},
      {LayerKind::kFullyConnected, {1, 7}, 30},
  };
  const LayerTypes all_types[] = {{},
                                  {.weights = kFloat16},
                                  {.weights = kInt8, .per_channel = true},
                                  {kInt8, kInt8, kInt8, true},
                                  {kUint8, kUint8, kUint8},
                                  {kInt16, kInt16, kInt16}};
  Cases cases;
  for (Layer layer : layers) {
    for (const LayerTypes& types : all_types) {
      Case& c = *cases.emplace_back(std::make_unique<Case>("Layer", cases.size()));
      layer.types = types;
      AddLayer(c, layer);
      c.module().graphs[0]->nodes.back().allow_fp16 = types.weights == kFloat16;
      c.Finish();
    }
  }
  return cases;
}

size_t ElementsOf(const Case& one) {
  size_t elements = 0;
  for (const Value& value : one.graph().values) {
    if (value.shape.Elements() <= 0) return 0;
    elements += value.shape.Elements();
  }
  return elements;
}

// For each feature that the folder's files lack, a small case that has it.
Cases Variants(const std::string& folder) {
  std::set<std::string> covered;
  for (const char* name : {"/ops.lnt", "/packings.lnt", "/control_flow.lnt", "/rarities.lnt"}) {
    covered.merge(FeaturesOf(Check(Model::Open((folder + name).c_str())).module()));
  }
  // Fewer elements might give the same results for two values of an attribute.
  constexpr size_t kFewestElements = 40;
  std::multimap<size_t, std::unique_ptr<Case>> by_size;
  for (const Suite& suite : AllSuites()) {
    for (int index = 0; index < suite.count; ++index) {
      std::unique_ptr<Case> one = suite.Make(index);
      const size_t elements = ElementsOf(*one);
      if (one->runs_in_session && elements >= kFewestElements)
        by_size.emplace(elements, std::move(one));
    }
  }
  Cases chosen;
  for (auto& [elements, one] : by_size) {
    const size_t before = covered.size();
    covered.merge(FeaturesOf(one->module()));
    if (covered.size() > before) chosen.emplace_back(std::move(one))->ExposeEveryResult();
  }
  return chosen;
}

std::unique_ptr<Module> WithMetadata() {
  std::unique_ptr<Module> module = NewModule();
  for (const char* label : {"linnet", "", "Hänfling"}) Check(module->labels.Push(label));
  Check(module->normalizations.Push({0, {1, 2, 3}, {4, 5, 6}, true}));
  return module;
}

// What none of the kernels' cases has.
Sample Rarities() {
  Case random("Rarities", 0);
  const std::unique_ptr<Module> module = NewModule();
  Builder b(*module);
  const auto constant = [&](DType type, const Shape& shape, float low = -1, float high = 1) {
    return b.AddConstant(type, shape, random.RandomArray(type, shape, low, high).bytes.data());
  };
  const auto add = [&](const auto& op, const std::vector<ValueId>& inputs,
                       const std::vector<Encoding>& outputs = {{}}) {
    for (const ValueId id : b.AddWithOutputs(op, inputs, outputs)) b.AddOutput("", id);
  };
  using enum DType;
  const Array input = random.RandomArray(kFloat32, {1, 6, 4}, 0, 2);
  const ValueId x = b.AddInput("x", {}, input.shape);
  const ValueId indices = constant(kInt32, {1, 1, 4}, 0, 5),
                updates = constant(kFloat32, {1, 1, 4}, 0, 2);
  add(GatherElements{1}, {x, indices});
  for (const ScatterKind kind : {ScatterKind::kMul, ScatterKind::kMax, ScatterKind::kMin}) {
    add(ScatterElements{1, kind}, {x, indices, updates});
  }
  add(ScatterND{ScatterKind::kAdd}, {x, b.AddConstant<int32_t>({1, 1, 2}, {0, 4}), updates});
  add(TopK{1}, {x, b.AddIntegers({2})}, {kFloat32, kInt32});
  add(Reshape{true}, {constant(kFloat32, {2, 0}), b.AddIntegers({0, 3})});
  add(Resize{.axes = {1, 2},
             .kind = ResizeKind::kCubic,
             .aspect = AspectPolicy::kNotLarger,
             .cubic_coefficient = -0.5f},
      {x, b.AddIntegers({3, 3})});
  add(Recurrent{CellKind::kTanh},
      {x, constant(kFloat32, {4, 4}), kNoValue, constant(kFloat32, {6, 4})}, {{}, {}});
  add(NonMaxSuppression{true},
      {x, constant(kFloat32, {1, 1, 6}), b.AddIntegers({6}), b.AddConstant<float>({}, {0.1})},
      {kInt64});
  for (const bool per_class : {false, true}) {
    add(DetectionPostProcess{3, 5, per_class ? 1 : 2, 1, per_class, 0.1, 0.5},
        {x, constant(kFloat32, {1, 6, 4}), constant(kFloat32, {6, 4}, 0.1, 1)}, {{}, {}, {}, {}});
  }
  for (const DType type : {kFloat64, kUint16, kUint32, kUint64}) {
    add(Elementwise{{Step::Binary(StepKind::kMul, 1)}},
        {constant(type, {4}, 1, 200), constant(type, {4}, 1, 200)}, {type});
  }
  return {Serialize(*module), {input}};
}

void WriteSample(const std::string& stem, const Sample& sample) {
  WriteFile(stem + ".lnt", AsText(sample.file));
  Session session = sample.Open({.target = Target::kReference});
  std::ofstream record(stem + ".txt");
  WriteTensors(record, sample.inputs);
  WriteTensors(record, RunSession(session, sample.inputs));
}

}  // namespace
}  // namespace linnet

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
    return 1;
  }
  const std::string folder = argv[1];
  linnet::WriteCases(folder + "/ops", linnet::KnownValues());
  linnet::WriteCases(folder + "/packings", linnet::PackedLayers());
  linnet::WriteSample(folder + "/control_flow", linnet::ControlFlow());
  linnet::WriteSample(folder + "/rarities", linnet::Rarities());
  linnet::WriteCases(folder + "/variants", linnet::Variants(folder), linnet::WithMetadata());
}
