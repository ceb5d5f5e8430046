#pragma once

#include "tools/importers/common/lowering.h"
#include "tools/importers/tflite/model_file.h"

// A complex64 tensor becomes a float32 one with a last axis of (real, imaginary). bfloat16
// constants widen to float32, and those of 4 or 2 bits to 8.
namespace linnet::tflite {

// Points into the file.
Encoding EncodingOf(const fb::Tensor& tensor);

// With the dimensions that the model leaves open as unknown.
Shape DeclaredShape(const fb::Tensor& tensor);

inline bool IsComplex(const fb::Tensor& tensor) {
  return tensor.type() == fb::TensorType::COMPLEX64;
}
// Whether its elements have 4 or 2 bits.
bool IsSubByte(const fb::Tensor& tensor);

bool IsConstant(const ModelFile& file, const fb::Tensor& tensor);

// A sparse constant becomes dense.
ValueId AddConstantTensor(Lowering& g, const ModelFile& file, const fb::Tensor& tensor);

// A constant that holds the number zero throughout.
ValueId AddZeros(Lowering& g, const Encoding& encoding, const Shape& shape);

}  // namespace linnet::tflite
