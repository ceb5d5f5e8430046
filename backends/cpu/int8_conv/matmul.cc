// The product of two quantized tensors. Each call packs the columns that it needs into panels, and
// works out their constants, as the converter and the planner do for a layer's weights.

#include <algorithm>
#include <cstring>

#include "backends/cpu/factors.h"
#include "backends/cpu/int8_conv/conv.h"

namespace linnet::cpu {
namespace {

constexpr int kQuadBytes = 4 * kPanelWidth;

struct Product : Factors {
  Gemm gemm;
  uint8_t flip;  // Makes b's bytes signed.
  int32_t a_zero_point;
  float scale;
  // Places in the scratch area.
  size_t constants_at, panels_at, rows_at;

  int chunks() const { return DivideRoundingUp(rows, gemm.max_pixels()); }
  size_t panel_bytes() const { return size_t{kQuadBytes} * DivideRoundingUp(gemm.depth(), 4); }
};

using Row = uint8_t __attribute__((ext_vector_type(kPanelWidth)));
using Pairs = uint16_t __attribute__((ext_vector_type(kPanelWidth / 2)));

// Packs 16 columns of a matrix whose rows are `stride` apart.
void PackColumns(const uint8_t* from, ptrdiff_t stride, int depth, uint8_t flip, uint8_t* to) {
  for (int k = 0; k < depth; k += 4, to += kQuadBytes) {
    Row rows[4] = {};
    for (int i = 0; i < 4 && k + i < depth; ++i, from += stride) {
      std::memcpy(&rows[i], from, sizeof(Row));
      rows[i] ^= flip;
    }
    Pairs low[2], high[2];
    for (int i = 0; i < 2; ++i) {
      const Row a = rows[2 * i], b = rows[2 * i + 1];
      low[i] = __builtin_bit_cast(Pairs, __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19,
                                                                 4, 20, 5, 21, 6, 22, 7, 23));
      high[i] =
          __builtin_bit_cast(Pairs, __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12,
                                                            28, 13, 29, 14, 30, 15, 31));
    }
    const Pairs quads[] = {__builtin_shufflevector(low[0], low[1], 0, 8, 1, 9, 2, 10, 3, 11),
                           __builtin_shufflevector(low[0], low[1], 4, 12, 5, 13, 6, 14, 7, 15),
                           __builtin_shufflevector(high[0], high[1], 0, 8, 1, 9, 2, 10, 3, 11),
                           __builtin_shufflevector(high[0], high[1], 4, 12, 5, 13, 6, 14, 7, 15)};
    std::memcpy(to, quads, sizeof(quads));
  }
}

// Packs `count` rows of `depth` bytes, which are the columns of a transposed matrix.
void PackRows(const uint8_t* from, int count, int depth, uint8_t flip, uint8_t* to) {
  const uint32_t flips = flip * 0x01010101u;
  const int quads = DivideRoundingUp(depth, 4);
  const uint32_t last_mask = ~0u >> 8 * (4 * quads - depth);
  for (int lane = 0; lane < kPanelWidth; ++lane) {
    const uint8_t* row = from + ptrdiff_t{std::min(lane, count - 1)} * depth;
    for (ptrdiff_t quad = 0; quad < quads; ++quad) {
      uint32_t word;
      std::memcpy(&word, row + 4 * quad, sizeof(word));
      word = (word ^ flips) & (quad + 1 < quads ? ~0u : last_mask);
      std::memcpy(to + quad * kQuadBytes + 4 * lane, &word, sizeof(word));
    }
  }
}

void PackPanels(const Product& product, const uint8_t* b, const Work& work, Gemm& gemm) {
  auto* scratch = static_cast<uint8_t*>(work.scratch);
  auto* constants = reinterpret_cast<ChannelConstants*>(scratch + product.constants_at);
  gemm.SetWeights(reinterpret_cast<const int8_t*>(scratch + product.panels_at), constants);
  const int depth = gemm.depth();
  const int end = std::min(work.panels.end * gemm.panel_channels(), product.columns);
  for (int first = work.panels.begin * gemm.panel_channels(); first < end; first += kPanelWidth) {
    const int panel = first / kPanelWidth;
    uint8_t* to = scratch + product.panels_at + panel * product.panel_bytes();
    if (product.transpose_b) {
      PackRows(b + ptrdiff_t{first} * depth, end - first, depth, product.flip, to);
    } else {
      PackColumns(b + first, product.columns, depth, product.flip, to);
    }
    WeightSums sums[kPanelWidth];
    gemm.SumPanel(panel, sums);
    for (int lane = 0; lane < kPanelWidth; ++lane) {
      constants[panel].start[lane] = -product.a_zero_point * sums[lane].sum;
      constants[panel].scale[lane] = product.scale;
      constants[panel].offset[lane] = 0;
    }
  }
}

void RunMatMul(const void* params, const Work& work) {
  const auto& product = *static_cast<const Product*>(params);
  Gemm gemm = product.gemm;
  const ptrdiff_t depth = gemm.depth();
  const uint8_t* packed = nullptr;
  for (int index = work.rows.begin; index < work.rows.end; ++index) {
    const int batch = index / product.chunks(), row = index % product.chunks() * gemm.max_pixels();
    const int rows = std::min(gemm.max_pixels(), product.rows - row);
    const uint8_t* b = product.Matrix<uint8_t>(work, 1, batch);
    if (b != packed) PackPanels(product, b, work, gemm);
    packed = b;

    const uint8_t* a = product.Matrix<uint8_t>(work, 0, batch);
    const uint8_t* first = a + row * depth;
    if (product.transpose_a) {
      uint8_t* copy = static_cast<uint8_t*>(work.scratch) + product.rows_at;
      for (ptrdiff_t k = 0; k < depth; ++k) {
        for (int i = 0; i < rows; ++i) copy[i * depth + k] = a[k * product.rows + row + i];
      }
      first = copy;
    }
    gemm.Multiply(work, 0, {first, depth, batch * product.rows + row, rows, 1});
  }
}

}  // namespace

bool IsQuantizedMatMul(const Operands& node, DType byte_type) {
  const Value &a = node.in(0), &b = node.in(1);
  const int depth = MatMulDepth(node);
  // The packed columns and their constants must fit in a 32-bit address space.
  const int64_t scratch = (depth + int64_t{16}) * (node.out().shape.channels() + kPanelWidth);
  return a.type == byte_type && IsByte(b.type) && a.quantization.scale > 0 &&
         b.quantization.scale > 0 && depth > 0 && depth <= kMaxDepth && scratch <= kMaxElements &&
         CanPlanProgram({}, node);
}

Result<Task> PrepareMatMul(const GemmEngine& engine, const Operands& node,
                           KernelResources& resources) {
  const Value &a = node.in(0), &b = node.in(1);
  const Shape& output = node.out().shape;
  Product& product = *LINNET_ALLOCATED(resources.arena().New<Product>());
  Gemm& gemm = product.gemm;
  LINNET_TRY(product.Prepare(node, [](const Value& value) { return value.type; }, resources));
  LINNET_TRY(gemm.PrepareWithoutWeights(engine, node, product.depth, resources));
  product.flip = b.type == DType::kUint8 ? 0x80 : 0;
  product.a_zero_point = a.quantization.zero_point;
  product.scale = a.quantization.scale / gemm.stage().unit() * b.quantization.scale;

  const size_t panels = DivideRoundingUp(product.columns, kPanelWidth);
  product.constants_at = gemm.scratch_bytes();
  product.panels_at = product.constants_at + (panels + kSparePanels) * sizeof(ChannelConstants);
  product.rows_at = product.panels_at + panels * product.panel_bytes();
  const size_t row_bytes = product.transpose_a ? size_t{1} * gemm.max_pixels() * gemm.depth() : 0;
  return Task{.params = &product,
              .run = RunMatMul,
              .rows = output.rows() * product.chunks(),
              .panels = gemm.panels(),
              .scratch_bytes = product.rows_at + row_bytes + kOverread};
}

}  // namespace linnet::cpu
