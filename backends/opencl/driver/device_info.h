#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/opencl/driver/api.h"
#include "runtime/base/allocator.h"

namespace linnet::opencl {

struct DeviceInfo {
  cl_platform_id platform;
  cl_device_id id;
  char name[128];
  // Names the device, its driver and its version, for caches.
  uint64_t key;
  bool is_gpu;
  // It computes in halves, and rounds them to the nearest.
  bool has_fp16;
  bool has_context_priorities, has_queue_priorities;
  size_t image_width, image_height;
  uint64_t image_texels;  // Of floats, that the largest allocation holds.
  size_t group_items, group_sizes[3];
  size_t local_bytes;
  int compute_units;
  // About how many work items keep one compute unit busy.
  int items_per_unit;

  // About the multiply-adds that the device could do in the time that a launch takes.
  float launch_work() const { return 1200.0f * compute_units * items_per_unit; }
};

// The first GPU that can run the kernels, or else any device that can. Without one, the error says
// what the first device lacks.
Result<DeviceInfo> FindDevice(const Api& api, Allocator& allocator);

}  // namespace linnet::opencl
