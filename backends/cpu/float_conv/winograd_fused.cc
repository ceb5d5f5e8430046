// Winograd's convolution with tiles of four rows. Its inner loop does the second half of the
// weights' transform in registers, for a row of positions in a group of tiles. That suits layers
// with few tiles, and vectors so wide that the first-level cache holds few of them.

#include <array>
#include <utility>

#include "backends/cpu/float_conv/accumulate.h"
#include "backends/cpu/float_conv/winograd_layer.h"
#include "backends/cpu/float_conv/winograd_transform.h"

#if defined(LINNET_TIER_AVX512) || defined(__aarch64__)
LINNET_TIER_BEGIN
namespace {

#if defined(LINNET_TIER_FP16)
#define LINNET_FUSED_NAME conv_winograd_4x2_fused
constexpr const WinogradTiles& kTiles = kWinograd4x2;
using Across = WinogradTransform<2>;
#else
#define LINNET_FUSED_NAME conv_winograd_4x4_fused
constexpr const WinogradTiles& kTiles = kWinograd4x4;
using Across = WinogradTransform<4>;
#endif
using Down = WinogradTransform<4>;
constexpr int kRows = Down::kSize, kColumns = Across::kSize, kGroup = TileLayout::kGroup;
// A panel of channels at one position of a group's tiles, and at all positions.
constexpr int kPositionElements = kGroup * kPanelWidth;
constexpr int kPanelElements = kRows * kColumns * kPositionElements;
// The input channels that are summed at a time, and one tap's weights for them.
constexpr int kDepth = 64;
constexpr int kTapElements = PositionStride(kDepth * kPanelWidth);
// Where one load serves several multiplications, a position's tiles lie together for each channel.
constexpr bool kInterleaves = kStepDepth > 1;
// The input channels in one such load. The depth must be a multiple of it.
constexpr int kLoadDepth = kInterleaves ? kRealLanes / kGroup : 1;

TileLayout LayOut(int, int channels) {
  return {ptrdiff_t{kPanelElements} * DivideRoundingUp(channels, kPanelWidth), kPanelWidth,
          kPositionElements, kPanelElements};
}

template <int... kIndex>
LINNET_INLINE auto Interleaved(Vector<Real, kPositionElements> tiles,
                               std::integer_sequence<int, kIndex...>) {
  return __builtin_shufflevector(tiles, tiles,
                                 (kIndex % kGroup * kPanelWidth + kIndex / kGroup)...);
}

void Interleave(const WinogradLayer& layer, const WinogradChunk& chunk) {
  const Real* const end =
      chunk.inputs + DivideRoundingUp(chunk.tiles, kGroup) * layer.input_layout.group;
  LINNET_NO_UNROLL
  for (Real* position = chunk.inputs; position < end; position += kPositionElements) {
    Store(position, Interleaved(LoadAs<Vector<Real, kPositionElements>>(position),
                                std::make_integer_sequence<int, kPositionElements>()));
  }
}

// Combines a filter's three rows of taps at a pair of opposite points, into two rows at `to`.
void CombineRows(Down::FilterPoint point, const WinogradSlice& slice, Real* to) {
  constexpr int kVectors = kLoadDepth * kPanelWidth / kRealLanes;
  const Reals linear = point.linear, square = point.square;
  const ptrdiff_t row_stride = 3 * slice.tap_stride;
  LINNET_NO_UNROLL
  for (int x = 0; x < 3; ++x) {
    const Real *first = slice.taps + x * slice.tap_stride, *middle = first + row_stride,
               *last = middle + row_stride;
    if (point.reversed) std::swap(first, last);
    Real *const plus = to + x * kTapElements, *const minus = plus + 3 * kTapElements;
    const ptrdiff_t end = slice.depth * kPanelWidth;
    LINNET_NO_UNROLL
    for (ptrdiff_t i = 0; i < end; i += kVectors * kRealLanes) {
      Reals even[kVectors], odd[kVectors];
      ForTile<1, kVectors>([&](int, int v) {
        even[v] = MulAdd(Load(last + i + v * kRealLanes), square, Load(first + i + v * kRealLanes));
        odd[v] = InTurn(Load(middle + i + v * kRealLanes) * linear);
      });
      ForTile<1, kVectors>([&](int, int v) { Store(plus + i + v * kRealLanes, even[v] + odd[v]); });
      ForTile<1, kVectors>(
          [&](int, int v) { Store(minus + i + v * kRealLanes, even[v] - odd[v]); });
    }
  }
}

// A product fetches so many taps of the next weights. A slice then has at least twelve turns, over
// which it spreads the nine.
constexpr int kFetchedTaps = kRealLanes == kPanelWidth ? 2 : 1;

// One row of positions, for one group of tiles and one vector of output channels.
struct RowProduct {
  const Real* taps;  // Three of them.
  ptrdiff_t tap_stride;
  const Real* prefetch[kFetchedTaps];
  const Real* inputs;
  int depth;
  bool adds;  // To earlier sums.
  Real* sums;
};

[[gnu::noinline]] void MultiplyRow(const RowProduct& row, ptrdiff_t channel) {
  const auto sum_at = [to = row.sums + channel](int x, int tile) {
    return to + x * kPositionElements + tile * kPanelWidth;
  };
  Reals sums[kColumns][kGroup] = {};
  const Real* taps[3];
  ForTile<1, 3>([&](int, int x) { taps[x] = Opaque(row.taps + channel + x * row.tap_stride); });
  // Weights are addressed by one offset, in bytes.
  ptrdiff_t offset = 0;
  const auto at = [&](const Real* first) { return reinterpret_cast<const char*>(first) + offset; };
  const auto prefetch = std::to_array(row.prefetch);
  const Real* input = row.inputs;
  constexpr int kStep = kInterleaves ? kGroup : 1;
  const auto add_channel = [&](const Reals(&numbers)[kColumns],
                               int k) __attribute__((always_inline)) {
    Reals w[kColumns];
    Across::Filter(LoadAs<Reals>(at(taps[0])), LoadAs<Reals>(at(taps[1])),
                   LoadAs<Reals>(at(taps[2])), w);
    ForTile<kColumns, 1>([&](int index, int) __attribute__((always_inline)) {
      // The ends need no arithmetic, so they go first.
      const int x = (index + kColumns - 1) % kColumns;
      const Real* const position = input + x * kPositionElements;
      const Reals lanes = kLoadDepth > 1 ? numbers[x] : Load(position);
      ForTile<1, kGroup>([&](int, int tile) {
        const Real number = kInterleaves ? lanes[k * kGroup + tile] : position[tile * kPanelWidth];
        sums[x][tile] = MulAdd(w[x], Splat<Reals>(number), sums[x][tile]);
      });
      ForTile<1, kGroup>([&](int, int tile) { sums[x][tile] = InTurn(sums[x][tile]); });
    });
    offset = Opaque(offset + kPanelWidth * sizeof(Real));
  };
  int left = row.depth;
  LINNET_NO_UNROLL
  do {
    const Real* const end = input + std::min(left, kPanelWidth) * kStep;
    LINNET_NO_UNROLL
    do {
      for (const Real* tap : prefetch) __builtin_prefetch(at(tap), 0, 2);
      Reals numbers[kColumns];
      ForTile<kColumns, 1>([&](int x, int) { numbers[x] = Load(input + x * kPositionElements); });
      ForTile<1, kLoadDepth>([&](int, int k)
                                 __attribute__((always_inline)) { add_channel(numbers, k); });
      input = Opaque(input + kLoadDepth * kStep);
    } while (input != end);
    input += kPanelElements - kPanelWidth * kStep;
  } while ((left -= kPanelWidth) > 0);
  if (row.adds)
    ForTile<kColumns, kGroup>([&](int x, int tile) { sums[x][tile] += Load(sum_at(x, tile)); });
  ForTile<kColumns, kGroup>([&](int x, int tile) { Store(sum_at(x, tile), sums[x][tile]); });
}

void MultiplySlice(const WinogradLayer& layer, const WinogradChunk& chunk,
                   const WinogradSlice& slice, Real* sums) {
  RowProduct row = {.depth = slice.depth, .adds = slice.k > 0};
  int fetched = 0;
  for (int y = 0; y < kRows; ++y) {
    if (y == 0 || y == kRows - 1) {
      row.taps = slice.taps + (y == 0 ? 0 : 6 * slice.tap_stride);
      row.tap_stride = slice.tap_stride;
    } else {
      if (y % 2 == 1) CombineRows(Down::FilterPointAt(y), slice, chunk.weights);
      row.taps = chunk.weights + (y % 2 == 1 ? 0 : 3 * kTapElements);
      row.tap_stride = kTapElements;
    }
    row.inputs =
        chunk.inputs + layer.input_layout.OfChannel(slice.k) + y * kColumns * kPositionElements;
    row.sums = sums + y * kColumns * kPositionElements;
    for (int left = y < kRows - 1 ? chunk.tiles : chunk.tall_tiles; left > 0; left -= kGroup) {
      for (int channel = 0; channel < slice.channels.size(); channel += kRealLanes) {
        for (const Real*& tap : row.prefetch) {
          tap = slice.next_taps + std::min(fetched++ * 3 / 4, 8) * slice.tap_stride;
        }
        MultiplyRow(row, channel);
      }
      row.inputs += layer.input_layout.group;
      row.sums += layer.sum_layout.group;
    }
  }
}

constexpr WinogradProduct kProduct = {LayOut,        kInterleaves ? Interleave : nullptr,
                                      MultiplySlice, kPanelWidth,
                                      kDepth,        6 * kTapElements,
                                      kGroup};

float Cost(const KernelQuery& query) {
  if (query.in().shape.channels() % kLoadDepth != 0) return kNotApplicable;
  return WinogradLayer::Cost(query, kTiles, kProduct, [&](int count) {
    const float vectors = static_cast<float>(query.in().shape.channels()) *
                          DivideRoundingUp(query.out().shape.channels(), kRealLanes);
    const int row_instructions =
        kColumns * kGroup + (kColumns - 3) * (query.in_order_cores ? 6 : 3);
    return VectorCycles(
        query, vectors * (40 + DivideRoundingUp(count, kGroup) * kRows * row_instructions));
  });
}

Result<Task> Prepare(const KernelQuery& query, KernelResources& resources) {
  return WinogradLayer::PrepareTask(query, kTiles, kProduct, resources);
}

}  // namespace

LINNET_TIER_KERNEL(LINNET_FUSED_NAME, "Conv", Target::kCpu, kRealPrecision, Cost, Prepare);

LINNET_TIER_END
#endif
