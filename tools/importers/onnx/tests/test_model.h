#pragma once

#include <string>
#include <vector>

#include "tools/importers/onnx/onnx.pb.h"
#include "tools/importers/onnx/tests/converted.h"

// Writes small ONNX models for tests.
namespace linnet::onnx {

enum TestType { kFloat = 1, kUint8 = 2, kInt8 = 3, kInt32 = 6, kInt64 = 7, kBool = 9 };

using Names = std::vector<std::string>;
using Dimensions = std::vector<int64_t>;

// Appends to a graph.
class GraphWriter {
 public:
  explicit GraphWriter(proto::Graph& graph) : graph_(graph) {}

  // A negative dimension is left open.
  void Input(const std::string& name, const Dimensions& dims, TestType type = kFloat);
  void Output(const std::string& name) { graph_.add_outputs()->set_name(name); }
  proto::Tensor& Constant(const std::string& name, const Dimensions& dims,
                          const std::vector<double>& elements, TestType type = kFloat);
  proto::Node& Node(const std::string& op, const Names& inputs, const Names& outputs);

 private:
  proto::Graph& graph_;
};

void WriteNode(proto::Node& node, const std::string& op, const Names& inputs, const Names& outputs);
proto::Attribute& SetInt(proto::Node& node, const std::string& name, int64_t value);
void SetInts(proto::Node& node, const std::string& name, const Dimensions& values);
void SetText(proto::Node& node, const std::string& name, const std::string& text);
GraphWriter SetGraph(proto::Node& node, const std::string& name);

// A model of opset 17, in a folder of the running test's own.
struct TestModel {
  TestModel();

  std::string Save() const;
  std::unique_ptr<Module> Import(const ImportOptions& options = {}) const {
    return ImportOnnx(Save(), options);
  }
  Session Open() const { return OpenConverted(Save()); }
  // The error of an import that must fail.
  Error Refusal(const ImportOptions& options = {}) const;

  std::string folder;
  proto::Model model;
  GraphWriter graph{*model.mutable_graph()};
};

// The ops of the main graph, between spaces.
std::string OpNames(const Module& module);

inline Array Floats(const Shape& shape, const std::vector<float>& elements) {
  return {shape, elements};
}
inline bool Mentions(const Error& error, const char* text) {
  return std::string_view(error.what()).find(text) != std::string_view::npos;
}

}  // namespace linnet::onnx
