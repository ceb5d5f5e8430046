#include "tools/importers/common/memory_limit.h"

#include <algorithm>
#include <filesystem>

#include "tools/graph/builder.h"

namespace linnet {
namespace {

namespace fs = std::filesystem;

// Counts each file once, however it is spelled, and none that is missing or outside the folder.
size_t SourceBytes(const fs::path& model, const std::set<std::string>& weight_files) {
  std::error_code error;
  std::set<fs::path> files = {fs::canonical(model, error)};
  for (const fs::path name : weight_files) {
    if (name.is_absolute() || std::ranges::count(name, "..") > 0) continue;
    files.insert(fs::canonical(model.parent_path() / name, error));
  }
  size_t total = 0;
  for (const fs::path& file : files) {
    if (const size_t size = fs::file_size(file, error); !error) total += size;
  }
  return total;
}

}  // namespace

std::unique_ptr<Module> MemoryLimit::NewModule(MemoryLimit* limit, const std::string& path,
                                               const std::set<std::string>& weight_files) {
  if (limit == nullptr) return linnet::NewModule();
  if (!limit->allocator_) {
    limit->source_bytes_ = SourceBytes(path, weight_files);
    limit->allocator_.emplace(limit->bytes());
  }
  return std::make_unique<Module>(*limit->allocator_);
}

}  // namespace linnet
