#pragma once

#include <span>
#include <string>
#include <vector>

#include "isel/image.h"
#include "isel/target.h"

namespace lockstep::runtime {

/// The container of a relocatable ELF file: its header, section table and names.
class ElfFile {
 public:
  using Bytes = std::vector<u8>;

  struct Section {
    std::string name;
    u32 type = 0;
    u64 flags = 0;
    u64 alignment = 1;
    Bytes bytes;
    u64 size = 0;  ///< Of a section without bytes.
    u32 link = 0;
    u32 info = 0;
    u64 entrySize = 0;
    u64 address = 0;
  };

  explicit ElfFile(const isel::Target& target) : target_(target) {}

  unsigned wordSize() const { return target_.format.is64Bit ? 8 : 4; }
  void put(Bytes& out, u64 value, unsigned size) const;
  void putWord(Bytes& out, u64 value) const { put(out, value, wordSize()); }

  /// Adds the image's sections, which must come first, and then its symbol table. Gives each symbol's number.
  std::vector<u32> addImage(const isel::Image& image);
  static constexpr u32 kSymbolTable = 1 + isel::kSectionCount;

  /// Adds the string table, and gives the whole file.
  Bytes finish();

  std::vector<Section> sections = std::vector<Section>(1);

 private:
  u32 addString(std::string_view text);
  void putSymbol(Bytes& out, const isel::Symbol& symbol, bool isSection = false);

  const isel::Target& target_;
  Bytes strings_ = Bytes(1);
};

}  // namespace lockstep::runtime
