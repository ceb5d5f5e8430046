#include "tests/compatibility/features.h"

#include <cstring>
#include <vector>

#include "ops/program.h"
#include "runtime/graph/packing.h"
#include "runtime/kernel/registry.h"
#include "tools/format/stored_attributes.h"

namespace linnet {
namespace {

// Offers one number to each of an op's attributes. Only an enum or a bool can reject it.
class Offer final : public AttributeIo {
 public:
  Offer(const OpDef& op, int32_t number) : attributes(op.attribute_bytes / 8 + 1), number_(number) {
    op.construct(attributes.data());
    if (op.fields != nullptr) op.fields(attributes.data(), *this);
  }

  std::vector<uint64_t> attributes;
  std::set<std::string> names, rejected;

 private:
  void Words(const char* name, void* words, int capacity, int* count) override {
    names.insert(name);
    if (capacity == 1 && count == nullptr) std::memcpy(words, &number_, sizeof number_);
  }
  void Reject(const char* name) override { rejected.insert(name); }

  const int32_t number_;
};

std::string Attribute(const OpDef& op, const std::string& name) { return op.name + ("." + name); }
std::string Choice(const OpDef& op, const std::string& name, int32_t number) {
  return Attribute(op, name) + "=" + std::to_string(number);
}
std::string StepNumbered(int32_t kind) { return "step " + std::to_string(kind); }

void AddFeatures(const Node& node, std::set<std::string>& features) {
  const OpDef& op = *node.op;
  features.insert(op.name);
  if (node.allow_fp16) features.insert("allow_fp16");
  const std::set<std::string> choices = Offer(op, -1).rejected;
  for (const auto& [name, words] : StoredAttributes(node)) {
    features.insert(Attribute(op, name));
    if (choices.contains(name)) features.insert(Choice(op, name, words[0]));
    if (name != "program" && name != "epilogue") continue;
    for (size_t at = 0; at < words.size(); at += sizeof(Step) / 4) {
      features.insert(StepNumbered(words[at]));
    }
  }
}

// The values of an enum or a bool that a file stores, which are all but the default.
void AddChoices(const OpDef& op, const std::string& name, std::set<std::string>& features) {
  for (int32_t number = 0;; ++number) {
    const Offer offer(op, number);
    if (offer.rejected.contains(name)) return;
    for (const StoredAttribute& stored : StoredAttributes({"", &op, offer.attributes.data()})) {
      if (stored.name == name) features.insert(Choice(op, name, number));
    }
  }
}

}  // namespace

std::set<std::string> FeaturesOf(const Module& module) {
  std::set<std::string> features;
  if (!module.labels.empty()) features.insert("labels");
  if (!module.normalizations.empty()) features.insert("normalizations");
  for (const Graph* graph : module.graphs) {
    if (!graph->states.empty()) features.insert("states");
    for (const Node& node : graph->nodes) AddFeatures(node, features);
    for (const Value& value : graph->values) {
      features.insert({NameOf(value.type), NameOf(value.packing.kind)});
      if (value.packing.groups > 1) features.insert("groups");
      if (!value.quantization.channel_scales.empty()) features.insert("channel_scales");
    }
  }
  return features;
}

std::set<std::string> AllFeatures() {
  std::set<std::string> features = {"allow_fp16", "channel_scales", "groups",
                                    "labels",     "normalizations", "states"};
  for (const Packing::Kind kind : {Packing::kPlain, Packing::kPanel16, Packing::kPanel16x4}) {
    features.insert(NameOf(kind));
  }
  for (int type = 1; type <= static_cast<int>(DType::kLast); ++type) {
    features.insert(NameOf(static_cast<DType>(type)));
  }
  for (int kind = 0; kind <= static_cast<int>(StepKind::kLast); ++kind) {
    features.insert(StepNumbered(kind));
  }
  for (const OpDef* op : LinkedRegistry().ops) {
    features.insert(op->name);
    const Offer offer(*op, -1);
    for (const std::string& name : offer.names) features.insert(Attribute(*op, name));
    for (const std::string& name : offer.rejected) AddChoices(*op, name, features);
  }
  return features;
}

}  // namespace linnet
