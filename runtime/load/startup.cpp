#include "runtime/load/startup.h"

#include <algorithm>

#include "jit/ir/sections.h"
#include "jit/library/library.h"
#include "jit/support/strings.h"

namespace lockstep::runtime {
namespace {

/// A start file or a loader finds these sections, and calls what they list or hold.
constexpr std::pair<std::string_view, std::string_view> kSectionsOfStartFiles[] = {
    {"__minfo", "D's start file"},
    {"swift5_type_metadata", "Swift's start file"},
    {"swift5_protocol_conformances", "Swift's start file"},
    {"__llvm_prf_data", "the profile library"},
    {".init", "the C library's start file"},
    {".fini", "the C library's start file"},
};

constexpr std::string_view kAllocators[] = {"malloc",   "free",          "calloc",        "realloc",
                                            "memalign", "aligned_alloc", "posix_memalign"};
/// C++'s global `new` and `delete`, for objects and for arrays.
constexpr std::string_view kOperatorStems[] = {"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv"};
/// The placement forms cannot be replaced.
constexpr std::string_view kPlacementForms[] = {"_ZnwmPv", "_ZnamPv", "_ZdlPvS_", "_ZdaPvS_"};

/// These neither allocate nor free.
constexpr std::string_view kPureImports[] = {
    "abort",  "exit",   "_exit",  "memcpy", "memmove", "memset", "memcmp",
    "bcmp",   "memchr", "strlen", "strcmp", "strncmp", "strcpy", "strncpy",
    "strchr", "read",   "write",  "mmap",   "munmap",  "sbrk",   "__errno_location"};

bool isOperator(std::string_view name) {
  return std::ranges::count(kPlacementForms, name) == 0 &&
         std::ranges::any_of(kOperatorStems, [&](std::string_view stem) { return name.starts_with(stem); });
}

/// The library's data and its exceptions use `malloc` or nothing. Any other part of it may use `new`.
bool mayUseOperators(std::string_view import) {
  return import.starts_with("_Z") && !import.starts_with("_ZT") &&
         import.find("__throw_") == std::string_view::npos && import != "_ZSt9terminatev" &&
         !import.starts_with("_ZNSt8ios_base4Init");
}

Error refusalAt(const ir::Module& module, const ir::Global& global, std::string cause) {
  return errorAt(module, global, {Error::Kind::Unsupported, std::move(cause)});
}

}  // namespace

Error errorAt(const ir::Module& module, const ir::Global& global, Error error) {
  error.file = module.fileName;
  error.line = global.line;
  error.column = global.line != 0 ? 1 : 0;
  return error;
}

std::optional<Error> startupError(const ir::Module& module, const isel::Image& image) {
  for (const isel::Refusal& refusal : image.refusals) {
    const ir::GlobalId id = module.find(refusal.name);
    if (id != kNone && hookKindOf(module.globals[id])) return refusal.describe();
  }
  for (const ir::Global& global : module.globals) {
    if (global.section.empty() || !global.defined) continue;
    for (const auto& [section, reader] : kSectionsOfStartFiles) {
      if (global.section == section)
        return refusalAt(
            module, global,
            cat('@', global.name, " is in the section ", section, ", which only ", reader, " reads"));
    }
  }
  return std::nullopt;
}

bool isAllocator(std::string_view name) {
  return std::ranges::count(kAllocators, name) != 0 || isOperator(name);
}

std::optional<Error> allocatorError(const ir::Module& module, bool bindsOperators) {
  for (const ir::Global& own : module.globals) {
    const bool isC = std::ranges::count(kAllocators, own.name) != 0;
    if (!own.defined || own.isLocal() || own.linkage == ir::Linkage::AvailableExternally ||
        (!isC && (bindsOperators || !isOperator(own.name))))
      continue;
    for (const ir::Global& import : module.globals) {
      if (import.defined || import.kind != ir::Global::Kind::Function) continue;
      const bool mayAllocate =
          isC ? std::ranges::count(kPureImports, import.name) == 0 && library::maths(import.name, 64) == kNone
              : mayUseOperators(import.name);
      if (!mayAllocate) continue;
      return refusalAt(module, own,
                       cat("the program defines @", own.name, ", which the library's @", import.name,
                           " would not call; compile it to an object and link that"));
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::runtime
