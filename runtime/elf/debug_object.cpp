// The debug information is DWARF 4: one unit, its functions, and one sequence of lines.
#include "runtime/elf/debug_object.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/bytes.h"
#include "runtime/elf/elf_file.h"

namespace lockstep::runtime {
namespace {

using Bytes = std::vector<u8>;

enum Tag : u8 { kUnit = 0x11, kSubprogram = 0x2e };
enum Attribute : u8 {
  kName = 0x03,
  kLineTable = 0x10,
  kLowPc = 0x11,
  kHighPc = 0x12,
  kLanguage = 0x13,
  kFile = 0x3a,
  kLine = 0x3b,
  kExternal = 0x3f,
  kLinkageName = 0x6e
};
/// The language for which a debugger demangles names.
constexpr u8 kCxx = 4;
enum Form : u8 {
  kAddress = 0x01,
  kData4 = 0x06,
  kData8 = 0x07,
  kString = 0x08,
  kData1 = 0x0b,
  kSectionOffset = 0x17,
  kPresent = 0x19
};
enum LineOpcode : u8 { kExtended, kCopy, kAdvancePc, kAdvanceLine, kSetFile, kSetColumn, kFirstSpecial };
enum ExtendedOpcode : u8 { kEndSequence = 1, kSetAddress };

void put(Bytes& out, u64 value, unsigned size) { appendNumber(out, value, size, false); }

void putString(Bytes& out, const std::string& text) {
  const std::string_view untilZero = text.c_str();
  out.insert(out.end(), untilZero.begin(), untilZero.end());
  out.push_back(0);
}

/// Fills in the four bytes at `place` with the length of what follows them.
void closeLength(Bytes& out, std::size_t place) {
  storeNumber(&out[place], out.size() - place - 4, 4, false);
}

// clang-format off
Bytes abbreviations() {
  return {1, kUnit, 1, kName, kString, kLowPc, kAddress, kHighPc, kData8, kLineTable, kSectionOffset,
          kLanguage, kData1, 0, 0,
          2, kSubprogram, 0, kName, kString, kLinkageName, kString, kLowPc, kAddress, kHighPc, kData8,
          kFile, kData4, kLine, kData4, kExternal, kPresent, 0, 0,
          0};
}
// clang-format on

Bytes unit(const isel::Image& image, u64 text) {
  // Its length, the version, where the abbreviations start, and an address's size.
  Bytes out{0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 8};
  out.push_back(1);
  putString(out, image.sourceFiles[image.lines[0].file]);
  put(out, text, 8);
  put(out, image[isel::SectionId::Text].size, 8);
  put(out, 0, 4);
  out.push_back(kCxx);
  for (const isel::Symbol& symbol : image.symbols) {
    const auto first = std::ranges::lower_bound(image.lines, symbol.offset, {}, &isel::LineEntry::offset);
    if (!symbol.isFunction || symbol.size == 0 || first == image.lines.end() ||
        first->offset != symbol.offset)
      continue;
    out.push_back(2);
    putString(out, symbol.name);
    putString(out, symbol.name);
    put(out, text + symbol.offset, 8);
    put(out, symbol.size, 8);
    put(out, first->file + 1, 4);
    put(out, first->line, 4);
  }
  out.push_back(0);
  closeLength(out, 0);
  return out;
}

Bytes lineTable(const isel::Image& image, u64 text) {
  Bytes out{0, 0, 0, 0, 4, 0, 0, 0, 0, 0};
  // Instructions are bytes and all are statements. Then come the operand counts, and no folders.
  out.insert(out.end(), {1, 1, 1, 0, 1, kFirstSpecial, 0, 1, 1, 1, 1, 0});
  for (const std::string& file : image.sourceFiles) {
    putString(out, file.empty() ? "?" : file);
    out.insert(out.end(), {0, 0, 0});
  }
  out.push_back(0);
  closeLength(out, 6);

  std::optional<isel::LineEntry> last;
  for (const isel::LineEntry& entry : image.lines) {
    if (!last) {
      if (entry.line == 0) continue;
      out.insert(out.end(), {kExtended, 9, kSetAddress});
      put(out, text + entry.offset, 8);
    }
    const isel::LineEntry before = last.value_or(isel::LineEntry{entry.offset, 0, 1});
    out.push_back(kAdvancePc);
    appendLeb(out, entry.offset - before.offset);
    last = entry;
    if (entry.line == 0) {
      out.insert(out.end(), {kExtended, 1, kEndSequence});
      last.reset();
      continue;
    }
    out.push_back(kSetFile);
    appendLeb(out, entry.file + 1);
    out.push_back(kSetColumn);
    appendLeb(out, entry.column);
    out.push_back(kAdvanceLine);
    appendSignedLeb(out, i64{entry.line} - before.line);
    out.push_back(kCopy);
  }
  closeLength(out, 0);
  return out;
}

}  // namespace

std::vector<u8> writeDebugObject(const isel::Image& image, const isel::ObjectFormat& format,
                                 const SectionAddresses& sections, std::span<const u8> frames) {
  ElfFile file(format);
  file.addImage(image);
  for (std::size_t i = 0; i < sections.size(); ++i) {
    ElfFile::Section& section = file.sections[1 + i];
    section.type = SHT_NOBITS;
    section.bytes.clear();
    section.address = sections[i];
  }
  file.sections.push_back({.name = ".eh_frame",
                           .type = SHT_PROGBITS,
                           .flags = SHF_ALLOC,
                           .alignment = 8,
                           .bytes = {frames.begin(), frames.end()},
                           .address = std::bit_cast<u64>(frames.data())});
  if (!image.lines.empty()) {
    file.sections.push_back({".debug_abbrev", SHT_PROGBITS, 0, 1, abbreviations()});
    file.sections.push_back({".debug_info", SHT_PROGBITS, 0, 1, unit(image, sections[0])});
    file.sections.push_back({".debug_line", SHT_PROGBITS, 0, 1, lineTable(image, sections[0])});
  }
  return file.finish();
}

}  // namespace lockstep::runtime
