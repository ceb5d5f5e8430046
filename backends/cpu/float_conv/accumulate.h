#pragma once

#include <utility>

#include "backends/cpu/float_conv/sink.h"
#include "runtime/base/allocator.h"
#include "runtime/graph/packing.h"

// The innermost loops of the matrix product.
LINNET_TIER_BEGIN

inline constexpr int kPanelVectors = kPanelWidth / kRealLanes;

// A place along the depth of a product.
struct Cursor {
  const Real* input;
  const Real* weights;
  ptrdiff_t input_stride, panel_stride;
  const char* prefetch;
  ptrdiff_t prefetch_step;

  LINNET_INLINE const Real* WeightsAt(int k, int vector) const {
    const Real* panel = weights + vector / kPanelVectors * panel_stride;
    return panel + k * kPanelWidth + vector % kPanelVectors * kRealLanes;
  }
  LINNET_INLINE void Advance(int depth) {
    input = Opaque(input + depth);
    weights = Opaque(weights + depth * kPanelWidth);
  }
  LINNET_INLINE void Prefetch() {
    __builtin_prefetch(prefetch, 0, 2);
    prefetch = Opaque(prefetch + prefetch_step);
  }
};

// ARM multiplies by a lane, so one load of a pixel serves several steps. x86 broadcasts as it
// loads.
#if defined(__aarch64__)
inline constexpr int kStepDepth = 4;
#elif defined(__arm__)
inline constexpr int kStepDepth = 2;
#else
inline constexpr int kStepDepth = 1;
#endif

// Adds as much of `depth` as whole steps cover, and gives the rest.
template <int kDepth, int kPixels, int kVectors>
LINNET_INLINE ptrdiff_t Accumulate(Reals (&sums)[kPixels][kVectors], Cursor& at, ptrdiff_t depth) {
  LINNET_NO_UNROLL
  for (; depth >= kDepth; depth -= kDepth) {
    Vector<Real, kDepth> x[kPixels];
    if constexpr (kDepth > 1) {
      ForTile<kPixels, 1>(
          [&](int p, int) { x[p] = LoadAs<Vector<Real, kDepth>>(at.input + p * at.input_stride); });
    }
    LINNET_UNROLL
    for (int k = 0; k < kDepth; ++k) {
      Reals w[kVectors];
      ForTile<1, kVectors>([&](int, int v) { w[v] = Load(at.WeightsAt(k, v)); });
      ForTile<kPixels, kVectors>([&](int p, int v) {
        const Real number = kDepth > 1 ? x[p][k] : at.input[p * at.input_stride];
        sums[p][v] = MulAdd(w[v], Splat<Reals>(number), sums[p][v]);
      });
    }
    at.Advance(kDepth);
    if constexpr (kPixels == 1 && kDepth == kStepDepth) {
      // One pixel is bound by memory, and has no time to fetch the next tile's weights too.
      constexpr int kLine = 64 / sizeof(Real), kLines = kDepth * kPanelWidth / kLine, kAhead = 32;
      ForTile<DivideRoundingUp(kVectors, kPanelVectors), kLines>([&](int panel, int line) {
        __builtin_prefetch(at.weights + panel * at.panel_stride + (kAhead + line) * kLine);
      });
    } else if constexpr (kDepth == kStepDepth && kDepth * kVectors > 1) {
      at.Prefetch();
    }
  }
  return depth;
}

#if defined(__aarch64__)
// Single instructions, which the compiler keeps in the order in which they are written.
namespace pinned {

template <int kLane>
LINNET_INLINE void MulAddLane(Reals& sum, Reals a, Reals b) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read the instructions.
  if constexpr (sizeof(Real) == 2) {
    asm volatile("fmla %0.8h, %1.8h, %2.h[%3]" : "+w"(sum) : "w"(a), "x"(b), "i"(kLane));
  } else {
    asm volatile("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(sum) : "w"(a), "w"(b), "i"(kLane));
  }
}
template <int kOffset>
LINNET_INLINE void LoadLow(Reals& to, const Real* from) {
  asm volatile("ldr %d0, [%1, %2]" : "=w"(to) : "r"(from), "i"(kOffset * sizeof(Real)) : "memory");
}
LINNET_INLINE void LoadLow(Reals& to, const Real* from, ptrdiff_t offset) {
  asm volatile("ldr %d0, [%1, %2]" : "=w"(to) : "r"(from), "r"(offset * sizeof(Real)) : "memory");
}
template <int kOffset>
LINNET_INLINE void LoadHigh(uint64_t& to, const Real* from) {
  asm volatile("ldr %0, [%1, %2]"
               : "=r"(to)
               : "r"(from), "i"(kOffset * sizeof(Real) + 8)
               : "memory");
}
LINNET_INLINE void InsertHigh(Reals& to, uint64_t high) {
  asm volatile("mov %0.d[1], %1" : "+w"(to) : "r"(high));
}

}  // namespace pinned

// Accumulate<kStepDepth>, for Cortex-A53 and A55. There a 128-bit load holds up the multiplier,
// while a 64-bit one issues beside it. So each vector of weights arrives in halves, two rounds
// before its use, with one instruction after each multiplication.
template <int kPixels, int kVectors>
LINNET_INLINE ptrdiff_t AccumulateInOrder(Reals (&sums)[kPixels][kVectors], Cursor& at,
                                          ptrdiff_t depth) {
  constexpr int kHalf = kRealLanes / 2;
  Reals x[kPixels];
  ForTile<kPixels, 1>([&](int p, int) { pinned::LoadLow(x[p], at.input, p * at.input_stride); });
  Reals now = Load(at.WeightsAt(0, 0)), next = Load(at.WeightsAt(0, 1));
  const auto round = [&]<int kRound>() __attribute__((always_inline)) {
    constexpr int kLane = kRound / kVectors % kHalf, kVector = kRound % kVectors;
    constexpr int kAhead = (kRound + 2) % kVectors;
    constexpr int kOffset =
        (kRound + 2) / kVectors * kPanelWidth + kAhead % kPanelVectors * kRealLanes;
    constexpr bool kReloads = kVector == kVectors - 1 && kLane == kHalf - 1;
    const Real* panel = at.WeightsAt(0, kAhead - kAhead % kPanelVectors);
    if (kReloads) at.input = Opaque(at.input + kHalf);
    Reals ahead;
    uint64_t high;
    LINNET_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      pinned::MulAddLane<kLane>(sums[p][kVector], now, x[p]);
      if (p == 0) pinned::LoadLow<kOffset>(ahead, panel);
      if (p == 1) pinned::LoadHigh<kOffset>(high, panel);
      if (p == kPixels - 1) pinned::InsertHigh(ahead, high);
      if (kReloads) pinned::LoadLow(x[p], at.input, p * at.input_stride);
      if (kRound == 0 && p == 2) at.Prefetch();
    }
    now = next;
    next = ahead;
  };
  LINNET_NO_UNROLL
  for (; depth >= kStepDepth; depth -= kStepDepth) {
    [&]<int... kRound>(std::integer_sequence<int, kRound...>) __attribute__((always_inline)) {
      (round.template operator()<kRound>(), ...);
    }(std::make_integer_sequence<int, kStepDepth * kVectors>());
    at.weights = Opaque(at.weights + kStepDepth * kPanelWidth);
  }
  return depth;
}
#endif

// A tile of sums, with a lane for each channel.
template <int kPixels, int kVectors, bool kInOrder>
class Sums {
 public:
  static constexpr int kWidth = kVectors;

  using Room = Real[kPixels][kVectors * kRealLanes];

  LINNET_INLINE Sums(const Real* bias, Room& room) : earlier_(room) { StartTile(sums_, bias); }

  LINNET_INLINE void Add(Cursor& at, ptrdiff_t depth) {
    if constexpr (!kInParts) return AddPart(at, depth);
    LINNET_NO_UNROLL
    do {
      const ptrdiff_t part = std::min(depth, kPartDepth);
      if (terms_ + part > kPartDepth) [[unlikely]] {
        Totals();
        ForTile<kPixels, kVectors>([&](int p, int v) {
          Store(Opaque(earlier_[p]) + v * kRealLanes, std::exchange(sums_[p][v], Reals{}));
        });
        has_earlier_ = true;
        terms_ = 0;
      }
      AddPart(at, part);
      terms_ += part;
      depth -= part;
    } while (depth > 0);
  }

  LINNET_INLINE auto& Totals() {
    if (has_earlier_) [[unlikely]] {
      ForTile<kPixels, kVectors>(
          [&](int p, int v) { sums_[p][v] += Load(earlier_[p] + v * kRealLanes); });
    }
    return sums_;
  }

 private:
  // The error of one running fp16 sum would pass 0.5% at a depth of 1000, so it restarts this
  // often.
  static constexpr bool kInParts = sizeof(Real) == 2;
  static constexpr ptrdiff_t kPartDepth = 256;

  LINNET_INLINE void AddPart(Cursor& at, ptrdiff_t depth) {
    if constexpr (kInOrder) {
      depth = AccumulateInOrder(sums_, at, depth);
    } else {
      depth = Accumulate<kStepDepth>(sums_, at, depth);
    }
    if constexpr (kStepDepth > 1) Accumulate<1>(sums_, at, depth);
  }

  Reals sums_[kPixels][kVectors];
  Room& earlier_;  // The total of the parts before this one.
  bool has_earlier_ = false;
  ptrdiff_t terms_ = 0;
};

LINNET_TIER_END
