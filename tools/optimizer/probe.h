#pragma once

#include <cstdint>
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

// Sets of seeded random inputs, the likeliest to suit the graph first. There are several only if
// dimensions are unknown, as the graph does not say which sizes it takes. Throws Error if the
// first is past the limit on elements.
std::vector<std::vector<Array>> GeneratedInputs(const Graph& graph, uint32_t seed);

// An input or output of a session, as a constant that points at its elements.
Value ValueOf(const Tensor& tensor);

}  // namespace linnet
