#pragma once

#include <map>
#include <set>
#include <string>

#include "tools/importers/common/lowering.h"
#include "tools/importers/paddle/program.h"

namespace linnet::paddle {

// The program's file: `path` itself, or the one in that folder.
std::string FindProgram(const std::string& path);

SourceProgram ReadProgram(const std::string& program_path);

// The files that ReadParameters reads, from the program's folder.
std::set<std::string> ParameterFiles(const SourceProgram& program, const std::string& program_path);

// From one file beside the program's, or else from a file for each parameter.
std::map<std::string, ValueId> ReadParameters(Lowering& g, const SourceProgram& program,
                                              const std::string& program_path);

}  // namespace linnet::paddle
