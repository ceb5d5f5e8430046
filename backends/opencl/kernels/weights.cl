// The types that weights are stored and multiplied in. HALF_MATH comes only with HALF_WEIGHTS and
// with images of halves.
#pragma once

#include "tensor.cl"

#if defined(HALF_MATH)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half4 real4;
typedef half8 real8;
typedef half4 stored4;
typedef half8 stored8;
#define READ_REAL(t, x, row, slice) read_imageh(t, kZeroBorder, TEXEL(t, x, row, slice))
#define TO_REAL4(v) convert_half4(v)
#define TO_FLOAT4(v) convert_float4(v)
#else
typedef float4 real4;
typedef float8 real8;
#define READ_REAL READ
#define TO_REAL4(v) (v)
#define TO_FLOAT4(v) (v)
#endif

#if defined(HALF_WEIGHTS) && !defined(HALF_MATH)
// Loading the bits first makes one wide load, where vload_half may make one for each element. It
// then reads them as 16-bit numbers, which the aliasing rules do not allow of wider ones.
typedef uint2 stored4;
typedef uint4 stored8;
real4 widen4(stored4 bits) {
  const ushort4 halves = as_ushort4(bits);
  return vload_half4(0, (const half*)&halves);
}
real8 widen8(stored8 bits) {
  const ushort8 halves = as_ushort8(bits);
  return vload_half8(0, (const half*)&halves);
}
#else
#ifndef HALF_MATH
typedef float4 stored4;
typedef float8 stored8;
#endif
#define widen4(v) (v)
#define widen8(v) (v)
#endif

// One buffer holds a layer's bias, as floats filled up to 16 channels, and then its weights.
#define WEIGHTS_AFTER(bias, channels) ((bias) + ((channels) + 15) / 16 * 4)

// A window is the kernel's size, the stride, the dilation and the padding at the start, each as x
// and y. Its heights are those of the input and the output.
#define WINDOW int8 window, int2 heights
#define PASS_WINDOW window, heights
#define KERNEL_SIZE window.s01
#define STRIDE window.s23
#define DILATION window.s45
#define PAD window.s67
