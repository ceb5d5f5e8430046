// PIR's ops have their operands by position. The op table gives them ProgramDesc's names.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/importers/paddle/op_table.h"

namespace linnet::paddle {
namespace {

using Json = nlohmann::json;

const std::string& TextOf(const Json& json) { return json.get_ref<const std::string&>(); }
const Json::array_t& ItemsOf(const Json& json) { return json.get_ref<const Json::array_t&>(); }

// The library would cast any float, even one that is out of range.
int64_t IntegerOf(const Json& json) {
  if (!json.is_number_integer())
    Fail(InvalidModel("the PIR program is damaged: an id or a dimension is no integer"));
  return json.get<int64_t>();
}
int64_t IdOf(const Json& value) { return IntegerOf(value.at("%")); }

int TypeNumber(std::string_view name, std::string_view TypeName::* spelling) {
  const auto* found = std::ranges::find(kTypeNames, name, spelling);
  return found == std::end(kTypeNames) ? -1 : found->number;
}

double NumberOf(const Json& item) {
  if (item.is_object() && item.contains("VD"))
    return std::strtod(TextOf(item["VD"]).c_str(), nullptr);
  const Json& data = item.is_object() ? item.at("D") : item;
  return data.is_boolean() ? data.get<bool>() : data.get<double>();
}

Attribute ReadAttribute(const Json& source) {
  const std::string& kind = TextOf(source.at("#"));
  if (kind == "1.a_place") return {};
  if (!source.contains("D")) return {{NumberOf(source)}};
  const Json& data = source["D"];
  if (kind == "1.a_dtype")
    return {{static_cast<double>(TypeNumber(TextOf(data), &TypeName::name))}};
  if (kind == "1.a_scalar") return {{NumberOf(data.at(1))}};
  if (data.is_string()) return {.text = TextOf(data)};
  if (!data.is_array()) return {{NumberOf(data)}};
  Attribute list;
  for (const Json& item : data) {
    if (!item.contains("D") || !item["D"].is_string()) list.numbers.push_back(NumberOf(item));
  }
  return list;
}

class Reader {
 public:
  void Read(const Json& source) {
    const std::string& id = TextOf(source.at("#"));
    if (id == "p") {
      const bool is_stored = !source.contains("OA") || source["OA"].at(0) != 0;
      Define(source.at("O"), TextOf(source.at("A").at(3)), is_stored);
      return;
    }
    SourceOp op = {id.substr(id.find('.') + 1)};
    // An op that works in place ends in an underscore.
    if (op.type.ends_with('_')) op.type.pop_back();
    for (const Json& attribute : ItemsOf(source.at("A"))) {
      op.attributes[TextOf(attribute.at("N"))] = ReadAttribute(attribute.at("AT"));
    }
    std::vector<Names> inputs;
    for (const Json& input : ItemsOf(source.at("I"))) inputs.push_back(values_[IdOf(input)]);
    const Json::array_t& results = ItemsOf(source.at("O"));
    const auto alias = [&](size_t result) -> Names& { return values_[IdOf(results.at(result))]; };

    if (id == "0.combine") {
      for (const Names& input : inputs) alias(0).push_back(input.at(0));
    } else if (id == "0.split") {
      for (size_t i = 0; i < results.size(); ++i) alias(i) = {inputs.at(0).at(i)};
    } else if (id == "0.slice") {
      alias(0) = {inputs.at(0).at(ToInteger(op.attributes["index"].numbers.at(0)))};
    } else if (id == "1.data" || id == "1.feed") {
      const std::string& name = op.attributes["name"].text;
      program.inputs[program.inputs.size()] = {name, Define(results.at(0), name).at(0)};
    } else if (id == "1.fetch") {
      program.outputs[op.attributes["col"].numbers.at(0)] = {op.attributes["name"].text,
                                                             inputs.at(0).at(0)};
    } else {
      NameOperands(op, inputs, results);
      program.ops.push_back(std::move(op));
    }
  }

  SourceProgram program = {.is_pir = true};

 private:
  using Names = std::vector<std::string>;

  // A value that is a list of tensors has a variable for each.
  const Names& Define(const Json& result, const std::string& name, bool is_parameter = false) {
    Names& names = values_[IdOf(result)];
    const auto add = [&](const Json& type, const std::string& variable) {
      names.push_back(variable);
      if (TextOf(type.at("#")) != "0.t_dtensor") return;
      const Json& data = type.at("D");
      std::vector<int64_t> dims(ItemsOf(data.at(1)).size());
      std::ranges::transform(ItemsOf(data[1]), dims.begin(), IntegerOf);
      program.variables[variable] = {TypeNumber(TextOf(data.at(0).at("#")), &TypeName::pir_name),
                                     std::move(dims), is_parameter};
    };
    const Json& type = result.at("TT");
    if (TextOf(type.at("#")) != "0.t_vec") {
      add(type, name);
      return names;
    }
    for (const Json& item : ItemsOf(type.at("D")))
      add(item, name + "." + std::to_string(names.size()));
    return names;
  }

  void NameOperands(SourceOp& op, const std::vector<Names>& inputs, const Json::array_t& results) {
    const std::string stem = op.type + "%";
    Names input_slots, output_slots, *slots = &input_slots;
    if (const OpEntry* entry = FindPirOp(op.type)) {
      std::istringstream words(entry->pir);
      std::string word;
      for (words >> word; words >> word;) {
        if (const size_t equals = word.find('='); equals != std::string::npos) {
          if (auto renamed = op.attributes.extract(word.substr(equals + 1))) {
            op.attributes[word.substr(0, equals)] = std::move(renamed.mapped());
          }
        } else if (word == ">") {
          slots = &output_slots;
        } else {
          slots->push_back(word);
        }
      }
      op.type = entry->name[0] == '\0' ? op.type : entry->name;
    } else {
      op.type = "pd_op." + op.type;
    }
    if (output_slots.empty()) output_slots = {"Out"};
    const auto slot = [](const Names& known, size_t i) {
      return i < known.size() ? known[i] : std::to_string(i);
    };
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].empty()) op.inputs[slot(input_slots, i)] = inputs[i];
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const Names& names = Define(results[i], stem + std::to_string(IdOf(results[i])));
      if (!names.empty()) op.outputs[slot(output_slots, i)] = names;
    }
  }

  std::map<int64_t, Names> values_;
};

}  // namespace

SourceProgram ParsePir(std::string_view json) {
  Reader reader;
  try {
    const Json root = Json::parse(json);
    for (const Json& op :
         ItemsOf(root.at("program").at("regions").at(0).at("blocks").at(0).at("ops"))) {
      reader.Read(op);
    }
  } catch (const Json::exception& error) {
    Fail(InvalidModel("the PIR program is damaged: %s", error.what()));
  } catch (const std::out_of_range&) {
    Fail(InvalidModel("the PIR program is damaged: an op lacks an operand"));
  }
  return std::move(reader.program);
}

}  // namespace linnet::paddle
