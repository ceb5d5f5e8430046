#pragma once

#include <cstddef>

#include "backends/cpu/simd/math.h"

LINNET_TIER_BEGIN

// Whether StorePartial is one instruction.
inline constexpr bool kMasksStores = kVectorBytes == 64;

// Where sums go, and what happens to them in registers on the way. Strides are between pixels.
struct Sink {
  Real* data;
  ptrdiff_t stride;
  const Real* addend = nullptr;
  ptrdiff_t addend_stride = 0;
  bool has_low = false, has_high = false, hard_swish = false;
  Real low = 0, high = 0;
  Real hard_swish_a = 0, hard_swish_b = 0;

  LINNET_INLINE void Advance(ptrdiff_t pixels, ptrdiff_t channels) {
    data += pixels * stride + channels;
    if (addend != nullptr) addend += pixels * addend_stride + channels;
  }
  // Keeps only every `step`th pixel.
  LINNET_INLINE void Subsample(int step) {
    stride *= step;
    addend_stride *= step;
  }
};

// Stores the first `lanes` lanes of a vector for each pixel.
void StoreNarrow(const Reals* vectors, int pixels, int lanes, Real* to, ptrdiff_t stride);

// Calls function(pixel, vector) for each register of a tile.
template <int kPixels, int kVectors, class Function>
LINNET_INLINE void ForTile(Function function) {
  LINNET_UNROLL
  for (int pixel = 0; pixel < kPixels; ++pixel) {
    LINNET_UNROLL
    for (int vector = 0; vector < kVectors; ++vector) function(pixel, vector);
  }
}

// Gives the same pointer. On ARM what it points to is then loaded anew, which leaves the
// multipliers free, where a copy of a register would not.
LINNET_INLINE const Real* ToReload(const Real* pointer) {
#if defined(__aarch64__)
  return Opaque(pointer);
#else
  return pointer;
#endif
}

// The same vector. On ARM the compiler then takes such steps in the order written, where it would
// otherwise start them all at once and run out of registers.
LINNET_INLINE Reals InTurn(Reals vector) {
#if defined(__aarch64__)
  asm volatile("" : "+w"(vector));
#endif
  return vector;
}

template <int kPixels, int kVectors>
LINNET_INLINE void StartTile(Reals (&sums)[kPixels][kVectors], const Real* bias) {
  ForTile<kPixels, kVectors>([&](int p, int v) {
    if (v == 0) bias = ToReload(bias);
    sums[p][v] = Load(bias + v * kRealLanes);
  });
}

// Finishes a tile that lies `pixel` and `channel` into the sink. Its last vector has `last_lanes`.
// With kRowPixels, its pixels come in rows of so many, in an image of `width`.
template <int kRowPixels = 0, int kPixels, int kVectors>
LINNET_INLINE void StoreTile(Reals (&sums)[kPixels][kVectors], const Sink& sink, ptrdiff_t pixel,
                             ptrdiff_t channel, int last_lanes, ptrdiff_t width = 0) {
  constexpr int kRow = kRowPixels > 0 ? kRowPixels : kPixels;
  // Calls function(p, address) for each pixel.
  const auto for_pixels = [&](auto* data, ptrdiff_t stride,
                              auto function) __attribute__((always_inline)) {
    data += pixel * stride + channel;
    ForTile<kPixels / kRow, kRow>([&](int y, int x) __attribute__((always_inline)) {
      if (x == 0 && y > 0) data = Opaque(data + width * stride);
      function(y * kRow + x, data + x * stride);
    });
  };
  if (sink.addend != nullptr) {
    for_pixels(sink.addend, sink.addend_stride, [&](int p, const Real* addend) {
      ForTile<1, kVectors>([&](int, int v) { sums[p][v] += Load(addend + v * kRealLanes); });
    });
  }
  if (sink.has_low) {
    const Reals low = sink.low;
    ForTile<kPixels, kVectors>([&](int p, int v) { sums[p][v] = Max(low, sums[p][v]); });
  }
  if (sink.has_high) {
    const Reals high = sink.high;
    ForTile<kPixels, kVectors>([&](int p, int v) { sums[p][v] = Min(high, sums[p][v]); });
  }
  if (sink.hard_swish) {
    const Reals a = sink.hard_swish_a, b = sink.hard_swish_b;
    ForTile<kPixels, 1>([&](int p, int) __attribute__((always_inline)) {
      ForTile<1, kVectors>([&](int, int v) { sums[p][v] = HardSwish(InTurn(sums[p][v]), a, b); });
      ForTile<1, kVectors>([&](int, int v) { sums[p][v] = InTurn(sums[p][v]); });
    });
  }
  constexpr int kLast = kVectors - 1;
  if (last_lanes >= kRealLanes) [[likely]] {
    return for_pixels(sink.data, sink.stride, [&](int p, Real* to) {
      ForTile<1, kVectors>([&](int, int v) { Store(to + v * kRealLanes, sums[p][v]); });
    });
  }
  Reals last[kPixels];
  for_pixels(sink.data, sink.stride, [&](int p, Real* to) {
    ForTile<1, kLast>([&](int, int v) { Store(to + v * kRealLanes, sums[p][v]); });
    last[p] = sums[p][kLast];
    if (kMasksStores) StorePartial(to + kLast * kRealLanes, last[p], last_lanes);
  });
  if (kMasksStores) return;
  for (int y = 0; y < kPixels / kRow; ++y) {
    StoreNarrow(last + y * kRow, kRow, last_lanes,
                sink.data + (pixel + y * width) * sink.stride + channel + kLast * kRealLanes,
                sink.stride);
  }
}

LINNET_TIER_END
