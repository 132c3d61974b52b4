#include "sim/objects/offset_table.h"

#include <elf.h>

#include <algorithm>
#include <map>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "targets/object_formats.h"

namespace lockstep::sim::objects {
namespace {

using isel::Relocation;
using isel::SectionId;
using isel::Symbol;

/// A relocation that names a slot, and the one that does the same for an ordinary symbol.
struct SlotUse {
  u16 machine;
  u32 type;
  u32 direct;
};
constexpr SlotUse kSlotUses[] = {{EM_X86_64, R_X86_64_GOTPCREL, R_X86_64_PC32},
                                 {EM_X86_64, R_X86_64_GOTPCRELX, R_X86_64_PC32},
                                 {EM_X86_64, R_X86_64_REX_GOTPCRELX, R_X86_64_PC32},
                                 {EM_AARCH64, R_AARCH64_ADR_GOT_PAGE, R_AARCH64_ADR_PREL_PG_HI21},
                                 {EM_AARCH64, R_AARCH64_LD64_GOT_LO12_NC, R_AARCH64_LDST64_ABS_LO12_NC},
                                 {EM_AARCH64, R_AARCH64_GOT_LD_PREL19, R_AARCH64_LD_PREL_LO19},
                                 {EM_RISCV, R_RISCV_GOT_HI20, R_RISCV_PCREL_HI20},
                                 // Here offsets count from address 0.
                                 {EM_386, R_386_GOT32, R_386_32},
                                 {EM_386, R_386_GOT32X, R_386_32}};
constexpr std::pair<u16, std::array<u32, 2>> kPointers[] = {{EM_X86_64, {0, R_X86_64_64}},
                                                            {EM_AARCH64, {0, R_AARCH64_ABS64}},
                                                            {EM_RISCV, {R_RISCV_32, R_RISCV_64}},
                                                            {EM_386, {R_386_32}},
                                                            {EM_MIPS, {R_MIPS_32, R_MIPS_64}}};

constexpr u32 composed(u32 first, u32 second, u32 third = 0) { return first | second << 8 | third << 16; }

/// It follows the code, so that its distance from any code is known before the image is placed.
class Table {
 public:
  Table(isel::Image& image, const isel::ObjectFormat& format)
      : image_(image),
        format_(format),
        word_(format.is64Bit ? 8 : 4),
        start_(alignUp(image[SectionId::Text].size, 8)) {
    image.symbols.push_back(
        {.section = SectionId::Text, .binding = Symbol::Binding::Local, .offset = start_});
  }

  void build() {
    for (isel::Section& section : image_.sections) {
      if (format_.machine == EM_MIPS) {
        std::erase_if(section.relocations, [&](const Relocation& it) { return settleMips(section, it); });
      }
      for (Relocation& relocation : section.relocations) redirect(relocation);
    }
    isel::Section& text = image_[SectionId::Text];
    if (format_.machine == EM_RISCV) pairHalves(text);
    for (Symbol& symbol : image_.symbols) {
      if (symbol.name == "_GLOBAL_OFFSET_TABLE_") symbol.binding = Symbol::Binding::Weak;
      if (symbol.name == "__gnu_local_gp") symbol = image_.symbols.back();
    }
    if (slots_.empty()) return;
    text.bytes.resize(text.size = start_ + slots_.size() * word_);
    text.alignment = std::max<u64>(text.alignment, 8);
    const u32 type = std::ranges::find(kPointers, format_.machine, [](const auto& it) {
                       return it.first;
                     })->second[word_ / 8];
    for (const auto& [target, offset] : slots_)
      text.relocations.push_back({start_ + offset, type, target.first, target.second});
  }

 private:
  i64 slotFor(u32 symbol, i64 addend = 0) {
    return slots_.try_emplace({symbol, addend}, static_cast<i64>(slots_.size() * word_)).first->second;
  }

  void redirect(Relocation& relocation) {
    for (const SlotUse& use : kSlotUses) {
      if (use.machine == format_.machine && use.type == relocation.type) {
        relocation = {relocation.offset, use.direct, static_cast<u32>(image_.symbols.size() - 1),
                      slotFor(relocation.symbol) + relocation.addend};
        return;
      }
    }
    if (format_.machine == EM_386 && relocation.type == R_386_GOTOFF) relocation.type = R_386_32;
    if (format_.machine == EM_386 && relocation.type == R_386_GOTPC) relocation.type = R_386_PC32;
    if (format_.machine == EM_MIPS && relocation.type == R_MIPS_GOT_OFST) relocation.type = R_MIPS_LO16;
  }

  /// RISC-V's low half names the instruction of its high half.
  void pairHalves(isel::Section& text) const {
    std::map<u64, Relocation> highs;
    for (const Relocation& relocation : text.relocations) {
      if (relocation.type == R_RISCV_PCREL_HI20) highs.emplace(relocation.offset, relocation);
    }
    for (Relocation& low : text.relocations) {
      if (low.type != R_RISCV_PCREL_LO12_I && low.type != R_RISCV_PCREL_LO12_S) continue;
      const auto high = highs.find(image_.symbols[low.symbol].offset);
      if (high == highs.end()) continue;
      low.symbol = high->second.symbol;
      low.addend = high->second.addend + static_cast<i64>(low.offset - high->first);
    }
  }

  /// MIPS counts from a register that holds the table's address. Returns whether the bytes are final now.
  bool settleMips(isel::Section& section, const Relocation& relocation) {
    const Symbol& symbol = image_.symbols[relocation.symbol];
    const i64 place = static_cast<i64>(symbol.offset) + relocation.addend;
    const i64 fromTable = place - static_cast<i64>(start_);
    const auto store = [&](i64 value, unsigned size) {
      const unsigned skipped = size == 2 && format_.isBigEndian ? 2 : 0;
      storeNumber(&section.bytes[relocation.offset + skipped], value, size, format_.isBigEndian);
      return true;
    };
    const auto storeHigh = [&](i64 value) { return store((value + 0x8000) >> 16, 2); };
    const auto storeSlot = [&](i64 addend) {
      const i64 slot = slotFor(relocation.symbol, addend);
      return fitsSigned(slot, 16) && store(slot, 2);
    };
    if (symbol.name == "_gp_disp") {
      const i64 distance = static_cast<i64>(start_ - relocation.offset) + relocation.addend;
      return relocation.type == R_MIPS_HI16 ? storeHigh(distance) : store(distance + 4, 2);
    }
    const bool isCode = symbol.section == SectionId::Text;
    // A guest's sections start at multiples of 64 KiB, so the low half of an address is known.
    const i64 toPage = relocation.addend - signExtend(place, 16);
    switch (relocation.type) {
      case R_MIPS_GOT16: return storeSlot(symbol.binding == Symbol::Binding::Local ? toPage : 0);
      case R_MIPS_GOT_PAGE: return storeSlot(toPage);
      case R_MIPS_CALL16:
      case R_MIPS_GOT_DISP:
      case R_MIPS_GOT_LO16:
      case R_MIPS_CALL_LO16: return storeSlot(relocation.addend);
      case R_MIPS_GOT_HI16:
      case R_MIPS_CALL_HI16: return true;
      case R_MIPS_GPREL32: return isCode && store(fromTable, 4);
      case composed(R_MIPS_GPREL32, R_MIPS_64): return isCode && store(fromTable, 8);
      case composed(R_MIPS_GPREL16, R_MIPS_SUB, R_MIPS_HI16): return isCode && storeHigh(-fromTable);
      case composed(R_MIPS_GPREL16, R_MIPS_SUB, R_MIPS_LO16): return isCode && store(-fromTable, 2);
      default: return false;
    }
  }

  isel::Image& image_;
  const isel::ObjectFormat& format_;
  u64 word_;
  u64 start_;
  std::map<std::pair<u32, i64>, i64> slots_;  // By symbol and addend.
};

}  // namespace

bool belongsToOffsetTable(std::string_view name) {
  return listsWord("_GLOBAL_OFFSET_TABLE_ _gp_disp __gnu_local_gp", name);
}

void addOffsetTable(isel::Image& image, const targets::TargetSpec& target) {
  const isel::ObjectFormat format = targets::objectFormatOf(target);
  Table(image, format).build();
}

}  // namespace lockstep::sim::objects
