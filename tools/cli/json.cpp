#include "tools/cli/json.h"

#include <nlohmann/json.hpp>

#include "jit/support/strings.h"
#include "sim/device/finding_json.h"
#include "sim/wave/source_map.h"
#include "tools/cli/io.h"

namespace lockstep::cli {

using compare::Verdict;
using Json = nlohmann::ordered_json;

using sim::dump;
using sim::line;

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
  if (!verdict.pass.empty()) object["pass"] = verdict.pass;
  if (const report::Change change = findings.changeOf(verdict); change != report::Change::None)
    object["baseline"] = spelling(change);
  if (const std::string compiler = findings.compilerOf(verdict); !compiler.empty())
    object["compiler"] = compiler;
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

std::string approximationLine(const std::string& instruction, u64 count) {
  return line({{"approximate", instruction}, {"instructions", count}});
}

std::string validUtf8(const std::string& text) { return Json::parse(dump(text)).get<std::string>(); }

}  // namespace lockstep::cli
