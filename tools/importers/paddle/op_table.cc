#include "tools/importers/paddle/op_table.h"

#include <algorithm>

namespace linnet::paddle {
namespace {

const OpEntry* Find(std::string_view name, std::string_view (*key)(const OpEntry&)) {
  const auto found = std::ranges::find(AllOps(), name, key);
  return name.empty() || found == AllOps().end() ? nullptr : &*found;
}

}  // namespace

const std::vector<OpEntry>& AllOps() {
  static const auto table = [] {
    std::vector<OpEntry> ops;
    for (const auto family : {DetectionOps, ElementwiseOps, GeneratorOps, LayerOps, MovementOps,
                              QuantizationOps, RecurrentOps, ReductionOps}) {
      std::ranges::copy(family(), std::back_inserter(ops));
    }
    return ops;
  }();
  return table;
}

const OpEntry* FindOp(std::string_view name) {
  return Find(name, [](const OpEntry& op) { return *op.name != '\0' ? op.name : op.pir_name(); });
}

const OpEntry* FindPirOp(std::string_view name) {
  return Find(name, [](const OpEntry& op) { return op.pir_name(); });
}

}  // namespace linnet::paddle
