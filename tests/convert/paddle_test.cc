#include "tests/convert/conversion.h"
#include "tests/convert/paddle_writer.h"

namespace linnet {
namespace {

using List = std::vector<int>;

class Paddle : public Conversion, protected PaddleWriter {
 protected:
  std::string Saved() {
    folder.Write("inference.pdmodel", Program());
    folder.Write("inference.pdiparams", CombinedParameters());
    return folder.path();
  }
  Array ResultOf(const std::string& output, const Array& input) {
    Fetch(output);
    Session session = Opened(Saved());
    return RunSession(session, {input})[0];
  }

  // relu(conv(x) + b), with the parameters declared out of their names' order.
  void AddLayer() {
    Feed("x", {-1, 2, -1, -1});
    Parameter("w", {2, 2, 1, 1}, {1, 10, -1, 0});
    Parameter("b", {2}, {100, 2});
    Op("conv2d", {{"Input", "x"}, {"Filter", "w"}}, "c", {{"use_cudnn", 1}, {"groups", 1}});
    Op("elementwise_add", {{"X", "c"}, {"Y", "b"}}, "sum", {{"axis", 1}});
    Op("relu", {{"X", "sum"}}, "y");
    Fetch("y");
  }
  void ExpectLayer(const std::string& source) {
    EXPECT_EQ(OpsOf(Converted(source).module()), "Transpose Conv Transpose");
    Session session = Opened(source);
    EXPECT_STREQ(session.Input(0).name(), "x");
    EXPECT_STREQ(session.Output(0).name(), "y");
    EXPECT_TRUE(Holds(RunSession(session, {Floats({1, 2, 1, 2}, {1, 3, 2, 4})})[0], {1, 2, 1, 2},
                      {121, 143, 1, 0}));
    EXPECT_TRUE(
        Holds(RunSession(session, {Floats({1, 2, 1, 1}, {0, 1})})[0], {1, 2, 1, 1}, {110, 2}));
  }
};

TEST_F(Paddle, CombinedParameters) {
  AddLayer();
  ExpectLayer(Saved());
  ExpectLayer(folder / "inference.pdmodel");
}

TEST_F(Paddle, SeparateParameters) {
  AddLayer();
  folder.Write("__model__", Program());
  for (const auto& [name, record] : parameters()) folder.Write(name, record);
  ExpectLayer(folder.path());
}

TEST_F(Paddle, PirJson) {
  AddLayer();
  const auto result = [](int id, const std::string& dims) {
    return R"({"%":)" + std::to_string(id) + R"(,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[)" +
           dims + R"(],"NCHW",[],0]}})";
  };
  const auto op = [&](const std::string& type, const std::string& attributes, const List& inputs,
                      int id) {
    std::string list;
    for (const int input : inputs) list += R"(,{"%":)" + std::to_string(input) + "}";
    return R"(,{"#":"1.)" + type + R"(","A":[)" + attributes + R"(],"I":[)" + list.erase(0, 1) +
           R"(],"O":[)" + result(id, "-1,2,-1,-1") + "]}";
  };
  folder.Write(
      "inference.json",
      R"({"base_code":{"magic":"pir"},"program":{"regions":[{"blocks":[{"ops":[)"
      R"({"#":"p","A":[0,1,1,"w"],"O":)" +
          result(1, "2,2,1,1") + R"(},{"#":"p","A":[0,1,1,"b"],"O":)" + result(2, "2") + "}" +
          op("data", R"({"N":"name","AT":{"#":"0.a_str","D":"x"}})", {}, 3) +
          op("conv2d", "", {3, 1}, 4) +
          op("full_int_array",
             R"({"N":"value","AT":{"#":"0.a_array","D":[{"D":2},{"D":1},{"D":1}]}})", {}, 5) +
          op("reshape", "", {2, 5}, 6) + op("add", "", {4, 6}, 7) + op("relu_", "", {7}, 8) +
          op("fetch",
             R"({"N":"name","AT":{"#":"0.a_str","D":"y"}},{"N":"col","AT":{"#":"0.a_i32","D":0}})",
             {8}, 9) +
          "]}]}]}}");
  folder.Write("inference.pdiparams", CombinedParameters());
  ExpectLayer(folder.path());
}

TEST_F(Paddle, APirIdOrDimensionMustBeAnInteger) {
  for (const char* numbers : {R"("%":1e30,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[2]]})",
                              R"("%":1,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[1e30]]})"}) {
    const std::string program =
        std::string(R"({"base_code":{"magic":"pir"},"program":{"regions":[{"blocks":[{"ops":[)"
                    R"({"#":"p","A":[0,1,1,"w"],"O":{)") +
        numbers + "}}]}]}]}}";
    EXPECT_TRUE(Mentions(Refusal(folder.Write("inference.json", program)), "is no integer"));
  }
}

TEST_F(Paddle, FourPadsAreTopBottomLeftRight) {
  Feed("x", {1, 1, 1, 1});
  Parameter("w", {1, 1, 1, 1}, {2});
  Op("conv2d", {{"Input", "x"}, {"Filter", "w"}}, "y", {{"paddings", List{0, 1, 2, 0}}});
  EXPECT_TRUE(Holds(ResultOf("y", Floats({1, 1, 1, 1}, {3})), {1, 1, 2, 3}, {0, 0, 6, 0, 0, 0}));
}

TEST_F(Paddle, APoolMayBeHigherThanItsInput) {
  Feed("x", {1, 1, -1, 4});
  Op("pool2d", {{"X", "x"}}, "y",
     {{"pooling_type", "avg"}, {"ksize", List{2, 2}}, {"strides", List{2, 2}}});
  EXPECT_TRUE(Holds(ResultOf("y", Floats({1, 1, 1, 4}, {1, 3, -5, -7})), {1, 1, 1, 2}, {2, -6}));
}

TEST_F(Paddle, ALastSqueezeKeepsAnAxisThatMayBeLonger) {
  Feed("x", {1, 1, -1});
  Op("squeeze2", {{"X", "x"}}, "y", {{"axes", List{1, 2}}});
  EXPECT_TRUE(Holds(ResultOf("y", Floats({1, 1, 2}, {3, 4})), {1, 2}, {3, 4}));
}

TEST_F(Paddle, ABackwardSliceToMinusOneTakesTheFirstElement) {
  Feed("x", {3});
  Op("strided_slice", {{"Input", "x"}}, "y",
     {{"axes", List{0}}, {"starts", List{1}}, {"ends", List{-1}}, {"strides", List{-1}}});
  EXPECT_TRUE(Holds(ResultOf("y", Floats({3}, {3, 4, 5})), {2}, {4, 3}));
}

// A scale is the number that 127 stands for.
TEST_F(Paddle, QuantizedLayersRunInIntegers) {
  Feed("x", {1, 2});
  Parameter("w", {2, 2}, {10, 20, 30, -40});
  Parameter("weight_scales", {2}, {12.7f, 1.27f});
  Parameter("scale", {1}, {12.7f});
  const auto round = [&](const std::string& from, const std::string& to) {
    Op("quantize_linear", {{"X", from}, {"Scale", "scale"}}, to + "_q", {{"quant_axis", -1}});
    Op("dequantize_linear", {{"X", to + "_q"}, {"Scale", "scale"}}, to, {{"quant_axis", -1}});
  };
  round("x", "rounded");
  Op("dequantize_linear", {{"X", "w"}, {"Scale", "weight_scales"}}, "weights", {{"quant_axis", 1}});
  Op("matmul_v2", {{"X", "rounded"}, {"Y", "weights"}}, "product");
  round("product", "y");
  EXPECT_TRUE(Holds(ResultOf("y", Floats({1, 2}, {1.04f, 2})), {1, 2}, {7, -0.6}));

  const Model model = Converted(folder.path());
  ASSERT_EQ(OpsOf(model.module()), "Elementwise FullyConnected Elementwise");
  const Graph& graph = *model.module().graphs[0];
  EXPECT_EQ(graph.values[graph.nodes[1].inputs[0]].type, DType::kInt8);
  EXPECT_EQ(graph.values[graph.nodes[1].outputs[0]].type, DType::kInt8);
}

TEST_F(Paddle, FrozenQuantizedLayersRunInIntegersToo) {
  Feed("x", {1, 2});
  Parameter("w", {2, 1}, {10, 30});
  Parameter("scale", {1}, {12.7f});
  Op("fake_quantize_range_abs_max", {{"X", "x"}, {"InScale", "scale"}}, "integers");
  Op("mul", {{"X", "integers"}, {"Y", "w"}}, "sums");
  Op("fake_dequantize_max_abs", {{"X", "sums"}, {"Scale", "scale"}}, "y", {{"max_range", 1270.f}});
  EXPECT_TRUE(Holds(ResultOf("y", Floats({1, 2}, {1.04f, 2})), {1, 1}, {7}));
  const Model model = Converted(folder.path());
  ASSERT_EQ(OpsOf(model.module()), "Elementwise FullyConnected");
  const Graph& graph = *model.module().graphs[0];
  EXPECT_EQ(graph.values[graph.nodes[1].inputs[1]].type, DType::kInt8);
}

TEST_F(Paddle, DetectionsAreTheBestThatSurviveInTheOrderOfTheirClasses) {
  Feed("scores", {1, 3, 3});
  Parameter("boxes", {1, 3, 4}, {0, 0, 10, 10, 0, 0, 10, 9, 20, 20, 30, 30});
  OpWithOutputs("multiclass_nms3", {{"BBoxes", "boxes"}, {"Scores", "scores"}},
                {{"Out", "y"}, {"Index", "index"}, {"NmsRoisNum", "count"}},
                {{"background_label", 0}, {"keep_top_k", 2}, {"score_threshold", .1f}});
  const Array scores = Floats({1, 3, 3}, {1, 1, 1, .6f, .7f, .5f, 0, 0, .8f});
  EXPECT_TRUE(Holds(ResultOf("y", scores), {2, 6}, {1, .7, 0, 0, 10, 9, 2, .8, 20, 20, 30, 30}));
}

TEST_F(Paddle, YoloBoxesAreInTheImagesPixels) {
  Feed("x", {1, 6, 1, 2});
  Parameter("size", {1, 2}, {64, 256});
  OpWithOutputs("yolo_box", {{"X", "x"}, {"ImgSize", "size"}}, {{"Boxes", "y"}, {"Scores", "s"}},
                {{"anchors", List{16, 40}}, {"class_num", 1}, {"conf_thresh", .4f}});
  const Array x = Floats({1, 6, 1, 2}, {0, 0, 0, 0, 0, 0, 0, 0, -1, 0, 0, 0});
  EXPECT_TRUE(Holds(ResultOf("y", x), {1, 2, 4}, {0, 0, 0, 0, 160, 0, 224, 63}));
}

TEST_F(Paddle, OneRunListsEveryProblem) {
  Feed("x", {1, 2});
  Op("relu", {{"X", "x"}}, "a", {{"surprise", 1}});
  Op("fold", {{"X", "a"}}, "b");
  Op("fold", {{"X", "b"}}, "y");
  Fetch("y");
  const std::string message = Refusal(Saved());
  EXPECT_TRUE(Mentions(message, "fold (2 nodes, such as 'b')"));
  EXPECT_TRUE(Mentions(message, "attribute surprise is not understood"));
}

TEST_F(Paddle, ParametersMustFitTheProgram) {
  AddLayer();
  folder.Write("inference.pdmodel", Program());
  EXPECT_TRUE(Mentions(Refusal(folder.path()), "the parameters are missing"));
  const std::string all = CombinedParameters();
  folder.Write("inference.pdiparams", all.substr(0, all.size() - 1));
  EXPECT_TRUE(Mentions(Refusal(folder.path()), "truncated"));
  folder.Write("inference.pdiparams", all + all);
  EXPECT_TRUE(Mentions(Refusal(folder.path()), "more parameters"));
  folder.Write("inference.pdiparams", parameters().at("w") + parameters().at("b"));
  EXPECT_TRUE(Mentions(Refusal(folder.path()), "does not fit the program's parameter 'b'"));
}

TEST_F(Paddle, ParametersComeOnlyFromTheFolder) {
  Parameter("../w", {1}, {1});
  Fetch("../w");
  EXPECT_TRUE(
      Mentions(Refusal(folder.Write("__model__", Program())), "outside the model's folder"));
}

}  // namespace
}  // namespace linnet
