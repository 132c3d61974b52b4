#include "runtime/elf/elf_writer.h"

#include <elf.h>

#include <algorithm>

#include "jit/support/strings.h"
#include "runtime/elf/code_object.h"
#include "runtime/elf/elf_file.h"

namespace lockstep::runtime {
namespace {

using isel::Symbol;
using Bytes = std::vector<u8>;

class ElfWriter {
 public:
  ElfWriter(const isel::Image& image, const isel::ObjectFormat& format) : image_(image), format_(format) {}

  Bytes write() {
    numbers_ = file_.addImage(image_);
    for (u32 i = 0; i < isel::kSectionCount; ++i) addRelocations(1 + i, image_.sections[i].relocations);
    for (u32 i = 0; i < image_.named.size(); ++i)
      addRelocations(file_.indexOf(isel::Image::namedId(i)), image_.named[i].relocations);
    addHooks(image_.constructors, SHT_INIT_ARRAY);
    addHooks(image_.destructors, SHT_FINI_ARRAY);
    if (!image_.frames.bytes.empty()) {
      sections_.push_back(
          {".eh_frame", SHT_X86_64_UNWIND, SHF_ALLOC, image_.frames.alignment, image_.frames.bytes});
      addRelocations(sections_.size() - 1, image_.frames.relocations);
    }
    addKernelConfig();
    sections_.push_back({".note.GNU-stack", SHT_PROGBITS});
    return file_.finish();
  }

 private:
  void addRelocations(u32 content, const std::vector<isel::Relocation>& relocations) {
    if (relocations.empty()) return;
    const bool hasAddends = format_.explicitAddends;
    ElfFile::Section table{cat(hasAddends ? ".rela" : ".rel", sections_[content].name),
                           static_cast<u32>(hasAddends ? SHT_RELA : SHT_REL), SHF_INFO_LINK,
                           file_.wordSize()};
    table.link = ElfFile::kSymbolTable;
    table.info = content;
    table.entrySize = file_.wordSize() * (hasAddends ? 3 : 2);
    for (const isel::Relocation& relocation : relocations) {
      // So that the bytes are those that an assembler would make, local symbols are treated as it does.
      const Symbol& symbol = image_.symbols[relocation.symbol];
      const bool isLocal =
          symbol.binding == Symbol::Binding::Local && !symbol.isThreadLocal && !symbol.isIfunc;
      u8* place = &sections_[content].bytes[relocation.offset];
      if (isLocal && relocation.type == format_.relativeCall && file_.indexOf(symbol.section) == content) {
        format_.relocate(relocation.type, place, relocation.offset, symbol.offset + relocation.addend);
        continue;
      }
      const u64 number =
          isLocal && !hasAddends ? ElfFile::symbolOf(symbol.section) : numbers_[relocation.symbol];
      file_.putWord(table.bytes, relocation.offset);
      file_.putWord(table.bytes, number << (format_.is64Bit ? 32 : 8) | relocation.type);
      if (hasAddends) {
        file_.putWord(table.bytes, relocation.addend);
      } else {
        format_.relocate(relocation.type, place, 0, relocation.addend + (isLocal ? symbol.offset : 0));
      }
    }
    sections_.push_back(std::move(table));
    file_.joinGroupOf(content);
  }

  void addHooks(const isel::Hooks& hooks, u32 type) {
    const u32 absolute = format_.is64Bit ? format_.absolute64 : format_.absolute32;
    for (auto entry = hooks.entries.begin(); entry != hooks.entries.end();) {
      const u32 priority = entry->priority;
      std::vector<isel::Relocation> relocations;
      for (; entry != hooks.entries.end() && entry->priority == priority; ++entry)
        relocations.push_back({relocations.size() * file_.wordSize(), absolute, entry->symbol});
      sections_.push_back({hooks.section(priority), type, SHF_ALLOC | SHF_WRITE, file_.wordSize(),
                           Bytes(relocations.size() * file_.wordSize())});
      addRelocations(sections_.size() - 1, relocations);
    }
  }

  void addKernelConfig() {
    ElfFile::Section config{".AMDGPU.config", SHT_PROGBITS};
    for (const isel::KernelInfo& kernel : image_.kernels) {
      for (const auto& pair : kernel.config) {
        for (const u32 word : pair) file_.put(config.bytes, word, 4);
      }
    }
    if (!config.bytes.empty()) sections_.push_back(std::move(config));
  }

  const isel::Image& image_;
  const isel::ObjectFormat& format_;
  ElfFile file_{format_, true};
  std::vector<ElfFile::Section>& sections_ = file_.sections;
  std::vector<u32> numbers_;
};

}  // namespace

std::vector<u8> writeElf(const isel::Image& image, const isel::ObjectFormat& format) {
  return isCodeObject(image) ? writeCodeObject(image, format) : ElfWriter(image, format).write();
}

}  // namespace lockstep::runtime
