#pragma once

#include <string>
#include <vector>

#include "runtime/api/linnet.h"
#include "runtime/graph/graph.h"
#include "tools/cli/commands.h"
#include "tools/graph/array.h"

// From flags to a session. Everything throws Error on failure.
namespace linnet::cli {

// The options point into the flags.
Options OptionsOf(const SessionFlags& flags);

// Opens a model, and checks all of it against its checksum.
Model OpenVerified(const std::string& path);

// The index of the graph that the flags select.
int EntryPointOf(const Module& module, const SessionFlags& flags);

// Gives an input the array's shape and elements.
void SetInput(const Tensor& input, const Array& array);
void SetInputs(const Session& session, const std::vector<Array>& arrays);

}  // namespace linnet::cli
