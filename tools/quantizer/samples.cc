#include "tools/quantizer/samples.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "tools/graph/evaluator.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"
#include "tools/io/npz.h"
#include "tools/io/photo_input.h"
#include "tools/optimizer/generated_inputs.h"

namespace linnet::quantizer {
namespace {

const Value& InputOf(const Module& module, int index) {
  return module.graphs[0]->values[module.graphs[0]->inputs[index]];
}

// An array may leave out a batch of one.
Array AsInput(Array array, const Value& input) {
  if (array.shape.rank() + 1 == input.shape.rank()) {
    Shape batched = {1};
    for (const int32_t dim : array.shape) batched.push_back(dim);
    array.shape = batched;
  }
  if (!std::ranges::equal(input.shape, array.shape,
                          [](int wanted, int given) { return wanted < 0 || wanted == given; })) {
    Fail(InvalidArgument("input %s takes %s, not %s", input.name, ShapeText(input.shape).c_str(),
                         ShapeText(array.shape).c_str()));
  }
  if (IsFloat(array.encoding.type) &&
      std::ranges::any_of(array.Reals(), [](double x) { return std::isnan(x); })) {
    Fail(InvalidArgument("the array for input %s holds a NaN", input.name));
  }
  return ToEncoding(std::move(array), input);
}

// Arrays go by the inputs' names, or in order if numpy.savez had to name them.
std::vector<Array> AsInputs(std::vector<std::pair<std::string, Array>> arrays,
                            const Module& module) {
  std::vector<Array> inputs;
  for (int index = 0; index < module.graphs[0]->inputs.size(); ++index) {
    const Value& input = InputOf(module, index);
    const auto found = std::ranges::find_if(arrays, [&](const auto& named) {
      return named.first == input.name || named.first == "arr_" + std::to_string(index);
    });
    if (found == arrays.end()) Fail(InvalidArgument("it has no array named %s", input.name));
    inputs.push_back(AsInput(found->second, input));
  }
  return inputs;
}

// Stretches numbers from -1 to 1 over the range that bytes are normalized to.
void SpanPixels(const ImageNormalization& pixels, Array& array) {
  if (array.encoding.type != DType::kFloat32) return;
  for (float& x : array.As<float>()) x = (127.5f * (x + 1) - pixels.mean[1]) / pixels.deviation[1];
}

}  // namespace

std::vector<std::string> ListSamples(const std::string& folder) {
  std::vector<std::string> paths;
  try {
    for (std::filesystem::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      const std::string path = entry->path().string();
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (HasPhotoSuffix(path) || path.ends_with(".npy") || path.ends_with(".npz")) {
        paths.push_back(path);
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    Fail(InvalidArgument("cannot list the samples in %s: %s", folder.c_str(),
                         error.code().message().c_str()));
  }
  std::ranges::sort(paths);
  return paths;
}

Sample ReadSample(const Module& module, const std::string& path) {
  if (path.ends_with(".npz")) {
    auto arrays = ReadNpz(path);
    return {path, Within(path, [&] { return AsInputs(std::move(arrays), module); })};
  }
  return {path, {ParseFile(path, [&](std::string_view contents) {
            if (const int count = module.graphs[0]->inputs.size(); count != 1) {
              Fail(InvalidArgument("the model has %d inputs, so a sample is an .npz file", count));
            }
            const Value& input = InputOf(module, 0);
            if (!HasPhotoSuffix(path)) return AsInput(ParseNpy(contents), input);
            return PhotoToInput(ParsePhoto(contents), input, FindNormalization(module, 0));
          })}};
}

Sample GenerateSample(const Module& module) {
  std::string first_failure;
  for (std::vector<Array>& inputs : GeneratedInputs(*module.graphs[0], 1)) {
    for (const ImageNormalization& pixels : module.normalizations) {
      SpanPixels(pixels, inputs[pixels.input]);
    }
    try {
      Evaluator(module).Run(inputs);
      return {"generated inputs", std::move(inputs)};
    } catch (const Error& error) {
      if (first_failure.empty()) first_failure = error.what();
    }
  }
  throw Error(
      StatusCode::kInvalidArgument,
      "the model does not run on generated inputs, so give --samples or --shape: " + first_failure);
}

}  // namespace linnet::quantizer
