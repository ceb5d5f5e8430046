#include "tools/importers/onnx/tensors.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "runtime/graph/elements.h"
#include "tools/importers/onnx/call.h"

namespace linnet::onnx {
namespace {

namespace fs = std::filesystem;

constexpr int kExternalLocation = 1;
// Anything smaller is copied at once; a short string's bytes may not be aligned.
constexpr size_t kMinBorrowedBytes = 256;

ValueId FromBytes(Lowering& g, DType type, const Shape& shape, std::string_view bytes) {
  if (bytes.size() != shape.Elements() * SizeOf(type)) {
    Fail(InvalidModel("a %s tensor of %s has %zu bytes", NameOf(type), ShapeText(shape).c_str(),
                      bytes.size()));
  }
  if (type == DType::kBool && std::ranges::any_of(bytes, [](uint8_t byte) { return byte > 1; })) {
    Fail(InvalidModel("a bool is neither 0 nor 1"));
  }
  return bytes.size() < kMinBorrowedBytes ? g.AddConstant(type, shape, bytes.data())
                                          : g.Borrow(type, shape, bytes.data());
}

// Types that are narrower than their list's are stored one element to an entry.
template <class T>
ValueId FromList(Lowering& g, DType type, const Shape& shape,
                 const google::protobuf::RepeatedField<T>& list) {
  if (list.size() != shape.Elements()) {
    Fail(InvalidModel("a tensor of %s has %d elements", ShapeText(shape).c_str(), list.size()));
  }
  if (SizeOf(type) == sizeof(T)) return g.Borrow(type, shape, list.data());
  const ValueId id = g.AddConstant(type, shape, nullptr);
  const DType storage = type == DType::kFloat16 ? DType::kUint16 : type;
  for (int i = 0; i < list.size(); ++i) {
    StoreInteger(storage, g.MutableData<void>(id), i, static_cast<int64_t>(list[i]));
  }
  return id;
}

uint64_t ParseCount(const std::string& text) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    Fail(InvalidModel("external data has '%s' for a number", text.c_str()));
  }
  return count;
}

// Follows links first, so that none can lead out of the folder.
fs::path ResolveInside(const fs::path& folder, const std::string& location) {
  const auto refuse = [&] {
    Fail(InvalidModel("external data '%s' is outside the model's folder", location.c_str()));
  };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || relative.empty() || *relative.begin() == "..") refuse();
  std::error_code error;
  const fs::path root = fs::canonical(folder.empty() ? "." : folder, error);
  fs::path file = error ? fs::path() : fs::canonical(root / relative, error);
  if (error || !fs::is_regular_file(file, error)) {
    Fail(Status::Error(StatusCode::kIoError, "cannot open external data '%s'", location.c_str()));
  }
  if (std::mismatch(root.begin(), root.end(), file.begin(), file.end()).first != root.end())
    refuse();
  return file;
}

struct Locations {
  void Add(const proto::Tensor& tensor) {
    for (const proto::Tensor::Entry& entry : tensor.external()) {
      if (entry.key() == "location") found.insert(entry.value());
    }
  }
  void Add(const proto::Node& node) {
    for (const proto::Attribute& attribute : node.attributes()) {
      Add(attribute.tensor());
      Add(attribute.graph());
    }
  }
  void Add(const proto::Graph& graph) {
    for (const proto::Tensor& tensor : graph.initializers()) Add(tensor);
    for (const proto::Node& node : graph.nodes()) Add(node);
  }

  std::set<std::string> found;
};

}  // namespace

void RefuseUnknownFields(const std::string& unknown_fields, const char* where) {
  if (!unknown_fields.empty()) Fail(Unsupported("%s has a field that Linnet does not know", where));
}

Shape DeclaredShape(const proto::Declaration& declaration) {
  Integers dims;
  dims.reserve(kMaxRank);
  for (const auto& dim : declaration.type().tensor().shape().dims()) {
    dims.push_back(dim.has_size() ? dim.size() : kUnknownDim);
  }
  return MakeShape(dims);
}

std::set<std::string> ExternalFiles(const proto::Model& model) {
  Locations locations;
  locations.Add(model.graph());
  for (const proto::Function& function : model.functions()) {
    for (const proto::Node& node : function.nodes()) locations.Add(node);
  }
  return std::move(locations.found);
}

ValueId TensorReader::Read(Lowering& g, const proto::Tensor& tensor) {
  const DType type = ElementType(tensor.type());
  RefuseUnknownFields(tensor.unknown_fields(), "a tensor");
  const Shape shape = MakeShape({tensor.dims().begin(), tensor.dims().end()});
  if (!shape.IsKnown()) Fail(InvalidModel("a tensor has a negative dimension"));
  if (tensor.location() == kExternalLocation) {
    return FromBytes(
        g, type, shape,
        ReadExternal(tensor, shape.Elements() * SizeOf(type), g.module().arena.allocator()));
  }
  if (tensor.location() != 0) Fail(Unsupported("a tensor has location %d", tensor.location()));
  if (tensor.has_raw()) return FromBytes(g, type, shape, tensor.raw());
  switch (type) {
    case DType::kFloat32:
      return FromList(g, type, shape, tensor.floats());
    case DType::kFloat64:
      return FromList(g, type, shape, tensor.doubles());
    case DType::kInt64:
      return FromList(g, type, shape, tensor.int64s());
    case DType::kUint32:
    case DType::kUint64:
      return FromList(g, type, shape, tensor.uint64s());
    default:
      return FromList(g, type, shape, tensor.int32s());
  }
}

std::string_view TensorReader::ReadExternal(const proto::Tensor& tensor, size_t bytes,
                                            Allocator& allocator) {
  std::string location;
  uint64_t offset = 0, length = bytes;
  for (const proto::Tensor::Entry& entry : tensor.external()) {
    if (entry.key() == "location") {
      location = entry.value();
    } else if (entry.key() == "offset") {
      offset = ParseCount(entry.value());
    } else if (entry.key() == "length") {
      length = ParseCount(entry.value());
    } else if (entry.key() != "checksum") {
      Fail(Unsupported("external data has the key '%s'", entry.key().c_str()));
    }
  }
  const fs::path path = ResolveInside(fs::path(model_path_).parent_path(), location);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const uint64_t size = std::max<int64_t>(file.tellg(), 0);
  if (length != bytes || offset > size || bytes > size - offset) {
    Fail(InvalidModel("external data '%s' does not hold the tensor's %zu bytes", location.c_str(),
                      bytes));
  }
  Buffer& kept = external_[{path.string(), offset, bytes}];
  if (kept.data() == nullptr) {
    Buffer data;
    Check(data.Reserve(allocator, bytes));
    if (!file.seekg(offset).read(reinterpret_cast<char*>(data.data()), bytes)) {
      Fail(Status::Error(StatusCode::kIoError, "cannot read external data '%s'", location.c_str()));
    }
    kept = std::move(data);
  }
  return {reinterpret_cast<const char*>(kept.data()), bytes};
}

}  // namespace linnet::onnx
