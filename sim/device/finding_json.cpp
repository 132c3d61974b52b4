#include "sim/device/finding_json.h"

#include <nlohmann/json.hpp>

#include "jit/support/strings.h"

namespace lockstep::sim {
namespace {

using Json = nlohmann::ordered_json;

template <class Place>
void addPlace(Json& fields, const Place& place) {
  fields["file"] = place.file;
  if (place.line != 0) fields["line"] = place.line;
  if (place.column != 0) fields["column"] = place.column;
}

Json fieldsOf(const Finding::Side& side) {
  Json fields;
  addPlace(fields, side);
  if (!side.text.empty()) fields["text"] = side.text;
  fields["address"] = side.address;
  if (!side.instruction.empty()) fields["instruction"] = side.instruction;
  if (!side.action.empty()) fields["action"] = side.action;
  if (side.workItem) fields["work_item"] = *side.workItem;
  if (!side.buffer.empty()) fields.update({{"buffer", side.buffer}, {"offset", side.offset}});
  Json& stack = fields["stack"] = Json::array();
  for (const Finding::Frame& frame : side.stack)
    addPlace(stack.emplace_back(Json{{"function", frame.function}}), frame);
  return fields;
}

}  // namespace

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string line(const Json& object) {
  std::string text;
  for (const auto& [key, value] : object.items())
    append(text, text.empty() ? "" : ", ", dump(key), ": ", dump(value));
  return '{' + text + "}\n";
}

std::string jsonLine(const Finding& finding) {
  Json object{{"kind", nameOf(finding.kind)}, {"count", finding.count}, {"detail", finding.message}};
  object.update(fieldsOf(finding.sides[0]));
  if (finding.sides.size() > 1) object["other"] = fieldsOf(finding.sides[1]);
  for (std::size_t i = 2; i < finding.sides.size(); ++i) object["more"].push_back(fieldsOf(finding.sides[i]));
  return line(object);
}

}  // namespace lockstep::sim
