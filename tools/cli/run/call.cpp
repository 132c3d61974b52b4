#include "tools/cli/run/call.h"

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/compare/inputs/element_types.h"
#include "sim/values/parser.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/cli/run/support.h"

namespace lockstep::cli {
namespace {

values::Call callOf(const values::Setting& setting, const ir::Function& function,
                    std::span<const std::string> words) {
  values::BufferFiles files;
  values::Call call = orThrow(parseCall(setting, function, words, &files));
  const auto isNumPy = [&](u32 i) { return files.shapes.contains('%' + function.params[i].name); };
  if (std::optional<Error> error = compare::checkElementTypes(setting, function, call, isNumPy))
    throwError(*std::move(error));
  return call;
}

}  // namespace

compare::CallResult callAndPrint(const RunArguments& arguments, const values::Setting& setting,
                                 const ir::Function& function, std::span<const std::string> words,
                                 const targets::TargetSpec* target, const sim::Toolchain& toolchain) {
  // Text goes out as it arrives, and only the names are kept.
  std::vector<std::pair<std::string, std::string>> buffers;
  compare::CallSinks sinks;
  if (!arguments.function.empty()) {
    sinks.result = [&](const std::string& result) {
      print(arguments.json || result.empty() ? "" : result + '\n');
    };
    sinks.text = [&](const std::string& name, std::string_view piece) {
      if (buffers.empty() || buffers.back().first != name) {
        if (!arguments.json) print(cat(buffers.empty() ? "" : "\n", name, " = "));
        buffers.emplace_back(name, "");
      }
      arguments.json ? append(buffers.back().second, piece) : print(piece);
    };
  }
  compare::CallResult outcome{compare::Verdict::Kind::Unsupported, setting.obstacleTo(function)};
  if (outcome.detail.empty())
    outcome = callOnce(setting, function, callOf(setting, function, words), target, toolchain,
                       limitOf(arguments), sinks);
  print(arguments.json ? jsonLine(outcome, buffers) : buffers.empty() ? "" : "\n");
  return outcome;
}

}  // namespace lockstep::cli
