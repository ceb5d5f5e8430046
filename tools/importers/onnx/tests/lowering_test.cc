#include <gtest/gtest.h>

#include "ops/convolution.h"
#include "tools/importers/onnx/tests/test_model.h"

namespace linnet::onnx {
namespace {

using Reals = std::vector<double>;

TEST(OnnxLowering, ShapeArithmeticVanishes) {
  TestModel test;
  test.graph.Input("x", {-1, -1, 4});
  test.graph.Constant("first_two", {2}, {0, 1}, kInt64);
  test.graph.Constant("heads", {2}, {2, 2}, kInt64);
  test.graph.Node("Shape", {"x"}, {"shape"});
  test.graph.Node("Gather", {"shape", "first_two"}, {"leading"});
  SetInt(test.graph.Node("Concat", {"leading", "heads"}, {"target"}), "axis", 0);
  test.graph.Node("Reshape", {"x", "target"}, {"y"});
  test.graph.Output("y");
  EXPECT_EQ(OpNames(*test.Import()), "Reshape");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Array(DType::kFloat32, {3, 5, 4})})[0].shape, (Shape{3, 5, 2, 2}));
}

TEST(OnnxLowering, UnknownDimensionsThatMoveAreComputed) {
  TestModel test;
  test.graph.Input("x", {-1, -1});
  test.graph.Constant("swap", {2}, {1, 0}, kInt64);
  test.graph.Node("Shape", {"x"}, {"shape"});
  test.graph.Node("Gather", {"shape", "swap"}, {"target"});
  test.graph.Node("Reshape", {"x", "target"}, {"y"});
  test.graph.Output("y");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Array(DType::kFloat32, {3, 5})})[0].shape, (Shape{5, 3}));
  EXPECT_EQ(RunSession(session, {Array(DType::kFloat32, {2, 7})})[0].shape, (Shape{7, 2}));
}

// x [1, 1, 1, 2] in steps of 0.5, and weights of 2 * 0.25 and -3 * 0.5.
void AddQuantizedOperands(TestModel& test) {
  test.graph.Input("x", {1, 1, 1, 2});
  test.graph.Constant("scale", {}, {0.5});
  test.graph.Constant("zero", {}, {100}, kUint8);
  test.graph.Constant("w", {2, 1, 1, 1}, {2, -3}, kInt8);
  test.graph.Constant("w_scale", {2}, {0.25, 0.5});
  test.graph.Constant("w_zero", {2}, {0, 0}, kInt8);
  test.graph.Node("QuantizeLinear", {"x", "scale", "zero"}, {"q"});
  test.graph.Output("y");
}

const Value& ConvInput(const Module& module, int input) {
  const Graph& graph = *module.graphs[0];
  const auto* conv = std::ranges::find_if(graph.nodes, &Node::Is<Conv>);
  return graph.values[conv->inputs[input]];
}

TEST(OnnxLowering, QOperatorsBecomeQuantizedNodes) {
  TestModel test;
  AddQuantizedOperands(test);
  test.graph.Constant("bias", {2}, {4, 4}, kInt32);
  test.graph.Node("QLinearConv",
                  {"q", "scale", "zero", "w", "w_scale", "w_zero", "scale", "zero", "bias"}, {"r"});
  test.graph.Node("DequantizeLinear", {"r", "scale", "zero"}, {"y"});
  const std::unique_ptr<Module> module = test.Import();
  ASSERT_EQ(OpNames(*module), "Elementwise Transpose Conv Transpose Elementwise");
  EXPECT_EQ(ConvInput(*module, 0).quantization.zero_point, 100);
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({1, 1, 1, 2}, {1, -2})})[0].Reals(),
            (Reals{1, -0.5, -0.5, 4}));
}

TEST(OnnxLowering, DequantizedWeightsStayQuantized) {
  TestModel test;
  AddQuantizedOperands(test);
  test.graph.Node("DequantizeLinear", {"q", "scale", "zero"}, {"real"});
  SetInt(test.graph.Node("DequantizeLinear", {"w", "w_scale", "w_zero"}, {"real_w"}), "axis", 0);
  test.graph.Node("Conv", {"real", "real_w"}, {"y"});
  const std::unique_ptr<Module> module = test.Import();
  ASSERT_EQ(OpNames(*module), "Elementwise Elementwise Transpose Conv Transpose");
  EXPECT_EQ(ConvInput(*module, kWeightsInput).quantization.channel_scales.size(), 2);
}

TEST(OnnxLowering, OtherOpsSeeTheStoredIntegers) {
  TestModel test;
  AddQuantizedOperands(test);
  SetInt(test.graph.Node("Cast", {"q"}, {"y"}), "to", kFloat);
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({1, 1, 1, 2}, {1, -2})})[0].Reals(), (Reals{102, 96}));
}

TEST(OnnxLowering, FunctionsTakeAttributes) {
  TestModel test;
  test.graph.Input("x", {1, 2});
  SetInt(test.graph.Node("Twice", {"x"}, {"y"}), "along", 1);
  test.graph.Node("Twice", {"y"}, {"z"});
  test.graph.Output("z");
  proto::Function& function = *test.model.add_functions();
  function.set_name("Twice");
  function.add_inputs("a");
  function.add_outputs("b");
  proto::Node defaults;
  *function.add_attribute_defaults() = SetInt(defaults, "along", 0);
  proto::Node& concat = *function.add_nodes();
  WriteNode(concat, "Concat", {"a", "a"}, {"b"});
  SetInt(concat, "axis", 0).set_reference("along");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({1, 2}, {1, 2})})[0].shape, (Shape{2, 4}));
}

// y = x's last dimension is 1 ? then_op(x, [1]) : -x
void AddIfOnShape(TestModel& test, const char* then_op) {
  test.graph.Input("x", {2, -1});
  test.graph.Constant("one", {1}, {1}, kInt64);
  SetInt(test.graph.Node("Shape", {"x"}, {"last"}), "start", 1);
  test.graph.Node("Equal", {"last", "one"}, {"is_one"});
  proto::Node& node = test.graph.Node("If", {"is_one"}, {"y"});
  GraphWriter first = SetGraph(node, "then_branch"), second = SetGraph(node, "else_branch");
  first.Node(then_op, {"x", "one"}, {"a"});
  first.Output("a");
  second.Node("Neg", {"x"}, {"b"});
  second.Output("b");
  test.graph.Output("y");
}

TEST(OnnxLowering, BranchesSeeOuterValues) {
  TestModel test;
  AddIfOnShape(test, "ReduceSum");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({2, 1}, {1, 2})})[0].Reals(), (Reals{1, 2}));
  EXPECT_EQ(RunSession(session, {Floats({2, 2}, {1, 2, 3, 4})})[0].Reals(),
            (Reals{-1, -2, -3, -4}));
}

TEST(OnnxLowering, ABranchOfAnotherRankFailsTheRun) {
  TestModel test;
  AddIfOnShape(test, "Unsqueeze");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({2, 1}, {1, 2})})[0].shape, (Shape{2, 1, 1}));
  EXPECT_THROW(RunSession(session, {Floats({2, 2}, {1, 2, 3, 4})}), Error);
}

TEST(OnnxLowering, TheOtherBranchIsTakenIfOnlyItFits) {
  TestModel test;
  AddIfOnShape(test, "Unsqueeze");
  SetInts(test.graph.Node("Transpose", {"y"}, {"z"}), "perm", {1, 0});
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({2, 2}, {1, 2, 3, 4})})[0].Reals(),
            (Reals{-1, -2, -3, -4}));
  EXPECT_THROW(RunSession(session, {Floats({2, 1}, {1, 2})}), Error);
}

TEST(OnnxLowering, ASqueezeWithoutAxesTakesAnOpenBatchForOne) {
  TestModel test;
  test.graph.Input("x", {-1, 1, 2});
  test.graph.Node("Squeeze", {"x"}, {"y"});
  test.graph.Output("y");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({1, 1, 2}, {1, 2})})[0].shape, Shape{2});
  EXPECT_THROW(RunSession(session, {Floats({2, 1, 2}, {1, 2, 3, 4})}), Error);
}

TEST(OnnxLowering, ABackwardSliceReachesTheFirstElement) {
  for (const double end : {-99, INT32_MAX}) {
    TestModel test;
    test.graph.Input("x", {-1});
    test.graph.Constant("start", {1}, {-3}, kInt64);
    test.graph.Constant("end", {1}, {end}, kInt64);
    test.graph.Constant("step", {1}, {-1}, kInt64);
    test.graph.Node("Slice", {"x", "start", "end", "", "step"}, {"y"});
    test.graph.Output("y");
    Session session = test.Open();
    EXPECT_EQ(RunSession(session, {Floats({4}, {1, 2, 3, 4})})[0].Reals(), (Reals{2, 1}));
    EXPECT_EQ(RunSession(session, {Floats({2}, {1, 2})})[0].Reals(), Reals{1});
  }
}

TEST(OnnxLowering, ACarriedValueMayGrow) {
  TestModel test;
  test.graph.Input("trips", {}, kInt64);
  test.graph.Input("x", {1});
  GraphWriter body = SetGraph(test.graph.Node("Loop", {"trips", "", "x"}, {"y"}), "body");
  body.Input("trip", {}, kInt64);
  body.Input("going", {}, kBool);
  body.Input("list", {1});
  body.Node("Neg", {"x"}, {"item"});
  SetInt(body.Node("Concat", {"list", "item"}, {"longer"}), "axis", 0);
  body.Output("going");
  body.Output("longer");
  test.graph.Output("y");
  Session session = test.Open();
  const Array trips(Shape{}, std::vector<int64_t>{3});
  EXPECT_EQ(RunSession(session, {trips, Floats({1}, {5})})[0].Reals(), (Reals{5, -5, -5, -5}));
}

}  // namespace
}  // namespace linnet::onnx
