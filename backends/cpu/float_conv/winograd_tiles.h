#pragma once

#include "backends/cpu/float_conv/product.h"

LINNET_TIER_BEGIN

// Where the transformed tiles of a chunk lie. They come in groups, and their channels in panels.
struct TileLayout {
  static constexpr int kGroup = 4;
  ptrdiff_t group, tile, position, panel;

  ptrdiff_t OfTile(unsigned index) const { return index / kGroup * group + index % kGroup * tile; }
  LINNET_INLINE ptrdiff_t OfChannel(size_t index) const {
    return index / kPanelWidth * panel + index % kPanelWidth;
  }
};

// Strides between positions are odd numbers of cache lines, so that they use all of a cache's sets.
constexpr ptrdiff_t PositionStride(ptrdiff_t elements) {
  constexpr int kLineElements = 64 / sizeof(Real);
  return RoundUp(elements, kLineElements) | kLineElements;
}

// A slice holds transformed weights for one row of positions: a block of output channels, by this
// many input channels.
inline constexpr int kSliceDepth = kBlockChannels * sizeof(Real) > 64 ? 32 : 64;
inline constexpr ptrdiff_t kSliceStride = PositionStride(kSliceDepth * kBlockChannels);

// Tiles that lie side by side in an image.
struct TileRun {
  Range tiles;  // Their indices in the chunk.
  Range rows;   // Those that exist, counted from the tiles' top.
  int left;     // The first tile's column, which is negative in the padding.
  int width;    // Of the image.
};

// The two-dimensional transforms for one shape of tile.
struct WinogradTiles {
  int height, width;  // In outputs.

  // Of inputs, and of positions.
  int rows() const { return height + 2; }
  int columns() const { return width + 2; }
  int positions() const { return rows() * columns(); }

  // From tiles of the input, to their channels at each position. `top` is in the image's column 0.
  void (*input)(const Real* top, ptrdiff_t stride, const TileRun& run, int channels, Real* to,
                const TileLayout& layout);
  // From `depth` rows of each of a panel's nine taps, to a slice for one row of positions.
  // Meanwhile it fetches a share of the taps at `next`.
  void (*filter)(int row, const Real* taps, ptrdiff_t tap_stride, int depth, const Real* next,
                 Real* to);
  // From the channels at each position, to tiles of the output. The sink is in their top row and
  // the image's column 0.
  void (*output)(const Real* from, const TileLayout& layout, int channels, const Real* bias,
                 const TileRun& run, const Sink& sink);
};

// In fp16 a tile beyond 4x2 would leave errors of over 1% of a typical result.
#if defined(LINNET_TIER_FP16)
extern const WinogradTiles kWinograd2x2, kWinograd4x2;
#else
extern const WinogradTiles kWinograd2x2, kWinograd4x4, kWinograd6x6;
#endif

LINNET_TIER_END
