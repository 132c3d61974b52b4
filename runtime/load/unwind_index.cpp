// libgcc before version 13 walks all registered tables for each frame of each throw, and no version lets a
// table change while a thread may be reading it. A shared object's `.eh_frame_hdr` has neither fault.
//
// So an empty object is loaded, whose header lies in memory that we write. Its sorted table has one row for
// each granule of code. A row's address always lies in the range that owns its granule, so rewriting one
// range's rows never turns a search for another's aside.
#include "runtime/load/unwind_index.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "jit/support/strings.h"
#include "runtime/load/code_memory.h"

namespace lockstep::runtime {
namespace {

struct Row {
  i32 function;  // Both count from the table's header.
  i32 entry;
};

/// One page of the file, and then zeros.
struct EmptyObject {
  EmptyObject(u64 tableBytes, u64 size) {
    const auto segment = [](u32 type, u32 flags, u64 place, u64 fileBytes, u64 bytes) {
      return Elf64_Phdr{type, flags, place, place, place, fileBytes, bytes, type == PT_LOAD ? kPageSize : 8};
    };
    segments = {
        segment(PT_LOAD, PF_R | PF_W, 0, sizeof *this, sizeof *this),
        segment(PT_LOAD, PF_R, kPageSize, 0, tableBytes + size),
        segment(PT_DYNAMIC, PF_R | PF_W, offsetof(EmptyObject, dynamic), sizeof dynamic, sizeof dynamic),
        segment(PT_GNU_EH_FRAME, PF_R, kPageSize, 0, tableBytes),
        segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, 0)};
    dynamic = {{{DT_SYMTAB, {offsetof(EmptyObject, symbol)}},
                {DT_SYMENT, {sizeof symbol}},
                {DT_STRTAB, {offsetof(EmptyObject, names)}},
                {DT_STRSZ, {sizeof names}}}};
  }

  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_DYN,
                    .e_machine = EM_X86_64,
                    .e_version = EV_CURRENT,
                    .e_phoff = sizeof(Elf64_Ehdr),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_phnum = 5};
  std::array<Elf64_Phdr, 5> segments{};
  std::array<Elf64_Dyn, 5> dynamic{};
  Elf64_Sym symbol{};
  u64 names = 0;
  // An `.eh_frame` for the rows that have no function.
  std::array<u8, 16> common{12, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16};
  std::array<u8, 24> noFunction{20, 0, 0, 0, 20};
  u64 endMark = 0;
};

/// The object's address, or 0.
u64 load(const EmptyObject& object) {
  const int file = memfd_create("lockstep", MFD_CLOEXEC);
  if (file < 0) return 0;
  // A debugger opens this name too, so it must not say `self`, and the file stays open.
  const std::string path = cat("/proc/", getpid(), "/fd/", file);
  // An application that closes every file can make the name one that is loaded already.
  const bool isReady =
      write(file, &object, sizeof object) == sizeof object && !dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* handle = isReady ? dlopen(path.c_str(), RTLD_LAZY) : nullptr;
  link_map* loaded = nullptr;
  if (handle && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0) return loaded->l_addr;
  close(file);
  return 0;
}

}  // namespace

/// The start of `.eh_frame_hdr`, as the Linux Standard Base lays it out.
struct UnwindIndex::Table {
  Row* rows() { return reinterpret_cast<Row*>(this + 1); }

  std::array<u8, 4> encodings{1, 0x1b, 0x03, 0x3b};
  i32 frames = 0;
  u32 count = 0;
};

std::optional<UnwindIndex> UnwindIndex::reserve(u64 size, u64 codeBytes) {
  const u64 tableBytes = alignUp(sizeof(Table) + codeBytes / kGranule * sizeof(Row), kPageSize);
  const u64 object = load(EmptyObject(tableBytes, size));
  void* table = std::bit_cast<void*>(object + kPageSize);
  if (object == 0 || mprotect(table, tableBytes, PROT_READ | PROT_WRITE) != 0) return std::nullopt;
  UnwindIndex index;
  index.table_ = new (table)
      Table{.frames = static_cast<i32>(offsetof(EmptyObject, endMark) - kPageSize - offsetof(Table, frames))};
  index.start_ = object + kPageSize + tableBytes;
  index.noFunction_ = object + offsetof(EmptyObject, noFunction);
  return index;
}

void UnwindIndex::describe(AddressRange code, std::span<const u8> frames) {
  const auto row = [header = std::bit_cast<u64>(table_)](u64 function, u64 entry) {
    return Row{static_cast<i32>(function - header), static_cast<i32>(entry - header)};
  };
  const u32 first = (code.start - start_) / kGranule;
  const std::span rows(table_->rows() + first, code.size / kGranule);
  if (frames.empty()) {
    for (u64 i = 0; i < rows.size(); ++i) rows[i] = row(code.start + i * kGranule, noFunction_);
  } else {
    auto next = rows.begin();
    *next++ = row(code.start, noFunction_);
    forEachFrameEntry(frames, [&](const u8* entry) {
      const i32 distance = static_cast<i32>(loadNumber(entry + 8, 4, false));
      *next++ = row(std::bit_cast<u64>(entry + 8) + distance, std::bit_cast<u64>(entry));
    });
    std::ranges::sort(rows.begin() + 1, next, {}, &Row::function);
    std::fill(next, rows.end(), next[-1]);
  }
  std::atomic_ref(table_->count).store(std::max<u32>(table_->count, first + rows.size()));
}

}  // namespace lockstep::runtime
