#include "tools/importers/tflite/tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/graph/elements.h"
#include "tools/importers/tflite/sparsity.h"

namespace linnet::tflite {
namespace {

using Type = fb::TensorType;

struct StoredType {
  Type source;
  DType type;
  // The stored width, where the elements must be widened.
  int narrow_bits = 0;
};

constexpr StoredType kTypes[] = {
    {Type::FLOAT32, DType::kFloat32}, {Type::FLOAT16, DType::kFloat16},
    {Type::FLOAT64, DType::kFloat64}, {Type::COMPLEX64, DType::kFloat32},
    {Type::INT8, DType::kInt8},       {Type::UINT8, DType::kUint8},
    {Type::INT16, DType::kInt16},     {Type::UINT16, DType::kUint16},
    {Type::INT32, DType::kInt32},     {Type::UINT32, DType::kUint32},
    {Type::INT64, DType::kInt64},     {Type::UINT64, DType::kUint64},
    {Type::BOOL, DType::kBool},       {Type::BFLOAT16, DType::kFloat32, 16},
    {Type::INT4, DType::kInt8, 4},    {Type::UINT4, DType::kUint8, 4},
    {Type::INT2, DType::kInt8, 2},
};

const StoredType& TypeOf(const fb::Tensor& tensor) {
  const auto* found = std::ranges::find(kTypes, tensor.type(), &StoredType::source);
  if (found == std::end(kTypes)) {
    Fail(Unsupported("tensors of type %s (%d)", fb::EnumNameTensorType(tensor.type()),
                     static_cast<int>(tensor.type())));
  }
  return *found;
}

Quantization QuantizationOf(const fb::Tensor& tensor, DType type) {
  const fb::Quantization* source = tensor.quantization();
  if (source == nullptr || IsFloat(type) || type == DType::kBool) return {};
  if (source->details_type() != fb::QuantizationDetails::NONE) {
    Fail(Unsupported("blockwise, multi-axis or custom quantization"));
  }
  const std::span<const float> scales = SpanOf(source->scale());
  if (scales.empty() || (scales.size() == 1 && scales[0] == 0)) return {};
  if (!std::ranges::all_of(scales, [](float s) { return std::isfinite(s) && s >= 0; })) {
    Fail(InvalidModel("tensor '%s' has a bad scale", TextOf(tensor.name())));
  }

  // Lists of 8-byte numbers may sit on any 4-byte boundary.
  std::vector<int64_t> zero_points(CountOf(source->zero_point()));
  if (!zero_points.empty()) {
    std::memcpy(zero_points.data(), source->zero_point()->Data(), zero_points.size() * 8);
  }
  const int64_t zero_point = zero_points.empty() ? 0 : zero_points[0];
  if (std::ranges::count(zero_points, zero_point) != std::ssize(zero_points)) {
    Fail(Unsupported("a zero point for each channel"));
  }
  const IntegerRange range = RangeOf(SizeOf(type) < 4 ? type : DType::kInt32);
  if (zero_point < range.min || zero_point > range.max) {
    Fail(InvalidModel("tensor '%s' has a zero point out of range", TextOf(tensor.name())));
  }

  Quantization result = {.zero_point = static_cast<int32_t>(zero_point)};
  if (scales.size() == 1) {
    result.scale = scales[0];
    return result;
  }
  const std::span<const int32_t> dims = SpanOf(tensor.shape());
  result.channel_scales = scales;
  // Old converters gave a bias the axis of its weights.
  result.axis = dims.size() == 1 ? 0 : source->axis();
  if (static_cast<size_t>(result.axis) >= dims.size() || dims[result.axis] != scales.size()) {
    Fail(InvalidModel("tensor '%s' has scales that do not fit its shape", TextOf(tensor.name())));
  }
  return result;
}

Shape ShapeFrom(const fb::Tensor& tensor, std::span<const int32_t> dims) {
  const bool complex = IsComplex(tensor);
  if (dims.size() + complex > kMaxRank) Fail(Unsupported("tensors of rank %zu", dims.size()));
  Shape shape;
  for (const int32_t dim : dims) shape.push_back(std::max(dim, kUnknownDim));
  if (complex) shape.push_back(2);
  Check(CheckSize(shape));
  return shape;
}

void Widen(const StoredType& stored, Bytes source, size_t count, void* destination) {
  const int bits = stored.narrow_bits;
  auto* out = static_cast<uint8_t*>(destination);
  for (size_t i = 0; i < count; ++i) {
    if (bits == 16) {
      std::memcpy(out + 4 * i + 2, &source[2 * i], 2);
    } else {
      // The first element is in a byte's lowest bits.
      const auto top = static_cast<uint8_t>(source[i * bits / 8] << (8 - bits - i * bits % 8));
      out[i] = (stored.type == DType::kInt8 ? static_cast<int8_t>(top) : top) >> (8 - bits);
    }
  }
}

}  // namespace

Encoding EncodingOf(const fb::Tensor& tensor) {
  const DType type = TypeOf(tensor).type;
  return {type, QuantizationOf(tensor, type)};
}

Shape DeclaredShape(const fb::Tensor& tensor) {
  const bool has_signature = CountOf(tensor.shape_signature()) > 0;
  return ShapeFrom(tensor, SpanOf(has_signature ? tensor.shape_signature() : tensor.shape()));
}

bool IsSubByte(const fb::Tensor& tensor) { return TypeOf(tensor).narrow_bits % 8 != 0; }

bool IsConstant(const ModelFile& file, const fb::Tensor& tensor) {
  if (tensor.external_buffer() != 0) Fail(Unsupported("weights in external buffers"));
  return !file.Buffer(tensor.buffer()).empty() || tensor.sparsity() != nullptr ||
         std::ranges::count(SpanOf(tensor.shape()), 0) > 0;
}

ValueId AddConstantTensor(Lowering& g, const ModelFile& file, const fb::Tensor& tensor) {
  const StoredType& stored = TypeOf(tensor);
  const Encoding encoding = EncodingOf(tensor);
  const Shape shape = ShapeFrom(tensor, SpanOf(tensor.shape()));
  const Bytes bytes = file.Buffer(tensor.buffer());
  if (tensor.sparsity() != nullptr) {
    if (stored.narrow_bits != 0) Fail(Unsupported("sparse tensors of narrow types"));
    const ValueId dense = AddZeros(g, encoding, shape);
    Densify(*tensor.sparsity(), shape, SizeOf(stored.type), bytes, g.MutableData<uint8_t>(dense));
    return dense;
  }
  const int64_t bits = stored.narrow_bits != 0 ? stored.narrow_bits : 8 * SizeOf(stored.type);
  if (!shape.IsKnown() || std::ssize(bytes) < (shape.Elements() * bits + 7) / 8) {
    Fail(InvalidModel("tensor '%s' of %s has only %zu bytes", TextOf(tensor.name()),
                      ShapeText(shape).c_str(), bytes.size()));
  }
  if (stored.narrow_bits == 0) {
    const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % SizeOf(stored.type) == 0;
    return aligned ? g.Borrow(encoding, shape, bytes.data())
                   : g.AddConstant(encoding, shape, bytes.data());
  }
  const ValueId wide = g.AddConstant(encoding, shape, nullptr);
  Widen(stored, bytes, shape.Elements(), g.MutableData<void>(wide));
  return wide;
}

ValueId AddZeros(Lowering& g, const Encoding& encoding, const Shape& shape) {
  const ValueId zeros = g.AddConstant(encoding, shape, nullptr);
  if (const int32_t zero = encoding.quantization.zero_point; zero != 0) {
    for (int64_t i = 0, count = shape.Elements(); i < count; ++i) {
      StoreInteger(encoding.type, g.MutableData<void>(zeros), i, zero);
    }
  }
  return zeros;
}

}  // namespace linnet::tflite
