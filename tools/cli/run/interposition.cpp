#include "tools/cli/run/interposition.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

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

void overwrite(u64 place, u64 value) {
  const u64 page = getpagesize();
  if (mprotect(std::bit_cast<void*>(place / page * page), place % page + sizeof value,
               PROT_READ | PROT_WRITE) != 0)
    systemError("cannot bind a library to the program's symbols");
  *std::bit_cast<u64*>(place) = value;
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

void interpose(const ir::Module& module, const runtime::LoadedModule& loaded, runtime::LazyModule* lazy) {
  std::map<std::string_view, u32> exported;
  for (u32 i = 0; i < loaded.image.symbols.size(); ++i) {
    const ir::GlobalId id = module.find(loaded.image.symbols[i].name);
    if (id == kNone || loaded.image.symbols[i].section == isel::SectionId::Undefined) continue;
    // Any copy of an inline function will do, and the libraries have allocated with their own routines.
    const ir::Global& global = module.globals[id];
    if (!global.isLocal() && global.visibility != ir::Visibility::Hidden && !isOneDefinition(global) &&
        global.linkage != ir::Linkage::AvailableExternally && !runtime::isAllocator(global.name))
      exported.emplace(global.name, i);
  }
  // The first is this command itself.
  for (const link_map* library = _r_debug.r_map->l_next; library != nullptr; library = library->l_next) {
    forEachReference(*library, [&](const Elf64_Rela& relocation, std::string_view name) {
      const auto own = exported.find(name);
      if (own == exported.end()) return;
      const u32 type = ELF64_R_TYPE(relocation.r_info);
      if (loaded.image.symbols[own->second].isThreadLocal ||
          (type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT && type != R_X86_64_64)) {
        throwError(runtime::errorAt(
            module, module.globals[module.find(name)],
            {Error::Kind::Unsupported, cat("the program defines @", name, ", which ", library->l_name,
                                           " would not use; compile it to an object and link that")}));
      }
      if (std::vector<std::string> imports; lazy != nullptr) {
        if (std::optional<Error> error = lazy->compileAllFrom(name, imports)) throwError(*error);
      }
      overwrite(library->l_addr + relocation.r_offset,
                std::bit_cast<u64>(loaded.native->addressOf(own->second)) + relocation.r_addend);
    });
  }
}

}  // namespace lockstep::cli
