#include <numbers>

#include "tests/convert/tflite_fixture.h"

// Where LiteRT's kernels do other than an op's name suggests. The expected numbers are theirs.
namespace linnet {
namespace {

using enum fb::Builtin;
using Type = fb::TensorType;

TEST_F(Tflite, AnOverlapAtTheThresholdSuppresses) {
  const int threshold = Tensor({}), indices = Tensor({{3}, Type::INT32}),
            count = Tensor({{}, Type::INT32});
  Op(NON_MAX_SUPPRESSION_V4,
     {Reals({3, 4}, {0, 0, 1, 1, 0, 0, 1, .5f, 5, 5, 6, 6}), Reals({3}, {3, 2, 1}), List({3}),
      threshold, Reals({}, {0})},
     {indices, count});
  EndSubgraph({threshold}, {count});
  Session session = Opened(Saved());
  for (const auto& [overlap, kept] : {std::pair(.51f, 3.), {.5f, 2}, {0, 1}}) {
    EXPECT_TRUE(Holds(RunSession(session, {Floats({}, {overlap})})[0], {}, {kept})) << overlap;
  }
}

TEST_F(Tflite, AnOldTableOfEmbeddingsIsSignedWhateverItSays) {
  const int x = Tensor({{1}, Type::INT32}), y = Tensor({{1, 2}});
  Op(EMBEDDING_LOOKUP, {x, Constant<uint8_t>({{2, 2}, Type::UINT8, {.5f}}, {0, 0, 255, 4})}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, {Shape{1}, Indices{1}}), {1, 2}, {-.5, 2}));
}

TEST_F(Tflite, AShiftIsClampedToTheTypesWidth) {
  const int x = Tensor({{3}, Type::INT32}), y = Tensor({{3}, Type::INT32});
  Op(RIGHT_SHIFT, {x, List({-1, 2, 40})}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, {Shape{3}, Indices{8, 8, -8}}), {3}, {8, 2, -1}));
}

TEST_F(Tflite, AQuotientIsFlooredBeforeItIsRounded) {
  const int x = Tensor({{2}}), y = Tensor({{2}});
  Op(FLOOR_DIV, {x, Reals({2}, {.1f, 2})}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({2}, {1, -7})), {2}, {9, -4}));
}

TEST_F(Tflite, ARangeIsCountedInFloats) {
  const int x = Tensor({}), y = Tensor({{-1}});
  Op(RANGE, {x, Reals({}, {.3f}), Reals({}, {.1f})}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({}, {.1f})), {3}, {.1, .2, .3}));
}

TEST_F(Tflite, AnAngleHasTheSignOfAZero) {
  constexpr double kPi = std::numbers::pi;
  const int x = Tensor({{4}}), y = Tensor({{4}});
  Op(ATAN2, {x, Reals({4}, {-1, -1, 0, -1})}, {y});
  EXPECT_TRUE(
      Holds(ResultOf(x, y, Floats({4}, {0, -0.f, 0, -1})), {4}, {kPi, -kPi, 0, -.75 * kPi}));
}

TEST_F(Tflite, ASlicesOffsetCountsFromItsResolvedStart) {
  const int x = Tensor({{4}}), y = Tensor({{2}});
  Op(STRIDED_SLICE, {x, List({-2}), List({2}), List({1})}, {y},
     fb::CreateStridedSliceOptions(builder, 0, 0, 0, 0, 0, true));
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({4}, {1, 2, 3, 4})), {2}, {3, 4}));
}

TEST_F(Tflite, ALocalResponsesAlphaMultipliesTheSum) {
  const int x = Tensor({{1, 1, 1, 3}}), y = Tensor({{1, 1, 1, 3}});
  Op(LOCAL_RESPONSE_NORMALIZATION, {x}, {y},
     fb::CreateLocalResponseNormalizationOptions(builder, 1, 1, 2, 1));
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({1, 1, 1, 3}, {1, 2, 3})), {1, 1, 1, 3},
                    {1. / 11, 2. / 29, 3. / 27}));
}

TEST_F(Tflite, NegativeAxesSkipAComplexNumbersParts) {
  const int x = Tensor({{2, 1}, Type::COMPLEX64}), list = Tensor({{2}, Type::COMPLEX64});
  const int column = Tensor({{2, 1}, Type::COMPLEX64}), y = Tensor({{2, 1}});
  const Indices last = {-1};
  Op(SQUEEZE, {x}, {list}, fb::CreateSqueezeOptionsDirect(builder, &last));
  Op(EXPAND_DIMS, {list, List(last)}, {column});
  Op(IMAG, {column}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({2, 1, 2}, {1, 2, 3, 4})), {2, 1}, {2, 4}));
}

TEST_F(Tflite, WhatWouldComeOutWrongIsRefused) {
  const int z = Tensor({{2}, Type::COMPLEX64}), square = Tensor({{2}, Type::COMPLEX64});
  const int x = Tensor({{2}}), nibbles = Tensor({{2}, Type::INT4, {1}}), y = Tensor({{2}});
  Op(MUL, {z, z}, {square});
  Op(QUANTIZE, {x}, {nibbles});
  CustomOp("TANH", {x}, {y});
  EndSubgraph({z, x}, {square, nibbles, y});
  const std::string message = Refusal(Saved());
  EXPECT_TRUE(Mentions(message, "MUL (1 node, 't1'): complex numbers"));
  EXPECT_TRUE(Mentions(message, "QUANTIZE (1 node, 't3'): results of under 8 bits"));
  EXPECT_TRUE(Mentions(message, "TANH (1 node, 't4'): a custom op"));
}

}  // namespace
}  // namespace linnet
