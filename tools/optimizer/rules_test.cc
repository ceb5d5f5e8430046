// That the rules apply where they should. The random graphs test that they are right.

#include <gtest/gtest.h>

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pooling.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/shaping.h"
#include "tools/optimizer/axes.h"
#include "tools/optimizer/layer.h"
#include "tools/optimizer/optimize.h"
#include "tools/optimizer/pack.h"
#include "tools/optimizer/proof.h"
#include "tools/optimizer/testing/network.h"

namespace linnet {
namespace {

using enum StepKind;

class Rules : public testing::Test, protected Network {
 protected:
  // The ops that are left, once the result has been proved.
  std::string Result(const std::vector<ValueId>& outputs) {
    optimized_ = Optimize(Finish(outputs));
    EXPECT_EQ(Prove(b.module(), optimized_).skipped, "");
    return OpsOf(*optimized_.module);
  }
  const Graph& graph() const { return *optimized_.module->graphs[0]; }
  std::vector<StepKind> EpilogueOf(int node) const {
    std::vector<StepKind> kinds;
    if (const auto layer = Layer::Of(&graph().nodes[node])) {
      for (const Step& step : layer->epilogue) kinds.push_back(step.kind);
    }
    return kinds;
  }

  ValueId FirstConvolution(ValueId x, int outputs, int kernel = 1) {
    return Transposed(Convolution(Transposed(x, kToChannelsLast), outputs, kernel),
                      kToChannelsFirst);
  }
  ValueId With(ValueId x, StepKind kind, float y) { return Apply(x, Step::WithImmediate(kind, y)); }
  ValueId Padded(ValueId x, ValueId fill = kNoValue) {
    return b.Add(Pad{}, {x, b.AddIntegers({0, 1, 1, 0, 0, 1, 1, 0}), fill});
  }
  ValueId Rounded(ValueId x, const Quantization& quantization) {
    return Cast(Cast(x, {DType::kInt8, quantization}), DType::kFloat32);
  }

  Optimized optimized_;
};

TEST_F(Rules, AResidualBlockRunsChannelsLastInTwoNodes) {
  const ValueId x = FirstConvolution(Input({1, 3, 6, 5}), 8, 3);
  const ValueId scaled = Binary(kMul, FirstConvolution(x, 8), Constant({8, 1, 1}));
  const ValueId y = Relu(Binary(kAdd, x, Binary(kAdd, scaled, Constant({8, 1, 1}))));
  EXPECT_EQ(Result({y}), "Transpose Conv Conv Transpose");
  EXPECT_EQ(EpilogueOf(2), (std::vector{kAdd, kClamp}));
}

TEST_F(Rules, AChannelShuffleStaysOnTheLastAxis) {
  const ValueId x = Reshaped(FirstConvolution(Input({1, 3, 6, 5}), 8), {1, 2, 4, 6, 5});
  const ValueId y = FirstConvolution(Reshaped(Transposed(x, {0, 2, 1, 3, 4}), {1, 8, 6, 5}), 4);
  ASSERT_EQ(Result({y}), "Transpose Conv Reshape Transpose Reshape Conv Transpose");
  EXPECT_EQ(graph().nodes[3].As<Transpose>().permutation, (Axes{0, 1, 2, 4, 3}));
}

TEST_F(Rules, FlatteningPermutesTheWeights) {
  const ValueId flat = Reshaped(FirstConvolution(Input({2, 3, 4, 5}), 6), {2, -1});
  const ValueId y = Binary(kAdd, b.Add(MatMul{}, {flat, Constant({120, 7})}), Constant({7}));
  EXPECT_EQ(Result({y}), "Transpose Conv Reshape FullyConnected");
}

TEST_F(Rules, AShapeDoesNotKeepATransposeAlive) {
  const ValueId x = FirstConvolution(Input({-1, 3, -1, -1}), 6);
  const ValueId batch = b.Add(Gather{}, {b.Add(ShapeOf{}, {x}, DType::kInt64), b.AddIntegers({0})});
  const ValueId target = b.Add(Concat{}, {batch, b.AddIntegers({6, -1})});
  EXPECT_EQ(Result({Transposed(b.Add(Reshape{}, {x, target}), {0, 2, 1})}),
            "Transpose Conv Reshape");
}

TEST_F(Rules, ATransposeOfOpenSizesDoesNotPassBetweenOperandsForever) {
  const ValueId row = Transposed(Input({2, -1, 1}), {0, 2, 1});
  EXPECT_EQ(Result({Binary(kAdd, row, Input({2, 1, -1}))}), "Reshape Elementwise");
}

TEST_F(Rules, DecomposedActivationsBecomeOneStep) {
  ValueId x = Convolution(Input({1, 4, 4, 3}), 8);
  x = With(Binary(kMul, x, Apply(With(x, kAdd, 3), Step::Unary(kClamp, 0, 6))), kDiv, 6);
  x = Convolution(x, 8, 3);
  x = Convolution(Binary(kMul, Apply(x, Step::Unary(kSigmoid)), x), 8, 3);
  const ValueId gate = With(Apply(With(x, kDiv, 1.4142135f), Step::Unary(kErf)), kAdd, 1);
  ASSERT_EQ(Result({Binary(kMul, With(x, kMul, .5f), gate)}), "Conv Conv Conv");
  EXPECT_EQ(EpilogueOf(0), std::vector{kHardSwish});
  EXPECT_EQ(EpilogueOf(1), std::vector{kSwish});
  EXPECT_EQ(EpilogueOf(2), std::vector{kGelu});
}

TEST_F(Rules, ADecomposedLayerNormBecomesOneNode) {
  const Reduce mean = {ReduceKind::kMean, {2}};
  const ValueId x = Input({1, 5, 8});
  const ValueId d = Binary(kSub, x, b.Add(mean, {x}));
  const ValueId variance = With(b.Add(mean, {With(d, kPow, 2)}), kAdd, 1e-5f);
  const ValueId y = Binary(kDiv, d, Apply(variance, Step::Unary(kSqrt)));
  EXPECT_EQ(Result({Binary(kAdd, Binary(kMul, y, Constant({8})), Constant({8}))}), "LayerNorm");
}

TEST_F(Rules, AnOffsetFoldsIntoTheNextLayerUnlessThatPads) {
  const ValueId x = Input({1, 4, 4, 3});
  EXPECT_EQ(Result({Convolution(With(x, kAdd, 1), 4, 1), Convolution(With(x, kAdd, 2), 4, 3)}),
            "Conv Elementwise Conv");
}

TEST_F(Rules, ZerosJoinAMaxPoolOnlyWhereNothingIsNegative) {
  const ValueId x = Input({1, 5, 5, 2});
  const Pool pool = {PoolKind::kMax, {3, 3}};
  const ValueId lowest = b.AddConstant<float>({}, {-kInfinity});
  EXPECT_EQ(Result({b.Add(pool, {Padded(x)}), b.Add(pool, {Padded(Relu(x))}),
                    b.Add(pool, {Padded(x, lowest)}), Convolution(Padded(x), 4, 3)}),
            "Pad Pool Elementwise Pool Pool Conv");
}

TEST_F(Rules, QdqBecomesQuantizedNodesThatKeepTheClampBetweenThem) {
  const ValueId x = Cast(Input({1, 4, 4, 2}, {DType::kInt8, {.02f, 3}}), DType::kFloat32);
  const int8_t stored[] = {100, -90, 127, 5};
  const ValueId weights = b.AddConstant({DType::kInt8, {.01f}}, {2, 1, 1, 2}, stored);
  const ValueId y = Rounded(b.Add(Conv{}, {x, Cast(weights, DType::kFloat32)}), {.01f});
  const ValueId sum = Rounded(Relu(Binary(kAdd, y, x)), {.03f, -128});
  const ValueId pooled = b.Add(Pool{PoolKind::kMax, {2, 2}}, {sum});
  ASSERT_EQ(Result({Cast(pooled, {DType::kInt8, {.03f, -128}})}), "Conv Pool");
  EXPECT_EQ(EpilogueOf(0), (std::vector{kClamp, kAdd}));
}

TEST_F(Rules, APointwiseLayerRunsBeforeUpsampling) {
  const ValueId large =
      b.Add(Resize{{1, 2}, ResizeKind::kLinear}, {Input({1, 3, 3, 16}), b.AddIntegers({6, 6})});
  EXPECT_EQ(Result({Relu(Convolution(large, 8))}), "Conv Resize Elementwise");
}

TEST_F(Rules, UpsampledChannelsOfAConcatenationAreConvolvedApart) {
  const ValueId large = b.Add(Resize{{1, 2}}, {Input({1, 3, 3, 16}), b.AddIntegers({6, 6})});
  const ValueId both = b.Add(Concat{3}, {Input({1, 6, 6, 5}), large});
  ASSERT_EQ(Result({Relu(Convolution(both, 8))}), "Conv Resize Conv");
  EXPECT_EQ(EpilogueOf(2), (std::vector{kAdd, kClamp}));
}

TEST_F(Rules, AMeanOfAPointwiseLayerIsTakenOfItsInput) {
  const auto mean = [&](ValueId x) { return b.Add(Reduce{ReduceKind::kMean, {1, 2}}, {x}); };
  const ValueId x = Input({2, 5, 4, 6});
  EXPECT_EQ(Result({mean(Convolution(x, 16)), mean(Relu(Convolution(x, 8)))}),
            "Reduce Conv Conv Reduce");
}

TEST_F(Rules, EachConcatenationOfADenseBlockExtendsTheLast) {
  std::vector<ValueId> parts = {Input({1, 4, 4, 6})};
  ValueId all = parts[0];
  for (int layer = 0; layer < 4; ++layer) {
    parts.push_back(Convolution(Relu(all), 3, 3));
    all = b.Add(Concat{3}, parts);
  }
  Result({all});
  std::vector<size_t> joined;
  for (const Node& node : graph().nodes) {
    if (node.Is<Concat>()) joined.push_back(node.inputs.size());
  }
  EXPECT_EQ(joined, std::vector<size_t>(4, 2));
}

TEST_F(Rules, CopiesThatChangeNothingGo) {
  const ValueId x = b.Add(Resize{{1, 2}}, {Input({1, 3, 4, 2}), b.AddIntegers({3, 4})});
  const Axes swap = {0, 2, 1, 3};
  EXPECT_EQ(Result({Transposed(b.Add(Softmax{3}, {Transposed(x, swap)}), swap)}), "Softmax");
}

TEST_F(Rules, BytesReachTheirFirstLayerInOnePassAtMost) {
  const ValueId scaled = With(Cast(Input({1, 4, 4, 2}, DType::kUint8), DType::kFloat32), kMul, .1f);
  const ValueId x = Input({1, 4, 4, 2}, {DType::kUint8, {.02f, 127}});
  const int8_t stored[] = {100, -90};
  const ValueId weights = b.AddConstant({DType::kInt8, {.01f}}, {1, 1, 1, 2}, stored);
  const auto layer = [&](int zero_point) {
    return b.Add(Conv{}, {Cast(x, {DType::kInt8, {.02f, zero_point}}), weights});
  };
  EXPECT_EQ(Result({Cast(scaled, {DType::kInt8, {.3f}}), layer(-1), layer(0)}),
            "Reinterpret Elementwise Conv Elementwise Conv");
}

TEST_F(Rules, RoundingMovesAheadOfAMaxPool) {
  const int8_t stored[] = {100, -90};
  const ValueId weights = b.AddConstant({DType::kInt8, {.01f}}, {1, 1, 1, 2}, stored);
  const ValueId y =
      b.Add(Conv{}, {Input({1, 4, 4, 2}, {DType::kInt8, {.3f}}), weights}, DType::kFloat32);
  EXPECT_EQ(Result({Cast(b.Add(Pool{PoolKind::kMax, {2, 2}}, {y}), {DType::kInt8, {.5f}})}),
            "Conv Pool");
}

TEST_F(Rules, AQuantizedHardSwishKeepsTheRoundingAheadOfIt) {
  const int8_t stored[] = {100, -90};
  const ValueId weights = b.AddConstant({DType::kInt8, {.01f}}, {1, 1, 1, 2}, stored);
  const ValueId y = b.Add(Conv{}, {Input({1, 4, 4, 2}, {DType::kInt8, {.3f}}), weights});
  EXPECT_EQ(Result({Apply(y, Step::Unary(kHardSwish, .2f, .5f))}), "Conv Elementwise");
}

TEST_F(Rules, AThresholdIsNotFusedIntoWhatFeedsIt) {
  EXPECT_EQ(Result({Apply(Convolution(Input({1, 4, 4, 3}), 8), Step::Unary(kFloor))}),
            "Conv Elementwise");
}

TEST_F(Rules, ConstantsFoldUnlessTheyWouldSwell) {
  const ValueId small = Relu(Constant({512}));
  const ValueId large = b.Add(Expand{}, {small, b.AddIntegers({512, 512})});
  EXPECT_EQ(Result({b.Add(Concat{}, {Input({1, 512}), large})}), "Expand Concat");
}

TEST_F(Rules, OutputsKeepTheirNamesWhenTheyMerge) {
  const ValueId x = Input({4});
  EXPECT_EQ(Result({Relu(x), Relu(x), With(x, kMul, 1)}), "Elementwise Squeeze Squeeze");
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(graph().values[graph().outputs[i]].name, "output" + std::to_string(i));
  }
  EXPECT_STREQ(graph().values[graph().inputs[0]].name, "input0");
}

TEST_F(Rules, AHundredThousandNodesWork) {
  const ValueId shared = Transposed(Input({1, 2, 2, 2}), kToChannelsFirst);
  ValueId x = shared;
  std::vector<ValueId> branches;
  branches.reserve(33'000);
  for (int i = 0; i < 33'000; ++i) {
    x = Binary(kMin, Apply(x, Step::Unary(kTanh)), shared);
    branches.push_back(With(shared, kAdd, static_cast<float>(i + 1)));
  }
  const Optimized optimized = Optimize(Finish({x, b.Add(Concat{1}, branches)}));
  EXPECT_EQ(optimized.module->graphs[0]->nodes.size(), 66'000 / kMaxSteps + 33'000 + 3);
}

TEST_F(Rules, WeightsArePackedUnlessThatWouldDoubleThem) {
  const ValueId x = Depthwise(Convolution(Convolution(Input({1, 4, 4, 3}), 8), 7));
  const std::unique_ptr<Module> packed = PackWeights(Finish({x}));
  const auto packing = [&](int node) {
    const Graph& result = *packed->graphs[0];
    return result.values[result.nodes[node].inputs[kWeightsInput]].packing.kind;
  };
  EXPECT_EQ(packing(0), Packing::kPanel16);
  EXPECT_EQ(packing(1), Packing::kPlain);
  EXPECT_EQ(packing(2), Packing::kPlain);
}

// Takes any padding for none.
std::optional<Patch> WrongRule(const GraphView& graph, const Node& node) {
  auto layer = Layer::Of(&node);
  if (!layer || layer->window.pads[0] == 0) return {};
  layer->window.pads = {0, 0, 2, 2};
  Patch patch(graph, node);
  return patch.Yield(layer->AddTo(patch, graph.Out(node)));
}

TEST_F(Rules, TheProofNamesTheNodeThatAWrongRuleSpoiled) {
  const ValueId x = FirstConvolution(Input({1, 3, 6, 6}), 4);
  b.SetNode("the padded one");
  const ValueId y = FirstConvolution(x, 4, 3);
  b.SetNode("a threshold that hides it");
  const Module& source = Finish({With(FirstConvolution(y, 2), kLess, 100)});
  std::vector<Phase> phases = StandardPhases();
  phases.push_back({WrongRule});
  try {
    Prove(source, Optimize(source, phases));
    FAIL() << "the wrong model passed";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("Conv 'the padded one'"), std::string::npos)
        << error.what();
  }
}

}  // namespace
}  // namespace linnet
