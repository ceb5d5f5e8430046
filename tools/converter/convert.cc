#include "tools/converter/convert.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>

#include "runtime/api/linnet.h"
#include "runtime/files/atomic_file.h"
#include "tools/converter/source_format.h"
#include "tools/format/writer.h"
#include "tools/importers/common/memory_limit.h"
#include "tools/importers/onnx/import.h"
#include "tools/importers/paddle/import.h"
#include "tools/importers/tflite/import.h"
#include "tools/io/format.h"
#include "tools/io/labels.h"
#include "tools/optimizer/optimize.h"
#include "tools/optimizer/pack.h"
#include "tools/optimizer/proof.h"
#include "tools/quantizer/quantize.h"

namespace linnet {
namespace {

void Say(const std::function<void(std::string_view)>& sink, const std::string& line) {
  if (sink) sink(line);
}

bool LowersPrecision(const ConvertOptions& options) {
  return options.precision != ConvertPrecision::kDefault || options.int8_weights;
}

QuantizeOptions QuantizeOptionsOf(const ConvertOptions& options) {
  const DType precision = options.precision == ConvertPrecision::kInt8   ? DType::kInt8
                          : options.precision == ConvertPrecision::kFp16 ? DType::kFloat16
                                                                         : DType::kFloat32;
  return {precision, options.int8_weights, options.samples, options.max_error, options.progress};
}

void CheckOptions(const ConvertOptions& options) {
  if (!LowersPrecision(options) && (!options.samples.empty() || options.max_error)) {
    Fail(InvalidArgument("--samples and --max-error need --precision or --weights"));
  }
  struct stat source = {}, output = {};
  if (stat(options.source.c_str(), &source) == 0 && stat(options.output.c_str(), &output) == 0 &&
      source.st_dev == output.st_dev && source.st_ino == output.st_ino) {
    Fail(InvalidArgument("the output would overwrite the source, %s", options.source.c_str()));
  }
  const auto usable = [](float deviation) { return std::isnormal(deviation); };
  if (options.deviation && !std::ranges::all_of(*options.deviation, usable)) {
    Fail(InvalidArgument("a deviation must be a finite number other than zero"));
  }
}

std::unique_ptr<Module> Import(const ConvertOptions& options) {
  const SourceFormat format = DetectFileFormat(options.source);
  Say(options.progress, Format("Reading the %s model", NameOf(format)));
  const auto import = format == SourceFormat::kTflite ? ImportTflite
                      : format == SourceFormat::kOnnx ? ImportOnnx
                                                      : ImportPaddle;
  return import(options.source, options.import);
}

void AddMetadata(const ConvertOptions& options, Module& module) {
  if (!options.labels.empty()) {
    const Builder builder(module, *module.graphs[0]);
    module.labels.Truncate(0);
    for (const std::string& label : ReadLabels(options.labels)) {
      Check(module.labels.Push(builder.CopyText(label)));
    }
  }
  if (!options.mean && !options.deviation && !options.bgr) return;
  if (module.graphs[0]->inputs.empty()) Fail(InvalidArgument("the model has no input for pixels"));
  auto* image = std::ranges::find(module.normalizations, 0, &ImageNormalization::input);
  if (image == module.normalizations.end()) {
    Check(module.normalizations.Push({}));
    image = &module.normalizations.back();
  }
  if (options.mean) std::ranges::copy(*options.mean, image->mean);
  if (options.deviation) std::ranges::copy(*options.deviation, image->deviation);
  image->bgr = options.bgr;
}

int NodeCount(const Module& module) {
  int count = 0;
  for (const Graph* graph : module.graphs) count += graph->nodes.size();
  return count;
}

std::string Summary(const Proof& proof) {
  if (!proof.skipped.empty()) return "Not checked, since " + proof.skipped;
  return Format(
      "Checked %d tensors against the source's graph; floats differ by at most %.1e of their scale",
      proof.tensors, proof.worst_float_error);
}

// The file of a module, with as many of its weights packed as keep it within a tenth of its source.
// A source whose weights had to grow, such as a sparse one, counts as large as they have become.
std::vector<std::byte> PackedFile(const Module& module, size_t source_bytes) {
  // Alignment moves the constants that follow one that shrinks.
  constexpr size_t kSlack = 1024;
  const auto limit_for = [](size_t bytes) { return bytes + bytes / 10; };
  std::vector<std::byte> file = Serialize(*PackWeights(module));
  if (file.size() <= limit_for(source_bytes)) return file;
  const size_t limit = limit_for(std::max(source_bytes, ConstantBytes(module)));
  if (file.size() <= limit) return file;
  return Serialize(*PackWeights(module, file.size() - limit + kSlack));
}

// An importer takes a source's word for some shapes, which folding may then contradict.
void WriteIfValid(std::span<const std::byte> file, const std::string& path) {
  const Result<Model> model = Model::OpenMemory(file.data(), file.size());
  if (!model.ok()) Fail(model.status().In("the converted model would not open"));
  Check(WriteFileAtomically(path.c_str(), std::span(&file, 1)));
}

void RunSteps(const ConvertOptions& options) {
  const std::unique_ptr<Module> source = Import(options);
  AddMetadata(options, *source);

  Say(options.progress, "Optimizing");
  Optimized optimized = Optimize(*source);
  std::vector<std::string> report = {
      Format("Optimized %d nodes into %d", NodeCount(*source), NodeCount(*optimized.module))};
  if (options.check) {
    Say(options.progress, "Checking against the source's graph");
    report.push_back(Summary(Prove(*source, optimized)));
  }

  if (LowersPrecision(options)) {
    const Quantized quantized = Quantize(*optimized.module, QuantizeOptionsOf(options));
    WriteIfValid(Serialize(*quantized.module), options.output);
    report.insert(report.end(), quantized.report.begin(), quantized.report.end());
  } else {
    WriteIfValid(PackedFile(*optimized.module, options.import.memory_limit->source_bytes()),
                 options.output);
  }
  for (const std::string& line : report) Say(options.report, line);
  Say(options.report, "Wrote " + options.output);
}

}  // namespace

void Convert(const ConvertOptions& options) {
  CheckOptions(options);
  MemoryLimit limit;
  ConvertOptions limited = options;
  limited.import.memory_limit = &limit;
  try {
    RunSteps(limited);
  } catch (const Error& error) {
    if (error.code() != StatusCode::kOutOfMemory) throw;
    Fail(Status::Error(error.code(),
                       "out of memory, or past the limit of %zu MiB for graphs and constants (%d "
                       "MiB, plus %d times the source's size)",
                       limit.bytes() >> 20, MemoryLimit::kBaseMebibytes,
                       MemoryLimit::kBytesPerSourceByte));
  }
}

}  // namespace linnet
