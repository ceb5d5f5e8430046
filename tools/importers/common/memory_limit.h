#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "runtime/graph/graph.h"

namespace linnet {

// Bounds an imported module and all that are derived from it, together, in step with the size of
// the source. A few bytes of a sparse tensor, or of nodes that fold, may stand for gigabytes.
class MemoryLimit {
 public:
  static constexpr int kBaseMebibytes = 64;
  static constexpr int kBytesPerSourceByte = 64;

  // An empty module for the model at `path`, whose weights may lie in other files of its folder.
  // The first call sets the limit. This must outlive the modules; null stands for no limit.
  static std::unique_ptr<Module> NewModule(MemoryLimit* limit, const std::string& path,
                                           const std::set<std::string>& weight_files = {});

  // Of the model and its files of weights.
  size_t source_bytes() const { return source_bytes_; }
  size_t bytes() const {
    return (size_t{kBaseMebibytes} << 20) + kBytesPerSourceByte * source_bytes_;
  }

 private:
  size_t source_bytes_ = 0;
  std::optional<Allocator> allocator_;
};

}  // namespace linnet
