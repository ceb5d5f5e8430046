#pragma once

#include <memory>
#include <vector>

#include "runtime/api/linnet.h"
#include "tools/graph/array.h"

// Ways to look inside a model while it runs.
namespace linnet {

// A module with the source's allocator, labels, normalizations and number of entry points, but no
// graphs.
std::unique_ptr<Module> EmptyLike(const Module& source);

// A copy whose values, nodes and lists may be changed. Its contents stay the source's.
std::unique_ptr<Module> ShallowCopy(const Module& source);

// A shallow copy whose first graph is the given entry point, with `watched` as its outputs.
std::unique_ptr<Module> Watching(const Module& source, int entry_point,
                                 const std::vector<ValueId>& watched);

// Gives the first graph a new input of the given shape for each tensor. The tensor's readers read
// that in its place, so that no error travels from node to node.
void ReadInputsInstead(Module& module, const std::vector<ValueId>& ids,
                       const std::vector<Shape>& shapes);

// An input or output of a session, as a constant that points at its elements.
Value ValueOf(const Tensor& tensor);

}  // namespace linnet
