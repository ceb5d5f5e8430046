#pragma once

#include <set>
#include <string>

#include "runtime/graph/graph.h"

// Names for all that a file can hold and a later library must still read: "Conv" for an op,
// "Conv.groups" for an attribute, "Pad.kind=2" for an enum's or a bool's value, "step 7", and so
// on.
namespace linnet {

std::set<std::string> FeaturesOf(const Module& module);

// Of the format, with the ops that the program links.
std::set<std::string> AllFeatures();

}  // namespace linnet
