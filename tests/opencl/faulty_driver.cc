// A library that wraps the system's OpenCL, in the form of the Pixel's loader.
#include <dlfcn.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "backends/opencl/driver/api.h"
#include "tests/opencl/faults.h"

// After api.h, which chooses the version.
#include <CL/cl_ext.h>

namespace linnet::opencl {
namespace {

Faults faults;
Api real;
bool enabled = false;
cl_context last_context = nullptr;

template <class Function>
Function* Real(const char* name) {
  static void* const kLibrary = dlopen("libOpenCL.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(kLibrary, name));
}

// Runs half kernels in real fp16 on a Clang-based driver that lacks cl_khr_fp16.
constexpr char kFp16Emulation[] = R"(
#ifdef HALF_MATH
typedef _Float16 emulated4 __attribute__((ext_vector_type(4)));
typedef _Float16 emulated8 __attribute__((ext_vector_type(8)));
#define half4 emulated4
#define half8 emulated8
#undef convert_half4
#undef convert_float4
#undef read_imageh
#define convert_half4(v) __builtin_convertvector(v, emulated4)
#define convert_float4(v) __builtin_convertvector(v, float4)
#define read_imageh(image, sampler, at) convert_half4(read_imagef(image, sampler, at))
#endif
)";

template <class T>
cl_int Answer(const T* data, size_t bytes, void* value, size_t* size) {
  if (value != nullptr) std::memcpy(value, data, bytes);
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

cl_int GetDeviceInfo(cl_device_id device, cl_device_info what, size_t capacity, void* value,
                     size_t* size) {
  const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
  const cl_ulong local_bytes = 16 << 10;
  const cl_device_fp_config halves = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if (what == faults.zeroed_query) {
    std::memset(value, 0, capacity);
    return CL_SUCCESS;
  }
  if (what == CL_DEVICE_HALF_FP_CONFIG) return Answer(&halves, sizeof(halves), value, size);
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && faults.object_limit > 0) {
    return Answer(&faults.object_limit, sizeof(cl_ulong), value, size);
  }
  if (what == CL_DEVICE_EXTENSIONS && faults.extensions != nullptr) {
    return Answer(faults.extensions, std::strlen(faults.extensions) + 1, value, size);
  }
  if (what == CL_DEVICE_TYPE && faults.is_gpu) return Answer(&gpu, sizeof(gpu), value, size);
  if (what == CL_DEVICE_LOCAL_MEM_SIZE) return Answer(&local_bytes, 8, value, size);
  if (what == CL_DEVICE_MAX_COMPUTE_UNITS && faults.compute_units > 0) {
    return Answer(&faults.compute_units, sizeof(cl_uint), value, size);
  }
  if (what == CL_DEVICE_EXTENSIONS && faults.emulates_fp16) {
    return Answer("cl_khr_fp16", 12, value, size);
  }
  if (what == CL_DRIVER_VERSION && faults.has_other_version) return Answer("new", 4, value, size);
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE && faults.group_limit > 0) {
    return Answer(&faults.group_limit, sizeof(size_t), value, size);
  }
  if ((what == CL_DEVICE_IMAGE2D_MAX_WIDTH || what == CL_DEVICE_IMAGE2D_MAX_HEIGHT) &&
      faults.image_limit > 0) {
    return Answer(&faults.image_limit, sizeof(size_t), value, size);
  }
  return real.GetDeviceInfo(device, what, capacity, value, size);
}

cl_program CreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                   const size_t*, cl_int* code) {
  ++faults.compilations;
  std::vector<const char*> all(texts, texts + count);
  if (faults.emulates_fp16 && std::strstr(texts[0], "HALF_MATH") != nullptr) {
    all.insert(all.begin() + 1, kFp16Emulation);
  }
  return real.CreateProgramWithSource(context, all.size(), all.data(), nullptr, code);
}

cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* data,
                    cl_int* code) {
  last_context = context;
  faults.buffers += data != nullptr;
  return real.CreateBuffer(context, flags, bytes, data, code);
}

cl_mem CreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                   const cl_image_desc* size, void* data, cl_int* code) {
  const size_t texels = size->image_width * size->image_height;
  if ((faults.image_limit > 0 &&
       std::max(size->image_width, size->image_height) > faults.image_limit) ||
      (faults.object_limit > 0 && 16 * texels > faults.object_limit)) {
    *code = CL_INVALID_IMAGE_SIZE;
    return nullptr;
  }
  faults.image_texels += texels;
  return real.CreateImage(context, flags, format, size, data, code);
}

cl_int SetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void* value) {
  if (value == nullptr) faults.most_local_bytes = std::max(faults.most_local_bytes, bytes);
  return real.SetKernelArg(kernel, index, bytes, value);
}

cl_int EnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                            const size_t* offset, const size_t* global, const size_t* local,
                            cl_uint waits, const cl_event* events, cl_event* event) {
  if (faults.crashes_on_launch) std::raise(SIGKILL);
  ++faults.launches;
  faults.groups_across.push_back(global[1] / local[1]);
  faults.live_objects += event != nullptr;
  faults.most_group_items = std::max(faults.most_group_items, local[0] * local[1] * local[2]);
  return real.EnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, waits, events,
                                   event);
}

cl_event gate = nullptr;  // Holds back the queue until the host waits for it.

void OpenGate() {
  if (gate == nullptr) return;
  Real<decltype(clSetUserEventStatus)>("clSetUserEventStatus")(gate, CL_COMPLETE);
  real.ReleaseEvent(std::exchange(gate, nullptr));
}

cl_int Finish(cl_command_queue queue) {
  OpenGate();
  return real.Finish(queue);
}

cl_int EnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t bytes, const void* data, cl_uint, const cl_event*,
                          cl_event* event) {
  if (faults.delays_writes && !blocks && gate == nullptr) {
    gate = Real<decltype(clCreateUserEvent)>("clCreateUserEvent")(last_context, nullptr);
  }
  faults.live_objects += event != nullptr;
  return real.EnqueueWriteBuffer(queue, buffer, blocks, offset, bytes, data, gate != nullptr,
                                 gate != nullptr ? &gate : nullptr, event);
}

cl_int EnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                         size_t bytes, void* data, cl_uint waits, const cl_event* events,
                         cl_event* event) {
  OpenGate();
  faults.live_objects += event != nullptr;
  const cl_int code =
      real.EnqueueReadBuffer(queue, buffer, blocks, offset, bytes, data, waits, events, event);
  if (faults.corrupts_downloads) std::memset(data, 0, bytes / 2);
  return code;
}

Api changed;

// Counts a call, and fails it or passes it on.
template <auto kMember, class Return, class... Arguments>
Return Intercept(std::string_view name, Arguments... arguments) {
  const bool releases = name.starts_with("Release");
  const bool fails =
      !releases && (++faults.calls == faults.failing_call || name == faults.failing_function);
  if constexpr (std::is_pointer_v<Return>) {
    if (fails) {
      *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) =
          CL_MEM_OBJECT_ALLOCATION_FAILURE;
      return nullptr;
    }
    const Return made = (changed.*kMember)(arguments...);
    faults.live_objects += made != nullptr;
    return made;
  } else {
    faults.live_objects -= releases;
    return fails ? CL_OUT_OF_RESOURCES : (changed.*kMember)(arguments...);
  }
}

template <auto kMember, class Return, class... Arguments>
void* Intercepted(const char* name, Return (*)(Arguments...)) {
  static const char* const kName = name;
  return reinterpret_cast<void*>(
      +[](Arguments... arguments) { return Intercept<kMember, Return>(kName, arguments...); });
}

}  // namespace

extern "C" Faults* LinnetFaults() { return &faults; }

extern "C" void enableOpenCL() {
#define LINNET_LOAD(name) real.name = Real<decltype(cl##name)>("cl" #name);
  LINNET_OPENCL_FUNCTIONS(LINNET_LOAD)
  changed = real;
  changed.GetDeviceInfo = GetDeviceInfo;
  changed.CreateProgramWithSource = CreateProgramWithSource;
  changed.CreateBuffer = CreateBuffer;
  changed.CreateImage = CreateImage;
  changed.SetKernelArg = SetKernelArg;
  changed.EnqueueNDRangeKernel = EnqueueNDRangeKernel;
  changed.EnqueueReadBuffer = EnqueueReadBuffer;
  changed.EnqueueWriteBuffer = EnqueueWriteBuffer;
  changed.Finish = Finish;
  enabled = true;
}

extern "C" void* loadOpenCLPointer(const char* wanted) {
#define LINNET_FIND(name)                                \
  if (enabled && std::strcmp(wanted, "cl" #name) == 0) { \
    return Intercepted<&Api::name>(#name, real.name);    \
  }
  LINNET_OPENCL_FUNCTIONS(LINNET_FIND)
  return nullptr;
}

}  // namespace linnet::opencl
