#pragma once

#include <memory>

#include "runtime/graph/graph.h"

namespace linnet {

// A copy of the module that owns all that it points to. The weights of Conv, TransposedConv and
// FullyConnected are in the panels that kernels read in place, with uint8 turned into int8, unless
// filling the panels would more than double them. Further weights stay in plain order until that
// has saved `bytes_to_save` of filling, and of copies in a second order.
std::unique_ptr<Module> PackWeights(const Module& source, size_t bytes_to_save = 0);

// The size of the constants that are read, in plain order, with equal ones counted once.
size_t ConstantBytes(const Module& module);

}  // namespace linnet
