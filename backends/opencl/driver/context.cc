#include "backends/opencl/driver/context.h"

#include <pthread.h>

namespace linnet::opencl {
namespace {

// From cl_qcom_priority_hint, cl_khr_priority_hints and OpenCL 2.0.
constexpr cl_context_properties kContextPriorityQcom = 0x40C9, kLowPriorityQcom = 0x40CC;
constexpr cl_ulong kQueuePriority = 0x1096, kLowPriority = 1 << 2, kQueueProperties = 0x1093;

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
Context* shared = nullptr;
alignas(Context) std::byte storage[sizeof(Context)];

struct Lock {
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }
};

}  // namespace

Result<Context*> Context::Get() {
  const Lock lock;
  if (shared != nullptr) return shared;
  auto* context = new (storage) Context();
  if (Status status = context->Open(); !status.ok()) {
    context->~Context();
    return status;
  }
  return shared = context;
}

void Context::Close() {
  const Lock lock;
  if (shared != nullptr) std::exchange(shared, nullptr)->~Context();
}

Status Context::Open() {
  api_ = LINNET_UNWRAP(LoadApi());
  info_ = LINNET_UNWRAP(FindDevice(api_, allocator_));
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(info_.platform),
      info_.has_context_priorities ? kContextPriorityQcom : 0, kLowPriorityQcom, 0};
  context_ = LINNET_CL_CREATE(api_, CreateContext, ReleaseContext, properties, 1, &info_.id,
                              nullptr, nullptr);
  return {};
}

Result<Owned<cl_command_queue>> Context::NewQueue(bool profile) const {
  const cl_command_queue_properties flags = profile ? CL_QUEUE_PROFILING_ENABLE : 0;
  if (info_.has_queue_priorities) {
    const cl_ulong properties[] = {kQueuePriority, kLowPriority, kQueueProperties, flags, 0};
    return LINNET_CL_CREATE(api_, CreateCommandQueueWithProperties, ReleaseCommandQueue, handle(),
                            device(), properties);
  }
  return LINNET_CL_CREATE(api_, CreateCommandQueue, ReleaseCommandQueue, handle(), device(), flags);
}

cl_program Context::FindProgram(uint64_t key) {
  const Lock lock;
  return static_cast<cl_program>(programs_.Find(key));
}

Result<cl_program> Context::KeepProgram(uint64_t key, Owned<cl_program> program) {
  const Lock lock;
  if (void* earlier = programs_.Find(key)) return static_cast<cl_program>(earlier);
  cl_program handle = LINNET_ALLOCATED(arena_.New<Owned<cl_program>>(std::move(program)))->get();
  LINNET_TRY(programs_.Insert(key, handle));
  return handle;
}

}  // namespace linnet::opencl
