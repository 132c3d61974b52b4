#pragma once

#include <span>

#include "isel/image/image.h"
#include "sim/wave/debug_info.h"

namespace lockstep::sim::objects {

/// Another compiler's ELF file, relocatable or linked.
struct Object {
  /// What the image does not say of a symbol.
  struct RawSymbol {
    u8 type = 0;
    u16 section = 0;
    u64 value = 0;
    bool isProtected = false;
  };
  /// A section that is not loaded, such as debugging information. Its relocations name the image's symbols.
  struct Extra {
    std::string name;
    isel::Section section;
    u32 index = 0;  ///< Among the file's sections.
  };
  struct Note {
    std::string owner;
    u32 type = 0;
    std::vector<u8> bytes;
  };

  const isel::Section* extra(std::string_view name) const;

  u16 machine = 0;
  u32 flags = 0;
  u8 osAbi = 0;
  u8 abiVersion = 0;
  bool is64Bit = false;
  bool isBigEndian = false;
  /// Symbol 0 is the address from which a linked file's addresses count. Relocations without a symbol use it.
  isel::Image image;
  std::vector<RawSymbol> rawSymbols;  ///< As long as the image's symbols.
  std::vector<Extra> extras;
  std::vector<Note> notes;
  wave::DebugInfo debug;  ///< Empty until `readLines`.
};

bool isElf(std::string_view bytes);

/// `file` is for messages. The image is safe to link: each symbol and relocation lies inside its section.
Result<Object> readObject(std::string_view bytes, const std::string& file);

/// Gives up on a damaged file, by throwing a Failure.
[[noreturn]] void damaged(std::string cause);

}  // namespace lockstep::sim::objects
