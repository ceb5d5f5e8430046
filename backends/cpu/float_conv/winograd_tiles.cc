#include "backends/cpu/float_conv/winograd_tiles.h"

#include <utility>

#include "backends/cpu/float_conv/layer.h"
#include "backends/cpu/float_conv/winograd_transform.h"
#include "runtime/graph/packing.h"

LINNET_TIER_BEGIN
namespace {

// Strides count elements.
template <int kHeight, int kWidth>
LINNET_INLINE void TransformInputVector(const Real* corner, ptrdiff_t row_stride, ptrdiff_t stride,
                                        Real* to, ptrdiff_t position_stride) {
  constexpr int kRows = kHeight + 2, kColumns = kWidth + 2;
  Reals tile[kRows * kColumns];
  ForTile<1, kColumns>([&](int, int x) __attribute__((always_inline)) {
    ForTile<kRows, 1>([&](int y, int) { tile[y * kColumns + x] = Load(corner + y * row_stride); });
    WinogradTransform<kHeight>::Input(tile + x, kColumns);
    corner = Opaque(corner + stride);
  });
  ForTile<kRows, 1>([&](int y, int) __attribute__((always_inline)) {
    Reals* const row = tile + y * kColumns;
    WinogradTransform<kWidth>::Input(row, 1);
    ForTile<1, kColumns>([&](int, int x) { Store(to + x * position_stride, row[x]); });
    to = Opaque(to + kColumns * position_stride);
  });
}

template <int kHeight, int kWidth>
void TransformInput(const Real* top, ptrdiff_t stride, const TileRun& run, int channels, Real* to,
                    const TileLayout& layout) {
  constexpr int kRows = kHeight + 2, kColumns = kWidth + 2;
  const ptrdiff_t row_stride = stride * run.width, position_stride = layout.position;
  const Range rows = run.rows;
  Real padded[kRows][kColumns][kRealLanes];
  int left = run.left;
  LINNET_NO_UNROLL
  for (int index = run.tiles.begin; index < run.tiles.end; ++index, left += kWidth) {
    const uint32_t columns = ColumnsInside(left, kColumns, run.width);
    const bool whole = rows.size() == kRows && columns == (1 << kColumns) - 1;
    if (!whole) std::memset(padded, 0, sizeof padded);
    Real* const positions = to + layout.OfTile(index);
    LINNET_NO_UNROLL
    for (ptrdiff_t channel = 0; channel < channels; channel += kRealLanes) {
      const Real* const corner = top + left * stride + channel;
      if (!whole) {
        LINNET_NO_UNROLL
        for (ptrdiff_t y = rows.begin; y < rows.end; ++y) {
          const Real* const row = Opaque(corner + y * row_stride);
          const uint32_t inside = Opaque(columns);
          ForTile<1, kColumns>([&](int, int x) {
            if (inside >> x & 1) Store(padded[y][x], Load(row + x * stride));
          });
        }
      }
      TransformInputVector<kHeight, kWidth>(
          whole ? corner : padded[0][0], whole ? row_stride : kColumns * kRealLanes,
          whole ? stride : kRealLanes, positions + layout.OfChannel(channel), position_stride);
    }
  }
}

template <int kHeight, int kWidth>
void TransformFilter(int row, const Real* taps, ptrdiff_t tap_stride, int depth, const Real* next,
                     Real* to) {
  using Down = WinogradTransform<kHeight>;
  using Across = WinogradTransform<kWidth>;
  const Real* const early = next + row * tap_stride;
  const Real* const late = next + std::min(8, row + Down::kSize) * tap_stride;
  const auto sweep = [&](auto combine_rows) __attribute__((always_inline)) {
    LINNET_NO_UNROLL
    for (ptrdiff_t k = 0; k < depth * kPanelWidth; k += kPanelWidth) {
      __builtin_prefetch(early + k, 0, 2);
      __builtin_prefetch(late + k, 0, 2);
      // Two vectors at a time are loaded and stored in pairs on ARM.
      constexpr int kVectors = std::min(2, kPanelWidth / kRealLanes);
      LINNET_NO_UNROLL
      for (ptrdiff_t i = k; i < k + kPanelWidth; i += kVectors * kRealLanes) {
        Reals g[3][kVectors], w[kVectors][Across::kSize];
        ForTile<3, kVectors>(
            [&](int x, int v) { g[x][v] = combine_rows(x * tap_stride + i + v * kRealLanes); });
        ForTile<1, kVectors>([&](int, int v) { Across::Filter(g[0][v], g[1][v], g[2][v], w[v]); });
        ForTile<Across::kSize, kVectors>(
            [&](int x, int v) { Store(to + x * kSliceStride + i + v * kRealLanes, w[v][x]); });
      }
    }
  };
  const Real *first = taps, *middle = taps + 3 * tap_stride, *last = taps + 6 * tap_stride;
  if (row == 0 || row == Down::kSize - 1) {
    if (row > 0) first = last;
    return sweep([&](ptrdiff_t i) { return Load(first + i); });
  }
  static constexpr auto kPoints = [] {
    std::array<typename Down::FilterPoint, kHeight> points = {};
    for (int i = 0; i < kHeight; ++i) points[i] = Down::FilterPointAt(i + 1);
    return points;
  }();
  const Reals linear = kPoints[row - 1].linear, square = kPoints[row - 1].square;
  if (kPoints[row - 1].reversed) std::swap(first, last);
  sweep([&](ptrdiff_t i) {
    return MulAdd(Load(middle + i), linear, MulAdd(Load(last + i), square, Load(first + i)));
  });
}

// The first `count` pixels of one row of a tile.
[[gnu::noinline]] void StoreRest(const Reals* row, int count, const Sink& sink, ptrdiff_t pixel,
                                 ptrdiff_t channel, int lanes) {
  LINNET_NO_UNROLL
  for (int x = 0; x < count; ++x) {
    Reals one[1][1] = {{row[x]}};
    StoreTile(one, sink, pixel + x, channel, lanes);
  }
}

template <int kHeight, int kWidth>
void TransformOutput(const Real* from, const TileLayout& layout, int channels, const Real* bias,
                     const TileRun& run, const Sink& sink) {
  constexpr int kRows = kHeight + 2, kColumns = kWidth + 2;
  const ptrdiff_t position_stride = layout.position, width = run.width;
  const Range rows = run.rows;
  const Sink own = sink;  // Which no store can change, so it stays in registers.
  ptrdiff_t left = run.left;
  LINNET_NO_UNROLL
  for (int index = run.tiles.begin; index < run.tiles.end; ++index, left += kWidth) {
    const Real* const positions = from + layout.OfTile(index);
    const int columns = std::min<ptrdiff_t>(kWidth, width - left);
    LINNET_NO_UNROLL
    for (ptrdiff_t channel = 0; channel < channels; channel += kRealLanes) {
      Reals tile[kRows * kColumns];
      const Real* position = positions + layout.OfChannel(channel);
      ForTile<1, kColumns>([&](int, int x) __attribute__((always_inline)) {
        ForTile<kRows, 1>([&](int y, int) {
          tile[y * kColumns + x] = Load(position + y * kColumns * position_stride);
        });
        WinogradTransform<kHeight>::Output(tile + x, kColumns);
        position = Opaque(position + position_stride);
      });
      Reals sums[kHeight * kWidth][1];
      const Reals offset = Load(bias + channel);
      ForTile<kHeight, 1>([&](int y, int) __attribute__((always_inline)) {
        Reals* const row = tile + y * kColumns;
        WinogradTransform<kWidth>::Output(row, 1);
        ForTile<1, kWidth>([&](int, int x) { sums[y * kWidth + x][0] = row[x] + offset; });
      });
      const int lanes = channels - channel;
      if (columns == kWidth && rows.size() == kHeight && (kMasksStores || lanes >= kRealLanes))
          [[likely]] {
        StoreTile<kWidth>(sums, own, left, channel, kMasksStores ? lanes : kRealLanes, width);
        continue;
      }
      Reals spilled[kHeight * kWidth];
      ForTile<kHeight * kWidth, 1>([&](int i, int) { spilled[i] = sums[i][0]; });
      LINNET_NO_UNROLL
      for (int y = rows.begin; y < rows.end; ++y) {
        StoreRest(spilled + y * kWidth, columns, sink, y * width + left, channel, lanes);
      }
    }
  }
}

template <int kHeight, int kWidth>
constexpr WinogradTiles kTiles = {kHeight, kWidth, TransformInput<kHeight, kWidth>,
                                  TransformFilter<kHeight, kWidth>,
                                  TransformOutput<kHeight, kWidth>};

}  // namespace

constinit const WinogradTiles kWinograd2x2 = kTiles<2, 2>;
#if defined(LINNET_TIER_FP16)
constinit const WinogradTiles kWinograd4x2 = kTiles<4, 2>;
#else
constinit const WinogradTiles kWinograd4x4 = kTiles<4, 4>;
constinit const WinogradTiles kWinograd6x6 = kTiles<6, 6>;
#endif

LINNET_TIER_END
