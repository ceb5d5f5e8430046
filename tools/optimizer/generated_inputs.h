#pragma once

#include <cstdint>
#include <vector>

#include "tools/graph/array.h"

namespace linnet {

// Sets of seeded random inputs, the likeliest to suit the graph first. There are several only if
// dimensions are unknown, as the graph does not say which sizes it takes. Throws Error if the
// first is past the limit on elements.
std::vector<std::vector<Array>> GeneratedInputs(const Graph& graph, uint32_t seed);

}  // namespace linnet
