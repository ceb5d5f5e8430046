#include "backends/opencl/kernels/job_builder.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>

#include "backends/opencl/kernels/constants.h"
#include "ops/convolution.h"

namespace linnet::opencl {

Grid TexelGrid(const Shape& shape) {
  return {shape.rows() * shape.width(), DivideRoundingUp(shape.channels(), 4)};
}

bool IsPointwise(const Operands& node) {
  if (!node.Is<Conv>() || node.As<Conv>().groups != 1) return false;
  const auto is_pointwise = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.input == axis.output;
  };
  const WindowGeometry geometry = node.As<Conv>().Geometry(node);
  return is_pointwise(geometry.x) && is_pointwise(geometry.y);
}

bool MultipliesHalves(const KernelQuery& query) {
  // A sum of halves strays by more than one step of a quantized result, and by 0.5% at this depth.
  constexpr int64_t kDeepest = 1024;
  const auto needs_floats = [](const Operands& node) {
    return node.out().is_quantized() ||
           (node.op != nullptr && node.op->work != nullptr &&
            node.op->work(node) > kDeepest * node.out().shape.Elements());
  };
  return OpenClDevice::Of(query).MultipliesHalves(query.allow_fp16) &&
         std::none_of(query.nodes.begin(), query.nodes.end(), needs_floats);
}

JobBuilder::JobBuilder(const KernelQuery& query, KernelResources& resources)
    : device_(OpenClDevice::Of(query)),
      arena_(resources.arena()),
      allow_fp16_(query.allow_fp16),
      half_math_(MultipliesHalves(query)),
      prelude_(arena_.allocator()) {
  Result<Job*> job = device_.NewJob(arena_);
  if (job.ok()) job_ = *job;
  Check(std::move(job).status());
}

bool JobBuilder::Check(Status status) {
  if (status_.ok()) status_ = std::move(status);
  return status_.ok();
}

void JobBuilder::EndLaunch() {
  if (!status_.ok() || launch_ == nullptr) return;
  launch_->prelude = arena_.CopyText({prelude_.data(), static_cast<size_t>(prelude_.size())});
  Check(launch_->prelude);
  prelude_.Truncate(0);
}

void JobBuilder::Append(Launch* launch) {
  EndLaunch();
  if (!Check(launch)) return;
  (launch_ == nullptr ? job_->launches : launch_->next) = launch;
  launch_ = launch;
  next_argument_ = &launch->arguments;
}

void JobBuilder::Begin(const char* entry, std::initializer_list<const char*> files,
                       const Grid& grid) {
  Append(arena_.New<Launch>());
  if (!status_.ok()) return;
  launch_->entry = entry;
  launch_->grid = grid;
  launch_->sources = {sources::tensor, sources::steps, sources::store};
  for (const char* file : files) launch_->sources.push_back(file);
  Print("\n");
}

void JobBuilder::Call(decltype(Launch::call) call, const void* data) {
  Append(arena_.New<Launch>());
  if (!Check(data)) return;
  launch_->call = call;
  launch_->call_data = data;
}

void JobBuilder::Print(const char* format, ...) {
  char text[128];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  for (const char* c = text; *c != 0 && Check(prelude_.Push(*c));) ++c;
}

bool JobBuilder::UseWeights() {
  if (!stores_halves()) return false;
  Print("#define HALF_WEIGHTS\n");
  if (status_.ok()) launch_->half_math = half_math_;
  return true;
}

Value JobBuilder::Scratch(const Shape& shape, const Value& output) {
  Value value = {.type = DType::kFloat32, .shape = shape};
  value.id = kNoValue - 1 - (kMaxScratch * output.id + job_->scratch.size());
  job_->scratch.push_back({value.id, output.id, *ImageLayout::Of(shape, device_.info())});
  return value;
}

void JobBuilder::Add(Argument::Kind kind, ValueId tensor, const void* data, size_t size) {
  Argument* argument = arena_.New<Argument>(Argument{kind, tensor});
  if (!Check(argument)) return;
  if (kind == Argument::kBytes) {
    void* copy = arena_.CopyBytes(data, size, 16);
    if (!Check(copy)) return;
    argument->bytes = {static_cast<std::byte*>(copy), size};
  }
  *std::exchange(next_argument_, &argument->next) = argument;
}

void JobBuilder::Ints(std::initializer_list<int32_t> vector) {
  Bytes(vector.begin(), 4 * vector.size());
}

void JobBuilder::Floats(std::initializer_list<float> vector) {
  Bytes(vector.begin(), 4 * vector.size());
}

void JobBuilder::Memory(Result<cl_mem> memory) {
  if (memory.ok()) Bytes(&*memory, sizeof(cl_mem));
  Check(std::move(memory).status());
}

void JobBuilder::Table(std::span<const int32_t> words) {
  Memory(device_.NewBuffer(words.size_bytes(), words.data(), arena_));
}

void JobBuilder::Tensor(const Value& value) {
  if (!value.is_constant()) return Add(Argument::kInput, value.id, nullptr, 0);
  Memory(ConstantImage(device_, value, arena_));
  const auto layout = ImageLayout::Of(value.shape, device_.info())->Argument();
  Bytes(&layout, sizeof(layout));
}

void JobBuilder::UnreadTensor() {
  static constexpr float kZero = 0;
  Tensor({.type = DType::kFloat32, .data = &kZero});
}

void JobBuilder::Window(const WindowGeometry& geometry) {
  const WindowAxis &x = geometry.x, &y = geometry.y;
  Ints({x.kernel, y.kernel, x.stride, y.stride, x.dilation, y.dilation, x.pad_begin, y.pad_begin});
  Ints({y.input, y.output});
}

void JobBuilder::Operand(const Value& value, const Shape& output) {
  Tensor(value);
  Ints({RowRepeat(value.shape, output)});
}

Result<Task> JobBuilder::Finish() {
  EndLaunch();
  if (!status_.ok()) return std::move(status_);
  return OpenClDevice::TaskOf(*job_);
}

}  // namespace linnet::opencl
