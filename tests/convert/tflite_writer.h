#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/importers/tflite/schema_generated.h"

namespace linnet {

namespace fb = tflite::fb;

struct TfliteTensor {
  std::vector<int32_t> shape;  // A -1 is left open.
  fb::TensorType type = fb::TensorType::FLOAT32;
  std::vector<float> scales;
  int64_t zero_point = 0;
  bool is_variable = false;
  flatbuffers::Offset<fb::Sparsity> sparsity;
};

// Writes a small TFLite file. Tensor N of a subgraph is named "tN".
class TfliteWriter {
 public:
  using Indices = std::vector<int32_t>;

  uint32_t Buffer(const void* bytes, size_t size);
  int Tensor(const TfliteTensor& tensor, uint32_t buffer = 0);
  template <class T>
  int Constant(const TfliteTensor& tensor, const std::vector<T>& elements) {
    return Tensor(tensor, Buffer(elements.data(), elements.size() * sizeof(T)));
  }
  int List(const Indices& list) {
    return Constant({{static_cast<int32_t>(list.size())}, fb::TensorType::INT32}, list);
  }

  void Op(fb::Builtin builtin, const Indices& inputs, const Indices& outputs,
          fb::Options type = fb::Options::NONE, flatbuffers::Offset<void> options = 0);
  template <class Options>
  void Op(fb::Builtin builtin, const Indices& inputs, const Indices& outputs,
          flatbuffers::Offset<Options> options) {
    Op(builtin, inputs, outputs, fb::OptionsTraits<Options>::enum_value, options.Union());
  }
  void CustomOp(const char* name, const Indices& inputs, const Indices& outputs,
                const std::vector<uint8_t>& options = {}, int version = 1);

  // A signature names the first input "in" and the first output "out".
  void EndSubgraph(const Indices& inputs, const Indices& outputs, const char* signature = nullptr);
  void AddMetadata(const char* name, const void* bytes, size_t size);
  std::string Finish();

  // For options and sparsity.
  flatbuffers::FlatBufferBuilder builder;

 private:
  template <class Table>
  using Tables = std::vector<flatbuffers::Offset<Table>>;

  Tables<fb::Buffer> buffers_ = {fb::CreateBuffer(builder)};
  Tables<fb::OperatorCode> codes_;
  Tables<fb::Tensor> tensors_;
  Tables<fb::Operator> operators_;
  Tables<fb::Subgraph> subgraphs_;
  Tables<fb::Metadata> metadata_;
  Tables<fb::Signature> signatures_;
};

// A model that carries the labels cat and dog, a mean of 100 and a deviation of 50.
std::string TfliteWithMetadata();

}  // namespace linnet
