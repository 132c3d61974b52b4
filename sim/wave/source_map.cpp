#include "sim/wave/source_map.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "jit/text/line_reader.h"
#include "sim/wave/loaded_image.h"

namespace lockstep::sim::wave {
namespace {

namespace fs = std::filesystem;

constexpr u64 kMaxSourceBytes = u64{1} << 28;

const DebugInfo& noDebugInfo() {
  static const DebugInfo& none = *new DebugInfo;
  return none;
}

std::vector<std::string> linesIn(std::istream&& text) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    if (lines.empty() && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    // Control characters must not reach a terminal.
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' && c != '\t'; }, ' ');
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace

std::string shortenedPath(const std::string& file) {
  std::error_code ignored;
  const fs::path path = fs::path(file).lexically_normal();
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

SourceMap::SourceMap(const LoadedImage& loaded, const isel::Image& image, std::string folder,
                     const DebugInfo* debug)
    : debug_(debug ? *debug : noDebugInfo()),
      folder_(std::move(folder)),
      family_(*loaded.gpu().family),
      textAddress_(loaded.text().address),
      text_(loaded.text().bytes),
      lines_(image.lines),
      files_(image.sourceFiles) {
  for (const std::string& file : files_) isSystem_.push_back(text::isSystemHeader(file));
  std::ranges::transform(files_, files_.begin(), shortenedPath);
  std::map<u64, Function> byAddress;
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    const isel::Symbol& symbol = image.symbols[i];
    if (!symbol.isFunction || symbol.section != isel::SectionId::Text) continue;
    const u64 address = loaded.addressOf(i);
    if (symbol.kernel != kNone || !byAddress.contains(address))
      byAddress[address] = {symbol.name, address, symbol.size,
                            image.kernels.empty()
                                ? kLanes
                                : image.kernels[symbol.kernel != kNone ? symbol.kernel : 0].waveLanes};
  }
  // Hand-written assembly may give no size.
  u64 end = textAddress_ + text_.size();
  for (auto function = byAddress.rbegin(); function != byAddress.rend(); end = function++->first) {
    if (function->second.size == 0) function->second.size = end - function->first;
  }
  for (auto& [address, function] : byAddress) functions_.push_back(std::move(function));
}

const SourceMap::Function* SourceMap::functionAt(u64 address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::address);
  return after != functions_.begin() && address - after[-1].address < after[-1].size ? &after[-1] : nullptr;
}

std::span<const ListedStep> SourceMap::stepsOf(const Function& function) const {
  const auto [listing, isNew] = listings_.try_emplace(function.address);
  if (isNew)
    listing->second = family_.list(text_.subspan(function.address - textAddress_, function.size),
                                   function.address, function.waveLanes);
  return listing->second;
}

const ListedStep* SourceMap::stepAt(u64 address) const {
  const Function* function = functionAt(address);
  if (function == nullptr) return nullptr;
  const std::span<const ListedStep> steps = stepsOf(*function);
  const auto after = std::ranges::upper_bound(steps, address, {}, &ListedStep::address);
  return after != steps.begin() && address - after[-1].address() < after[-1].size ? &after[-1] : nullptr;
}

std::string SourceMap::disassemble(u64 address) const {
  std::string text;
  if (const ListedStep* step = stepAt(address)) {
    for (const ListedStep::Part& part : step->parts) text += (text.empty() ? "" : " | ") + part.text;
  }
  return text;
}

/// The end of the lines if there is none.
std::vector<isel::LineEntry>::const_iterator SourceMap::entryFor(u64 address, bool& isBorrowed) const {
  const Function* function = functionAt(address);
  if (function == nullptr) return lines_.end();
  if (const ListedStep* step = family_.hasClauses ? stepAt(address) : nullptr;
      step && step->kind == ListedStep::Kind::Clause)
    address = step->target;
  const auto entryAfter = [&](u64 place) {
    return std::ranges::upper_bound(lines_, place - textAddress_, {}, &isel::LineEntry::offset);
  };
  // Mesa's kernels have their first row 256 bytes before their code.
  const auto orBefore = [&](auto after) { return after == lines_.begin() ? after : after - 1; };
  const auto first = orBefore(entryAfter(function->address));
  const auto last = entryAfter(function->address + function->size - 1);
  const auto here = entryAfter(address);
  const auto hasLine = [](const isel::LineEntry& entry) { return entry.line != 0; };
  const auto before = std::find_if(std::reverse_iterator(here), std::reverse_iterator(first), hasLine).base();
  const auto entry = before != first ? before - 1 : std::find_if(here, std::max(here, last), hasLine);
  isBorrowed = entry + 1 != here;
  return entry < last ? entry : lines_.end();
}

SourceLine SourceMap::lineAt(u32 file, u32 line, u32 column) const {
  const std::span<const std::string> text = textOf(files_[file]);
  return {files_[file], line, column, line - 1 < text.size() ? text[line - 1] : std::string_view()};
}

SourceLine SourceMap::lineOf(u64 address) const {
  bool isBorrowed = false;
  const auto entry = entryFor(address, isBorrowed);
  if (entry == lines_.end()) return {};
  SourceLine line = lineAt(entry->file, entry->line, entry->column);
  line.isBorrowed = isBorrowed;
  return line;
}

std::vector<SourceMap::Frame> SourceMap::framesAt(u64 address) const {
  const Function* function = functionAt(address);
  if (function == nullptr) return {};
  bool isBorrowed = false;
  const auto entry = entryFor(address, isBorrowed);
  const auto known =
      entry == lines_.end() ? debug_.locationFrom.end() : debug_.locationFrom.find(entry->offset);
  if (known == debug_.locationFrom.end()) return {{function->name, lineOf(address)}};
  std::vector<Frame> frames;
  for (u32 index = known->second; index != kNone; index = debug_.locations[index].caller) {
    const DebugInfo::Location& it = debug_.locations[index];
    frames.push_back({it.scope == kNone ? function->name : debug_.scopes[it.scope].function,
                      lineAt(it.file, it.line, it.column), it.scope, it.caller, isSystem_[it.file]});
  }
  return frames;
}

std::span<const std::string> SourceMap::textOf(std::string_view file) const {
  if (const auto known = texts_.find(file); known != texts_.end()) return known->second;
  std::vector<std::string>& lines = texts_[std::string(file)];
  for (const fs::path& path : {fs::path(file), folder_ / fs::path(file).filename()}) {
    std::error_code fault;
    if (lines.empty() && fs::file_size(path, fault) < kMaxSourceBytes && !fault)
      lines = linesIn(std::ifstream(path));
  }
  return lines;
}

void SourceMap::provide(const std::string& file, std::string_view text) {
  texts_[shortenedPath(file)] = linesIn(std::istringstream(std::string(text)));
}

}  // namespace lockstep::sim::wave
