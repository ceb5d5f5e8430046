#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "runtime/files/cache_folder.h"
#include "runtime/files/hash.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/recipe.h"
#include "tests/fuzz/run_model.h"
#include "tests/fuzz/small_machine.h"
#include "tests/reliability/samples.h"
#include "tools/format/writer.h"
#include "tools/importers/common/memory_limit.h"
#include "tools/importers/onnx/import.h"
#include "tools/importers/paddle/import.h"
#include "tools/importers/tflite/import.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"
#include "tools/io/npz.h"
#include "tools/optimizer/optimize.h"
#include "tools/optimizer/pack.h"
#include "tools/optimizer/proof.h"

namespace linnet {
namespace {

// Gives the file's path.
std::string Save(const std::string& name, std::string_view contents) {
  std::string path = FuzzFolder() + "/" + name;
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

void UseModel(std::string_view file) {
  Random random(Hash(std::as_bytes(std::span(file))));
  RunModel(Check(Model::CopyMemory(file.data(), file.size())), random);
}

bool IsQuickToProve(const Module& module) {
  return module.graphs.size() == 1 &&
         std::ranges::all_of(module.graphs[0]->values, [](const Value& value) {
           return value.shape.IsKnown() && value.shape.Elements() <= 1000;
         });
}

// The converter's steps, and then a run of what it wrote.
void ConvertAndRun(decltype(ImportOnnx) import, const std::string& path) {
  MemoryLimit limit;
  const std::unique_ptr<Module> imported =
      import(path, {.allow_custom_ops = true, .memory_limit = &limit});
  const Module& source = *imported;
  const Optimized optimized = Optimize(source);
  const std::vector<std::byte> file = Serialize(*PackWeights(*optimized.module));
  Random random(Hash(file));
  RunModel(OpenBytes(file), random);
  if (IsQuickToProve(source)) Prove(source, optimized);
}

void UseTflite(std::string_view file) {
  ConvertAndRun(ImportTflite, Save("model.tflite", IsRecipe(file) ? TfliteFromRecipe(file) : file));
}

void UseOnnx(std::string_view file) {
  ConvertAndRun(ImportOnnx, Save("model.onnx", IsRecipe(file) ? OnnxFromRecipe(file) : file));
}

void UsePaddle(std::string_view file) {
  if (IsRecipe(file)) return UsePaddle(PaddleFromRecipe(file));
  const size_t end = std::min(file.find(kPaddleSeparator), file.size());
  Save("model.pdiparams", file.substr(std::min(end + kPaddleSeparator.size(), file.size())));
  ConvertAndRun(ImportPaddle, Save("model.pdmodel", file.substr(0, end)));
}

void UseArrays(std::string_view file) {
  if (IsNpy(file)) {
    ToEncoding(ParseNpy(file), {DType::kInt8, {0.5}});
  } else {
    ReadNpz(Save("arrays.npz", file));
  }
}

// A model, and the one entry that it keeps in the cache.
struct CachedModel {
  static const CachedModel& Get() {
    static const CachedModel model;
    return model;
  }

  CachedModel() {
    Run();
    name = std::filesystem::directory_iterator(folder)->path().filename();
    key = std::stoull(name, nullptr, 16);
    file = ReadWholeFile(folder + "/" + name);
    payload = AsText(Check(ReadCacheEntry(folder.c_str(), key)).bytes());
  }

  std::vector<Array> Run() const {
    Session session = sample.Open({.threads = 1, .cache_folder = folder.c_str()});
    return RunSession(session, sample.inputs);
  }

  const Sample sample = Classifier(DType::kFloat32, 4);
  const std::string folder = FuzzFolder() + "/cache";
  const std::vector<Array> expected = Run();
  std::string name, file, payload;
  uint64_t key;
};

// The bytes are tried as the entry's file, which must change no result, and then as its payload,
// with a hash that fits, which may.
void UseCacheEntry(std::string_view file) {
  const CachedModel& model = CachedModel::Get();
  Save("cache/" + model.name, file);
  if (!SameBits(model.Run(), model.expected)) {
    throw std::logic_error("a damaged entry changed the results");
  }
  const std::span<const std::byte> payload = std::as_bytes(std::span(file));
  Check(WriteCacheEntry(model.folder.c_str(), model.key, {&payload, 1}));
  if (!SameBits(model.Run(), model.expected)) Fail(InvalidArgument("the weights are others"));
}

std::string MutateTflite(std::string_view file, Random& random) {
  return IsRecipe(file) ? MutateText(file, random) : MutateWords(file, random);
}

std::string MutateOnnx(std::string_view file, Random& random) {
  return IsRecipe(file) ? MutateText(file, random) : MutateProtobuf(file, random);
}

std::string MutatePaddle(std::string_view file, Random& random) {
  if (IsRecipe(file)) return MutateText(file, random);
  const size_t end = std::min(file.find(kPaddleSeparator), file.size());
  const std::string program(file.substr(0, end)), parameters(file.substr(end));
  if (random.OneIn(8)) return program + MutateWords(parameters, random);
  return (file.starts_with('{') ? MutateText : MutateProtobuf)(program, random) + parameters;
}

std::string MutateArrays(std::string_view file, Random& random) {
  return (IsNpy(file) && random.OneIn(2) ? MutateText : MutateWords)(file, random);
}

}  // namespace

bool FuzzTarget::Accepts(std::string_view file) const {
  try {
    const SmallMachine machine;
    use(file);
    return true;
  } catch (const Error&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

std::span<const FuzzTarget> FuzzTargets() {
  static constexpr FuzzTarget kTargets[] = {
      {"lnt", UseModel, MutateWords},       {"graph", UseModel, MutateGraph, false},
      {"tflite", UseTflite, MutateTflite},  {"onnx", UseOnnx, MutateOnnx},
      {"paddle", UsePaddle, MutatePaddle},  {"numpy", UseArrays, MutateArrays},
      {"cache", UseCacheEntry, MutateWords}};
  return kTargets;
}

std::pair<std::string, std::string> ValidCacheEntry() {
  return {CachedModel::Get().file, CachedModel::Get().payload};
}

const std::string& FuzzFolder() {
  static const struct Folder {
    Folder() {
      if (mkdtemp(path.data()) == nullptr) std::abort();
    }
    ~Folder() { std::filesystem::remove_all(path); }

    std::string path = std::filesystem::temp_directory_path() / "linnet-fuzz-XXXXXX";
  } folder;
  return folder.path;
}

std::string ReadWholeFile(const std::string& path) {
  return ParseFile(path, [](std::string_view contents) { return std::string(contents); });
}

}  // namespace linnet
