#include <cmath>
#include <numbers>

#include "ops/convolution.h"
#include "ops/movement.h"
#include "tools/importers/common/layers.h"
#include "tools/importers/tflite/op_table.h"

namespace linnet::tflite {
namespace {

using namespace lower;

constexpr int kMaxLength = 1 << 14;

double Angle(int64_t turns, int length) {
  return -2 * std::numbers::pi * static_cast<double>(turns % length) / length;
}

// With n = a * columns + b and k = p + q * rows, the term exp(-2 pi i n k / length) splits into
// one of (a, p) and one of (b, k). So the transform is a small matrix product over a, and then one
// over b for each p, which is a grouped convolution.
ValueId RealTransform(Lowering& g, ValueId x, int length) {
  int rows = 1;
  while (4 * rows * rows <= length) rows *= 2;
  const int columns = length / rows, bins = length / 2 + 1, runs = (bins + rows - 1) / rows;

  std::vector<float> first(size_t{2} * rows * rows);  // [p][part][a]
  for (int p = 0; p < rows; ++p) {
    for (int a = 0; a < rows; ++a) {
      const double angle = Angle(int64_t{a} * p, rows);
      first[2 * p * rows + a] = static_cast<float>(std::cos(angle));
      first[(2 * p + 1) * rows + a] = static_cast<float>(std::sin(angle));
    }
  }
  std::vector<float> second(size_t{4} * rows * runs * columns);  // [p][q][part][part of x][b]
  for (int run = 0; run < rows * runs; ++run) {
    float* out = &second[size_t{4} * run * columns];
    const int k = run / runs + run % runs * rows;
    for (int b = 0; b < columns; ++b) {
      const double angle = Angle(int64_t{b} * k, length);
      out[b] = out[3 * columns + b] = static_cast<float>(std::cos(angle));
      out[2 * columns + b] = static_cast<float>(std::sin(angle));
      out[columns + b] = -out[2 * columns + b];
    }
  }

  ValueId y = Permute(g, ReshapeAs(g, x, {-1, rows, columns}), {0, 2, 1});
  y = Dense(g, y, g.AddConstant(Shape{2 * rows, rows}, first), kNoValue);
  y = ReshapeAs(g, Permute(g, y, {0, 2, 1}), {1, 1, -1, 2 * int64_t{length}});
  y = g.Add(Conv{.groups = rows},
            {y, g.AddConstant(Shape{2 * rows * runs, 1, 1, 2 * columns}, second)});
  y = Permute(g, ReshapeAs(g, y, {-1, rows, runs, 2}), {0, 2, 1, 3});
  y = SliceAxis(g, MergeAxes(g, y, 1, 3), 1, 0, bins);
  return ReshapeToJoined(g, y, {Dims(g, x, 0, g.rank(x) - 1), g.AddIntegers({bins, 2})});
}

void LowerRfft2d(Operator& op) {
  Lowering& g = op.g;
  const Integers lengths = op.Integers(1, "the transform's length");
  if (lengths.size() != 2 || lengths[0] != 1 || lengths[1] < 1 || lengths[1] > kMaxLength ||
      (lengths[1] & (lengths[1] - 1)) != 0) {
    Fail(Unsupported("only one row, of a power of two up to %d, is transformed", kMaxLength));
  }
  // The signal is cut to that length, or filled with zeros.
  ValueId x = SliceAxis(g, op.In(), -2, 0, 1);
  if (g.shape(x).channels() != lengths[1]) {
    const ValueId missing = Sub(g, g.AddIntegers({lengths[1]}), Dim(g, x, -1));
    x = g.Add(Pad{}, {x, Join(g, {g.AddIntegers(Integers(2 * g.rank(x) - 1)), missing})});
  }
  op.Set(RealTransform(g, x, static_cast<int>(lengths[1])));
}

// The real part for 0, and the imaginary part for 1.
ValueId Part(Operator& op, int part) {
  if (!op.TakesComplex()) Fail(InvalidModel("its input is not complex"));
  return Pick(op.g, op.RealOrComplexIn(), -1, part);
}

void LowerComplexAbs(Operator& op) {
  Lowering& g = op.g;
  const auto square = [&](int part) { return Unary(g, StepKind::kSquare, Part(op, part)); };
  const ValueId real = square(0);
  op.Set(Unary(g, StepKind::kSqrt, Add(g, real, square(1))));
}

constexpr OpEntry kOps[] = {
    {"COMPLEX_ABS", "Elementwise", LowerComplexAbs},
    {"IMAG", "Slice", [](Operator& op) { op.Set(Part(op, 1)); }},
    {"REAL", "Slice", [](Operator& op) { op.Set(Part(op, 0)); }},
    {"RFFT2D", "FullyConnected Conv", LowerRfft2d},
};

}  // namespace

std::span<const OpEntry> SpectralOps() { return kOps; }

}  // namespace linnet::tflite
