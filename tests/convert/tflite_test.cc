#include <flatbuffers/flexbuffers.h>

#include <cmath>
#include <map>
#include <numeric>

#include "tests/convert/tflite_fixture.h"

namespace linnet {
namespace {

using enum fb::Builtin;
using Type = fb::TensorType;

TEST_F(Tflite, SamePaddingPutsTheOddPixelLast) {
  const int x = Tensor({{1, 1, -1, 1}}), y = Tensor({{1, 1, -1, 1}});
  Op(CONV_2D, {x, Reals({1, 1, 2, 1}, {1, 10}), Reals({1}, {-5})}, {y},
     fb::CreateConv2DOptions(builder, fb::Padding::SAME, 1, 1, fb::Activation::RELU));
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({1, 1, 3, 1}, {1, 2, 3})), {1, 1, 3, 1}, {16, 27, 0}));
}

TEST_F(Tflite, AnIntegerBiasCountsInTheProductOfTheScales) {
  const int x = Tensor({{1, 2}, Type::INT8, {.5f}, 1}),
            y = Tensor({{1, 2}, Type::INT8, {.25f}, -3});
  const int weights = Constant<int8_t>({{2, 2}, Type::INT8, {.5f, 1}}, {1, 2, -1, 0});
  Op(FULLY_CONNECTED, {x, weights, Constant<int32_t>({{2}, Type::INT32}, {4, 2})}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, {Shape{1, 2}, std::vector<int8_t>{5, 3}}), {1, 2}, {3, -1}));
}

TEST_F(Tflite, SparseFp16WeightsBecomeDenseAndStayNarrow) {
  const Indices order = {0, 1}, segments = {0, 1, 3}, columns = {2, 0, 1};
  const std::vector levels = {
      fb::CreateSparseLevel(builder, 0, 2),
      fb::CreateSparseLevel(builder, 1, 0, fb::IndexList::Int32List,
                            fb::CreateInt32ListDirect(builder, &segments).Union(),
                            fb::IndexList::Int32List,
                            fb::CreateInt32ListDirect(builder, &columns).Union())};
  const int sparse = Constant<Half>({{2, 3},
                                     Type::FLOAT16,
                                     {},
                                     0,
                                     false,
                                     fb::CreateSparsityDirect(builder, &order, nullptr, &levels)},
                                    {ToHalf(2), ToHalf(3), ToHalf(4)});
  const int x = Tensor({{1, 3}}), y = Tensor({{1, 2}});
  const int dense = Tensor({{2, 3}, Type::FLOAT16}), wide = Tensor({{2, 3}});
  Op(DENSIFY, {sparse}, {dense});
  Op(DEQUANTIZE, {dense}, {wide});
  Op(FULLY_CONNECTED, {x, wide, -1}, {y});
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({1, 3}, {1, 10, 100})), {1, 2}, {200, 43}));
  const Model model = Converted(options.source);
  const Graph& graph = *model.module().graphs[0];
  EXPECT_EQ(graph.values[graph.nodes[0].inputs[1]].type, DType::kFloat16);
}

TEST_F(Tflite, StridedSliceMasks) {
  // x[-1, None, ..., ::-2]
  const int x = Tensor({{2, 1, 3}}), y = Tensor({{1, 1, 2}});
  Op(STRIDED_SLICE, {x, List({-1, 0, 0, 0}), List({0, 0, 0, 0}), List({1, 1, 1, -2})}, {y},
     fb::CreateStridedSliceOptions(builder, 0b1000, 0b1000, 0b100, 0b10, 0b1));
  EXPECT_TRUE(Holds(ResultOf(x, y, Floats({2, 1, 3}, {1, 2, 3, 4, 5, 6})), {1, 1, 2}, {6, 4}));
}

TEST_F(Tflite, AVariableTensorLastsUntilItIsReset) {
  const int x = Tensor({{1, 1}}), y = Tensor({{1, 1}});
  const int state = Tensor({.shape = {1, 1}, .is_variable = true});
  Op(RNN, {x, Reals({1, 1}, {1}), Reals({1, 1}, {2}), Reals({1}, {0}), state}, {y},
     fb::CreateRNNOptions(builder, fb::Activation::RELU));
  EndSubgraph({x}, {y});
  Session session = Opened(Saved());
  const auto step = [&] { return RunSession(session, {Floats({1, 1}, {1})})[0].Reals()[0]; };
  EXPECT_EQ((std::vector{step(), step(), step()}), (std::vector<double>{1, 3, 7}));
  Check(session.ResetState());
  EXPECT_EQ(step(), 1);
}

TEST_F(Tflite, SvdfWeighsItsMemoryOldestFirst) {
  const int x = Tensor({{1, 1}}), y = Tensor({{1, 1}});
  const int state = Tensor({.shape = {1, 4}, .is_variable = true});
  Op(SVDF, {x, Reals({2, 1}, {1, 2}), Reals({2, 2}, {10, 1, 100, 0}), Reals({1}, {.5f}), state},
     {y}, fb::CreateSVDFOptions(builder, 2));
  EndSubgraph({x}, {y});
  Session session = Opened(Saved());
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1, 1}, {1})})[0], {1, 1}, {1.5}));
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1, 1}, {3})})[0], {1, 1}, {213.5}));
}

// With every gate half open and a candidate of 1, the cell goes from 1/2 to 3/4 to 7/8.
TEST_F(Tflite, AnLstmMayProjectItsOutput) {
  const int x = Tensor({{1, -1, 1}}), y = Tensor({{1, -1, 1}});
  const int w = Reals({1, 1}, {0}), b = Reals({1}, {0});
  const TfliteTensor state = {.shape = {1, 1}, .is_variable = true};
  Op(UNIDIRECTIONAL_SEQUENCE_LSTM,
     {x,
      w,
      w,
      w,
      w,
      w,
      w,
      w,
      w,
      -1,
      -1,
      -1,
      b,
      b,
      Reals({1}, {99}),
      b,
      Reals({1, 1}, {2}),
      Reals({1}, {1}),
      Tensor(state),
      Tensor(state)},
     {y}, fb::CreateUnidirectionalSequenceLSTMOptions(builder, fb::Activation::TANH));
  EndSubgraph({x}, {y});
  Session session = Opened(Saved());
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1, 2, 1}, {0, 0})})[0], {1, 2, 1},
                    {1 + std::tanh(.5), 1 + std::tanh(.75)}));
  EXPECT_TRUE(
      Holds(RunSession(session, {Floats({1, 1, 1}, {0})})[0], {1, 1, 1}, {1 + std::tanh(.875)}));
}

// The landmarks ask for the middle of the image, turned by a right angle.
TEST_F(Tflite, MediaPipeCropsAroundLandmarksAndMapsBack) {
  const auto packed = [](bool for_landmarks) {
    flexbuffers::Builder map;
    map.Map([&] {
      for (const char* name : {"output_width", "output_height"}) map.Int(name, 2);
      if (!for_landmarks) return;
      for (const char* name : {"scale_x", "scale_y", "right_rotation_idx"}) map.Int(name, 1);
      for (const char* name : {"target_rotation_radians", "left_rotation_idx"}) map.Int(name, 0);
      map.Vector("subset_idxs", Indices{0, 1, 2}.data(), 3);
    });
    map.Finish();
    return map.GetBuffer();
  };
  std::vector<float> pixels(16);
  std::iota(pixels.begin(), pixels.end(), 0.f);
  const int landmarks = Tensor({{1, 3, 3}}), matrix = Tensor({{1, 4, 4}});
  const int crop = Tensor({{1, 2, 2, 1}}), corner = Tensor({{1, 1, 3}});
  CustomOp("Landmarks2TransformMatrix", {landmarks}, {matrix}, packed(true), 2);
  CustomOp("TransformTensorBilinear", {Reals({1, 4, 4, 1}, pixels), matrix}, {crop}, packed(false),
           2);
  CustomOp("TransformLandmarks", {Reals({1, 1, 3}, {0, 0, 7}), matrix}, {corner}, {}, 2);
  EndSubgraph({landmarks}, {crop, corner});
  Session session = Opened(Saved());
  const auto outputs = RunSession(session, {Floats({1, 3, 3}, {1, 1, 0, 1, 3, 0, 3, 1, 0})});
  EXPECT_TRUE(Holds(outputs[0], {1, 2, 2, 1}, {6, 10, 5, 9}));
  EXPECT_TRUE(Holds(outputs[1], {1, 1, 3}, {3, 1, 7}));
}

TEST_F(Tflite, AResourceVariableStartsFromItsInitializer) {
  const auto handle = [&] {
    const int tensor = Tensor({{}, Type::RESOURCE});
    Op(VAR_HANDLE, {}, {tensor}, fb::CreateVarHandleOptionsDirect(builder, "", "total"));
    return tensor;
  };
  Op(CALL_ONCE, {}, {}, fb::CreateCallOnceOptions(builder, 1));
  const int x = Tensor({{1}}), old = Tensor({{1}}), sum = Tensor({{1}}), total = handle();
  Op(READ_VARIABLE, {total}, {old});
  Op(ADD, {old, x}, {sum});
  Op(ASSIGN_VARIABLE, {total, sum}, {});
  EndSubgraph({x}, {old});
  Op(ASSIGN_VARIABLE, {handle(), Reals({1}, {10})}, {});
  EndSubgraph({}, {});
  Session session = Opened(Saved());
  for (const double expected : {10, 12, 14}) {
    EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {2})})[0], {1}, {expected}));
  }
}

TEST_F(Tflite, AWhileLoopTestsItsConditionFirst) {
  Op(WHILE, {Tensor({{1}})}, {Tensor({{1}})}, fb::CreateWhileOptions(builder, 1, 2));
  EndSubgraph({0}, {1});
  const int x = Tensor({{1}}), is_small = Tensor({{1}, Type::BOOL});
  Op(LESS, {x, Reals({1}, {100})}, {is_small});
  EndSubgraph({x}, {is_small});
  Op(SQUARE, {Tensor({{1}})}, {Tensor({{1}})});
  EndSubgraph({0}, {1});
  Session session = Opened(Saved());
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {2})})[0], {1}, {256}));
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {101})})[0], {1}, {101}));
}

// The list declares one element, and the limit never changes.
TEST_F(Tflite, ALoopMayGrowAValueAndKeepAnother) {
  const int limit = Constant<int32_t>({{1}, Type::INT32}, {4}), x = Tensor({{1}}),
            y = Tensor({{-1}});
  Op(WHILE, {limit, x}, {Tensor({{1}, Type::INT32}), y}, fb::CreateWhileOptions(builder, 1, 2));
  EndSubgraph({x}, {y});
  for (const bool is_condition : {true, false}) {
    const int most = Tensor({{1}, Type::INT32}), list = Tensor({{1}});
    const int length = Tensor({{1}, Type::INT32}), is_short = Tensor({{1}, Type::BOOL}),
              longer = Tensor({{1}});
    Op(SHAPE, {list}, {length});
    Op(LESS, {length, most}, {is_short});
    Op(CONCATENATION, {list, list}, {longer});
    EndSubgraph({most, list}, is_condition ? Indices{is_short} : Indices{most, longer});
  }
  Session session = Opened(Saved());
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {7})})[0], {4}, {7, 7, 7, 7}));
}

TEST_F(Tflite, AnIfRunsOneBranch) {
  const int x = Tensor({{1}}), is_small = Tensor({{1}, Type::BOOL}), y = Tensor({{1}});
  const int ten = Reals({1}, {10});
  Op(LESS, {x, ten}, {is_small});
  Op(IF, {is_small, x, ten}, {y}, fb::CreateIfOptions(builder, 1, 2));
  EndSubgraph({x}, {y});
  for (const fb::Builtin builtin : {MUL, SUB}) {
    const int a = Tensor({{1}}), b = Tensor({{1}}), result = Tensor({{1}});
    Op(builtin, {a, b}, {result});
    EndSubgraph({a, b}, {result});
  }
  Session session = Opened(Saved());
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {2})})[0], {1}, {20}));
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {12})})[0], {1}, {2}));
}

TEST_F(Tflite, SignaturesAreEntryPoints) {
  for (const auto& [builtin, name] : {std::pair{NEG, "negate"}, {SQUARE, "square"}}) {
    const int x = Tensor({{1}}), y = Tensor({{1}});
    Op(builtin, {x}, {y});
    EndSubgraph({x}, {y}, name);
  }
  Session session = Check(Converted(Saved()).CreateSession({.threads = 1, .signature = "square"}));
  EXPECT_STREQ(session.Input(0).name(), "in");
  EXPECT_TRUE(Holds(RunSession(session, {Floats({1}, {3})})[0], {1}, {9}));
}

TEST_F(Tflite, KeepsEmbeddedLabelsAndNormalization) {
  const Model model = Converted(folder.Write("model.tflite", TfliteWithMetadata()));
  EXPECT_EQ(std::vector<std::string>(model.labels().begin(), model.labels().end()),
            (std::vector<std::string>{"cat", "dog"}));
  ASSERT_EQ(model.module().normalizations.size(), 1);
  EXPECT_EQ(model.module().normalizations[0].mean[2], 100);
  EXPECT_EQ(model.module().normalizations[0].deviation[2], 50);
}

TEST_F(Tflite, OneRunListsEveryProblem) {
  const int x = Tensor({{1}}), a = Tensor({{1}}), b = Tensor({{1}}), y = Tensor({{1}});
  Op(UNIQUE, {x}, {a});
  CustomOp("Mine", {a}, {b});
  Op(ABS, {x}, {y}, fb::CreateLeakyReluOptions(builder, 2));
  EndSubgraph({x}, {b, y});
  const std::string message = Refusal(Saved());
  EXPECT_TRUE(Mentions(message, "may be valid"));
  EXPECT_TRUE(Mentions(message, "UNIQUE (1 node, 't1')"));
  EXPECT_TRUE(Mentions(message, "--allow-custom-ops"));
  EXPECT_TRUE(Mentions(message, "field 0 of its options is not understood"));
}

TEST_F(Tflite, ACustomOpMayBeLeftToTheApp) {
  CustomOp("Mine", {Tensor({{1}})}, {Tensor({{1}})});
  EndSubgraph({0}, {1});
  options.import.allow_custom_ops = true;
  EXPECT_EQ(OpsOf(Converted(Saved()).module()), "Custom");
}

TEST_F(Tflite, AVariableKeepsItsShape) {
  const int x = Tensor({{2}}), old = Tensor({{1}}), handle = Tensor({{}, Type::RESOURCE});
  Op(CALL_ONCE, {}, {}, fb::CreateCallOnceOptions(builder, 1));
  Op(VAR_HANDLE, {}, {handle});
  Op(READ_VARIABLE, {handle}, {old});
  Op(ASSIGN_VARIABLE, {handle, x}, {});
  EndSubgraph({x}, {old});
  Op(VAR_HANDLE, {}, {Tensor({{}, Type::RESOURCE})});
  Op(ASSIGN_VARIABLE, {0, Reals({1}, {10})}, {});
  EndSubgraph({}, {});
  EXPECT_TRUE(Mentions(Refusal(Saved()), "changes its shape from 1 to 2"));
}

TEST_F(Tflite, AnUpdateHasItsTensorsRank) {
  const int x = Tensor({{3}}), y = Tensor({{3}});
  Op(DYNAMIC_UPDATE_SLICE, {x, Reals({1, 2}, {1, 2}), List({0, 0})}, {y});
  EndSubgraph({x}, {y});
  EXPECT_TRUE(Mentions(Refusal(Saved()), "differs in rank"));
}

TEST_F(Tflite, ACopyOfFloatsIsNotQuantized) {
  const int x = Tensor({{2}}), y = Tensor({{2}, Type::UINT8, {.5f}, 3});
  Op(TILE, {x, List({1})}, {y});
  EndSubgraph({x}, {y});
  EXPECT_TRUE(Mentions(Refusal(Saved()), "float32 cannot be quantized"));
}

TEST_F(Tflite, AModelThatWouldNotOpenIsNotWritten) {
  options.mean = {NAN, 0, 0};
  EXPECT_TRUE(Mentions(Refusal(folder.Write("a.tflite", TfliteWithMetadata())), "would not open"));
  EXPECT_EQ(folder.CountFiles(), 1);
}

// The start is known only once the variable turns out never to be written.
TEST_F(Tflite, ASizeThatFoldingContradictsIsInvalid) {
  const int start = Tensor({.shape = {1}, .type = Type::INT32, .is_variable = true});
  const int x = Tensor({{4}}), part = Tensor({{4}}), y = Tensor({{4}});
  Op(SLICE, {Reals({3}, {1, 2, 3}), start, List({4})}, {part});
  Op(ADD, {x, part}, {y});
  EndSubgraph({x}, {y});
  EXPECT_TRUE(Mentions(Refusal(Saved()), "it gives 3, and the source says 4"));
}

TEST_F(Tflite, AShortBufferIsInvalid) {
  const int x = Tensor({{3}}), y = Tensor({{3}});
  Op(ADD, {x, Reals({3}, {1})}, {y});
  EndSubgraph({x}, {y});
  EXPECT_TRUE(Mentions(Refusal(Saved()), "invalid: ADD"));
}

}  // namespace
}  // namespace linnet
