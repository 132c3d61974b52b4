#include "runtime/elf_file.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/bytes.h"

namespace lockstep::runtime {

using isel::SectionId;
using isel::Symbol;

void ElfFile::put(Bytes& out, u64 value, unsigned size) const {
  appendNumber(out, value, size, target_.traits.layout.bigEndian());
}

u32 ElfFile::addString(std::string_view text) {
  const u32 offset = strings_.size();
  strings_.insert(strings_.end(), text.begin(), text.end());
  strings_.push_back(0);
  return offset;
}

void ElfFile::putSymbol(Bytes& out, const Symbol& symbol, bool isSection) {
  const bool isDefined = symbol.section != SectionId::Undefined;
  const unsigned binding = symbol.binding == Symbol::Binding::Local  ? STB_LOCAL
                           : symbol.binding == Symbol::Binding::Weak ? STB_WEAK
                                                                     : STB_GLOBAL;
  const auto putExtent = [&] {
    putWord(out, symbol.offset);
    putWord(out, symbol.size);
  };
  const unsigned type = isSection           ? STT_SECTION
                        : !isDefined        ? STT_NOTYPE
                        : symbol.isFunction ? STT_FUNC
                                            : STT_OBJECT;
  put(out, addString(symbol.name), 4);
  if (!target_.format.is64Bit) putExtent();
  put(out, binding << 4 | type, 1);
  // As clang makes them. Nothing else in a bare object tells a kernel from a function.
  put(out, symbol.kernel != kNone ? STV_PROTECTED : STV_DEFAULT, 1);
  put(out, isDefined ? 1 + static_cast<u8>(symbol.section) : SHN_UNDEF, 2);
  if (target_.format.is64Bit) putExtent();
}

std::vector<u32> ElfFile::addImage(const isel::Image& image) {
  const auto addContent = [&](const char* name, SectionId id, u64 flags) {
    const u32 type = id == SectionId::Zeroed ? SHT_NOBITS : SHT_PROGBITS;
    sections.push_back({name, type, flags, image[id].alignment, image[id].bytes, image[id].size});
  };
  addContent(".text", SectionId::Text, SHF_ALLOC | SHF_EXECINSTR);
  addContent(".rodata", SectionId::ReadOnly, SHF_ALLOC);
  addContent(".data", SectionId::Data, SHF_ALLOC | SHF_WRITE);
  addContent(".bss", SectionId::Zeroed, SHF_ALLOC | SHF_WRITE);

  Section table{".symtab", SHT_SYMTAB, 0, wordSize()};
  table.entrySize = target_.format.is64Bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
  table.bytes.resize(table.entrySize);
  for (u8 i = 0; i < isel::kSectionCount && !target_.format.explicitAddends; ++i) {
    putSymbol(table.bytes, {.section = SectionId{i}, .binding = Symbol::Binding::Local}, true);
  }
  std::vector<u32> numbers(image.symbols.size());
  for (const bool locals : {true, false}) {
    for (std::size_t i = 0; i < image.symbols.size(); ++i) {
      if ((image.symbols[i].binding == Symbol::Binding::Local) != locals) continue;
      numbers[i] = table.bytes.size() / table.entrySize;
      putSymbol(table.bytes, image.symbols[i]);
    }
    if (locals) table.info = table.bytes.size() / table.entrySize;
  }
  sections.push_back(std::move(table));
  return numbers;
}

ElfFile::Bytes ElfFile::finish() {
  sections.push_back({".strtab", SHT_STRTAB});
  sections[kSymbolTable].link = sections.size() - 1;
  std::vector<u32> names;
  names.reserve(sections.size());
  for (const Section& section : sections) names.push_back(section.name.empty() ? 0 : addString(section.name));
  sections.back().bytes = strings_;

  const unsigned headerSize = target_.format.is64Bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
  Bytes file(headerSize);
  Bytes headers;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const Section& section = sections[i];
    file.resize(alignUp(file.size(), std::min<u64>(section.alignment, 256)));
    put(headers, names[i], 4);
    put(headers, section.type, 4);
    for (const u64 word : {section.flags, section.address, i == 0 ? 0 : file.size(),
                           std::max(section.size, section.bytes.size())})
      putWord(headers, word);
    put(headers, section.link, 4);
    put(headers, section.info, 4);
    putWord(headers, i == 0 ? 0 : section.alignment);
    putWord(headers, section.entrySize);
    file.insert(file.end(), section.bytes.begin(), section.bytes.end());
  }
  file.resize(alignUp(file.size(), wordSize()));

  Bytes header{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3};
  put(header, target_.format.is64Bit ? ELFCLASS64 : ELFCLASS32, 1);
  put(header, target_.traits.layout.bigEndian() ? ELFDATA2MSB : ELFDATA2LSB, 1);
  put(header, EV_CURRENT, 1);
  header.resize(EI_NIDENT);
  put(header, ET_REL, 2);
  put(header, target_.format.machine, 2);
  put(header, EV_CURRENT, 4);
  for (const u64 word : {u64{0}, u64{0}, file.size()}) putWord(header, word);
  put(header, target_.format.flags, 4);
  const u64 count = sections.size();
  for (const u64 half : {u64{headerSize}, u64{0}, u64{0}, headers.size() / count, count, count - 1})
    put(header, half, 2);
  std::ranges::copy(header, file.begin());
  file.insert(file.end(), headers.begin(), headers.end());
  return file;
}

}  // namespace lockstep::runtime
