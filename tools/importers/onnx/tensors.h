#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "tools/importers/common/lowering.h"
#include "tools/importers/onnx/onnx.pb.h"

namespace linnet::onnx {

// Throws if a message has fields that onnx.proto does not declare, since they might matter.
void RefuseUnknownFields(const std::string& unknown_fields, const char* where);

Shape DeclaredShape(const proto::Declaration& declaration);

// The locations of the model's external data.
std::set<std::string> ExternalFiles(const proto::Model& model);

// Turns a model's tensors into constants, which borrow from the tensors and from this reader.
class TensorReader {
 public:
  explicit TensorReader(std::string model_path) : model_path_(std::move(model_path)) {}

  ValueId Read(Lowering& g, const proto::Tensor& tensor);

 private:
  // Reads only from regular files that really lie inside the model's folder.
  std::string_view ReadExternal(const proto::Tensor& tensor, size_t bytes, Allocator& allocator);

  std::string model_path_;
  // By file, offset and size, so that tied weights are read once.
  std::map<std::tuple<std::string, uint64_t, size_t>, Buffer> external_;
};

}  // namespace linnet::onnx
