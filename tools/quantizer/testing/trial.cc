#include "tools/quantizer/testing/trial.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "ops/matmul.h"
#include "tools/format/writer.h"
#include "tools/graph/evaluator.h"
#include "tools/io/npy.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/pack.h"
#include "tools/quantizer/relative_error.h"

namespace linnet {

Trial::Trial(const Module& source, int samples, float magnitude, Shape shape)
    : optimized_(Optimize(source)), magnitude_(magnitude), shape_(shape) {
  if (shape.empty()) shape_ = source.graphs[0]->values[source.graphs[0]->inputs[0]].shape;
  // WriteNpy waits for the disk, so it only provides the header.
  const Array first = NextInput();
  WriteNpy(folder_ / "header", first);
  std::string header = folder_.Read("header");
  header.resize(header.size() - first.bytes.size());
  for (int i = 0; i < samples; ++i) {
    std::ofstream(folder_ / (std::to_string(i) + ".npy")) << header << AsText(NextInput().bytes);
  }
}

Array Trial::NextInput() {
  return {shape_, random_.Numbers(shape_.Elements(), -magnitude_, magnitude_)};
}

const Module& Trial::Lower(QuantizeOptions options) {
  options.samples = folder_.path();
  return LowerWithoutSamples(options);
}

const Module& Trial::LowerWithoutSamples(const QuantizeOptions& options) {
  const Quantized quantized = Quantize(*optimized_.module, options);
  file_ = AsText(Serialize(*quantized.module));
  report_.clear();
  for (const std::string& line : quantized.report) report_ += line + "\n";
  return model_.emplace(Check(Model::CopyMemory(file_.data(), file_.size()))).module();
}

double Trial::FreshError() {
  Evaluator wide(*optimized_.module), narrow(model_->module());
  std::vector<quantizer::RelativeError> errors(wide.session().output_count());
  for (int run = 0; run < 8; ++run) {
    const std::vector<Array> inputs = {NextInput()};
    const std::vector<Array> expected = wide.Run(inputs), actual = narrow.Run(inputs);
    for (size_t i = 0; i < errors.size(); ++i) errors[i].Add(expected[i], actual[i]);
  }
  return std::ranges::max(errors, {}, &quantizer::RelativeError::value).value();
}

double Trial::SizeRatio() const {
  return static_cast<double>(file_.size()) / Serialize(*PackWeights(*optimized_.module)).size();
}

ValueId DenseByDetour(Network& net, ValueId x, int outputs, float gain, float offset) {
  const int depth = net.shape(x).back();
  const float limit = 2 / std::sqrt(static_cast<float>(depth)) / gain;
  const std::vector<float> weights = net.Numbers(outputs * depth, -limit, limit);
  std::vector<float> bias(outputs);
  for (size_t i = 0; i < weights.size(); ++i) bias[i / depth] -= weights[i] * offset;
  // The relu keeps the optimizer from undoing the detour.
  x = net.Relu(net.Apply(x, Step::Unary(StepKind::kAffine, gain, offset)));
  return net.b.Add(FullyConnected{}, {x, net.b.AddConstant({outputs, depth}, weights),
                                      net.b.AddConstant({outputs}, bias)});
}

std::string LayersOf(const Module& module) {
  const Graph& graph = *module.graphs[0];
  std::string letters;
  for (const Node& node : graph.nodes) {
    const std::optional<Layer> layer = Layer::Of(&node);
    if (!layer) continue;
    letters += graph.values[layer->x].is_quantized()         ? 'b'
               : node.allow_fp16                             ? 'h'
               : graph.values[layer->weights].is_quantized() ? 'w'
                                                             : 'f';
  }
  return letters;
}

}  // namespace linnet
