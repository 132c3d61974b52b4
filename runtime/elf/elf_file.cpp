#include "runtime/elf/elf_file.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "jit/ir/sections.h"
#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::runtime {

using isel::SectionId;
using isel::Symbol;

namespace {

constexpr std::pair<std::string_view, u32> kTypesByName[] = {{".init_array", SHT_INIT_ARRAY},
                                                             {".fini_array", SHT_FINI_ARRAY},
                                                             {".preinit_array", SHT_PREINIT_ARRAY},
                                                             {".note", SHT_NOTE}};

ElfFile::Section contentOf(std::string name, SectionId kind, const isel::Section& content) {
  u32 type = kind == SectionId::Zeroed ? SHT_NOBITS : SHT_PROGBITS;
  for (const auto& [stem, known] : kTypesByName) {
    if (ir::isSection(name, stem)) type = known;
  }
  const u64 flags = kind == SectionId::Text ? SHF_EXECINSTR : kind == SectionId::ReadOnly ? 0 : SHF_WRITE;
  return {std::move(name), type, SHF_ALLOC | flags, content.alignment, content.bytes, content.size};
}

SectionId sectionOfGroup(const isel::Image& image, std::string_view group) {
  return isel::Image::namedId(std::ranges::find(image.named, group, &isel::NamedSection::group) -
                              image.named.begin());
}

}  // namespace

void ElfFile::put(Bytes& out, u64 value, unsigned size) const {
  appendNumber(out, value, size, format_.isBigEndian);
}

u32 ElfFile::addString(std::string_view text) {
  const u32 offset = strings_.size();
  strings_.insert(strings_.end(), text.begin(), text.end());
  strings_.push_back(0);
  return offset;
}

u32 ElfFile::indexOf(SectionId id) const {
  if (id == SectionId::Undefined || id == SectionId::Common)
    return id == SectionId::Common ? SHN_COMMON : SHN_UNDEF;
  return id < SectionId::FirstNamed ? 1 + static_cast<u32>(id) : firstNamed_ + isel::Image::namedIndex(id);
}

u32 ElfFile::symbolOf(SectionId id) {
  return 1 + (id < SectionId::FirstNamed ? static_cast<u32>(id)
                                         : isel::kSectionCount + isel::Image::namedIndex(id));
}

void ElfFile::joinGroupOf(u32 member) {
  const auto group = groupOf_.find(member);
  if (group == groupOf_.end()) return;
  sections.back().flags |= SHF_GROUP;
  put(sections[group->second].bytes, sections.size() - 1, 4);
}

/// A group comes before its members.
void ElfFile::addNamedSections(const isel::Image& image, const std::map<std::string_view, u32>& signatures) {
  std::map<std::string_view, u32> groups;
  for (const auto& [name, symbol] : signatures) {
    groups[name] = sections.size();
    sections.push_back({.name = ".group",
                        .type = SHT_GROUP,
                        .alignment = 4,
                        .link = kSymbolTable,
                        .info = symbol,
                        .entrySize = 4});
    put(sections.back().bytes, GRP_COMDAT, 4);
  }
  for (const isel::NamedSection& named : image.named) {
    Section& section = sections.emplace_back(contentOf(named.name, named.kind, named));
    section.flags |= (named.isThreadLocal ? SHF_TLS : 0) | (named.isRetained ? SHF_GNU_RETAIN : 0);
    if (!named.isAllocated) section.flags &= ~u64{SHF_ALLOC};
    isGnu_ |= named.isRetained;
    if (named.group.empty()) continue;
    groupOf_[sections.size() - 1] = groups[named.group];
    joinGroupOf(sections.size() - 1);
  }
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
  const unsigned type = isSection                                  ? STT_SECTION
                        : symbol.isThreadLocal && hasThreadLocals_ ? STT_TLS
                        : !isDefined                               ? STT_NOTYPE
                        : symbol.isIfunc                           ? STT_GNU_IFUNC
                        : symbol.isFunction                        ? STT_FUNC
                                                                   : STT_OBJECT;
  isGnu_ |= symbol.isIfunc;
  put(out, addString(symbol.name), 4);
  if (!format_.is64Bit) putExtent();
  put(out, binding << 4 | type, 1);
  // As clang makes them. Nothing else in a bare object tells a kernel from a function.
  put(out, symbol.kernel != kNone ? STV_PROTECTED : static_cast<u8>(symbol.visibility), 1);
  put(out, indexOf(symbol.section), 2);
  if (format_.is64Bit) putExtent();
}

std::vector<u32> ElfFile::addImage(const isel::Image& image) {
  for (const char* name : {".text", ".rodata", ".data", ".bss"}) {
    const SectionId id{static_cast<u32>(sections.size() - 1)};
    sections.push_back(contentOf(name, id, image[id]));
  }
  std::map<std::string_view, u32> signatures;
  for (const isel::NamedSection& named : image.named) {
    if (!named.group.empty()) signatures.emplace(named.group, 0);
  }
  firstNamed_ += signatures.size();

  Section table{".symtab", SHT_SYMTAB, 0, wordSize()};
  table.entrySize = format_.is64Bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
  table.bytes.resize(table.entrySize);
  for (u8 i = 0; i < isel::kSectionCount && !format_.explicitAddends; ++i) {
    putSymbol(table.bytes, {.section = SectionId{i}, .binding = Symbol::Binding::Local}, true);
  }
  for (u32 i = 0; i < image.named.size() && !format_.explicitAddends; ++i)
    putSymbol(table.bytes, {.section = isel::Image::namedId(i), .binding = Symbol::Binding::Local}, true);
  // A group goes by the name of a symbol, which may have to be made for it.
  std::set<std::string_view> taken;
  for (const Symbol& symbol : image.symbols) {
    if (signatures.contains(symbol.name)) taken.insert(symbol.name);
  }
  for (auto& [name, number] : signatures) {
    if (taken.contains(name)) continue;
    number = table.bytes.size() / table.entrySize;
    putSymbol(table.bytes, {.name = std::string(name),
                            .section = sectionOfGroup(image, name),
                            .binding = Symbol::Binding::Local});
  }
  std::vector<u32> numbers(image.symbols.size());
  for (const bool locals : {true, false}) {
    for (std::size_t i = 0; i < image.symbols.size(); ++i) {
      if ((image.symbols[i].binding == Symbol::Binding::Local) != locals) continue;
      numbers[i] = table.bytes.size() / table.entrySize;
      if (taken.contains(image.symbols[i].name)) signatures[image.symbols[i].name] = numbers[i];
      putSymbol(table.bytes, image.symbols[i]);
    }
    if (locals) table.info = table.bytes.size() / table.entrySize;
  }
  sections.push_back(std::move(table));
  addNamedSections(image, signatures);
  return numbers;
}

ElfFile::Bytes ElfFile::finish() {
  sections.push_back({".strtab", SHT_STRTAB});
  if (sections.size() >= SHN_LORESERVE) unsupported(cat("an object with ", sections.size(), " sections"));
  sections[kSymbolTable].link = sections.size() - 1;
  std::vector<u32> names;
  names.reserve(sections.size());
  for (const Section& section : sections) names.push_back(section.name.empty() ? 0 : addString(section.name));
  sections.back().bytes = strings_;

  const unsigned headerSize = format_.is64Bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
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
  put(header, format_.is64Bit ? ELFCLASS64 : ELFCLASS32, 1);
  put(header, format_.isBigEndian ? ELFDATA2MSB : ELFDATA2LSB, 1);
  put(header, EV_CURRENT, 1);
  put(header, isGnu_ ? ELFOSABI_GNU : ELFOSABI_NONE, 1);
  header.resize(EI_NIDENT);
  put(header, ET_REL, 2);
  put(header, format_.machine, 2);
  put(header, EV_CURRENT, 4);
  for (const u64 word : {u64{0}, u64{0}, file.size()}) putWord(header, word);
  put(header, format_.flags, 4);
  const u64 count = sections.size();
  for (const u64 half : {u64{headerSize}, u64{0}, u64{0}, headers.size() / count, count, count - 1})
    put(header, half, 2);
  std::ranges::copy(header, file.begin());
  file.insert(file.end(), headers.begin(), headers.end());
  return file;
}

}  // namespace lockstep::runtime
