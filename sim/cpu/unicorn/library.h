#pragma once

#include <unicorn/unicorn.h>

// Loading Unicorn takes as long as compiling thousands of instructions, so it waits for the first call.
// Within this namespace, the names below hide the library's own.
namespace lockstep::sim::unicorn {

/// Throws a Failure if the library is not installed.
void* findInLibrary(const char* name);

// uc_ctl takes values outside the range of its enumeration.
#define LOCKSTEP_FROM_UNICORN(name)                                                         \
  inline constexpr auto name = [](auto... arguments) __attribute__((no_sanitize("enum"))) { \
    static const auto function = reinterpret_cast<decltype(&::name)>(findInLibrary(#name)); \
    return function(arguments...);                                                          \
  };
LOCKSTEP_FROM_UNICORN(uc_close)
LOCKSTEP_FROM_UNICORN(uc_context_alloc)
LOCKSTEP_FROM_UNICORN(uc_context_free)
LOCKSTEP_FROM_UNICORN(uc_context_restore)
LOCKSTEP_FROM_UNICORN(uc_context_save)
LOCKSTEP_FROM_UNICORN(uc_context_size)
LOCKSTEP_FROM_UNICORN(uc_ctl)
LOCKSTEP_FROM_UNICORN(uc_emu_start)
LOCKSTEP_FROM_UNICORN(uc_emu_stop)
LOCKSTEP_FROM_UNICORN(uc_hook_add)
LOCKSTEP_FROM_UNICORN(uc_mem_map_ptr)
LOCKSTEP_FROM_UNICORN(uc_mem_unmap)
LOCKSTEP_FROM_UNICORN(uc_open)
LOCKSTEP_FROM_UNICORN(uc_reg_read)
LOCKSTEP_FROM_UNICORN(uc_reg_write)
LOCKSTEP_FROM_UNICORN(uc_strerror)
#undef LOCKSTEP_FROM_UNICORN

}  // namespace lockstep::sim::unicorn
