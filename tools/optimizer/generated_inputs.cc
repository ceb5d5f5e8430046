#include "tools/optimizer/generated_inputs.h"

#include <map>
#include <random>

#include "runtime/graph/elements.h"

namespace linnet {
namespace {

constexpr int kMostGeneratedElements = 1 << 26;

Array RandomArray(const Value& input, const Shape& shape, std::mt19937& random) {
  Array array(input, shape);
  const IntegerRange range = RangeOf(input.type);
  for (size_t i = 0; i < array.size(); ++i) {
    const double unit = static_cast<double>(random()) / 0x1p32;
    // Other integers are likely to be indices or masks.
    const double number =
        IsFloat(input.type) ? 2 * unit - 1
        : input.is_quantized() || IsByte(input.type)
            ? static_cast<double>(range.min) + unit * static_cast<double>(range.max - range.min + 1)
            : 1;
    StoreNumber(input.type, array.bytes.data(), i, number);
  }
  return array;
}

}  // namespace

std::vector<std::vector<Array>> GeneratedInputs(const Graph& graph, uint32_t seed) {
  struct Guess {
    int size;
    // Only the last axis of the first input takes the size, and other unknown ones are 1.
    bool one_axis;
  };
  static constexpr Guess kGuesses[] = {{64, false}, {576, true}, {224, false}, {1, false}};
  std::vector<std::vector<Array>> sets;
  for (const Guess guess : kGuesses) {
    std::mt19937 random(seed);
    std::map<int32_t, int> sizes;
    std::vector<Shape> shapes;
    double elements = 0;
    for (const ValueId id : graph.inputs) {
      Shape shape = graph.values[id].shape;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] >= 0) continue;
        const bool last = axis == shape.rank() - 1;
        // The bound keeps a tensor of many unknown axes small.
        const bool large = guess.one_axis ? last && shapes.empty()
                                          : (axis > 0 || last) && axis + 3 >= shape.rank();
        sizes.erase(kUnknownDim);
        shape[axis] = sizes.try_emplace(shape[axis], large ? guess.size : 1).first->second;
      }
      shapes.push_back(shape);
      elements += static_cast<double>(shape.Elements());
    }
    if (elements > kMostGeneratedElements) {
      if (!sets.empty()) continue;
      Fail(Unsupported("the inputs are past the limit of %d generated elements",
                       kMostGeneratedElements));
    }
    std::vector<Array>& arrays = sets.emplace_back();
    for (int i = 0; i < graph.inputs.size(); ++i) {
      arrays.push_back(RandomArray(graph.values[graph.inputs[i]], shapes[i], random));
    }
    if (sizes.empty()) break;
  }
  return sets;
}

}  // namespace linnet
