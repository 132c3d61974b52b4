#include "tools/cli/run/interposition.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "jit/support/failure.h"
#include "runtime/load/startup.h"

namespace lockstep::cli {
namespace {

bool isOneDefinition(const ir::Global& global) {
  return global.linkage == ir::Linkage::LinkOnceOdr || global.linkage == ir::Linkage::WeakOdr;
}

/// Calls `visit` with each dynamic relocation of a loaded library, and the name of its symbol.
template <class Visit>
void forEachReference(const link_map& library, const Visit& visit) {
  std::map<i64, u64> tags;
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    tags[entry->d_tag] = entry->d_un.d_val;
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(tags[DT_SYMTAB]);
  const auto* names = std::bit_cast<const char*>(tags[DT_STRTAB]);
  for (const auto& [start, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
    for (const Elf64_Rela& relocation :
         std::span(std::bit_cast<const Elf64_Rela*>(tags[start]), tags[size] / sizeof(Elf64_Rela))) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_name != 0 && ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT)
        visit(relocation, names + symbol.st_name);
    }
  }
}

u64& writable(u64 place) {
  const u64 page = getpagesize();
  if (mprotect(std::bit_cast<void*>(place / page * page), place % page + sizeof(u64),
               PROT_READ | PROT_WRITE) != 0)
    systemError("cannot bind a library to the program's symbols");
  return *std::bit_cast<u64*>(place);
}

bool isOperator(std::string_view name) { return name.starts_with("_Z") && runtime::isAllocator(name); }

struct OperatorSlot {
  u64* place;
  u64 programs;
  u64 own = *place;
};

std::vector<OperatorSlot>& operatorSlots() {
  static auto* const slots = new std::vector<OperatorSlot>;
  return *slots;
}

/// Lockstep allocates while the program runs, as for thread-local variables, and the library's sized `delete`
/// would pass that memory on to the program's.
void keepOwnDeletes(const link_map& command) {
  forEachReference(command, [&](const Elf64_Rela& relocation, std::string_view name) {
    if (isOperator(name) && name.starts_with("_Zd"))
      writable(command.l_addr + relocation.r_offset) = std::bit_cast<u64>(&std::free);
  });
}

}  // namespace

void shareInlineVariables(ir::Module& module, const runtime::Host& host) {
  for (ir::Global& global : module.globals) {
    if (global.kind == ir::Global::Kind::Variable && !global.constant && isOneDefinition(global) &&
        global.visibility == ir::Visibility::Default && host.resolve(global.name) != nullptr) {
      global.linkage = ir::Linkage::AvailableExternally;
      global.comdat.clear();
    }
  }
}

void interpose(const ir::Module& module, const runtime::LoadedModule& loaded, std::size_t ownLibraries,
               runtime::LazyModule* lazy) {
  std::map<std::string_view, u32> exported;
  for (u32 i = 0; i < loaded.image.symbols.size(); ++i) {
    const ir::GlobalId id = module.find(loaded.image.symbols[i].name);
    if (id == kNone || loaded.image.symbols[i].section == isel::SectionId::Undefined) continue;
    // Any copy of an inline function will do, and the libraries have allocated with their own `malloc`.
    const ir::Global& global = module.globals[id];
    if (!global.isLocal() && global.visibility != ir::Visibility::Hidden && !isOneDefinition(global) &&
        global.linkage != ir::Linkage::AvailableExternally &&
        (!runtime::isAllocator(global.name) || isOperator(global.name)))
      exported.emplace(global.name, i);
  }
  // The first is this command itself.
  std::size_t position = 1;
  for (const link_map* library = _r_debug.r_map->l_next; library != nullptr;
       library = library->l_next, ++position) {
    forEachReference(*library, [&](const Elf64_Rela& relocation, std::string_view name) {
      const auto own = exported.find(name);
      if (own == exported.end()) return;
      const u32 type = ELF64_R_TYPE(relocation.r_info);
      // The constructors of a library from `--load` may have allocated already.
      if (loaded.image.symbols[own->second].isThreadLocal || (isOperator(name) && position >= ownLibraries) ||
          (type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT && type != R_X86_64_64)) {
        throwError(runtime::errorAt(
            module, module.globals[module.find(name)],
            {Error::Kind::Unsupported, cat("the program defines @", name, ", which ", library->l_name,
                                           " would not use; compile it to an object and link that")}));
      }
      if (std::vector<std::string> imports; lazy != nullptr) {
        if (std::optional<Error> error = lazy->compileAllFrom(name, imports)) throwError(*error);
      }
      u64& slot = writable(library->l_addr + relocation.r_offset);
      const u64 address = std::bit_cast<u64>(loaded.native->addressOf(own->second)) + relocation.r_addend;
      if (isOperator(name)) {
        operatorSlots().push_back({&slot, address});
      } else {
        slot = address;
      }
    });
  }
  if (!operatorSlots().empty()) keepOwnDeletes(*_r_debug.r_map);
}

std::size_t countLibraries() {
  std::size_t count = 0;
  for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) ++count;
  return count;
}

bool replacesOperators(const ir::Module& module) {
  return std::ranges::any_of(module.globals,
                             [](const ir::Global& it) { return it.defined && isOperator(it.name); });
}

void useProgramsOperators() {
  for (const OperatorSlot& slot : operatorSlots()) *slot.place = slot.programs;
  std::atexit(useOwnOperators);
}

void useOwnOperators() {
  for (const OperatorSlot& slot : operatorSlots()) *slot.place = slot.own;
}

}  // namespace lockstep::cli
