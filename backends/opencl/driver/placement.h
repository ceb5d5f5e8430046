#pragma once

#include <span>

#include "backends/opencl/driver/image.h"
#include "backends/opencl/driver/job.h"
#include "backends/opencl/driver/keyed_table.h"
#include "runtime/kernel/device.h"

namespace linnet::opencl {

struct PlacedTensor {
  ImageLayout layout;
  bool half;
  int first_step, last_step;
  int readers = 0;                // The jobs' arguments that read it.
  Job* upload = nullptr;          // That writes it, if any.
  PlacedTensor* whole = nullptr;  // Whose image it lies in, if it has none of its own.
  int image = -1;                 // -1 if no launch needs it.
};

struct ImageSize {
  size_t width, height;
  bool half;
  int last_step;
};

// Decides where a plan's tensors lie: within one another where that saves a copy, and in images
// that they share by lifetime.
class Placement {
 public:
  Placement(const DeviceInfo& device, Allocator& allocator)
      : device_(device),
        allocator_(allocator),
        tensors_(allocator),
        images_(allocator),
        by_id_(allocator) {}

  Status Reserve(size_t tensors) { return tensors_.Reserve(tensors); }
  // For as many tensors as were reserved, less the jobs' scratch ones.
  Status Add(ValueId id, const PlacedTensor& tensor);

  // Takes the jobs in the order in which they run, and empties those that become needless.
  Status Arrange(std::span<Job* const> jobs);

  PlacedTensor& operator[](ValueId id) const {
    return *static_cast<PlacedTensor*>(by_id_.Find(id));
  }
  std::span<const ImageSize> images() const { return images_.span(); }

 private:
  Status CountReaders(Job& job);
  bool MoveIntoUpload(const Job& copy);
  bool NestParts(const Job& copy);
  Status AssignImages();
  Result<int> FindImage(const PlacedTensor& tensor);

  const DeviceInfo& device_;
  Allocator& allocator_;
  Vec<PlacedTensor> tensors_;
  Vec<ImageSize> images_;
  KeyedTable by_id_;
};

}  // namespace linnet::opencl
