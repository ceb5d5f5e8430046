#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "tests/compatibility/features.h"
#include "tests/compatibility/record.h"
#include "tests/kernels/compare.h"
#include "tests/reliability/samples.h"

namespace linnet {
namespace {

std::vector<std::filesystem::path> OldModels() {
  std::vector<std::filesystem::path> paths;
  for (const auto& file : std::filesystem::recursive_directory_iterator("tests/compatibility")) {
    if (file.path().extension() == ".lnt") paths.push_back(file.path());
  }
  return paths;
}

void CheckOutputs(std::filesystem::path path, Target target) {
  const Model model = Check(Model::Open(path.c_str()));
  Check(model.VerifyChecksum());
  std::ifstream record(path.replace_extension(".txt"));
  for (int entry = 0; entry < model.signature_count(); ++entry) {
    const Graph& graph = *model.module().graphs[entry];
    Session session = Check(model.CreateSession(
        {.target = target, .signature = graph.name, .custom_ops = SampleOps()}));
    const std::vector<Array> outputs =
        RunSession(session, ReadTensors(record, graph, graph.inputs));
    const std::vector<Array> expected = ReadTensors(record, graph, graph.outputs);
    const bool fp16 = target != Target::kReference && graph.nodes.back().allow_fp16;
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_EQ(FindDifference(outputs[i], expected[i], {}, fp16), "")
          << path << ", " << graph.name << ", output " << i;
    }
  }
}

TEST(OldFiles, StillGiveTheirOutputs) {
  for (const std::filesystem::path& path : OldModels()) {
    for (const Target target : {Target::kReference, Target::kCpu}) CheckOutputs(path, target);
  }
}

TEST(OldFiles, CoverTheWholeFormat) {
  std::set<std::string> missing = AllFeatures();
  for (const std::filesystem::path& path : OldModels()) {
    const Model model = Check(Model::Open(path.c_str()));
    for (const std::string& feature : FeaturesOf(model.module())) missing.erase(feature);
  }
  for (const std::string& feature : missing) ADD_FAILURE() << "no file has " << feature;
}

TEST(OldFiles, KeepTheirLabelsAndNormalization) {
  const Model model = Check(Model::Open("tests/compatibility/v1/variants.lnt"));
  const Module& module = model.module();
  EXPECT_EQ(std::vector<std::string>(module.labels.begin(), module.labels.end()),
            (std::vector<std::string>{"linnet", "", "Hänfling"}));
  ASSERT_EQ(module.normalizations.size(), 1);
  const ImageNormalization& image = module.normalizations[0];
  EXPECT_EQ(std::to_array(image.mean), (std::array<float, 3>{1, 2, 3}));
  EXPECT_EQ(std::to_array(image.deviation), (std::array<float, 3>{4, 5, 6}));
  EXPECT_TRUE(image.bgr);
}

}  // namespace
}  // namespace linnet
