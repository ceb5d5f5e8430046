#include <random>

#include "ops/matmul.h"
#include "tests/convert/tflite_fixture.h"

// A converted file is at most a tenth larger than its dense source.
namespace linnet {
namespace {

using enum fb::Builtin;
using Type = fb::TensorType;

class Size : public Tflite {
 protected:
  template <class T>
  std::vector<T> Numbers(int count, T (*make)(int)) {
    std::vector<T> numbers(count);
    for (T& number : numbers) number = make(static_cast<int>(random_() % 200) - 100);
    return numbers;
  }
  std::vector<float> SmallFloats(int count) {
    return Numbers<float>(count, [](int n) { return static_cast<float>(n) / 4096; });
  }
  std::vector<Half> SmallHalves(int count) {
    return Numbers<Half>(count, [](int n) { return ToHalf(static_cast<float>(n) / 4096); });
  }

  int Dense(int x, int weights, int outputs) {
    const int y = Tensor({{1, outputs}});
    Op(FULLY_CONNECTED, {x, weights, -1}, {y});
    return y;
  }

  // Checks the size, and that the file runs. Gives a p for each layer in panels, and a dash for
  // each other.
  std::string PackingsWithinATenth(int x, int y, const Array& input) {
    ResultOf(x, y, input);
    EXPECT_LE(folder.Read("model.lnt").size(), 1.1 * folder.Read("model.tflite").size());
    const Model model = Check(Model::Open(options.output.c_str()));
    const Graph& graph = *model.module().graphs[0];
    std::string packings;
    for (const Node& node : graph.nodes) {
      if (!node.Is<FullyConnected>()) continue;
      packings +=
          graph.values[node.inputs[kWeightsInput]].packing.kind == Packing::kPlain ? '-' : 'p';
    }
    return packings;
  }

 private:
  std::mt19937 random_{1};
};

// Panels would add 88% to the first layer, 20% to the second and nothing to the third.
TEST_F(Size, OnlyTheMostWastefulPanelsAreGivenUp) {
  const int x = Tensor({{1, 256}});
  int y = x, depth = 256;
  for (const int outputs : {17, 40, 64}) {
    y = Dense(y, Reals({outputs, depth}, SmallFloats(outputs * depth)), outputs);
    depth = outputs;
  }
  EXPECT_EQ(PackingsWithinATenth(x, y, Array(DType::kFloat32, {1, 256})), "-pp");
}

TEST_F(Size, AShallowIntegerLayerIsNotFilledOut) {
  const int x = Tensor({{1, 5}, Type::INT8, {1}}), y = Tensor({{1, 4096}, Type::INT8, {1}});
  const auto bytes = Numbers<int8_t>(4096 * 5, [](int n) { return static_cast<int8_t>(n); });
  Op(FULLY_CONNECTED, {x, Constant({{4096, 5}, Type::INT8, {.01f}}, bytes), -1}, {y});
  EXPECT_EQ(PackingsWithinATenth(x, y, Array(DType::kInt8, {1, 5})), "-");
}

TEST_F(Size, ATableThatIsAlsoALayersWeightsIsStoredOnce) {
  const std::vector<float> numbers = SmallFloats(256 * 32);
  const uint32_t buffer = Buffer(numbers.data(), numbers.size() * sizeof(float));
  const int x = Tensor({{1}, Type::INT32}), row = Tensor({{1, 32}});
  Op(GATHER, {Tensor({{256, 32}}, buffer), x}, {row});
  const int y = Dense(row, Tensor({{256, 32}}, buffer), 256);
  EXPECT_EQ(PackingsWithinATenth(x, y, Array(DType::kInt32, {1})), "-");
}

TEST_F(Size, Fp16WeightsStayNarrowThroughACastAndAScale) {
  const int x = Tensor({{1, 128}}), wide = Tensor({{64, 128}}), y = Tensor({{1, 64}});
  Op(CAST, {Constant({{64, 128}, Type::FLOAT16}, SmallHalves(64 * 128))}, {wide});
  Op(MUL, {Dense(x, wide, 64), Reals({64}, SmallFloats(64))}, {y});
  EXPECT_EQ(PackingsWithinATenth(x, y, Array(DType::kFloat32, {1, 128})), "p");
}

}  // namespace
}  // namespace linnet
