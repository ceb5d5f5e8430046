#include "tools/importers/paddle/files.h"

#include <algorithm>
#include <filesystem>

#include "runtime/files/mapped_file.h"
#include "tools/importers/common/shapes.h"
#include "tools/importers/paddle/program.pb.h"

namespace linnet::paddle {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// A file, read from its start to its end.
class Stream {
 public:
  explicit Stream(const fs::path& path)
      : path_(path), file_(Check(MappedFile::Open(path.c_str()))) {}

  std::string_view Take(uint64_t size) {
    if (size > left()) Refuse("is truncated, or holds no Paddle parameters");
    return {reinterpret_cast<const char*>(file_.bytes().data()) + std::exchange(at_, at_ + size),
            size};
  }
  template <class T>
  T Number() {
    T number;
    Take(sizeof(T)).copy(reinterpret_cast<char*>(&number), sizeof(T));
    return number;
  }
  size_t left() const { return file_.bytes().size() - at_; }
  [[noreturn]] void Refuse(const std::string& why) const {
    Fail(InvalidModel("%s %s", path_.c_str(), why.c_str()));
  }

 private:
  fs::path path_;
  MappedFile file_;
  size_t at_ = 0;
};

// A record is a version, the sequence offsets, another version, a description and the elements.
ValueId ReadTensor(Lowering& g, Stream& stream, const std::string& name, const Variable& declared) {
  if (stream.Number<uint32_t>() != 0) stream.Refuse("holds no Paddle parameters");
  for (auto levels = stream.Number<uint64_t>(); levels > 0; --levels)
    stream.Take(stream.Number<uint64_t>());
  stream.Number<uint32_t>();
  pb::Tensor tensor;
  if (!tensor.ParseFromString(std::string(stream.Take(stream.Number<uint32_t>()))))
    stream.Refuse("is damaged");
  const Shape shape = lower::MakeShape({tensor.dims().begin(), tensor.dims().end()});
  const int64_t expected = lower::MakeShape(declared.dims).Elements();
  if (!shape.IsKnown() ||
      (expected >= 0 && !declared.dims.empty() && expected != shape.Elements())) {
    stream.Refuse("does not fit the program's parameter '" + name + "'");
  }
  const DType type = ElementType(tensor.type());
  const ValueId id =
      g.AddConstant(type, shape, stream.Take(shape.Elements() * SizeOf(type)).data());
  g[id].name = g.CopyText(name);
  return id;
}

std::optional<fs::path> FindCombined(const fs::path& program) {
  const fs::path folder = program.parent_path();
  for (const fs::path& path : {fs::path(program).replace_extension(".pdiparams"),
                               folder / "__params__", folder / "params", folder / "weights"}) {
    if (IsFile(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::string FindProgram(const std::string& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return path;
  std::vector<fs::path> found, lone_json;
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    const fs::path& file = entry->path();
    const auto has_twin = [&](const char* extension) {
      return IsFile(fs::path(file).replace_extension(extension));
    };
    if (!IsFile(file)) continue;
    if (file.extension() == ".json" && !has_twin(".pdmodel")) {
      (has_twin(".pdiparams") ? found : lone_json).push_back(file);
    } else if (file.extension() == ".pdmodel" || file.filename() == "__model__" ||
               file.filename() == "model") {
      found.push_back(file);
    }
  }
  if (found.empty() && lone_json.size() == 1 && lone_json[0].stem() == "inference")
    found = lone_json;
  if (found.size() != 1) {
    Fail(InvalidArgument("%s is a folder with %zu Paddle programs; name the model's file",
                         path.c_str(), found.size()));
  }
  return found[0];
}

SourceProgram ReadProgram(const std::string& program_path) {
  Stream stream(program_path);
  const std::string_view bytes = stream.Take(stream.left());
  return bytes.starts_with('{') ? ParsePir(bytes) : ParseProgramDesc(bytes);
}

std::set<std::string> ParameterFiles(const SourceProgram& program,
                                     const std::string& program_path) {
  if (const auto combined = FindCombined(program_path)) return {combined->filename()};
  std::set<std::string> names;
  for (const auto& [name, variable] : program.variables) {
    if (variable.is_parameter) names.insert(name);
  }
  return names;
}

std::map<std::string, ValueId> ReadParameters(Lowering& g, const SourceProgram& program,
                                              const std::string& program_path) {
  const fs::path path = program_path;
  std::optional<Stream> combined(FindCombined(path));
  std::map<std::string, ValueId> values;
  // A combined file holds them in the order of their names.
  for (const auto& [name, variable] : program.variables) {
    if (!variable.is_parameter) continue;
    if (combined) {
      values[name] = ReadTensor(g, *combined, name, variable);
      continue;
    }
    if (fs::path(name).is_absolute() || std::ranges::count(fs::path(name), "..") > 0) {
      Fail(InvalidModel("parameter '%s' names a file outside the model's folder", name.c_str()));
    }
    if (!IsFile(path.parent_path() / name)) {
      Fail(InvalidArgument(
          "the parameters are missing: beside %s is neither %s.pdiparams nor a file '%s'",
          path.c_str(), path.stem().c_str(), name.c_str()));
    }
    Stream stream(path.parent_path() / name);
    values[name] = ReadTensor(g, stream, name, variable);
  }
  if (combined && combined->left() > 0)
    combined->Refuse("holds more parameters than the program has");
  return values;
}

}  // namespace linnet::paddle
