// Small sources that stand for gigabytes.

#include "tests/convert/tflite_fixture.h"

namespace linnet {
namespace {

using enum fb::Builtin;

class MemoryLimits : public Tflite {
 protected:
  // Adds an input to the tensor, and converts the model.
  std::string RefusalOfSum(int tensor, const Indices& input_shape = {1}) {
    const int x = Tensor({input_shape}), y = Tensor({});
    Op(ADD, {x, tensor}, {y});
    EndSubgraph({x}, {y});
    return Refusal(Saved());
  }

  int Doubled(int tensor, int times) {
    for (; times > 0; --times) {
      const int twice = Tensor({});
      Op(CONCATENATION, {tensor, tensor}, {twice}, fb::CreateConcatenationOptions(builder));
      tensor = twice;
    }
    return tensor;
  }

  int Stored(int elements) { return Constant({{elements}}, std::vector<float>(elements, 1)); }
};

constexpr char kLimit[] = "past the limit of 64 MiB";

TEST_F(MemoryLimits, ASparseTensorIsRefused) {
  const Indices order = {0}, segments = {0, 1}, indices = {7};
  const std::vector levels = {fb::CreateSparseLevel(
      builder, 1, 0, fb::IndexList::Int32List,
      fb::CreateInt32ListDirect(builder, &segments).Union(), fb::IndexList::Int32List,
      fb::CreateInt32ListDirect(builder, &indices).Union())};
  const int sparse = Constant<float>(
      {.shape = {1 << 29}, .sparsity = fb::CreateSparsityDirect(builder, &order, nullptr, &levels)},
      {1});
  const int dense = Tensor({});
  Op(DENSIFY, {sparse}, {dense});
  EXPECT_TRUE(Mentions(RefusalOfSum(dense), kLimit));
}

TEST_F(MemoryLimits, FoldingThatDoublesAtEachNodeIsRefused) {
  EXPECT_TRUE(Mentions(RefusalOfSum(Doubled(Stored(1), 29)), kLimit));
}

TEST_F(MemoryLimits, AListsDeclaredLengthIsCheckedBeforeItIsUsed) {
  const int sizes = Tensor({{1 << 28}, fb::TensorType::INT32}), part = Tensor({});
  Op(SPLIT_V, {Stored(4), sizes, List({0})}, {part});
  EndSubgraph({sizes}, {part});
  EXPECT_TRUE(Mentions(Refusal(folder.Write("model.tflite", Finish())),
                       "cannot split into 268435456 parts"));
}

// The importer's own copies take 48 MiB.
TEST_F(MemoryLimits, LaterStepsShareTheLimit) {
  options.check = false;
  EXPECT_TRUE(Mentions(RefusalOfSum(Doubled(Stored(3), 21)), kLimit));
}

TEST_F(MemoryLimits, ALargerSourceMayTakeMore) {
  options.check = false;
  EXPECT_EQ(RefusalOfSum(Doubled(Stored(3 << 16), 5)), "no error");
}

TEST_F(MemoryLimits, VastInputsAreNotGeneratedForTheCheck) {
  std::string report;
  options.report = [&](std::string_view line) { report += line; };
  EXPECT_EQ(RefusalOfSum(Stored(1), {1 << 29}), "no error");
  EXPECT_TRUE(Mentions(report, "Not checked, since the inputs are past the limit"));
}

}  // namespace
}  // namespace linnet
