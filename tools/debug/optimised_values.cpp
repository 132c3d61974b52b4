#include "tools/debug/optimised_values.h"

#include <utility>

#include "sim/wave/gcn/wave.h"
#include "tools/debug/words.h"

namespace lockstep::debug {
namespace {

using sim::wave::DebugInfo;

/// Whether `name` stands where C would change it, as in `n -= 1`, `p++` or `f(&n)`.
bool isChangedIn(std::string_view line, std::string_view name, bool declares) {
  const auto isOfWord = [](u8 c) { return std::isalnum(c) != 0 || c == '_'; };
  for (std::size_t at = 0; (at = line.find(name, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + name.size();
    if ((at != 0 && isOfWord(line[at - 1])) || (end < line.size() && isOfWord(line[end]))) continue;
    if (std::exchange(declares, false)) continue;
    const std::string_view before = trimmed(line.substr(0, at));
    const std::string_view after = trimmed(line.substr(end));
    if (after.starts_with("++") || after.starts_with("--")) return true;
    if (after.starts_with('[') || after.starts_with("->") || before.ends_with('*') || before.ends_with('.'))
      continue;
    if (before.ends_with("++") || before.ends_with("--") || line.substr(0, at).ends_with('&')) return true;
    const std::size_t sign = after.starts_with("<<") || after.starts_with(">>") ? 2
                             : after.find_first_of("+-*/%&|^") == 0             ? 1
                                                                                : 0;
    if (after.substr(sign).starts_with('=') && !after.starts_with("==")) return true;
  }
  return false;
}

}  // namespace

std::optional<bool> isChangedInSource(const DebugInfo::Variable& variable, const Replay& replay, u32 scope) {
  const SourceMap& source = replay.subject().module.source();
  const DebugInfo& info = source.debug();
  DebugInfo::Location last;
  for (const DebugInfo::Location& it : info.locations) {
    if (it.scope != kNone && it.line > last.line &&
        info.scopes[it.scope].function == info.scopes[scope].function)
      last = it;
  }
  if (last.line == 0 || variable.line == 0) return std::nullopt;
  const std::span<const std::string> lines =
      source.textOf(sim::wave::shortenedPath(replay.subject().module.binary().image.sourceFiles[last.file]));
  if (lines.size() < last.line) return std::nullopt;
  for (u32 line = variable.line; line <= last.line; ++line) {
    if (isChangedIn(lines[line - 1], variable.name, line == variable.line)) return true;
  }
  return false;
}

std::optional<u64> heldValue(const DebugInfo::Variable& variable, u64 bytes, const View& view,
                             const Frame& frame) {
  using Word = DebugInfo::Variable::Word;
  const Subject& subject = view.replay.subject();
  const u64 offset = frame.address - subject.module.image().text().address;
  const auto stay = std::ranges::find_if(
      variable.stays, [&](const auto& it) { return offset >= it.start && offset < it.end; });
  // A real call may have moved its caller's registers.
  if (stay == variable.stays.end() || 4 * stay->words.size() != bytes ||
      (view.active() >> view.lane & 1) == 0 ||
      frame.realDepth != view.replay.track(view.wave).calls().size() ||
      subject.gpu().target.family != targets::Family::Gcn)
    return std::nullopt;
  const sim::wave::gcn::State& state = static_cast<sim::wave::gcn::GcnWave&>(view.state()).state();
  u64 value = 0;
  for (std::size_t i = 0; i < stay->words.size(); ++i) {
    const Word word = stay->words[i];
    if (word.kind == Word::Kind::Vector && word.value >= state.vgprCount) return std::nullopt;
    value |= u64{word.kind == Word::Kind::Vector   ? state.vgprs[word.value][view.lane]
                 : word.kind == Word::Kind::Scalar ? state.scalars[word.value]
                                                   : word.value}
             << 32 * i;
  }
  return value;
}

}  // namespace lockstep::debug
