#include "sim/wave/source_map.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sim/wave/loaded_image.h"

namespace lockstep::sim::wave {
namespace {

namespace fs = std::filesystem;

constexpr u64 kMaxSourceBytes = u64{1} << 28;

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

SourceMap::SourceMap(const LoadedImage& loaded, const isel::Image& image, std::string folder)
    : folder_(std::move(folder)),
      family_(*loaded.gpu().family),
      textAddress_(loaded.text().address),
      text_(loaded.text().bytes),
      lines_(image.lines),
      files_(image.sourceFiles) {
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

SourceLine SourceMap::lineOf(u64 address) const {
  const Function* function = functionAt(address);
  if (function == nullptr) return {};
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
  if (entry >= last) return {};
  const std::string& file = files_[entry->file];
  const std::span<const std::string> text = textOf(file);
  return {file, entry->line, entry->column,
          entry->line <= text.size() ? text[entry->line - 1] : std::string_view(), entry + 1 != here};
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
