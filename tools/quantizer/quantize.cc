#include "tools/quantizer/quantize.h"

#include <algorithm>

#include "tools/io/format.h"
#include "tools/optimizer/pack.h"
#include "tools/quantizer/fp16.h"
#include "tools/quantizer/guard.h"
#include "tools/quantizer/int8.h"
#include "tools/quantizer/report.h"
#include "tools/quantizer/weights_only.h"

namespace linnet {
namespace quantizer {
namespace {

constexpr double kInt8Limit = 0.1, kFp16Limit = 0.02;
// One generated input is too rough a guide to cost a model speed, until its error is so many times
// the default limit.
constexpr double kLeniencyOnNoise = 2.5;
// A detector finds nothing in noise, and its scores then have no spread to go by.
constexpr double kLeastScoreSpreadOnNoise = 0.05;
constexpr size_t kLeastInt8Samples = 16, kLeastSamples = 4;
// One sample in so many is held out, up to a number that bounds the guard's time and memory.
constexpr size_t kHeldOutEvery = 4, kMostHeldOut = 25;

class Quantizer {
 public:
  Quantizer(const Module& module, const QuantizeOptions& options)
      : source_(module),
        options_(options),
        progress_(options.progress ? options.progress : [](std::string_view) {}),
        limit_(options.max_error.value_or(
            options.precision == DType::kInt8 || options.int8_weights ? kInt8Limit : kFp16Limit)),
        leniency_(has_samples() || options.max_error ? 1 : kLeniencyOnNoise) {}

  Quantized Run() {
    Calibrate();
    const bool fp16 = options_.precision == DType::kFloat16;
    if (options_.precision == DType::kInt8) {
      ApplyInt8();
    } else if (options_.int8_weights) {
      auto scheme =
          std::make_unique<WeightsScheme>(source_, has_samples() ? &statistics_ : nullptr);
      const Selection all = scheme->Candidates();
      // fp16 needs a part of the limit too.
      Apply(std::move(scheme), all, {"int8", "weights", &NodeWork::weights, 0.5},
            fp16 ? 0.8 * limit_ : limit_);
    }
    if (fp16) {
      auto scheme = std::make_unique<Fp16Scheme>(current(), statistics_, work_);
      const Selection in_range = scheme->InRange();
      Apply(std::move(scheme), in_range, {"fp16", "multiply-adds", &NodeWork::multiply_adds, 0},
            limit_);
    }
    std::unique_ptr<Module> packed = PackWeights(current());
    Conclude(*packed);
    return {std::move(packed), std::move(report_)};
  }

 private:
  bool has_samples() const { return !options_.samples.empty(); }
  const Module& current() const { return variants_.empty() ? source_ : *variants_.back(); }

  void Calibrate() {
    const bool int8 = options_.precision == DType::kInt8;
    if (!has_samples() && int8) {
      Fail(InvalidArgument("--precision int8 needs --samples: a folder of at least %zu inputs",
                           kLeastInt8Samples));
    }
    Calibrator calibrator(source_);
    if (!has_samples()) {
      judge_.emplace(source_, std::vector{GenerateSample(source_)}, kLeastScoreSpreadOnNoise);
      calibrator.Add(judge_->samples()[0]);
    } else {
      const std::vector<std::string> paths = ListSamples(options_.samples);
      if (const size_t least = int8 ? kLeastInt8Samples : kLeastSamples; paths.size() < least) {
        Fail(
            InvalidArgument("at least %zu samples are needed (photos, .npy or .npz files), and %s "
                            "has %zu",
                            least, options_.samples.c_str(), paths.size()));
      }
      const size_t count = std::min(paths.size() / kHeldOutEvery, kMostHeldOut);
      std::vector<Sample> held_out;
      for (size_t i = 0; i < paths.size(); ++i) {
        if (i % 50 == 0) progress_(Format("Calibrating: %zu of %zu samples", i, paths.size()));
        Sample sample = ReadSample(source_, paths[i]);
        if ((i + 1) * count / paths.size() > held_out.size()) {
          held_out.push_back(std::move(sample));
        } else {
          calibrator.Add(sample);
          calibration_.push_back(paths[i]);
        }
      }
      judge_.emplace(source_, std::move(held_out));
      report_.push_back(Format("Calibrated on %zu samples, and held %zu out to measure the error",
                               paths.size() - count, count));
    }
    statistics_ = calibrator.Finish();
    work_ = WorkOf(source_, judge_->samples()[0]);
  }

  void ApplyInt8() {
    progress_("Choosing scales and rounding the weights");
    const ForEachSample samples = [&](const auto& visit) {
      for (const std::string& path : calibration_) visit(ReadSample(source_, path));
    };
    auto scheme = std::make_unique<Int8Scheme>(source_, statistics_, samples, *judge_);
    const Selection all = scheme->Candidates();
    const Aim aim = {"int8", "multiply-adds", &NodeWork::multiply_adds, 0.5};
    if (Apply(std::move(scheme), all, aim, limit_) != all) HalveTheRest(samples);
  }

  // What int8 left in floats takes fp16, as far as the rest of the limit allows.
  void HalveTheRest(const ForEachSample& samples) {
    progress_("Checking fp16 for the layers that were kept wider");
    const Module& mixed = current();
    Calibrator calibrator(mixed);
    samples([&](const Sample& sample) { calibrator.Add(sample); });
    const std::vector<NodeWork> work = WorkOf(mixed, judge_->samples()[0]);
    auto scheme = std::make_unique<Fp16Scheme>(mixed, calibrator.Finish(), work);
    const Guarded guarded = GuardOutputs(
        *scheme, JudgedPart(mixed, scheme->InRange()), *judge_, limit_,
        [](const Selection&) { return true; }, progress_);
    const Graph& graph = *mixed.graphs[0];
    int layers = 0;
    for (int index = 0; index < graph.nodes.size(); ++index) {
      const Node& node = graph.nodes[index];
      const int input = WeightsInputOf(graph, node);
      layers +=
          guarded.narrow[index] && input >= 0 && !graph.values[node.inputs[input]].is_quantized();
    }
    report_.push_back(Format("  %d of these in fp16, and the others in fp32", layers));
    Adopt(std::move(scheme), guarded);
  }

  // What follows a choice, such as a detector's second stage, has no error to measure.
  Selection JudgedPart(const Module& module, Selection nodes) const {
    if (!has_samples()) return nodes;
    const Graph& graph = *module.graphs[0];
    const std::vector<bool> judged = NodesBehind(graph, JudgedTensors(graph));
    for (size_t node = 0; node < nodes.size(); ++node) nodes[node] = nodes[node] && judged[node];
    return nodes;
  }

  void Adopt(std::unique_ptr<Scheme> scheme, const Guarded& guarded) {
    verdict_ = guarded.verdict;
    variants_.push_back(scheme->Build(guarded.narrow));
    schemes_.push_back(std::move(scheme));
  }

  // Noise can only show that a layer fails outright, or that the model magnifies its errors.
  Guarded GuardOnNoise(const Scheme& scheme, Selection narrow, double limit,
                       const Worthwhile& worthwhile) const {
    const std::vector<double> errors = LayerErrors(scheme, narrow, current(), judge_->samples()[0]);
    for (size_t node = 0; node < narrow.size(); ++node)
      narrow[node] = narrow[node] && errors[node] <= limit;
    const Verdict verdict = judge_->Compare(*scheme.Simulate(narrow));
    if (verdict.error <= leniency_ * limit) return {narrow, verdict};
    progress_(Format("The error on generated inputs is %.3g; finding the layers to keep wider",
                     verdict.error));
    return GuardOutputsQuickly(scheme, narrow, errors, *judge_, limit, worthwhile);
  }

  // `in_range` is the part of the scheme's candidates that the guard may keep narrow. Gives the
  // part that it did.
  Selection Apply(std::unique_ptr<Scheme> scheme, const Selection& in_range, const Aim& aim,
                  double limit) {
    const Selection safe = JudgedPart(source_, in_range);
    Outcome outcome = {*source_.graphs[0], work_, aim, JudgedPart(source_, scheme->Candidates()),
                       safe};
    if (std::ranges::count(outcome.candidates, true) == 0) {
      Fail(InvalidArgument("the model has no float layer to store in %s", aim.precision));
    }
    progress_(Format("Checking %s", aim.precision));
    const auto worthwhile = [&](const Selection& narrow) { return outcome.IsWorthwhile(narrow); };
    const Guarded guarded = has_samples()
                                ? GuardOutputs(*scheme, safe, *judge_, limit, worthwhile, progress_)
                                : GuardOnNoise(*scheme, safe, limit, worthwhile);
    outcome.narrow = guarded.narrow;
    const double most = leniency_ * limit;
    if (guarded.verdict.error > most || (guarded.narrow != safe && !worthwhile(guarded.narrow))) {
      const char* advice = has_samples() ? "" : ". That was on generated inputs; give --samples";
      throw Error(StatusCode::kUnsupported, outcome.Refusal(guarded.verdict.error, most) + advice);
    }
    for (std::string& line : outcome.Lines()) report_.push_back(std::move(line));
    Adopt(std::move(scheme), guarded);
    return guarded.narrow;
  }

  void Conclude(const Module& packed) {
    if (const int others = source_.graphs.size() - 1; others > 0) {
      report_.push_back(
          Format("Left as they were: %d other signatures, branches or loops", others));
    }
    if (!has_samples()) {
      report_.push_back(
          Format("Error: %.3g (limit %g), on generated inputs; --samples measures it on real ones",
                 verdict_.error, leniency_ * limit_));
    } else {
      for (std::string& line : VerdictLines(*source_.graphs[0], verdict_, limit_)) {
        report_.push_back(std::move(line));
      }
    }
    const std::unique_ptr<Module> wide = PackWeights(source_);
    report_.push_back(SizeLine(*wide, packed));
    if (options_.precision == DType::kFloat16) {
      report_.emplace_back("Speed: not measured, since this machine computes fp16 layers in fp32");
    } else {
      report_.push_back(SpeedLine(*wide, packed, judge_->samples()[0]));
    }
  }

  const Module& source_;
  const QuantizeOptions& options_;
  const Progress progress_;
  const double limit_, leniency_;
  std::optional<Judge> judge_;
  std::vector<std::string> calibration_;  // The samples that are not held out.
  Statistics statistics_;
  std::vector<NodeWork> work_;
  std::vector<std::unique_ptr<Scheme>> schemes_;
  std::vector<std::unique_ptr<Module>> variants_;
  Verdict verdict_;
  std::vector<std::string> report_;
};

}  // namespace
}  // namespace quantizer

Quantized Quantize(const Module& module, const QuantizeOptions& options) {
  return quantizer::Quantizer(module, options).Run();
}

}  // namespace linnet
