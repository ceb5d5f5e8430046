#include "tools/importers/onnx/tests/test_model.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace linnet::onnx {
namespace {

proto::Attribute& AddAttribute(proto::Node& node, const std::string& name, int type) {
  proto::Attribute& attribute = *node.add_attributes();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

}  // namespace

void GraphWriter::Input(const std::string& name, const Dimensions& dims, TestType type) {
  proto::Declaration& input = *graph_.add_inputs();
  input.set_name(name);
  auto& tensor = *input.mutable_type()->mutable_tensor();
  tensor.set_type(type);
  auto& shape = *tensor.mutable_shape();
  for (const int64_t size : dims) {
    auto& dim = *shape.add_dims();
    if (size >= 0) dim.set_size(size);
  }
}

proto::Tensor& GraphWriter::Constant(const std::string& name, const Dimensions& dims,
                                     const std::vector<double>& elements, TestType type) {
  proto::Tensor& tensor = *graph_.add_initializers();
  tensor.set_name(name);
  tensor.set_type(type);
  tensor.mutable_dims()->Add(dims.begin(), dims.end());
  for (const double element : elements) {
    if (type == kFloat) {
      tensor.add_floats(static_cast<float>(element));
    } else if (type == kInt64) {
      tensor.add_int64s(static_cast<int64_t>(element));
    } else {
      tensor.add_int32s(static_cast<int32_t>(element));
    }
  }
  return tensor;
}

proto::Node& GraphWriter::Node(const std::string& op, const Names& inputs, const Names& outputs) {
  proto::Node& node = *graph_.add_nodes();
  WriteNode(node, op, inputs, outputs);
  return node;
}

void WriteNode(proto::Node& node, const std::string& op, const Names& inputs,
               const Names& outputs) {
  node.set_op(op);
  for (const std::string& name : inputs) node.add_inputs(name);
  for (const std::string& name : outputs) node.add_outputs(name);
}

proto::Attribute& SetInt(proto::Node& node, const std::string& name, int64_t value) {
  proto::Attribute& attribute = AddAttribute(node, name, 2);
  attribute.set_integer(value);
  return attribute;
}

void SetInts(proto::Node& node, const std::string& name, const Dimensions& values) {
  AddAttribute(node, name, 7).mutable_integers()->Add(values.begin(), values.end());
}

void SetText(proto::Node& node, const std::string& name, const std::string& text) {
  AddAttribute(node, name, 3).set_text(text);
}

GraphWriter SetGraph(proto::Node& node, const std::string& name) {
  return GraphWriter(*AddAttribute(node, name, 5).mutable_graph());
}

TestModel::TestModel()
    : folder(testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name()) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  model.add_opsets()->set_version(17);
}

std::string TestModel::Save() const {
  const std::string path = folder + "/model.onnx";
  std::ofstream(path, std::ios::binary) << model.SerializeAsString();
  return path;
}

Error TestModel::Refusal(const ImportOptions& options) const {
  try {
    Import(options);
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "the model was not refused";
  return {StatusCode::kOk, ""};
}

std::string OpNames(const Module& module) {
  std::string names;
  for (const Node& node : module.graphs[0]->nodes) {
    if (!names.empty()) names += ' ';
    names += node.op->name;
  }
  return names;
}

}  // namespace linnet::onnx
