#pragma once

#include <cstddef>
#include <vector>

namespace linnet::opencl {

// What the wrapping driver of faulty_driver.cc does differently, and what it has seen.
struct Faults {
  // The call of this number fails, counting from 1. So does every call of `failing_function`.
  int failing_call = 0;
  const char* failing_function = "";
  bool crashes_on_launch = false;
  bool corrupts_downloads = false;
  // A write that does not block reads the host's memory as late as it may.
  bool delays_writes = false;

  // These take effect with the next context.
  bool is_gpu = false;
  unsigned compute_units = 0;
  bool emulates_fp16 = false;
  bool has_other_version = false;
  const char* extensions = nullptr;
  unsigned zeroed_query = 0;  // The device answers this one with zeros.
  size_t image_limit = 0;
  size_t object_limit = 0;  // In bytes.
  size_t group_limit = 0;

  int calls = 0;
  int compilations = 0;
  int launches = 0;
  int buffers = 0;
  int live_objects = 0;
  size_t image_texels = 0;
  size_t most_group_items = 0, most_local_bytes = 0;
  std::vector<size_t> groups_across;  // For each launch, along its second dimension.
};

}  // namespace linnet::opencl
