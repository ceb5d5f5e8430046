// The product of two tensors, either of which may change from run to run. Each call packs the part
// of the second that it needs into panels.

#include "backends/cpu/factors.h"
#include "backends/cpu/float_conv/layer.h"
#include "backends/cpu/float_conv/product.h"

LINNET_TIER_BEGIN
namespace {

// The output rows in one row of the grid.
constexpr int kChunkRows = 24 * kTilePixels;

struct Matrices : Factors {
  bool in_order;
};

// to[j][i] = from[i][j]
void Transpose(const Real* from, ptrdiff_t from_stride, int rows, int columns, Real* to,
               ptrdiff_t to_stride) {
  using Quad = Vector<Real, 4>;
  int i = 0;
  for (; i + 4 <= rows; i += 4) {
    LINNET_NO_UNROLL
    for (int j = 0; j < columns; j += 4) {
      Quad in[4];
      ForTile<4, 1>([&](int k, int) { in[k] = LoadAs<Quad>(from + (i + k) * from_stride + j); });
      ForTile<4, 1>([&](int k, int) {
        if (j + k < columns)
          Store(to + (j + k) * to_stride + i, Quad{in[0][k], in[1][k], in[2][k], in[3][k]});
      });
    }
  }
  for (; i < rows; ++i) {
    LINNET_NO_UNROLL
    for (int j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
  }
}

void PackPanel(const Matrices& matrices, const Real* b, int first, Real* panel) {
  const int depth = matrices.depth, count = std::min(kPanelWidth, matrices.columns - first);
  if (matrices.transpose_b) {
    if (count < kPanelWidth) std::memset(panel, 0, sizeof(Real) * depth * kPanelWidth);
    return Transpose(b + first * depth, depth, count, depth, panel, kPanelWidth);
  }
  LINNET_NO_UNROLL
  for (ptrdiff_t k = 0; k < depth; ++k) {
    std::memcpy(panel + k * kPanelWidth, b + k * matrices.columns + first,
                sizeof(Real) * kPanelWidth);
  }
}

void Run(const void* params, const Work& work) {
  const auto& matrices = *static_cast<const Matrices*>(params);
  const int chunks = DivideRoundingUp(matrices.rows, kChunkRows);
  const ptrdiff_t depth = matrices.depth, panel_stride = depth * kPanelWidth;
  const Range columns = ChannelsOf(work.panels, matrices.columns);
  Real* const panels = static_cast<Real*>(work.scratch);
  Product product = {.depth = matrices.depth, .input_stride = depth, .in_order = matrices.in_order};
  for (int index = work.rows.begin; index < work.rows.end; ++index) {
    const int batch = index / chunks, row = index % chunks * kChunkRows;
    const int rows = std::min(kChunkRows, matrices.rows - row);
    const Real* a = matrices.Matrix<Real>(work, 0, batch);
    const Real* b = matrices.Matrix<Real>(work, 1, batch);
    if (matrices.transpose_a) {
      Real* copy = panels + depth * kBlockChannels;
      Transpose(a + row, matrices.rows, depth, rows, copy, depth);
      a = copy;
    } else {
      a += row * depth;
    }
    Real* output = work.outputs[0].as<Real>() + (batch * matrices.rows + row) * matrices.columns;
    for (int first = columns.begin; first < columns.end; first += kBlockChannels) {
      const int count = std::min(kBlockChannels, columns.end - first);
      for (int i = 0; i < count; i += kPanelWidth)
        PackPanel(matrices, b, first + i, panels + i * depth);
      ForEachChannelTile({{panels}, panel_stride, kNoBias}, {0, count}, rows, product,
                         [&](int column) {
                           Multiply(product, a, rows, {output + first + column, matrices.columns});
                         });
    }
  }
}

float Cost(const KernelQuery& query) {
  for (const Value& input : query.inputs) {
    if (input.is_constant() ? !input.is_real() : input.type != kRealType) return kNotApplicable;
  }
  const int depth = MatMulDepth(query);
  const Shape& output = query.out().shape;
  if (query.out().type != kRealType || depth == 0 ||
      !Layer::ScratchFits(query, static_cast<float>(depth) * kBlockChannels)) {
    return kNotApplicable;
  }
  const float packs = output.rows() * DivideRoundingUp(output.width(), kChunkRows);
  return kTaskCycles + ActivationCycles(packs * depth * output.channels() * sizeof(Real)) +
         ProductCycles(query, output.rows() * output.width(), output.width(), depth,
                       output.channels());
}

Result<Task> Prepare(const KernelQuery& query, KernelResources& resources) {
  auto& matrices = *LINNET_ALLOCATED(resources.arena().New<Matrices>());
  const Shape& output = query.out().shape;
  LINNET_TRY(matrices.Prepare(query, [](const Value&) { return kRealType; }, resources));
  matrices.in_order = query.in_order_cores;
  const int copied_rows = matrices.transpose_a ? std::min(kChunkRows, matrices.rows) : 0;
  return Task{.params = &matrices,
              .run = Run,
              .rows = output.rows() * DivideRoundingUp(matrices.rows, kChunkRows),
              .panels = DivideRoundingUp(matrices.columns, kBlockChannels),
              .scratch_bytes = sizeof(Real) * matrices.depth * (kBlockChannels + copied_rows)};
}

}  // namespace

LINNET_TIER_KERNEL(matmul_gemm, "MatMul", Target::kCpu, kRealPrecision, Cost, Prepare);

LINNET_TIER_END
