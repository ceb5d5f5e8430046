#include "backends/cpu/float_conv/product.h"

#include <array>
#include <utility>

#include "backends/cpu/float_conv/accumulate.h"
#include "backends/cpu/float_conv/paired_sums.h"
#include "backends/cpu/simd/throughput.h"

LINNET_TIER_BEGIN
namespace {

constexpr int kCacheLineBytes = 64;

// Computes pixels [pixel, end), which are a multiple of kPixels.
template <int kPixels, class Tile>
void MultiplyTiles(Product& product, const Real* input, ptrdiff_t pixel, ptrdiff_t end,
                   const Sink& sink) {
  Cursor at = {.input_stride = product.input_stride,
               .panel_stride = product.panel_stride,
               .prefetch = product.prefetch,
               .prefetch_step = product.prefetch_step};
  LINNET_NO_UNROLL
  do {
    typename Tile::Room room;
    Tile sums(product.bias, room);
    const Segment* segment = product.segments.data();
    LINNET_NO_UNROLL
    do {
      at.input = input + pixel * at.input_stride + segment->input;
      at.weights = product.weights + segment->weights;
      sums.Add(at, product.depth);
    } while (++segment < product.segments.data() + product.segments.size());
    StoreTile(sums.Totals(), sink, pixel, 0, product.channels - (Tile::kWidth - 1) * kRealLanes);
    pixel = Opaque(pixel + kPixels);
  } while (pixel < end);
  product.prefetch = at.prefetch;
}

// A tile has its own code for each multiple of this many channels.
constexpr int kChannelStep = kPairedChannels > 0 ? kRealLanes / 2 : kRealLanes;

// Twelve channels are rare, and go as eight and four.
constexpr bool kSkipsThreeVectors = kTileVectors == 4 && kRealLanes == 4;

using TileFunction = void (*)(Product&, const Real*, ptrdiff_t, ptrdiff_t, const Sink&);

template <int kIndex, bool kInOrder>
constexpr TileFunction MakeTile() {
  constexpr int kPixels = kIndex % kTilePixels + 1;
  constexpr int kChannels = (kIndex / kTilePixels + 1) * kChannelStep;
  constexpr int kVectors = DivideRoundingUp(kChannels, kRealLanes);
  if constexpr (kSkipsThreeVectors && kVectors == 3) {
    return TileFunction{};
  } else if constexpr (kPixels == 2 && kStepDepth > 1) {
    return MakeTile<kIndex - 1, kInOrder>();  // Rare, and not worth its code.
  } else if constexpr (kChannels <= kPairedChannels) {
    return MultiplyTiles<kPixels, PairedSums<kPixels, kChannels / kChannelStep>>;
  } else {
    // Only the tiles that do most of the work have a second schedule.
    constexpr bool kPinned = kInOrder && kPixels >= 4 && kVectors % 2 == 0;
    return MultiplyTiles<kPixels, Sums<kPixels, kVectors, kPinned>>;
  }
}

template <int... kIndex>
constexpr auto MakeTiles(std::integer_sequence<int, kIndex...>) {
  return std::array{std::array{MakeTile<kIndex, false>()...},
                    std::array{MakeTile<kIndex, kStepDepth == 4>()...}};
}
constexpr auto kTiles =
    MakeTiles(std::make_integer_sequence<int, kTilePixels * kTileChannels / kChannelStep>());

}  // namespace

void Multiply(Product& product, const Real* input, int pixels, const Sink& sink) {
  if (product.segments.empty()) [[unlikely]] {
    // A window that lies wholly in the padding gives the bias.
    Product nothing = product;
    nothing.segments = kWholeDepth;
    nothing.depth = 0;
    nothing.in_order = false;
    return Multiply(nothing, input, pixels, sink);
  }
  const auto* tiles = &kTiles[product.in_order][static_cast<unsigned>(product.channels - 1) /
                                                kChannelStep * kTilePixels];
  // The fewest tiles, as even as they can be, since a small one leaves the multipliers waiting.
  const unsigned count = DivideRoundingUp<unsigned>(pixels, kTilePixels);
  unsigned height = kTilePixels;
  while (count * (height - 1) >= pixels) --height;
  const int tall = (pixels - count * (height - 1)) * height;
  tiles[height - 1](product, input, 0, tall, sink);
  if (tall < pixels) tiles[height - 2](product, input, tall, pixels, sink);
}

int TileChannels(int left) {
  if (kSkipsThreeVectors && DivideRoundingUp(left, kRealLanes) == 3) return 2 * kRealLanes;
  // The rest, with its half vector, is then paired too.
  const bool splits =
      kPairedChannels > kRealLanes && left > 2 * kRealLanes && left - kRealLanes <= kPairedChannels;
  return splits ? kRealLanes : std::min(left, kTileChannels);
}

void ForEachChannelTile(const Panels& panels, Range channels, int pixels, Product& product,
                        FunctionRef<void(int channel)> multiply) {
  // Each tile fetches the next one's weights, spread over all of its own steps.
  constexpr int kStepBytes = kStepDepth * kTileChannels * sizeof(Real);
  product.prefetch_step = std::min(kCacheLineBytes, kStepBytes * kTilePixels / pixels + 1);
  product.panel_stride = panels.panel_stride;
  for (int channel = channels.begin; channel < channels.end; channel += product.channels) {
    product.channels = TileChannels(channels.end - channel);
    product.bias = panels.bias + channel;
    const PanelWeights own = panels.weights.From(channel / kPanelWidth * panels.panel_stride);
    const ptrdiff_t elements =
        DivideRoundingUp(product.channels, kPanelWidth) * panels.panel_stride;
    if (own.narrow == nullptr) {
      product.weights = own.wide + channel % kPanelWidth;
      product.prefetch = reinterpret_cast<const char*>(product.weights + elements);
    } else {
      if (channel % kPanelWidth == 0) Widen(own.narrow, elements, own.narrow, panels.room);
      product.weights = panels.room + channel % kPanelWidth;
      product.prefetch = reinterpret_cast<const char*>(own.narrow + elements);
    }
    multiply(channel);
  }
}

float ProductCycles(const KernelQuery& query, float pixels, int run_pixels, float depth,
                    int channels) {
  // A multiplier needs about eight independent sums.
  const int steps = DivideRoundingUp(channels, kChannelStep);
  const float sums = std::min(run_pixels, kTilePixels) * std::min(steps, kTileVectors);
  return MulAddCycles(
      query, pixels * steps * kChannelStep / kRealLanes * (depth + 2) * std::max(1.f, 8 / sums));
}

int UnitsPerChunk(size_t unit_input_bytes, size_t unit_output_bytes, size_t weight_bytes) {
  // Small weights are cheap to read again, so the chunk can stay in the first cache. Large ones are
  // read once for as much input as the second cache holds.
  constexpr size_t kFirstCacheShare = 24 << 10, kSecondCacheShare = (kVectorBytes > 16 ? 448 : 256)
                                                                    << 10;
  const size_t units =
      std::max(kFirstCacheShare, 2 * weight_bytes) / (unit_input_bytes + unit_output_bytes);
  return std::max<size_t>(1, std::min(units, kSecondCacheShare / unit_input_bytes));
}

LINNET_TIER_END
