#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "tools/importers/onnx/tests/test_model.h"

namespace linnet::onnx {
namespace {

#define EXPECT_REFUSED(error, status, text)                 \
  do {                                                      \
    const Error& refusal = (error);                         \
    EXPECT_EQ(refusal.code(), StatusCode::status);          \
    EXPECT_TRUE(Mentions(refusal, text)) << refusal.what(); \
  } while (false)

// y = op(x, ...), for x of two floats.
proto::Node& AddOnlyNode(TestModel& test, const char* op, const Names& inputs = {"x"}) {
  test.graph.Input("x", {2});
  test.graph.Output("y");
  return test.graph.Node(op, inputs, {"y"});
}

TEST(OnnxRefusal, ListsEveryUnknownOpInOneRun) {
  TestModel test;
  test.graph.Input("x", {2});
  test.graph.Node("Foo", {"x"}, {"a"}).set_name("first");
  test.graph.Node("Relu", {"a"}, {"b"});
  test.graph.Node("Foo", {"b"}, {"c"});
  SetGraph(test.graph.Node("If", {"c"}, {"d"}), "then_branch").Node("Bar", {}, {"inner"});
  test.graph.Output("d");
  const Error error = test.Refusal();
  EXPECT_REFUSED(error, kUnsupported, "Foo (2 nodes, such as 'first')");
  EXPECT_REFUSED(error, kUnsupported, "Bar (1 node, 'inner')");
  EXPECT_FALSE(Mentions(error, "Relu"));
}

TEST(OnnxRefusal, TellsInvalidFromUnsupported) {
  TestModel test;
  test.graph.Constant("three", {3}, {1, 2, 3});
  AddOnlyNode(test, "Add", {"x", "three"});
  test.graph.Node("Foo", {"x"}, {"z"});
  EXPECT_REFUSED(test.Refusal(), kInvalidModel, "invalid: Add");
  EXPECT_REFUSED(test.Refusal(), kInvalidModel, "unsupported: Foo");
}

TEST(OnnxRefusal, NamesWhatItDoesNotUnderstand) {
  TestModel test;
  proto::Node& node = AddOnlyNode(test, "Relu");
  SetInt(node, "slope", 2);
  EXPECT_REFUSED(test.Refusal(), kUnsupported, "attribute 'slope'");
  node.clear_attributes();
  node.add_inputs("x");
  EXPECT_REFUSED(test.Refusal(), kUnsupported, "input 1");
  node.mutable_inputs()->RemoveLast();
  *node.mutable_unknown_fields() = "\x78\x01";  // Field 15, with the number 1.
  EXPECT_REFUSED(test.Refusal(), kUnsupported, "field");
  node.mutable_unknown_fields()->clear();
  test.model.mutable_opsets(0)->set_version(99);
  EXPECT_REFUSED(test.Refusal(), kUnsupported, "opset 99");
}

TEST(OnnxRefusal, AShiftNeedsItsDirection) {
  TestModel test;
  AddOnlyNode(test, "BitShift", {"x", "x"});
  EXPECT_REFUSED(test.Refusal(), kInvalidModel, "'direction' is missing");
}

TEST(OnnxRefusal, ACropByScalesHasNoAgreedSize) {
  TestModel test;
  test.graph.Constant("roi", {2}, {0, 0.5});
  test.graph.Constant("scales", {1}, {2});
  SetText(AddOnlyNode(test, "Resize", {"x", "roi", "scales"}), "coordinate_transformation_mode",
          "tf_crop_and_resize");
  EXPECT_REFUSED(test.Refusal(), kUnsupported, "needs sizes");
}

TEST(OnnxRefusal, ChecksShapeOptions) {
  TestModel test;
  AddOnlyNode(test, "Relu");
  EXPECT_REFUSED(test.Refusal({{{"image", Shape{3}}}}), kInvalidArgument, "inputs are 'x'");
  EXPECT_REFUSED(test.Refusal({{{"", Shape{3, 3}}}}), kInvalidArgument, "another rank");
  EXPECT_REFUSED(test.Refusal({{{"", Shape{3}}, {"", Shape{3}}}}), kInvalidArgument, "more often");
  const std::unique_ptr<Module> module = test.Import({{{"x", Shape{5}}}});
  EXPECT_EQ(module->graphs[0]->values[module->graphs[0]->outputs[0]].shape, Shape{5});
}

TEST(OnnxRefusal, ChecksTheSizeOfTensors) {
  TestModel test;
  proto::Tensor& tensor = test.graph.Constant("w", {2}, {1});
  AddOnlyNode(test, "Add", {"x", "w"});
  EXPECT_REFUSED(test.Refusal(), kInvalidModel, "1 elements");
  tensor.set_raw("12345");
  EXPECT_REFUSED(test.Refusal(), kInvalidModel, "5 bytes");
}

TEST(OnnxRefusal, StopsAFunctionThatCallsItself) {
  TestModel test;
  AddOnlyNode(test, "Again");
  proto::Function& function = *test.model.add_functions();
  function.set_name("Again");
  function.add_inputs("a");
  function.add_outputs("c");
  WriteNode(*function.add_nodes(), "Again", {"a"}, {"b"});
  WriteNode(*function.add_nodes(), "Again", {"b"}, {"c"});
  EXPECT_REFUSED(test.Refusal(), kUnsupported, "too deeply");
}

TEST(OnnxRefusal, ReadsExternalDataOnlyInsideTheFolder) {
  TestModel test;
  AddOnlyNode(test, "Add", {"x", "w"});
  proto::Tensor& tensor = test.graph.Constant("w", {2}, {});
  tensor.set_location(1);
  proto::Tensor::Entry &location = *tensor.add_external(), &offset = *tensor.add_external();
  location.set_key("location");
  offset.set_key("offset");
  offset.set_value("4");

  const std::string outer = test.folder;
  test.folder += "/model";
  std::filesystem::create_directory(test.folder);
  const float stored[] = {9, 10, 20};
  for (const std::string& path : {test.folder + "/inside", outer + "/model_outside"}) {
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(stored), sizeof(stored));
  }
  std::filesystem::create_symlink("../model_outside", test.folder + "/link");
  std::filesystem::create_directory_symlink("..", test.folder + "/up");

  for (const std::string& path :
       Names{"../model_outside", outer + "/model_outside", "link", "up/model_outside"}) {
    location.set_value(path);
    EXPECT_REFUSED(test.Refusal(), kInvalidModel, "outside the model's folder");
  }
  location.set_value("inside");
  Session session = test.Open();
  EXPECT_EQ(RunSession(session, {Floats({2}, {1, 2})})[0].Reals(), (std::vector<double>{11, 22}));
  offset.set_value("8");
  EXPECT_REFUSED(test.Refusal(), kInvalidModel, "does not hold");
}

}  // namespace
}  // namespace linnet::onnx
