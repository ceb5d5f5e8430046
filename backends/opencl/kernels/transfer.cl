// Between images and buffers of the host's types. `type` is a DType, and `encoding` a scale and a
// zero point. `strides` give the buffer's elements between images, rows, pixels and channels.
#include "store.cl"

enum { kFloat32 = 1, kFloat16, kInt8, kUint8, kInt16 };

int first_element(int4 strides, int height, int x, int row, int slice) {
  return row / height * strides.x + row % height * strides.y + x * strides.z +
         4 * slice * strides.w;
}

float load_element(global const void* buffer, int type, int index) {
  if (type == kFloat32) return ((global const float*)buffer)[index];
  if (type == kFloat16) return vload_half(index, (global const half*)buffer);
  if (type == kInt8) return ((global const char*)buffer)[index];
  if (type == kUint8) return ((global const uchar*)buffer)[index];
  return ((global const short*)buffer)[index];
}

void store_element(global void* buffer, int type, int index, float value) {
  if (type == kFloat32) {
    ((global float*)buffer)[index] = value;
  } else if (type == kFloat16) {
    vstore_half_rte(value, index, (global half*)buffer);
  } else if (type == kInt8) {
    ((global char*)buffer)[index] = convert_char_sat_rte(value);
  } else if (type == kUint8) {
    ((global uchar*)buffer)[index] = convert_uchar_sat_rte(value);
  } else {
    ((global short*)buffer)[index] = convert_short_sat_rte(value);
  }
}

kernel void upload(int4 strides, int height, global const void* buffer, int type, float2 encoding,
                   OUTPUT) {
  FIND_TEXEL(output);
  if (!inside) return;
  const int first = first_element(strides, height, x, row, slice);
  const int4 index =
      first + min((int4)(0, 1, 2, 3), (int4)(CHANNELS(output) - 4 * slice - 1)) * strides.w;
  const float4 v =
      (float4)(load_element(buffer, type, index.x), load_element(buffer, type, index.y),
               load_element(buffer, type, index.z), load_element(buffer, type, index.w));
  store((v - encoding.y) * encoding.x, x, row, slice, PASS_OUTPUT);
}

kernel void download(int4 strides, int height, global void* buffer, int type, float2 encoding,
                     TENSOR(input)) {
  FIND_TEXEL(input);
  if (!inside) return;
  const int first = first_element(strides, height, x, row, slice);
  float4 v = READ(input, x, row, slice);
  if (type > kFloat16) v = v / encoding.x + encoding.y;
#pragma unroll 1
  for (int lane = 0; lane < min(4, CHANNELS(input) - 4 * slice); ++lane) {
    store_element(buffer, type, first + lane * strides.w, get_lane(v, lane));
  }
}
