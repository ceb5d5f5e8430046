// Winograd's convolution as one matrix product for each position, from slices of transformed
// weights.

#include "backends/cpu/float_conv/winograd_layer.h"

LINNET_TIER_BEGIN
namespace {

constexpr int kSlicePanelStride = kSliceDepth * kPanelWidth;
constexpr int kLargestSize = 8;

TileLayout LayOut(int tiles, int channels) {
  const ptrdiff_t tile = RoundUp(channels, kRealLanes);
  return {TileLayout::kGroup * tile, tile, PositionStride(tiles * tile), kPanelWidth};
}

// Summing each slice from zero halves the error of a deep layer.
void MultiplySlice(const WinogradLayer& layer, const WinogradChunk& chunk,
                   const WinogradSlice& slice, Real* sums) {
  const Range channels = slice.channels;
  const int rows = layer.tiles->rows(), columns = layer.tiles->columns();
  const ptrdiff_t sum_stride = layer.sum_layout.tile;
  Product product = {.depth = slice.depth,
                     .input_stride = layer.input_layout.tile,
                     .in_order = layer.in_order,
                     .panel_stride = kSlicePanelStride,
                     .prefetch = reinterpret_cast<const char*>(chunk.weights)};
  const Real* inputs = chunk.inputs + slice.k;
  for (int row = 0; row < rows; ++row) {
    const int tiles = row + 1 < rows ? chunk.tiles : chunk.tall_tiles;
    if (tiles == 0) return;
    for (int i = 0; i < channels.size(); i += kPanelWidth) {
      const ptrdiff_t panel = i / kPanelWidth * 9 * slice.tap_stride;
      layer.tiles->filter(row, slice.taps + panel, slice.tap_stride, slice.depth,
                          slice.next_taps + panel, chunk.weights + i * kSliceDepth);
    }
    for (int column = 0; column < columns; ++column) {
      for (int i = 0; i < channels.size(); i += product.channels) {
        product.channels = TileChannels(channels.size() - i);
        product.weights = chunk.weights + column * kSliceStride +
                          i / kPanelWidth * kSlicePanelStride + i % kPanelWidth;
        Multiply(product, inputs, tiles,
                 {sums + i, sum_stride, slice.k > 0 ? sums + i : nullptr, sum_stride});
      }
      inputs += layer.input_layout.position;
      sums += layer.sum_layout.position;
    }
  }
}

constexpr WinogradProduct kProduct = {
    LayOut, nullptr, MultiplySlice, kBlockChannels, kSliceDepth, kLargestSize* kSliceStride, 1};

float Cost(const KernelQuery& query, const WinogradTiles& tiles) {
  return WinogradLayer::Cost(query, tiles, kProduct, [&](int count) {
    const int channels = query.out().shape.channels();
    const float depth = query.in().shape.channels();
    // The widest vectors make slices that overflow the first-level cache.
    const float filter =
        depth * DivideRoundingUp(channels, kRealLanes) * (kVectorBytes == 64 ? 10 : 5);
    return tiles.positions() *
           (VectorCycles(query, filter) +
            ProductCycles(query, count, count, depth * (1 + 3.f / kSliceDepth), channels));
  });
}

}  // namespace

#define LINNET_WINOGRAD(name, tiles)                                          \
  LINNET_TIER_KERNEL(                                                         \
      name, "Conv", Target::kCpu, kRealPrecision,                             \
      [](const KernelQuery& query) { return Cost(query, tiles); },            \
      [](const KernelQuery& query, KernelResources& resources) {              \
        return WinogradLayer::PrepareTask(query, tiles, kProduct, resources); \
      })

LINNET_WINOGRAD(conv_winograd_2x2, kWinograd2x2);
#if defined(LINNET_TIER_FP16)
LINNET_WINOGRAD(conv_winograd_4x2, kWinograd4x2);
#else
LINNET_WINOGRAD(conv_winograd_4x4, kWinograd4x4);
LINNET_WINOGRAD(conv_winograd_6x6, kWinograd6x6);
#endif

LINNET_TIER_END
