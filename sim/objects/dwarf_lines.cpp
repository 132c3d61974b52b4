#include "sim/objects/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "jit/text/line_reader.h"
#include "sim/objects/addends.h"

namespace lockstep::sim::objects {
namespace {

using isel::LineEntry;

constexpr unsigned kMaxNesting = 256;

/// libdw knows no relocation of a GPU. Afterwards, addresses are offsets in the image's text.
void relocate(Elf* elf, const Object& object) {
  for (const Object::Extra& extra : object.extras) {
    Elf_Scn* section = elf_getscn(elf, extra.index);
    elf_compress(section, 0, 0);
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr || data->d_size != extra.section.size) continue;
    for (const isel::Relocation& relocation : extra.section.relocations) {
      const isel::Symbol& symbol = object.image.symbols[relocation.symbol];
      const u64 value = symbol.section == isel::SectionId::Undefined
                            ? object.rawSymbols[relocation.symbol].value
                            : symbol.offset;
      storeNumber(static_cast<u8*>(data->d_buf) + relocation.offset, value + relocation.addend,
                  patchedBytes(object.machine, relocation.type), object.isBigEndian);
    }
  }
}

u32 numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

class UnitReader {
 public:
  UnitReader(Dwarf_Die unit, isel::Image& image) : unit_(unit), image_(image) {
    Dwarf_Attribute attribute;
    if (const char* folder = dwarf_formstring(dwarf_attr(&unit_, DW_AT_comp_dir, &attribute)))
      folder_ = folder;
  }

  void read() {
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&unit_, &rows, &count) != 0 || dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0)
      return;
    findCalls(unit_, 0);
    for (std::size_t i = 0; i < count; ++i) add(dwarf_onesrcline(rows, i));
  }

 private:
  u32 fileNamed(const char* name) {
    const std::string_view given = name != nullptr ? name : "";
    const std::string path =
        given.starts_with('/') || folder_.empty() ? cat(given) : cat(folder_, '/', given);
    std::vector<std::string>& files = image_.sourceFiles;
    const u32 index = std::ranges::find(files, path) - files.begin();
    if (index == files.size()) files.push_back(path);
    return index;
  }

  bool isSystem(u32 file) const { return text::isSystemHeader(image_.sourceFiles[file]); }

  /// Notes the inlined calls in the user's files, each before those inside it.
  void findCalls(Dwarf_Die parent, unsigned depth) {
    Dwarf_Die entry;
    for (int status = dwarf_child(&parent, &entry); status == 0 && depth < kMaxNesting;
         status = dwarf_siblingof(&entry, &entry)) {
      if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) noteCall(entry);
      findCalls(entry, depth + 1);
    }
  }

  void noteCall(Dwarf_Die& entry) {
    const u32 file = fileNamed(dwarf_filesrc(files_, numberOf(entry, DW_AT_call_file), nullptr, nullptr));
    if (isSystem(file)) return;
    const LineEntry line{0, file, numberOf(entry, DW_AT_call_line), numberOf(entry, DW_AT_call_column)};
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;)
      paint(start, end, line);
  }

  void paint(u64 start, u64 end, const LineEntry& line) {
    if (start >= end) return;
    const LineEntry after = callAt(end);
    calls_.erase(calls_.lower_bound(start), calls_.lower_bound(end));
    calls_[start] = line;
    calls_[end] = after;
  }

  LineEntry callAt(u64 address) const {
    const auto after = calls_.upper_bound(address);
    return after == calls_.begin() ? LineEntry{} : std::prev(after)->second;
  }

  void add(Dwarf_Line* row) {
    Dwarf_Addr address = 0;
    int line = 0;
    int column = 0;
    bool isEnd = false;
    dwarf_lineaddr(row, &address);
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    dwarf_lineendsequence(row, &isEnd);
    // One row of a header may cover the code of several calls.
    for (auto call = calls_.upper_bound(last_); isInHeader_ && call != calls_.end() && call->first < address;
         ++call)
      add(call->first, call->second);
    const LineEntry own{0, fileNamed(dwarf_linesrc(row, nullptr, nullptr)),
                        static_cast<u32>(isEnd ? 0 : line), static_cast<u32>(column)};
    last_ = address;
    isInHeader_ = !isEnd && isSystem(own.file) && callAt(address).line != 0;
    add(address, isInHeader_ ? callAt(address) : own);
  }

  void add(u64 address, LineEntry line) {
    const isel::Section& text = image_[isel::SectionId::Text];
    line.offset = address - text.linkedAddress;
    if (line.offset <= text.size) image_.lines.push_back(line);
  }

  Dwarf_Die unit_;
  isel::Image& image_;
  std::string folder_;
  Dwarf_Files* files_ = nullptr;
  std::map<u64, LineEntry> calls_;  // The innermost one, from each address on.
  u64 last_ = 0;
  bool isInHeader_ = false;
};

}  // namespace

std::vector<FunctionVariables> readLines(std::string_view bytes, Object& object) {
  std::string copy(bytes);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(copy.data(), copy.size()), elf_end);
  if (!object.image.isLinked) relocate(elf.get(), object);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr),
                                                      dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0)
    UnitReader(entry, object.image).read();

  // Of the rows at one address the last counts, unless it only ends another unit's code.
  std::map<u64, LineEntry> sorted;
  for (const LineEntry& line : std::exchange(object.image.lines, {})) {
    if (line.line != 0 || !sorted.contains(line.offset)) sorted[line.offset] = line;
  }
  object.image.lines.reserve(sorted.size());
  for (const auto& [offset, line] : sorted) object.image.lines.push_back(line);
  return readVariables(dwarf.get());
}

}  // namespace lockstep::sim::objects
