#include "backends/opencl/driver/device_info.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "backends/opencl/driver/keyed_table.h"
#include "runtime/base/arena.h"

namespace linnet::opencl {
namespace {

constexpr cl_device_info kHalfFpConfig = 0x1033;  // From cl_khr_fp16.

// A query whose answer must have one of `bits`.
struct Need {
  cl_device_info query;
  uint8_t answer_bytes, bits;
  char lack[22];
};

// OpenCL 1.2 leaves each of these to the device, at least in the embedded profile.
constexpr Need kNeeds[] = {
    {CL_DEVICE_AVAILABLE, sizeof(cl_bool), CL_TRUE, "is not available"},
    {CL_DEVICE_IMAGE_SUPPORT, sizeof(cl_bool), CL_TRUE, "has no images"},
    {CL_DEVICE_COMPILER_AVAILABLE, sizeof(cl_bool), CL_TRUE, "has no compiler"},
    {CL_DEVICE_ENDIAN_LITTLE, sizeof(cl_bool), CL_TRUE, "is big-endian"},
    {CL_DEVICE_SINGLE_FP_CONFIG, sizeof(cl_device_fp_config), CL_FP_INF_NAN, "has no infinities"}};

bool HasWord(const char* words, const char* word) {
  const size_t length = std::strlen(word);
  for (const char* at = words; (at = std::strstr(at, word)) != nullptr; at += length) {
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == 0)) return true;
  }
  return false;
}

Result<DeviceInfo> Describe(const Api& api, cl_platform_id platform, cl_device_id device,
                            Allocator& allocator) {
  Arena arena(allocator);
  const auto text = [&](cl_device_info what) -> Result<const char*> {
    size_t size = 0;
    LINNET_CL(api, GetDeviceInfo, device, what, 0, nullptr, &size);
    char* letters = LINNET_ALLOCATED(arena.NewArray<char>(size + 1));
    LINNET_CL(api, GetDeviceInfo, device, what, size, letters, nullptr);
    return letters;
  };
  const auto query = [&](cl_device_info what, auto& value) {
    return CheckCall("GetDeviceInfo",
                     api.GetDeviceInfo(device, what, sizeof(value), &value, nullptr));
  };

  const char* name = LINNET_UNWRAP(text(CL_DEVICE_NAME));
  const char* version = LINNET_UNWRAP(text(CL_DEVICE_VERSION));
  if (std::strncmp(version, "OpenCL 1.2", 10) < 0) {
    return Unsupported("%s has %s, and OpenCL 1.2 is needed", name, version);
  }
  for (const Need& need : kNeeds) {
    cl_bitfield answer = 0;
    LINNET_CL(api, GetDeviceInfo, device, need.query, need.answer_bytes, &answer, nullptr);
    if ((answer & need.bits) == 0) return Unsupported("%s %s", name, need.lack);
  }

  DeviceInfo info = {platform, device};
  std::strncpy(info.name, name, sizeof(info.name) - 1);
  info.key = MixText(MixText(MixText(0, name), version), LINNET_UNWRAP(text(CL_DRIVER_VERSION)));
  cl_device_type type = 0;
  cl_ulong object_bytes = 0, local_bytes = 0;
  cl_uint units = 0;
  size_t group_sizes[16] = {};
  LINNET_TRY(query(CL_DEVICE_TYPE, type));
  LINNET_TRY(query(CL_DEVICE_IMAGE2D_MAX_WIDTH, info.image_width));
  LINNET_TRY(query(CL_DEVICE_IMAGE2D_MAX_HEIGHT, info.image_height));
  LINNET_TRY(query(CL_DEVICE_MAX_MEM_ALLOC_SIZE, object_bytes));
  LINNET_TRY(query(CL_DEVICE_MAX_WORK_GROUP_SIZE, info.group_items));
  LINNET_TRY(query(CL_DEVICE_MAX_WORK_ITEM_SIZES, group_sizes));
  LINNET_TRY(query(CL_DEVICE_LOCAL_MEM_SIZE, local_bytes));
  LINNET_TRY(query(CL_DEVICE_MAX_COMPUTE_UNITS, units));
  std::copy_n(group_sizes, 3, info.group_sizes);
  info.is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
  info.image_texels = object_bytes / sizeof(cl_float4);
  info.local_bytes = std::min<cl_ulong>(local_bytes, 32 << 10);
  info.compute_units = std::max<int>(units, 1);
  // Adreno reports a few wide units, and a CPU runs one item at a time.
  info.items_per_unit = !info.is_gpu ? 1 : std::strstr(name, "Adreno") != nullptr ? 1024 : 256;

  const char* extensions = LINNET_UNWRAP(text(CL_DEVICE_EXTENSIONS));
  // cl_khr_fp16 allows rounding towards zero, which would shrink a sum with each of its terms.
  cl_device_fp_config halves = 0;
  if (HasWord(extensions, "cl_khr_fp16")) LINNET_TRY(query(kHalfFpConfig, halves));
  info.has_fp16 = (halves & CL_FP_ROUND_TO_NEAREST) != 0;
  info.has_context_priorities = HasWord(extensions, "cl_qcom_priority_hint");
  info.has_queue_priorities = api.CreateCommandQueueWithProperties != nullptr &&
                              std::strncmp(version, "OpenCL 2", 8) >= 0 &&
                              HasWord(extensions, "cl_khr_priority_hints");
  return info;
}

}  // namespace

Result<DeviceInfo> FindDevice(const Api& api, Allocator& allocator) {
  constexpr cl_uint kMost = 8;
  cl_platform_id platforms[kMost];
  cl_uint platform_count = 0;
  if (api.GetPlatformIDs(kMost, platforms, &platform_count) != CL_SUCCESS) platform_count = 0;
  Status refusal;
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU + 0u, CL_DEVICE_TYPE_ALL + 0u}) {
    for (cl_platform_id platform : std::span(platforms, std::min(platform_count, kMost))) {
      cl_device_id devices[kMost];
      cl_uint count = 0;
      if (api.GetDeviceIDs(platform, type, kMost, devices, &count) != CL_SUCCESS) continue;
      for (cl_device_id device : std::span(devices, std::min(count, kMost))) {
        Result<DeviceInfo> info = Describe(api, platform, device, allocator);
        if (info.ok()) return info;
        if (refusal.ok()) refusal = std::move(info).status();
      }
    }
  }
  return refusal.ok() ? Unsupported("OpenCL has no device") : std::move(refusal);
}

}  // namespace linnet::opencl
