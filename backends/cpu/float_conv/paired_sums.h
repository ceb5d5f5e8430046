#pragma once

#include <utility>

#include "backends/cpu/float_conv/accumulate.h"

LINNET_TIER_BEGIN

// The most channels that PairedSums takes. Only a vector as wide as a panel gains by it.
inline constexpr int kPairedChannels = kRealLanes == kPanelWidth ? 3 * kPanelWidth / 2 : 0;

// A tile of sums with two lanes for each channel: one for the even depths and one for the odd. A
// register then holds half a panel, so 8 or 24 channels waste no lanes, and 16 need half the loads.
template <int kPixels, int kHalves>
class PairedSums {
 public:
  static constexpr int kWidth = (kHalves + 1) / 2;

  struct Room {};

  LINNET_INLINE PairedSums(const Real* bias, Room&) : bias_(bias) {}

  LINNET_INLINE void Add(Cursor& at, ptrdiff_t depth) {
    LINNET_NO_UNROLL
    for (; depth >= 2; depth -= 2) {
      Step<true>(at);
      at.Advance(2);
      at.Prefetch();
    }
    if (depth > 0) Step<false>(at);
  }

  LINNET_INLINE auto& Totals() {
    StartTile(totals_, bias_);
    ForTile<kPixels, kWidth>([&](int p, int v) {
      const Reals a = pairs_[p][2 * v], b = pairs_[p][std::min(2 * v + 1, kHalves - 1)];
      totals_[p][v] += IsWhole(v) ? Gather<4, 0>(a, b, kIndices) + Gather<4, 1>(a, b, kIndices)
                                  : Gather<kRealLanes, 0>(a, b, kIndices) +
                                        Gather<kRealLanes, 1>(a, b, kIndices);
    });
    return totals_;
  }

 private:
  static constexpr auto kIndices = std::make_integer_sequence<int, kRealLanes>();

  // A whole panel is shuffled within groups of four lanes, which is cheaper.
  static constexpr bool IsWhole(int panel) { return 2 * panel + 1 < kHalves; }

  // Alternates a and b, from one half of each group of lanes.
  template <int kGroup, int kHalf, int... kLane>
  LINNET_INLINE static Reals Weave(Reals a, Reals b, std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(a, b,
                                   (kLane % 2 * kRealLanes + kLane / kGroup * kGroup +
                                    (kHalf * kGroup + kLane % kGroup) / 2)...);
  }
  // The inverse: one depth of each pair, from the two halves.
  template <int kGroup, int kDepth, int... kLane>
  LINNET_INLINE static Reals Gather(Reals low, Reals high, std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(low, high,
                                   (kLane % kGroup * 2 / kGroup * kRealLanes +
                                    kLane / kGroup * kGroup + kLane * 2 % kGroup + kDepth)...);
  }

  template <bool kBothDepths>
  LINNET_INLINE void Step(const Cursor& at) {
    Reals w[kHalves];
    ForTile<1, kHalves>([&](int, int half) {
      // A lone depth adds half of its product in each lane.
      const Reals even = Load(at.WeightsAt(0, half / 2)) * Splat<Reals>(kBothDepths ? 1 : 0.5f);
      const Reals odd = kBothDepths ? Load(at.WeightsAt(1, half / 2)) : even;
      w[half] = !IsWhole(half / 2) ? Weave<kRealLanes, 0>(even, odd, kIndices)
                : half == 0        ? Weave<4, 0>(even, odd, kIndices)
                                   : Weave<4, 1>(even, odd, kIndices);
    });
    ForTile<kPixels, kHalves>([&](int p, int half) {
      const Real* x = at.input + p * at.input_stride;
      const Reals pair = kBothDepths ? BitCast<Reals>(Splat<Vector<uint64_t>>(LoadAs<uint64_t>(x)))
                                     : Splat<Reals>(*x);
      pairs_[p][half] = MulAdd(w[half], pair, pairs_[p][half]);
    });
  }

  const Real* const bias_;
  Reals pairs_[kPixels][kHalves] = {};
  Reals totals_[kPixels][kWidth];
};

LINNET_TIER_END
