#include "tools/importers/common/known_elements.h"

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/shaping.h"

namespace linnet {
namespace {

using Elements = std::vector<Known>;

constexpr int kMaxFollowedElements = 4 * kMaxRank;

// Carries out a Region from `axis` on, between pointers that are already at its offsets.
void CopyRegion(const Region& region, const Known* source, Known* output, int axis = 0) {
  if (axis == region.extent.rank()) {
    *output = *source;
    return;
  }
  const ptrdiff_t from = region.source_strides[axis], to = region.output_strides[axis];
  for (int i = 0; i < region.extent[axis]; ++i) {
    CopyRegion(region, source + i * from, output + i * to, axis + 1);
  }
}

std::optional<Elements> OfCopy(const Lowering& g, const Node& node,
                               const std::vector<Elements>& inputs, size_t count) {
  for (size_t i = 0; i < node.inputs.size() && i < 32; ++i) {
    const bool steers = (node.op->traits.shape_inputs >> i & 1) != 0;
    if (steers && node.inputs[i] != kNoValue && !g.is_constant(node.inputs[i])) return std::nullopt;
  }
  Elements result(count);
  if (count == 0) return result;
  Vec<Value> storage(g.module().arena.allocator());
  const Operands operands = Check(GatherOperands(node, g.graph().values.span(), storage));
  node.op->regions(operands, [&](const Region& region) {
    if (region.input == Region::kZeros || region.extent.Elements() == 0) return;
    CopyRegion(region, inputs[region.input].data() + region.source_offset,
               result.data() + region.output_offset);
  });
  return result;
}

std::optional<Elements> OfGather(const Elements& data, const Elements& indices) {
  const auto size = static_cast<int64_t>(data.size());
  Elements result;
  result.reserve(indices.size());
  for (const Known& index : indices) {
    if (!index.is_number() || index.number < -size || index.number >= size) return std::nullopt;
    result.push_back(data[index.number < 0 ? index.number + size : index.number]);
  }
  return result;
}

// Of numbers small enough that nothing overflows.
Known Compute(StepKind kind, int64_t x, int64_t y) {
  switch (kind) {
    case StepKind::kAdd:
      return {x + y};
    case StepKind::kSub:
      return {x - y};
    case StepKind::kMul:
      return {x * y};
    case StepKind::kDiv:
      return y == 0 ? Known::Nothing() : Known{x / y};
    case StepKind::kEqual:
      return {x == y};
    default:
      return Known::Nothing();
  }
}

Known Apply(StepKind kind, const Known& x, const Known& y) {
  const auto is_small = [](const Known& k) {
    return k.is_number() && k.number >= INT32_MIN && k.number <= INT32_MAX;
  };
  if (is_small(x) && is_small(y)) return Compute(kind, x.number, y.number);
  const bool commutes =
      kind == StepKind::kAdd || kind == StepKind::kMul || kind == StepKind::kEqual;
  if (commutes && x.is_number() && y.is_symbol()) return Apply(kind, y, x);
  if (!x.is_symbol()) return Known::Nothing();
  if (kind == StepKind::kEqual && y.symbol == x.symbol) return {1};
  if (!y.is_number()) return Known::Nothing();
  if (kind == StepKind::kEqual && y.number < 0) return {0};
  const bool adds = kind == StepKind::kAdd || kind == StepKind::kSub;
  const bool scales = kind == StepKind::kMul || kind == StepKind::kDiv;
  return (adds && y.number == 0) || (scales && y.number == 1) ? x : Known::Nothing();
}

// For an Elementwise or a Select whose inputs each have one element or `count`.
std::optional<Elements> OfElementwise(const Node& node, const std::vector<Elements>& inputs,
                                      size_t count) {
  for (const Elements& input : inputs) {
    if (input.size() != 1 && input.size() != count) return std::nullopt;
  }
  Elements result(count);
  for (size_t i = 0; i < count; ++i) {
    const auto at = [&](int input) { return inputs[input][inputs[input].size() == 1 ? 0 : i]; };
    Known& x = result[i] = at(0);
    if (node.Is<Select>()) {
      x = x.is_number() ? at(x.number != 0 ? 1 : 2) : Known::Nothing();
      continue;
    }
    for (const Step& step : node.As<Elementwise>().program) {
      if (!step.reads_input()) return std::nullopt;
      const Known y = at(step.operand);
      x = step.swapped != 0 ? Apply(step.kind, y, x) : Apply(step.kind, x, y);
    }
  }
  return result;
}

// Forgets what a store as `type` would change.
void KeepWhatFits(DType type, Elements& elements) {
  for (Known& element : elements) {
    if (type == DType::kBool && element.is_number()) {
      element.number = element.number != 0;
    } else if (type != DType::kInt64) {
      const bool fits =
          type == DType::kInt32 && element.number == static_cast<int32_t>(element.number);
      if (!fits) element = Known::Nothing();
    }
  }
}

}  // namespace

bool IsFollowed(const Value& value) {
  const bool is_index =
      value.type == DType::kInt32 || value.type == DType::kInt64 || value.type == DType::kBool;
  return is_index && !value.is_quantized() && value.shape.IsKnown() &&
         value.shape.Elements() <= kMaxFollowedElements;
}

std::optional<Elements> DeduceElements(const Lowering& g, const Node& node) {
  const Value& output = g[node.outputs[0]];
  if (!IsFollowed(output)) return std::nullopt;
  if (node.Is<ShapeOf>()) {
    Elements dims;
    dims.reserve(kMaxRank);
    for (const int32_t dim : g.shape(node.inputs[0])) dims.push_back(Known::Dimension(dim));
    return dims;
  }

  std::vector<Elements> inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.inputs[i] == kNoValue) continue;
    std::optional<Elements> elements = g.Elements(node.inputs[i]);
    if (!elements) return std::nullopt;
    inputs[i] = std::move(*elements);
  }
  const size_t count = output.shape.Elements();
  if (node.op->traits.kind == OpKind::kCopy) return OfCopy(g, node, inputs, count);
  if (node.Is<Gather>() && g.rank(node.inputs[0]) == 1) return OfGather(inputs[0], inputs[1]);
  if (!node.Is<Elementwise>() && !node.Is<Select>()) return std::nullopt;
  std::optional<Elements> result = OfElementwise(node, inputs, count);
  if (result) KeepWhatFits(output.type, *result);
  return result;
}

}  // namespace linnet
