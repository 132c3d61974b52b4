#include "tools/cli/run_call.h"

#include "jit/support/strings.h"
#include "sim/compare/element_types.h"
#include "sim/compare/value_parser.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/cli/run_support.h"

namespace lockstep::cli {
namespace {

compare::Call callOf(const compare::Setting& setting, const ir::Function& function,
                     std::span<const std::string> words) {
  compare::BufferFiles files;
  compare::Call call = orFail(parseCall(setting, function, words, &files));
  const auto isNumPy = [&](u32 i) { return files.shapes.contains('%' + function.params[i].name); };
  if (std::optional<Error> error = checkElementTypes(setting, function, call, isNumPy))
    throw Failure{*std::move(error)};
  return call;
}

}  // namespace

compare::CallResult callAndPrint(const RunArguments& arguments, const compare::Setting& setting,
                                 const ir::Function& function, std::span<const std::string> words,
                                 const targets::TargetSpec* target, const compare::Toolchain& toolchain) {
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
