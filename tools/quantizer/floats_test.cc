// The two precisions that leave tensors floats.

#include <gtest/gtest.h>

#include <cmath>

#include "ops/indexing.h"
#include "tools/graph/evaluator.h"
#include "tools/optimizer/generated_inputs.h"
#include "tools/quantizer/rebuilder.h"
#include "tools/quantizer/relative_error.h"
#include "tools/quantizer/testing/trial.h"

namespace linnet {
namespace {

const QuantizeOptions kFp16 = {.precision = DType::kFloat16};
const QuantizeOptions kWeights = {.int8_weights = true};

const Module& Perceptron(Network& net) {
  const ValueId hidden = net.Relu(net.Dense(net.Input({4, 256}), 256));
  return net.Finish({net.Dense(hidden, 256)});
}

// Four layers, with the tensor between the middle two multiplied by `gain` and moved by `offset`.
const Module& Detour(Network& net, float gain, float offset = 0) {
  const ValueId x = net.Dense(net.Relu(net.Dense(net.Input({4, 32}), 32)), 32);
  return net.Finish({net.Dense(net.Relu(DenseByDetour(net, x, 32, gain, offset)), 8)});
}

// The module as a device with fp16 storage runs it: marked nodes round what they write.
std::unique_ptr<Module> StoringHalves(const Module& module, bool mark_all) {
  quantizer::Rebuilder rebuilder(module);
  for (const Node& node : module.graphs[0]->nodes) {
    const ValueId output = node.outputs[0], exact = rebuilder.Twin(output, DType::kFloat32);
    const ValueId stored =
        rebuilder.Twin(output, node.allow_fp16 || mark_all ? DType::kFloat16 : DType::kFloat32);
    rebuilder.Add(node, InputsOf(node), {exact});
    rebuilder.Convert(node, exact, {}, stored);
    rebuilder.Convert(node, stored, {}, output);
  }
  return rebuilder.Finish();
}

TEST(Fp16, HalvesTheFileAndMarksEveryLayer) {
  Network net;
  Trial trial(Perceptron(net), 4);
  EXPECT_EQ(LayersOf(trial.Lower(kFp16)), "hh");
  EXPECT_NEAR(trial.SizeRatio(), 0.5, 0.02);
  EXPECT_LT(trial.FreshError(), 1e-3);
  EXPECT_TRUE(Mentions(trial.report(), "Calibrated on 3 samples, and held 1 out"));
  EXPECT_EQ(LayersOf(trial.LowerWithoutSamples(kFp16)), "hh");
  EXPECT_TRUE(Mentions(trial.report(), "on generated inputs"));
}

TEST(Fp16, KeepsWhatOverflowsInFp32) {
  Network net;
  const Module& source = Detour(net, 1e6);
  Trial trial(source, 8);
  const std::vector<Array> inputs = GeneratedInputs(*source.graphs[0], 5)[0];
  const std::vector<Array> expected = Evaluator(source).Run(inputs);
  for (const bool with_samples : {true, false}) {
    const Module& result = with_samples ? trial.Lower(kFp16) : trial.LowerWithoutSamples(kFp16);
    EXPECT_EQ(LayersOf(result), "hffh");
    EXPECT_TRUE(Mentions(trial.report(), "kept wider for its range"));
    EXPECT_LT(Difference(expected, Evaluator(*StoringHalves(result, false)).Run(inputs)), 3e-3);
    EXPECT_GT(Difference(expected, Evaluator(*StoringHalves(result, true)).Run(inputs)), 0.1);
  }
}

TEST(Fp16, FindsAnOverflowThatOnlyTheSamplesCause) {
  Network net;
  Trial trial(Detour(net, 300), 8, 1000);
  EXPECT_EQ(LayersOf(trial.LowerWithoutSamples(kFp16)), "hhhh");
  EXPECT_EQ(LayersOf(trial.Lower(kFp16)), "hffh");
}

TEST(Fp16, FindsASumThatItsActivationHides) {
  Network net;
  ValueId x = net.Apply(net.Dense(net.Input({4, 32}), 32), Step::Unary(StepKind::kAffine, 5e4));
  x = net.Apply(x, Step::Unary(StepKind::kClamp, 0, 6));
  Trial trial(net.Finish({net.Dense(x, 8)}), 8);
  EXPECT_EQ(LayersOf(trial.Lower(kFp16)), "fh");
}

TEST(Fp16, KeepsWhatLosesItsDigitsInFp32) {
  for (const auto& [gain, offset] : {std::pair(1.f, 1000.f), std::pair(1e-7f, 0.f)}) {
    Network net;
    Trial trial(Detour(net, gain, offset), 8);
    EXPECT_EQ(LayersOf(trial.Lower(kFp16)), "hffh") << gain;
    EXPECT_EQ(LayersOf(trial.LowerWithoutSamples(kFp16)), "hffh") << gain;
    EXPECT_TRUE(Mentions(trial.report(), "kept wider: "));
  }
}

// No layer is off by much, but each of these magnifies the error that it is given.
const Module& Chaotic(Network& net, int layers) {
  ValueId x = net.Input({16, 64});
  for (int i = 0; i < layers; ++i) {
    x = net.Apply(net.Apply(net.Dense(x, 64), Step::Unary(StepKind::kAffine, 2.5f)),
                  Step::Unary(StepKind::kSin));
  }
  return net.Finish({x});
}

TEST(Fp16, FindsErrorsThatAddUpWithoutSamples) {
  Network net;
  Trial trial(Chaotic(net, 9), 0);
  const std::vector<Array> inputs = {trial.NextInput()};
  const std::vector<Array> expected = Evaluator(*Optimize(net.b.module()).module).Run(inputs);
  const auto error_of = [&](const Module& result) {
    quantizer::RelativeError error;
    error.Add(expected[0], Evaluator(*StoringHalves(result, false)).Run(inputs)[0]);
    return error.value();
  };
  EXPECT_GT(error_of(trial.LowerWithoutSamples({.precision = DType::kFloat16, .max_error = 9})),
            0.05);
  const Module& result = trial.LowerWithoutSamples(kFp16);
  EXPECT_LT(error_of(result), 0.02);
  EXPECT_TRUE(LayersOf(result).starts_with("ff")) << LayersOf(result);
  EXPECT_TRUE(LayersOf(result).ends_with("hhh")) << LayersOf(result);
}

TEST(Fp16, IsLenientOnNoiseUnlessALimitIsGiven) {
  Network net;
  Trial trial(Chaotic(net, 5), 0);
  EXPECT_EQ(LayersOf(trial.LowerWithoutSamples(kFp16)), "hhhhh") << trial.report();
  EXPECT_NE(LayersOf(trial.LowerWithoutSamples({.precision = DType::kFloat16, .max_error = 0.02})),
            "hhhhh")
      << trial.report();
}

TEST(Int8Weights, AreRefusedWithoutSamplesWhereErrorsAddUp) {
  Network net;
  Trial trial(Chaotic(net, 14), 0);
  EXPECT_TRUE(Mentions(ErrorOf([&] { trial.LowerWithoutSamples(kWeights); }), "cannot be met"));
}

TEST(Int8Weights, QuarterTheFile) {
  Network net;
  Trial trial(Perceptron(net), 4);
  EXPECT_EQ(LayersOf(trial.LowerWithoutSamples(kWeights)), "ww");
  EXPECT_TRUE(Mentions(trial.report(), "on generated inputs"));
  EXPECT_NEAR(trial.SizeRatio(), 0.26, 0.01);
  EXPECT_LT(trial.FreshError(), 0.01);
  EXPECT_EQ(LayersOf(trial.Lower({.precision = DType::kFloat16, .int8_weights = true})), "hh");
  EXPECT_NEAR(trial.SizeRatio(), 0.26, 0.01);
}

TEST(Int8Weights, CorrectTheBiasWithSamples) {
  Network net;
  const ValueId x = net.Apply(net.Input({16, 64}), Step::WithImmediate(StepKind::kMax, 0.8f));
  Trial trial(net.Finish({net.Dense(x, 64)}));
  trial.LowerWithoutSamples(kWeights);
  const double uncorrected = trial.FreshError();
  trial.Lower(kWeights);
  EXPECT_LT(trial.FreshError(), uncorrected / 4);
}

TEST(Int8Weights, ShrinkATableOfEmbeddings) {
  Network net;
  const ValueId rows =
      net.b.Add(Gather{}, {net.Constant({1000, 128}), net.Input({1, 6}, DType::kInt64)});
  const Module& source = net.Finish({net.Dense(rows, 16)});
  Trial trial(source, 0);
  const Module& result = trial.LowerWithoutSamples(kWeights);
  EXPECT_NEAR(trial.SizeRatio(), 0.26, 0.01);
  const std::vector<Array> inputs = {{Shape{1, 6}, std::vector<int64_t>{0, 9, 99, 999, 5, 500}}};
  EXPECT_LT(Difference(Evaluator(source).Run(inputs), Evaluator(result).Run(inputs)), 0.01);
}

}  // namespace
}  // namespace linnet
