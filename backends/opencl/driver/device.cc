#include "backends/opencl/driver/device.h"

#include <algorithm>

#include "backends/opencl/driver/placement.h"
#include "backends/opencl/driver/programs.h"
#include "backends/opencl/driver/work_groups.h"

namespace linnet::opencl {
namespace {

// Short batches let the GPU start early, and leave it gaps in which to draw the screen.
constexpr int kLaunchesPerFlush = 16;
// Of a float; see write_texel in store.cl.
constexpr int32_t kBitsThatAHalfDrops = 0x1FFF;

Result<cl_mem> Keep(Owned<cl_mem> memory, Arena& arena) {
  return LINNET_ALLOCATED(arena.New<Owned<cl_mem>>(std::move(memory)))->get();
}

cl_mem_flags FlagsFor(const void* contents) {
  return contents != nullptr ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
}

bool HasOnlyHalves(const Launch& launch, const Placement& placement) {
  for (const Argument* a = launch.arguments; a != nullptr; a = a->next) {
    if (a->kind != Argument::kBytes && !placement[a->tensor].half) return false;
  }
  return true;
}

Result<Device*> Open(const Options& options, Arena& arena) {
  Context& context = *LINNET_UNWRAP(Context::Get());
  Owned queue = LINNET_UNWRAP(context.NewQueue(options.profile));
  const char* folder = options.cache_folder;
  if (folder != nullptr) folder = LINNET_ALLOCATED(arena.CopyText(folder));
  return LINNET_ALLOCATED(
      arena.New<OpenClDevice>(context, std::move(queue), options, folder, arena));
}

}  // namespace

OpenClDevice::OpenClDevice(Context& context, Owned<cl_command_queue> queue, const Options& options,
                           const char* cache_folder, Arena& session_arena)
    : context_(context),
      api_(context.api()),
      arena_(session_arena.allocator()),
      queue_(std::move(queue)),
      precision_(options.gpu_precision),
      profile_(options.profile),
      cache_folder_(cache_folder),
      shared_(allocator()),
      tuner_(context, cache_folder, allocator()),
      events_(allocator()) {}

OpenClDevice::~OpenClDevice() {
  api_.Finish(queue_.get());
  ReleaseEvents();
  while (waiting_ != nullptr) waiting_->Unlink();
}

bool OpenClDevice::CanHold(const Value& value) const {
  const bool is_held = value.is_quantized()
                           ? IsByte(value.type) || value.type == DType::kInt16
                           : value.type == DType::kFloat32 || value.type == DType::kFloat16;
  return is_held && ImageLayout::Of(value.shape, info()).has_value();
}

bool OpenClDevice::StoresHalves(bool allow_fp16) const {
  return precision_ == GpuPrecision::kFromModel ? allow_fp16 : precision_ != GpuPrecision::kFp32;
}

bool OpenClDevice::MultipliesHalves(bool allow_fp16) const {
  return info().has_fp16 && StoresHalves(allow_fp16) && precision_ != GpuPrecision::kFp16Storage;
}

Result<cl_mem> OpenClDevice::NewBuffer(size_t bytes, const void* contents, Arena& arena) const {
  return Keep(LINNET_CL_CREATE(api_, CreateBuffer, ReleaseMemObject, context_.handle(),
                               FlagsFor(contents), bytes, const_cast<void*>(contents)),
              arena);
}

Result<cl_mem> OpenClDevice::NewImage(size_t width, size_t height, bool half, const void* contents,
                                      Arena& arena) const {
  const cl_image_format format = {CL_RGBA, cl_channel_type(half ? CL_HALF_FLOAT : CL_FLOAT)};
  const cl_image_desc size = {CL_MEM_OBJECT_IMAGE2D, width, height};
  return Keep(LINNET_CL_CREATE(api_, CreateImage, ReleaseMemObject, context_.handle(),
                               FlagsFor(contents), &format, &size, const_cast<void*>(contents)),
              arena);
}

Result<cl_mem> OpenClDevice::Shared(uint64_t key, FunctionRef<Result<cl_mem>(Arena&)> make) {
  if (void* memory = shared_.Find(key)) return static_cast<cl_mem>(memory);
  cl_mem memory = LINNET_UNWRAP(make(arena_));
  LINNET_TRY(shared_.Insert(key, memory));
  return memory;
}

Result<Job*> OpenClDevice::NewJob(Arena& plan_arena) {
  Job* job = LINNET_ALLOCATED(plan_arena.New<Job>());
  job->device = this;
  job->next = std::exchange(waiting_, job);
  job->link = &waiting_;
  if (job->next != nullptr) job->next->link = &job->next;
  return job;
}

Status OpenClDevice::Place(std::span<DeviceTensor> tensors, Arena& plan_arena) {
  Vec<Job*> jobs(allocator());
  for (; waiting_ != nullptr; waiting_->Unlink()) LINNET_TRY(jobs.Push(waiting_));
  std::reverse(jobs.begin(), jobs.end());

  Placement placement(info(), allocator());
  LINNET_TRY(placement.Reserve(tensors.size() + kMaxScratch * jobs.size()));
  for (const DeviceTensor& tensor : tensors) {
    LINNET_TRY(placement.Add(
        tensor.value.id, {*ImageLayout::Of(tensor.value.shape, info()),
                          StoresHalves(tensor.allow_fp16), tensor.first_step, tensor.last_step}));
  }
  LINNET_TRY(placement.Arrange(jobs.span()));
  Vec<cl_mem> images(allocator());
  for (const ImageSize& size : placement.images()) {
    LINNET_TRY(images.Push(
        LINNET_UNWRAP(NewImage(size.width, size.height, size.half, nullptr, plan_arena))));
  }
  for (DeviceTensor& tensor : tensors) {
    const int image = placement[tensor.value.id].image;
    tensor.handle = image < 0 ? nullptr : images[image];
  }

  Vec<Launch*> launches(allocator());
  for (const Job* job : jobs) {
    for (Launch* launch = job->launches; launch != nullptr; launch = launch->next) {
      if (launch->call != nullptr) continue;
      launch->half_math = launch->half_math && HasOnlyHalves(*launch, placement);
      LINNET_TRY(launches.Push(launch));
    }
  }
  LINNET_TRY(CreateKernels(context_, launches.span(), cache_folder_, allocator()));
  for (Launch* launch : launches) LINNET_TRY(Bind(*launch, placement, images.span()));
  return tuner_.ChooseGroups(launches.span());
}

Status OpenClDevice::Bind(Launch& launch, const Placement& placement,
                          std::span<const cl_mem> images) const {
  cl_kernel kernel = launch.kernel.get();
  int index = 0;
  for (const Argument* a = launch.arguments; a != nullptr; a = a->next) {
    if (a->kind == Argument::kBytes) {
      LINNET_CL(api_, SetKernelArg, kernel, index++, a->bytes.size(), a->bytes.data());
      continue;
    }
    const PlacedTensor& tensor = placement[a->tensor];
    auto layout = tensor.layout.Argument();
    if (a->kind == Argument::kOutput) layout.back() = tensor.half ? kBitsThatAHalfDrops : 0;
    LINNET_CL(api_, SetKernelArg, kernel, index++, sizeof(cl_mem), &images[tensor.image]);
    LINNET_CL(api_, SetKernelArg, kernel, index++, sizeof(layout), &layout);
  }
  launch.local_argument = index;
  return {};
}

Task OpenClDevice::TaskOf(const Job& job) {
  return {.params = &job, .run_checked = [](const void* params, const Work& work) {
            const Job& job = *static_cast<const Job*>(params);
            return job.device->Run(job, work);
          }};
}

Status OpenClDevice::Run(const Job& job, const Work& work) {
  cl_command_queue queue = queue_.get();
  if (job.transfer == Job::kUpload) {
    reads_host_ = true;
    LINNET_CL(api_, EnqueueWriteBuffer, queue, job.staging, CL_FALSE, 0, job.staging_bytes,
              work.inputs[0].data, 0, nullptr, LINNET_UNWRAP(NextEvent()));
  }
  for (const Launch* launch = job.launches; launch != nullptr; launch = launch->next) {
    LINNET_TRY(Enqueue(api_, queue, *launch, LINNET_UNWRAP(NextEvent(launch->call != nullptr))));
    if (++unflushed_ < kLaunchesPerFlush) continue;
    unflushed_ = 0;
    LINNET_CL(api_, Flush, queue);
  }
  if (job.transfer == Job::kDownload) {
    unflushed_ = 0;
    LINNET_CL(api_, EnqueueReadBuffer, queue, job.staging, CL_TRUE, 0, job.staging_bytes,
              work.outputs[0].data, 0, nullptr, LINNET_UNWRAP(NextEvent()));
    reads_host_ = false;
  }
  return {};
}

Status OpenClDevice::Finish() {
  if (std::exchange(reads_host_, false)) LINNET_CL(api_, Finish, queue_.get());
  return {};
}

Result<cl_event*> OpenClDevice::NextEvent(bool ends_several) {
  if (!profile_) return nullptr;
  LINNET_TRY(events_.Push({nullptr, ends_several}));
  return &events_.back().event;
}

Result<double> OpenClDevice::TakeSeconds() {
  LINNET_CL(api_, Finish, queue_.get());
  double seconds = 0;
  cl_event previous = nullptr;
  for (const auto [event, ends_several] : events_) {
    if (event == nullptr) continue;
    seconds += LINNET_UNWRAP(SecondsOf(api_, event, ends_several ? previous : nullptr));
    previous = event;
  }
  ReleaseEvents();
  return seconds;
}

void OpenClDevice::ReleaseEvents() {
  for (const Timing& timing : events_) {
    if (timing.event != nullptr) api_.ReleaseEvent(timing.event);
  }
  events_.Truncate(0);
}

LINNET_DEVICE(opencl, Target::kGpu, Open);

}  // namespace linnet::opencl
