#include "sim/toolchains/llc/complaints.h"

#include <algorithm>
#include <charconv>

#include "jit/support/strings.h"
#include "jit/text/lexer.h"
#include "jit/text/spelling.h"

namespace lockstep::llc {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::string_view takeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

/// The rest of the line after the first `marker`, or nothing.
std::string_view after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  text = at == kNowhere ? "" : text.substr(at + marker.size());
  return takeLine(text);
}

/// The function whose name starts `text`, and is followed by `end`.
ir::GlobalId functionAt(const ir::Module& module, std::string_view text, char end) {
  for (const ir::Function& function : module.functions) {
    const std::string& name = module.nameOf(function);
    if (text.starts_with(name + end) || text.starts_with(text::spellName('@', name).substr(1) + end))
      return function.global;
  }
  return kNone;
}

ir::GlobalId functionOnLine(const ir::Module& module, std::string_view text, unsigned line) {
  std::string_view definition;
  for (; line != 0 && !text.empty(); --line) {
    const std::string_view next = takeLine(text);
    if (next.starts_with("define ") || next == "}") definition = next;
  }
  return functionAt(module, after(definition, " @"), '(');
}

/// A node of the selection graph is named by its address or its number; what follows its opcode varies too.
std::string withoutNodes(std::string_view message) {
  const std::string_view node = after(message, "Cannot select: ");
  const std::size_t equals = node.find(" = ");
  if (equals == kNowhere) return std::string(message);
  const std::size_t start = node.find(' ') + 1;
  return cat("Cannot select: ", node.substr(start, node.find_first_of(" <", equals + 3) - start));
}

/// GlobalISel quotes a whole instruction, with its registers, and names the function.
std::string withoutRegisters(std::string_view message) {
  message = message.substr(0, message.rfind(" (in function: "));
  const std::size_t colon = message.find(": ");
  if (colon == kNowhere || !(message.starts_with("unable to ") || message.starts_with("cannot select: ")))
    return std::string(message);
  const std::string_view instruction = message.substr(colon + 2);
  const std::size_t opcode = instruction.find("G_");
  if (opcode == kNowhere) return std::string(message.substr(0, message.find(": '")));
  const std::string_view name = instruction.substr(opcode, instruction.find(' ', opcode) - opcode);
  const std::string_view intrinsic = after(instruction, " intrinsic(");
  const std::string_view detail = intrinsic.empty() ? after(instruction, "(") : intrinsic;
  return cat(message.substr(0, colon + 2), name, detail.empty() ? "" : " of ",
             detail.substr(0, detail.find(')')));
}

Error errorFor(std::string_view message, bool isSyntax) {
  const bool lacks =
      isSyntax || message.find("code object version") != kNowhere || message.find("ntrinsic") != kNowhere ||
      message.find("call to function llvm.") != kNowhere || message.find("cannot be verified") != kNowhere ||
      message.find("module is broken") != kNowhere;
  return {lacks ? Error::Kind::Unsupported : Error::Kind::Internal,
          "llc: " + withoutNodes(withoutRegisters(message))};
}

}  // namespace

std::vector<Complaint> complaintsOf(const Finished& failed, const ir::Module& module, std::string_view text) {
  std::vector<Complaint> complaints;
  const std::string_view running = failed.messages;
  const std::string_view pass =
      after(running.substr(std::min(running.rfind("Running pass '"), running.size())), "pass '");
  const ir::GlobalId crashed = functionAt(module, after(pass, "on function '@"), '\'');
  for (std::string_view rest = failed.messages; !rest.empty();) {
    const std::string_view line = takeLine(rest);
    if (const std::string_view fatal = after(line, "LLVM ERROR: "); !fatal.empty()) {
      complaints.push_back({errorFor(fatal, false), crashed});
    } else if (line.find("error: ") == kNowhere) {
      continue;
    } else if (const std::string_view place = after(line, "<stdin>:");
               !place.empty() && text::isDigit(place[0])) {
      unsigned number = 0;
      std::from_chars(place.begin(), place.end(), number);
      const std::string_view cause = place.substr(place.find(": ") + 2);
      complaints.push_back({errorFor(cause.substr(cause.starts_with("error: ") ? 7 : 0), true),
                            functionOnLine(module, text, number)});
    } else if (const std::string_view function = after(line, "in function ");
               function.find("): ") != kNowhere) {
      complaints.push_back({errorFor(after(function, "): "), false), functionAt(module, function, ' ')});
    } else {
      complaints.push_back({errorFor(line.substr(line.rfind("error: ") + 7), false)});
    }
  }
  if (complaints.empty() || (crashed != kNone && complaints.back().function != crashed)) {
    const std::string where =
        pass.empty() ? "" : cat(" in the pass '", pass.substr(0, pass.find('\'')), '\'');
    complaints.push_back({{Error::Kind::Internal, cat("llc: ", failed.ending, where)}, crashed});
  }
  return complaints;
}

std::vector<std::string> passesOf(const Finished& finished) {
  std::vector<std::string> passes;
  for (std::string_view rest = finished.messages; !rest.empty();) {
    const std::string_view pass = after(after(takeLine(rest), "BISECT: running pass ("), ") ");
    if (!pass.empty()) passes.emplace_back(pass.substr(0, pass.find(" on ")));
  }
  return passes;
}

std::vector<ir::GlobalId> fallbacksOf(const Finished& finished, const ir::Module& module) {
  std::vector<ir::GlobalId> functions;
  for (std::string_view rest = finished.messages; !rest.empty();) {
    const std::string_view name = after(takeLine(rest), "used fallback path for ");
    if (!name.empty()) functions.push_back(functionAt(module, cat(name, '\n'), '\n'));
  }
  return functions;
}

}  // namespace lockstep::llc
