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
#include "tools/graph/builder.h"

namespace linnet {
namespace {

constexpr int32_t kBatch = -2, kWidth = -3;

class Inference : public testing::Test {
 protected:
  ValueId In(const Shape& shape, const Encoding& encoding = {}) {
    return b_.AddInput("", encoding, shape);
  }
  ValueId List(const std::vector<int64_t>& list) { return b_.AddIntegers(list); }

  // The output's shape, with N and W for those symbols and ? for new ones, or else the error.
  template <class Op>
  std::string Infer(const Op& op, const std::vector<ValueId>& inputs) {
    try {
      std::string text;
      for (const int32_t dim : b_[b_.Add(op, inputs)].shape) {
        text += dim == kBatch ? "N" : dim == kWidth ? "W" : dim < 0 ? "?" : std::to_string(dim);
        text += " ";
      }
      return text.substr(0, text.size() - 1);
    } catch (const Error& error) {
      return error.what();
    }
  }

  template <class Op>
  testing::AssertionResult Refuses(const char* cause, const Op& op,
                                   const std::vector<ValueId>& inputs) {
    const std::string result = Infer(op, inputs);
    return testing::AssertionResult(result.find(cause) != std::string::npos) << result;
  }

  std::unique_ptr<Module> module_ = NewModule();
  Builder b_{*module_};
  const ValueId open_ = In({kBatch, 8, kWidth, 4});
  const ValueId image_ = In({1, 8, 8, 4});
  const ValueId weights_ = In({6, 3, 3, 4});
};

TEST_F(Inference, WindowsPassSymbolsOnWhereTheyKeepTheSize) {
  EXPECT_EQ(Infer(Conv{{.pad_mode = PadMode::kSameUpper}}, {open_, weights_}), "N 8 W 6");
  EXPECT_EQ(Infer(Conv{{.pads = {1, 2, 1, 0}}}, {open_, weights_}), "N 8 W 6");
  EXPECT_EQ(Infer(Conv{}, {open_, weights_}), "N 6 ? 6");
  EXPECT_EQ(Infer(Pool{.window = {.stride = {2, 2}}}, {open_}), "N 4 ? 4");
}

TEST_F(Inference, MovementPassesSymbolsOn) {
  EXPECT_EQ(Infer(Transpose{{2, 0, 3, 1}}, {open_}), "W N 4 8");
  EXPECT_EQ(Infer(Reshape{}, {open_, List({0, -1, 32})}), "N W 32");
  EXPECT_EQ(Infer(Reshape{}, {open_, List({0, 2, -1})}), "N 2 ?");
  EXPECT_EQ(Infer(Slice{{0, 2}}, {open_, List({0, 1}), List({INT32_MAX, INT32_MAX})}), "N 8 ? 4");
  EXPECT_EQ(Infer(Pad{}, {open_, List({0, 1, 1, 0, 0, 1, 1, 0})}), "N 10 ? 4");
  EXPECT_EQ(Infer(Concat{3}, {open_, open_}), "N 8 W 8");
  EXPECT_EQ(Infer(Elementwise{}, {open_, In({5, 1, 1, 1})}), "5 8 W 4");
  EXPECT_EQ(Infer(MatMul{.transpose_b = true}, {open_, open_}), "N 8 W W");
}

TEST_F(Inference, ShapeInputsWithoutDataGiveTheRank) {
  EXPECT_EQ(Infer(Reshape{}, {image_, In({3}, DType::kInt64)}), "? ? ?");
  EXPECT_EQ(Infer(Expand{}, {image_, In({2}, DType::kInt32)}), "1 8 8 4");
  EXPECT_EQ(Infer(Resize{{1, 2}}, {image_, In({2})}), "1 ? ? 4");
  EXPECT_TRUE(Refuses("rank must be known", Reshape{}, {image_, In({-1}, DType::kInt64)}));
}

TEST_F(Inference, RefusesLayersThatDoNotFit) {
  EXPECT_TRUE(Refuses("1x8x8x4, 6x3x3x4", Conv{.groups = 2}, {image_, weights_}));
  EXPECT_TRUE(Refuses("groups", Conv{.groups = 0}, {image_, weights_}));
  EXPECT_TRUE(Refuses("stride 0", Conv{{.stride = {1, 0}}}, {image_, weights_}));
  EXPECT_TRUE(Refuses("larger than the input", Conv{{.dilation = {4, 1}}}, {image_, weights_}));
  EXPECT_TRUE(Refuses("must be 6", Conv{}, {image_, weights_, In({5})}));
  EXPECT_TRUE(Refuses("bias", Conv{}, {image_, weights_, In({6}, DType::kInt32)}));
  EXPECT_TRUE(Refuses("multiple", DepthwiseConv{}, {image_, In({3, 3, 6})}));
  EXPECT_TRUE(Refuses("last axis", FullyConnected{}, {image_, In({3, 5})}));
  EXPECT_TRUE(Refuses("floats", FullyConnected{}, {In({4}, DType::kInt8), In({3, 4})}));
  const std::vector<float> scales(4, 1);
  EXPECT_TRUE(
      Refuses("each output channel", FullyConnected{},
              {image_, b_.AddConstant({DType::kInt8, {0, 0, scales, 1}}, {4, 4}, nullptr)}));
}

TEST_F(Inference, RefusesBadPrograms) {
  const Conv residual = {.epilogue = {Step::Binary(StepKind::kAdd, 3)}};
  EXPECT_TRUE(Refuses("cannot read input 3", residual, {image_, weights_}));
  EXPECT_TRUE(Refuses("epilogue", residual, {image_, weights_, kNoValue, In({2, 1, 1, 6})}));
  EXPECT_TRUE(Refuses("cannot read", Elementwise{{Step::Binary(StepKind::kAdd, -2)}}, {image_}));
  EXPECT_TRUE(Refuses("broadcast", Elementwise{}, {image_, In({3})}));
}

TEST_F(Inference, RefusesBadAxesAndEncodings) {
  EXPECT_TRUE(Refuses("repeats", Transpose{{0, 1, 1, 3}}, {image_}));
  EXPECT_TRUE(Refuses("ascend", Reduce{.axes = {2, 1}}, {image_}));
  EXPECT_TRUE(Refuses("axis -1", Softmax{-1}, {image_}));
  EXPECT_TRUE(Refuses("step", Slice{{0}}, {image_, List({0}), List({1}), List({0})}));
  EXPECT_TRUE(Refuses("quantization", Concat{},
                      {In({1}, {DType::kInt8, {1}}), In({1}, {DType::kInt8, {2}})}));
  EXPECT_TRUE(Refuses("integers", Gather{}, {image_, image_}));
}

TEST_F(Inference, RefusesSizesThatWouldOverflow) {
  EXPECT_TRUE(Refuses("limit", Tile{}, {image_, List({1, INT64_MAX, 1, 1})}));
  EXPECT_TRUE(Refuses("limit", Expand{}, {In({0}), List({1 << 20, 1 << 20, 1})}));
  EXPECT_TRUE(Refuses("limit", Gather{}, {image_, In({1, 1, 1, 1, 1, 1}, DType::kInt32)}));
  EXPECT_TRUE(Refuses("limit", TransposedConv{{.stride = {kMaxWindow, 9}}}, {image_, weights_}));
  EXPECT_TRUE(Refuses("cannot become", Reshape{}, {image_, List({(int64_t{1} << 32) + 256})}));
  EXPECT_TRUE(Refuses("out of range", Pad{}, {In({1}), List({INT64_MIN, 0})}));
  EXPECT_TRUE(Refuses("out of range", Conv{{.dilation = {INT32_MAX, 1}}}, {image_, weights_}));
  EXPECT_TRUE(Refuses("resize 8 to -", Resize{.axes = {1, 2}, .aspect = AspectPolicy::kNotLarger},
                      {image_, List({4, INT64_MIN})}));
  EXPECT_TRUE(Refuses("no end", Arange{}, {List({0}), List({1}), List({0})}));
}

}  // namespace
}  // namespace linnet
