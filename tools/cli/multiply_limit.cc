#include "tools/cli/multiply_limit.h"

#include <algorithm>

#include "runtime/base/cpu_features.h"
#include "runtime/threads/clock.h"

namespace linnet::cli {
namespace {

constexpr int kChains = 12;
constexpr long kTrips = 20000;

// A function that runs `step` kTrips times on each of twelve zeroed registers, numbered \r. They
// are enough to hide the latency of any core's multipliers.
#define LINNET_BURST(step)                                                                 \
  [] {                                                                                     \
    long trips = kTrips;                                                                   \
    asm volatile(".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" LINNET_ZERO              \
                 "\n.endr\n"                                                               \
                 "1:\n.irp r,4,5,6,7,8,9,10,11,12,13,14,15\n" step "\n.endr\n" LINNET_LOOP \
                 : "+r"(trips)::"cc", LINNET_CLOBBERS);                                    \
  }
#define LINNET_SIXTEEN(p)                                                                       \
  p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9", p "10", p "11", p "12", \
      p "13", p "14", p "15"

struct Multiplier {
  DType type;
  uint32_t cpu_features;
  int multiply_adds;  // In one step.
  void (*burst)();
};

// The best for each type comes first. The last needs no feature, and serves all other types.
const Multiplier kMultipliers[] = {
#if defined(__x86_64__)
#define LINNET_ZERO "pxor %%xmm\\r, %%xmm\\r"
#define LINNET_LOOP "dec %0\njnz 1b"
#define LINNET_CLOBBERS LINNET_SIXTEEN("xmm")
    {DType::kInt8, kCpuAvx512, 64, LINNET_BURST("vpdpbusd %%zmm0, %%zmm1, %%zmm\\r")},
    {DType::kInt8, kCpuAvx2, 16,
     LINNET_BURST("vpmaddwd %%ymm0, %%ymm1, %%ymm2\nvpaddd %%ymm2, %%ymm\\r, %%ymm\\r")},
    {DType::kInt8, 0, 8,
     LINNET_BURST("movdqa %%xmm0, %%xmm2\npmaddwd %%xmm1, %%xmm2\npaddd %%xmm2, %%xmm\\r")},
    {DType::kFloat32, kCpuAvx512, 16, LINNET_BURST("vfmadd231ps %%zmm0, %%zmm1, %%zmm\\r")},
    {DType::kFloat32, kCpuAvx2, 8, LINNET_BURST("vfmadd231ps %%ymm0, %%ymm1, %%ymm\\r")},
    {DType::kFloat32, 0, 4,
     LINNET_BURST("movaps %%xmm0, %%xmm2\nmulps %%xmm1, %%xmm2\naddps %%xmm2, %%xmm\\r")},
#elif defined(__aarch64__)
#define LINNET_ZERO "movi v\\r\\().16b, 0"
#define LINNET_LOOP "subs %0, %0, 1\nb.ne 1b"
#define LINNET_CLOBBERS LINNET_SIXTEEN("v")
    {DType::kInt8, kCpuI8mm, 32,
     LINNET_BURST(".arch_extension i8mm\nsmmla v\\r\\().4s, v0.16b, v1.16b")},
    {DType::kInt8, kCpuDotProd, 16,
     LINNET_BURST(".arch_extension dotprod\nsdot v\\r\\().4s, v0.16b, v1.16b")},
    {DType::kInt8, 0, 4, LINNET_BURST("smlal v\\r\\().4s, v0.4h, v1.4h")},
    {DType::kFloat16, kCpuFp16, 8,
     LINNET_BURST(".arch_extension fp16\nfmla v\\r\\().8h, v0.8h, v1.8h")},
    {DType::kFloat32, 0, 4, LINNET_BURST("fmla v\\r\\().4s, v0.4s, v1.4s")},
#else
#define LINNET_ZERO "vmov.i32 q\\r, #0"
#define LINNET_LOOP "subs %0, %0, #1\nbne 1b"
#define LINNET_CLOBBERS LINNET_SIXTEEN("q")
    {DType::kInt8, 0, 4, LINNET_BURST("vmlal.s16 q\\r, d0, d2")},
    {DType::kFloat32, 0, 4, LINNET_BURST("vmla.f32 q\\r, q0, q1")},
#endif
};

const Multiplier& BestMultiplier(DType type, uint32_t cpu_features) {
  for (const DType wanted : {IsByte(type) ? DType::kInt8 : type, DType::kFloat32}) {
    for (const Multiplier& multiplier : kMultipliers) {
      if (multiplier.type == wanted && (multiplier.cpu_features & ~cpu_features) == 0)
        return multiplier;
    }
  }
  __builtin_unreachable();
}

}  // namespace

double MeasureMultiplyLimit(DType type, uint32_t cpu_features) {
  constexpr int kBursts = 100;
  const Multiplier& multiplier = BestMultiplier(type, cpu_features);
  double least = SecondsFor(multiplier.burst);
  for (int burst = 1; burst < kBursts; ++burst)
    least = std::min(least, SecondsFor(multiplier.burst));
#if defined(__x86_64__)
  if (multiplier.cpu_features != 0) asm volatile("vzeroupper" ::: LINNET_CLOBBERS);
#endif
  return 1.0 * multiplier.multiply_adds * kChains * kTrips / least;
}

}  // namespace linnet::cli
