#include "backends/opencl/driver/placement.h"

#include <algorithm>

namespace linnet::opencl {
namespace {

Argument& FirstOfKind(const Launch& launch, Argument::Kind kind) {
  Argument* argument = launch.arguments;
  while (argument->kind != kind) argument = argument->next;
  return *argument;
}

}  // namespace

Status Placement::Add(ValueId id, const PlacedTensor& tensor) {
  LINNET_TRY(tensors_.Push(tensor));
  return by_id_.Insert(id, &tensors_.back());
}

Status Placement::Arrange(std::span<Job* const> jobs) {
  for (Job* job : jobs) {
    for (const Scratch& scratch : job->scratch) {
      const PlacedTensor& output = (*this)[scratch.output];
      LINNET_TRY(
          Add(scratch.id, {scratch.layout, output.half, output.first_step, output.first_step}));
    }
    LINNET_TRY(CountReaders(*job));
  }
  for (Job* job : jobs) {
    if (MoveIntoUpload(*job) || NestParts(*job)) job->launches = nullptr;
  }
  return AssignImages();
}

Status Placement::CountReaders(Job& job) {
  for (const Launch* launch = job.launches; launch != nullptr; launch = launch->next) {
    for (const Argument* a = launch->arguments; a != nullptr; a = a->next) {
      if (a->kind == Argument::kBytes) continue;
      auto* tensor = static_cast<PlacedTensor*>(by_id_.Find(a->tensor));
      if (tensor == nullptr) return Unsupported("value %d is not on the GPU", a->tensor);
      if (a->kind == Argument::kInput) ++tensor->readers;
      if (job.transfer == Job::kUpload) tensor->upload = &job;
    }
  }
  return {};
}

bool Placement::MoveIntoUpload(const Job& copy) {
  if (!copy.reorders) return false;
  PlacedTensor& source = (*this)[FirstOfKind(*copy.launches, Argument::kInput).tensor];
  if (source.upload == nullptr || source.readers != 1) return false;
  const ValueId output = FirstOfKind(*copy.launches, Argument::kOutput).tensor;
  Launch& upload = *source.upload->launches;
  SetAddressing(upload, copy.addressing);
  FirstOfKind(upload, Argument::kOutput).tensor = output;
  upload.grid = copy.launches->grid;
  (*this)[output].first_step = source.first_step;
  source.last_step = -1;
  return true;
}

bool Placement::NestParts(const Job& copy) {
  if (copy.parts.empty()) return false;
  const ValueId output = FirstOfKind(*copy.launches, Argument::kOutput).tensor;
  for (const Part& entry : copy.parts) {
    const PlacedTensor &part = (*this)[entry.part], &whole = (*this)[entry.whole];
    if (part.half != whole.half || whole.layout.side_by_side) return false;
    // No kernel may read the image that it writes, as one might that read a part of a
    // concatenation.
    if (entry.whole == output && (part.readers != 1 || part.whole != nullptr)) return false;
  }
  for (const Part& entry : copy.parts) {
    PlacedTensor& part = (*this)[entry.part];
    part.whole = &(*this)[entry.whole];
    part.layout.top = entry.first_slice * part.layout.rows;
  }
  return true;
}

// The free image that has to grow the least, unless a new one would be smaller than that growth.
Result<int> Placement::FindImage(const PlacedTensor& tensor) {
  const ImageSize needed = {tensor.layout.image_width(), tensor.layout.image_height(), tensor.half,
                            tensor.last_step};
  const auto merged = [&](const ImageSize& image) {
    return ImageSize{std::max(image.width, needed.width), std::max(image.height, needed.height),
                     needed.half, needed.last_step};
  };
  const auto area = [](const ImageSize& image) { return uint64_t{image.width} * image.height; };

  // Looking back only so far keeps the time linear.
  constexpr int kMostCandidates = 256;
  int best = -1;
  std::pair best_cost = {area(needed), uint64_t{0}};
  for (int i = std::max(0, images_.size() - kMostCandidates); i < images_.size(); ++i) {
    const ImageSize& image = images_[i];
    if (image.half != needed.half || image.last_step >= tensor.first_step) continue;
    const std::pair cost = {area(merged(image)) - area(image), area(image)};
    if (cost >= best_cost || area(merged(image)) > device_.image_texels) continue;
    best = i;
    best_cost = cost;
  }
  if (best < 0) {
    LINNET_TRY(images_.Push(needed));
    return images_.size() - 1;
  }
  images_[best] = merged(images_[best]);
  return best;
}

Status Placement::AssignImages() {
  Vec<PlacedTensor*> roots(allocator_);
  for (PlacedTensor& tensor : tensors_) {
    if (tensor.whole == nullptr) {
      if (tensor.last_step >= 0) LINNET_TRY(roots.Push(&tensor));
      continue;
    }
    for (; tensor.whole->whole != nullptr; tensor.whole = tensor.whole->whole) {
      tensor.layout.top += tensor.whole->layout.top;
    }
    tensor.whole->first_step = std::min(tensor.whole->first_step, tensor.first_step);
    tensor.whole->last_step = std::max(tensor.whole->last_step, tensor.last_step);
  }
  const auto starts_earlier = [](const PlacedTensor* a, const PlacedTensor* b) {
    return a->first_step < b->first_step;
  };
  std::make_heap(roots.begin(), roots.end(), starts_earlier);
  std::sort_heap(roots.begin(), roots.end(), starts_earlier);
  for (PlacedTensor* root : roots) root->image = LINNET_UNWRAP(FindImage(*root));
  for (PlacedTensor& tensor : tensors_) {
    if (tensor.whole != nullptr) tensor.image = tensor.whole->image;
  }
  return {};
}

}  // namespace linnet::opencl
