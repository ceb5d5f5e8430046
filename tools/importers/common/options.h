#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/base/shape.h"

namespace linnet {

class MemoryLimit;

struct ImportOptions {
  // Shapes that replace the declared ones. Those with an empty name go to the inputs in order.
  std::vector<std::pair<std::string, Shape>> shapes;
  // Leaves unknown custom ops for the app to provide, instead of refusing them.
  bool allow_custom_ops = false;
  // May be null.
  MemoryLimit* memory_limit = nullptr;
};

struct DeclaredInput {
  std::string name;
  Shape shape;
  // If not, the options may give any rank, and must give one.
  bool has_rank = true;
};

// Replaces the inputs' shapes as the options say. Throws Error for an unknown name, a shape too
// many, an input given twice, or another rank than the declared one.
void ApplyShapes(const ImportOptions& options, std::vector<DeclaredInput>& inputs);

}  // namespace linnet
