#include "tools/cli/json.h"

#include <nlohmann/json.hpp>

#include "jit/support/strings.h"
#include "sim/wave/source_map.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

using compare::Verdict;
using Json = nlohmann::ordered_json;

namespace {

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// With a space after each separator, as the manual shows it.
std::string line(const Json& object) {
  std::vector<std::string> fields;
  for (const auto& [key, value] : object.items()) fields.push_back(dump(key) + ": " + dump(value));
  return '{' + joined(fields, ", ") + "}\n";
}

}  // namespace

std::string jsonLine(const Findings& findings, const Verdict& verdict) {
  Json object;
  object["file"] = findings.fileOf(verdict);
  object["function"] = findings.functionOf(verdict).name;
  object["target"] = findings.targetOf(verdict);
  if (const compare::Configuration* own = findings.configurationOf(verdict)) object["run_line"] = own->line;
  object["verdict"] = spelling(verdict.kind);
  object["compared"] = verdict.compared;
  if (verdict.kind != Verdict::Kind::Ok) object["detail"] = verdict.detail;
  if (verdict.line != 0) object["line"] = verdict.line;
  if (verdict.hasInput()) {
    object["input"] = joined(verdict.arguments, ", ");
    object["arguments"] = verdict.arguments;
  }
  if (verdict.kind == Verdict::Kind::Mismatch) {
    object["expected"] = verdict.expected;
    object["actual"] = verdict.actual;
  }
  if (verdict.isFailure()) object["repeat"] = findings.repeatCommand(verdict);
  if (!verdict.ir.empty()) object["ir"] = verdict.ir;
  if (!verdict.assembly.empty()) object["assembly"] = verdict.assembly;
  return line(object);
}

std::string findingLine(std::string_view kind, const std::string& detail) {
  return line({{"kind", kind}, {"count", 1}, {"detail", detail}});
}

std::string jsonLine(const compare::CallResult& result,
                     std::span<const std::pair<std::string, std::string>> buffers) {
  Json object;
  object["verdict"] = spelling(result.kind);
  if (result.kind != Verdict::Kind::Ok) {
    object["detail"] = result.detail;
    return line(object);
  }
  if (!result.result.empty()) object["result"] = result.result;
  object["buffers"] = Json::object();
  for (const auto& [name, contents] : buffers) object["buffers"][name] = contents;
  return line(object);
}

std::string jsonLine(std::string_view target, std::string_view group, std::string_view description) {
  Json object;
  object["name"] = target;
  if (!group.empty()) object["group"] = group;
  object["description"] = description;
  return line(object);
}

std::string jsonLine(const sim::Finding& finding) {
  const auto fieldsOf = [](const sim::Finding::Side& side) {
    Json fields{{"file", side.file}};
    if (side.line != 0) fields["line"] = side.line;
    if (side.column != 0) fields["column"] = side.column;
    if (!side.text.empty()) fields["text"] = side.text;
    fields["address"] = side.address;
    fields["instruction"] = side.instruction;
    if (!side.action.empty()) fields["action"] = side.action;
    if (side.workItem) fields["work_item"] = *side.workItem;
    if (!side.buffer.empty()) fields.update({{"buffer", side.buffer}, {"offset", side.offset}});
    return fields;
  };
  Json object{{"kind", nameOf(finding.kind)}, {"count", finding.count}, {"detail", finding.message}};
  object.update(fieldsOf(finding.sides[0]));
  if (finding.sides.size() > 1) object["other"] = fieldsOf(finding.sides[1]);
  return line(object);
}

std::string traceLine(const sim::wave::SourceLine& source, const std::string& place,
                      const std::string& instruction, u64 lanes) {
  Json object{{"trace", place}, {"instruction", instruction}, {"lanes", cat(Hex{lanes})}};
  if (source) object.update({{"file", source.file}, {"line", source.line}});
  return line(object);
}

std::string profileLine(const debug::Profile::Row& row, const std::string& place) {
  Json object{{"profile", place}};
  if (row.line) object.update({{"file", row.line.file}, {"line", row.line.line}});
  object.update({{"instructions", row.instructions},
                 {"lane_use", row.laneUse()},
                 {"local_accesses", row.localAccesses},
                 {"bank_conflicts", row.bankConflicts}});
  return line(object);
}

std::string validUtf8(const std::string& text) { return Json::parse(dump(text)).get<std::string>(); }

}  // namespace lockstep::cli
