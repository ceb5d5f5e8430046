#pragma once

#include <string>

#include "tools/cli/text.h"
#include "tools/graph/array.h"

// How far one tensor is from another, as a row of a table.
namespace linnet::cli {

// `subject` heads the first column.
Table DifferenceTable(const char* subject);

// Gives the largest error, relative to the largest expected magnitude.
double AddDifference(Table& table, const std::string& subject, const char* name,
                     const Array& actual, const Array& expected);

}  // namespace linnet::cli
