#include "tools/cli/session.h"

#include <algorithm>
#include <cstring>

#include "runtime/kernel/registry.h"

namespace linnet::cli {
namespace {

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

Options OptionsOf(const SessionFlags& flags) {
  const auto is_named = [&](const Kernel* kernel) { return flags.kernel == kernel->name; };
  const std::span<const Kernel* const> kernels = LinkedRegistry().kernels;
  if (!flags.kernel.empty() && std::none_of(kernels.begin(), kernels.end(), is_named)) {
    Fail(InvalidArgument("--kernel: this build has no kernel named %s", flags.kernel.c_str()));
  }
  Options options = flags.options;
  options.require_target = true;
  options.cache_folder = OrNull(flags.cache);
  options.preferred_kernel = OrNull(flags.kernel);
  options.signature = OrNull(flags.signature);
  return options;
}

Model OpenVerified(const std::string& path) {
  Model model = Check(Model::Open(path.c_str()));
  Check(model.VerifyChecksum().In("%s", path.c_str()));
  return model;
}

int EntryPointOf(const Module& module, const SessionFlags& flags) {
  std::string names;
  for (int index = 0; index < module.entry_points; ++index) {
    if (flags.signature.empty() || flags.signature == module.graphs[index]->name) return index;
    names.append(" \"").append(module.graphs[index]->name).append("\"");
  }
  Fail(InvalidArgument("the model has no signature %s, only%s", flags.signature.c_str(),
                       names.c_str()));
}

void SetInput(const Tensor& input, const Array& array) {
  Check(input.Resize(array.shape));
  if (!array.bytes.empty()) std::memcpy(input.data(), array.bytes.data(), array.bytes.size());
}

void SetInputs(const Session& session, const std::vector<Array>& arrays) {
  for (int index = 0; index < session.input_count(); ++index) {
    SetInput(session.Input(index), arrays[index]);
  }
}

}  // namespace linnet::cli
