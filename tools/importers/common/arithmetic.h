#pragma once

#include <optional>
#include <vector>

#include "ops/program.h"
#include "ops/reduction.h"
#include "tools/importers/common/lowering.h"

// Elementwise and reducing lowerings. A result has the first operand's encoding unless one is
// given.
namespace linnet::lower {

using Output = std::optional<Encoding>;

inline constexpr Program kMish = {Step::Unary(StepKind::kSoftplus), Step::Unary(StepKind::kTanh),
                                  Step::Binary(StepKind::kMul, 0)};
inline constexpr Program kSoftsign = {Step::Unary(StepKind::kAbs),
                                      Step::Unary(StepKind::kAffine, 1, 1),
                                      Step::Binary(StepKind::kDiv, 0, true)};

// Steps that read no other tensor.
ValueId Apply(Lowering& g, ValueId x, const Program& steps, const Output& output = {});
ValueId Unary(Lowering& g, StepKind kind, ValueId x, float a = 0, float b = 0);
// A comparison gives bools.
ValueId Binary(Lowering& g, StepKind kind, ValueId x, ValueId y, const Output& output = {});
ValueId WithNumber(Lowering& g, StepKind kind, ValueId x, float y);

inline ValueId Add(Lowering& g, ValueId x, ValueId y) { return Binary(g, StepKind::kAdd, x, y); }
inline ValueId Sub(Lowering& g, ValueId x, ValueId y) { return Binary(g, StepKind::kSub, x, y); }
inline ValueId Mul(Lowering& g, ValueId x, ValueId y) { return Binary(g, StepKind::kMul, x, y); }
inline ValueId Div(Lowering& g, ValueId x, ValueId y) { return Binary(g, StepKind::kDiv, x, y); }
// a * x + b, or x itself where that is the same.
ValueId Affine(Lowering& g, ValueId x, float a, float b = 0);

// Casts, quantizes or dequantizes; gives x itself if it has that encoding.
ValueId Cast(Lowering& g, ValueId x, const Encoding& encoding);
// The same stored integers under another quantization, or under none.
ValueId WithQuantization(Lowering& g, ValueId x, const Quantization& quantization);

// condition ? a : b, in a's encoding.
ValueId Where(Lowering& g, ValueId condition, ValueId a, ValueId b);

// The axes may be negative, and in any order.
ValueId ReduceOver(Lowering& g, ReduceKind kind, ValueId x, const std::vector<int64_t>& axes,
                   bool keep_dims = true, const Output& output = {});

}  // namespace linnet::lower
