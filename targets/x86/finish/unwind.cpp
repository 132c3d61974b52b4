// The formats are those of DWARF's call frame information, the Linux Standard Base's `.eh_frame`, and GCC's
// language-specific data area.
#include "targets/x86/finish/unwind.h"

#include <elf.h>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {
namespace {

using Bytes = std::vector<u8>;
using isel::Piece;
using isel::Reference;

enum FrameOpcode : u8 {
  kAdvance1 = 0x02,
  kAdvance4 = 0x04,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefineFrame = 0x0c,
  kFrameRegister = 0x0d,
  kFrameOffset = 0x0e,
  kAdvance = 0x40,
  kSavedAt = 0x80,
};
enum PointerEncoding : u8 {
  kAbsolute = 0,
  kLeb = 0x01,
  kRelative32 = 0x1b,
  kIndirect = 0x80,
  kOmitted = 0xff
};

constexpr u8 kReturnAddress = 16;
constexpr u8 kMinusEight = 0x78;

u8 dwarfNumber(PhysReg reg) {
  const u8 number = hardwareNumber(reg);
  return number < 8 ? std::array<u8, 8>{0, 2, 1, 3, 7, 6, 4, 5}[number] : number;
}

void appendRelative(Piece& piece, ir::GlobalId global, i64 addend) {
  piece.references.push_back({piece.bytes.size(), R_X86_64_PC32, global, addend});
  appendNumber(piece.bytes, 0, 4, false);
}

void appendAbsolute(Piece& piece, ir::GlobalId global) {
  if (global != kNone) piece.references.push_back({piece.bytes.size(), R_X86_64_64, global});
  appendNumber(piece.bytes, 0, 8, false);
}

/// Pads an entry, and fills in the length that it starts with.
void closeEntry(Bytes& entry) {
  entry.resize(alignUp(entry.size(), 8));
  storeNumber(entry.data(), entry.size() - 4, 4, false);
}

void appendSteps(Bytes& out, const Unwinding& unwinding) {
  u32 place = 0;
  for (const auto& [offset, step] : unwinding.steps) {
    if (const u32 distance = offset - place; distance >= 64) {
      out.push_back(distance < 256 ? kAdvance1 : kAdvance4);
      appendNumber(out, distance, distance < 256 ? 1 : 4, false);
    } else if (distance != 0) {
      out.push_back(kAdvance | distance);
    }
    place = offset;
    switch (step.kind) {
      case FrameStep::Kind::Depth:
        out.push_back(kFrameOffset);
        appendLeb(out, step.bytes);
        break;
      case FrameStep::Kind::Base: out.insert(out.end(), {kFrameRegister, dwarfNumber(step.reg)}); break;
      case FrameStep::Kind::Saved:
        out.push_back(kSavedAt | dwarfNumber(step.reg));
        appendLeb(out, step.bytes / 8);
        break;
      case FrameStep::Kind::Remember: out.push_back(kRememberState); break;
      case FrameStep::Kind::Restore: out.push_back(kRestoreState); break;
    }
  }
}

/// Appends the chain of a pad's clauses, and gives its start, counted from 1. 0 only cleans up.
u64 appendActions(const ir::Handlers::Pad& pad, Bytes& actions, Bytes& filters) {
  if (pad.clauses.empty()) return 0;
  const u64 start = actions.size() + 1;
  for (const ir::Handlers::Clause& clause : pad.clauses) {
    appendSignedLeb(actions, clause.isFilter ? -1 - static_cast<i64>(filters.size()) : i64{clause.types[0]});
    // The distance from this byte to the next record.
    actions.push_back(&clause != &pad.clauses.back() || pad.cleansUp ? 1 : 0);
    if (!clause.isFilter) continue;
    for (const u32 type : clause.types) appendLeb(filters, type);
    filters.push_back(0);
  }
  if (pad.cleansUp) actions.insert(actions.end(), {0, 0});
  return start;
}

void appendHandlers(Piece& pool, const Unwinding& unwinding, const ir::Handlers& handlers, u32 codeSize) {
  Bytes sites;
  Bytes actions;
  Bytes filters;
  // A call outside every range would end the program, so the gaps are listed too.
  u32 covered = 0;
  const auto coverUpTo = [&](u32 end, u32 landing, u64 action) {
    if (end == covered) return;
    for (const u64 number : {u64{covered}, u64{end - covered}, u64{landing}, action})
      appendLeb(sites, number);
    covered = end;
  };
  for (const Unwinding::Site& site : unwinding.sites) {
    coverUpTo(site.start, 0, 0);
    coverUpTo(site.end, site.landing, appendActions(handlers.pads[site.pad], actions, filters));
  }
  coverUpTo(codeSize, 0, 0);

  Bytes tables{kLeb};
  appendLeb(tables, sites.size());
  tables.insert(tables.end(), sites.begin(), sites.end());
  tables.insert(tables.end(), actions.begin(), actions.end());
  pool.bytes.insert(pool.bytes.end(), {kOmitted, kAbsolute});
  appendLeb(pool.bytes, tables.size() + 8 * handlers.types.size());
  pool.bytes.insert(pool.bytes.end(), tables.begin(), tables.end());
  for (std::size_t i = handlers.types.size(); i-- > 0;) appendAbsolute(pool, handlers.types[i]);
  pool.bytes.insert(pool.bytes.end(), filters.begin(), filters.end());
}

}  // namespace

std::string directive(const FrameStep& step) {
  switch (step.kind) {
    case FrameStep::Kind::Depth: return cat(".cfi_def_cfa_offset ", step.bytes);
    case FrameStep::Kind::Base: return cat(".cfi_def_cfa_register ", dwarfNumber(step.reg));
    case FrameStep::Kind::Saved: return cat(".cfi_offset ", dwarfNumber(step.reg), ", -", step.bytes);
    case FrameStep::Kind::Remember: return ".cfi_remember_state";
    default: return ".cfi_restore_state";
  }
}

void writeUnwindTables(const Unwinding& unwinding, const ir::Handlers& handlers, isel::Emission& emission) {
  Piece& common = emission.commonFrame;
  Piece& frame = emission.frame;
  frame.bytes.reserve(32 + 3 * unwinding.steps.size());
  frame.bytes.resize(8);
  appendRelative(frame, emission.function, 0);
  appendNumber(frame.bytes, emission.code.bytes.size(), 4, false);
  std::string opening;

  if (unwinding.sites.empty()) {
    common.bytes = {0, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, kMinusEight, kReturnAddress, 1, kRelative32};
    frame.bytes.push_back(0);
  } else {
    Piece& pool = emission.pool;
    pool.alignment = std::max<u64>(pool.alignment, 8);
    pool.bytes.resize(alignUp(pool.bytes.size(), 8));
    const i64 personality = pool.bytes.size();
    appendAbsolute(pool, handlers.personality);
    const i64 table = pool.bytes.size();
    appendHandlers(pool, unwinding, handlers, emission.code.bytes.size());

    common.bytes = {0, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'P', 'L', 'R', 0, 1, kMinusEight, kReturnAddress, 7};
    common.bytes.push_back(kIndirect | kRelative32);
    appendRelative(common, Reference::kOwnPool, personality);
    common.bytes.insert(common.bytes.end(), {kRelative32, kRelative32});
    frame.bytes.push_back(4);
    appendRelative(frame, Reference::kOwnPool, table);
    const auto inPool = [&](i64 offset) {
      return emission.spell({.kind = Operand::Kind::Pool, .value = offset});
    };
    if (emission.wantsText) {
      opening = cat("\t.set ", inPool(0), "_lsda, ", inPool(table), "\n\t.set ", inPool(0), "_personality, ",
                    inPool(personality), "\n\t.cfi_personality ", kIndirect | kRelative32, ", ", inPool(0),
                    "_personality\n\t.cfi_lsda ", u32{kRelative32}, ", ", inPool(0), "_lsda\n");
    }
  }
  common.bytes.insert(common.bytes.end(), {kDefineFrame, dwarfNumber(Rsp), 8, kSavedAt | kReturnAddress, 1});
  closeEntry(common.bytes);
  appendSteps(frame.bytes, unwinding);
  closeEntry(frame.bytes);
  if (emission.wantsText)
    emission.text = cat("\t.cfi_startproc\n", opening, emission.text, "\t.cfi_endproc\n");
}

}  // namespace lockstep::targets::x86
