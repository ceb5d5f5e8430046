#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tools/importers/paddle/call.h"

namespace linnet::paddle {

struct OpEntry {
  // In a ProgramDesc, or "" if only PIR has the op.
  const char* name;
  // "", or PIR's name and then the inputs in its order. After ">" come the outputs, if they are not
  // just Out. A word "ours=theirs" renames an attribute.
  const char* pir;
  const char* core_ops;  // As in SupportedOp.
  void (*lower)(Call&);

  std::string_view pir_name() const {
    return std::string_view(pir).substr(0, std::string_view(pir).find(' '));
  }
};

// Each family is in the file ops_FAMILY.cc.
std::span<const OpEntry> DetectionOps();
std::span<const OpEntry> ElementwiseOps();
std::span<const OpEntry> GeneratorOps();
std::span<const OpEntry> LayerOps();
std::span<const OpEntry> MovementOps();
std::span<const OpEntry> QuantizationOps();
std::span<const OpEntry> RecurrentOps();
std::span<const OpEntry> ReductionOps();

const std::vector<OpEntry>& AllOps();
// Null if there is none.
const OpEntry* FindOp(std::string_view name);
const OpEntry* FindPirOp(std::string_view name);

}  // namespace linnet::paddle
