#include "runtime/elf_writer.h"

#include <elf.h>

#include <algorithm>

#include "isel/target.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"

namespace lockstep::runtime {
namespace {

using isel::SectionId;
using isel::Symbol;
using Bytes = std::vector<u8>;

struct OutputSection {
  std::string name;
  u32 type = SHT_NULL;
  u64 flags = 0;
  u64 alignment = 1;
  Bytes bytes;
  u64 size = 0;  // Of a section without bytes.
  u32 link = 0;
  u32 info = 0;
  u64 entrySize = 0;
};

class ElfWriter {
 public:
  ElfWriter(const isel::Image& image, const isel::Target& target)
      : image_(image), target_(target), format_(target.format) {}

  Bytes write() {
    sections_.resize(1);
    addContent(".text", SectionId::Text, SHF_ALLOC | SHF_EXECINSTR);
    addContent(".rodata", SectionId::ReadOnly, SHF_ALLOC);
    addContent(".data", SectionId::Data, SHF_ALLOC | SHF_WRITE);
    addContent(".bss", SectionId::Zeroed, SHF_ALLOC | SHF_WRITE);
    addSymbols();
    for (u32 i = 0; i < isel::kSectionCount; ++i) addRelocations(i, image_.sections[i].relocations);
    addHooks(image_.constructors, SHT_INIT_ARRAY);
    addHooks(image_.destructors, SHT_FINI_ARRAY);
    addKernelConfig();
    sections_.push_back({".note.GNU-stack", SHT_PROGBITS});
    sections_.push_back({".strtab", SHT_STRTAB});
    sections_[kSymbolTable].link = sections_.size() - 1;
    return layOut();
  }

 private:
  static constexpr u32 kSymbolTable = 1 + isel::kSectionCount;

  unsigned wordSize() const { return format_.is64Bit ? 8 : 4; }
  void put(Bytes& out, u64 value, unsigned size) const {
    appendNumber(out, value, size, target_.traits.layout.bigEndian());
  }
  void putWord(Bytes& out, u64 value) const { put(out, value, wordSize()); }

  u32 addString(std::string_view text) {
    const u32 offset = strings_.size();
    strings_.insert(strings_.end(), text.begin(), text.end());
    strings_.push_back(0);
    return offset;
  }

  void addContent(const char* name, SectionId id, u64 flags) {
    const u32 type = id == SectionId::Zeroed ? SHT_NOBITS : SHT_PROGBITS;
    sections_.push_back({name, type, flags, image_[id].alignment, image_[id].bytes, image_[id].size});
  }

  void putSymbol(Bytes& out, const Symbol& symbol, bool isSection = false) {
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
    if (!format_.is64Bit) putExtent();
    put(out, binding << 4 | type, 1);
    put(out, STV_DEFAULT, 1);
    put(out, isDefined ? 1 + static_cast<u8>(symbol.section) : SHN_UNDEF, 2);
    if (format_.is64Bit) putExtent();
  }

  void addSymbols() {
    OutputSection table{".symtab", SHT_SYMTAB, 0, wordSize()};
    table.entrySize = format_.is64Bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    table.bytes.resize(table.entrySize);
    for (u8 i = 0; i < isel::kSectionCount && !format_.explicitAddends; ++i) {
      putSymbol(table.bytes, {.section = SectionId{i}, .binding = Symbol::Binding::Local}, true);
    }
    numbers_.resize(image_.symbols.size());
    for (const bool locals : {true, false}) {
      for (std::size_t i = 0; i < image_.symbols.size(); ++i) {
        if ((image_.symbols[i].binding == Symbol::Binding::Local) != locals) continue;
        numbers_[i] = table.bytes.size() / table.entrySize;
        putSymbol(table.bytes, image_.symbols[i]);
      }
      if (locals) table.info = table.bytes.size() / table.entrySize;
    }
    sections_.push_back(std::move(table));
  }

  /// `content` counts the sections after the null one.
  void addRelocations(u32 content, const std::vector<isel::Relocation>& relocations) {
    if (relocations.empty()) return;
    const bool hasAddends = format_.explicitAddends;
    OutputSection table{cat(hasAddends ? ".rela" : ".rel", sections_[1 + content].name),
                        static_cast<u32>(hasAddends ? SHT_RELA : SHT_REL), SHF_INFO_LINK, wordSize()};
    table.link = kSymbolTable;
    table.info = 1 + content;
    table.entrySize = wordSize() * (hasAddends ? 3 : 2);
    for (const isel::Relocation& relocation : relocations) {
      // So that the bytes are those that an assembler would make, local symbols are treated as it does.
      const Symbol& symbol = image_.symbols[relocation.symbol];
      const bool isLocal = symbol.binding == Symbol::Binding::Local;
      u8* place = &sections_[1 + content].bytes[relocation.offset];
      if (isLocal && relocation.type == format_.relativeCall &&
          symbol.section == static_cast<SectionId>(content)) {
        target_.relocate(relocation.type, place, relocation.offset, symbol.offset + relocation.addend);
        continue;
      }
      const u64 number =
          isLocal && !hasAddends ? 1 + static_cast<u8>(symbol.section) : numbers_[relocation.symbol];
      putWord(table.bytes, relocation.offset);
      putWord(table.bytes, number << (format_.is64Bit ? 32 : 8) | relocation.type);
      if (hasAddends) {
        putWord(table.bytes, relocation.addend);
      } else {
        target_.relocate(relocation.type, place, 0, relocation.addend + (isLocal ? symbol.offset : 0));
      }
    }
    sections_.push_back(std::move(table));
  }

  void addHooks(const isel::Hooks& hooks, u32 type) {
    const u32 absolute = format_.is64Bit ? format_.absolute64 : format_.absolute32;
    for (auto entry = hooks.entries.begin(); entry != hooks.entries.end();) {
      const u32 priority = entry->priority;
      std::vector<isel::Relocation> relocations;
      for (; entry != hooks.entries.end() && entry->priority == priority; ++entry)
        relocations.push_back({relocations.size() * wordSize(), absolute, entry->symbol});
      sections_.push_back({hooks.section(priority), type, SHF_ALLOC | SHF_WRITE, wordSize(),
                           Bytes(relocations.size() * wordSize())});
      addRelocations(sections_.size() - 2, relocations);
    }
  }

  void addKernelConfig() {
    OutputSection config{".AMDGPU.config", SHT_PROGBITS};
    for (const isel::KernelInfo& kernel : image_.kernels) {
      for (const auto& pair : kernel.config) {
        for (const u32 word : pair) put(config.bytes, word, 4);
      }
    }
    if (!config.bytes.empty()) sections_.push_back(std::move(config));
  }

  Bytes layOut() {
    std::vector<u32> names;
    names.reserve(sections_.size());
    for (const OutputSection& section : sections_)
      names.push_back(section.name.empty() ? 0 : addString(section.name));
    sections_.back().bytes = strings_;

    const unsigned headerSize = format_.is64Bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    Bytes file(headerSize);
    Bytes headers;
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      const OutputSection& section = sections_[i];
      file.resize(alignUp(file.size(), std::min<u64>(section.alignment, 256)));
      put(headers, names[i], 4);
      put(headers, section.type, 4);
      for (const u64 word :
           {section.flags, u64{0}, i == 0 ? 0 : file.size(), std::max(section.size, section.bytes.size())})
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
    put(header, target_.traits.layout.bigEndian() ? ELFDATA2MSB : ELFDATA2LSB, 1);
    put(header, EV_CURRENT, 1);
    header.resize(EI_NIDENT);
    put(header, ET_REL, 2);
    put(header, format_.machine, 2);
    put(header, EV_CURRENT, 4);
    for (const u64 word : {u64{0}, u64{0}, file.size()}) putWord(header, word);
    put(header, format_.flags, 4);
    const u64 count = sections_.size();
    for (const u64 half : {u64{headerSize}, u64{0}, u64{0}, headers.size() / count, count, count - 1})
      put(header, half, 2);
    std::ranges::copy(header, file.begin());
    file.insert(file.end(), headers.begin(), headers.end());
    return file;
  }

  const isel::Image& image_;
  const isel::Target& target_;
  const isel::ObjectFormat& format_;
  std::vector<OutputSection> sections_;
  Bytes strings_ = Bytes(1);
  std::vector<u32> numbers_;
};

}  // namespace

std::vector<u8> writeElf(const isel::Image& image, const isel::Target& target) {
  return ElfWriter(image, target).write();
}

}  // namespace lockstep::runtime
