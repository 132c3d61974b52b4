#include "sim/unicorn/library.h"

#include <dlfcn.h>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/unicorn/unicorn.h"

namespace lockstep::sim::unicorn {
namespace {

void* openLibrary() { return dlopen(cat("libunicorn.so.", UC_API_MAJOR).c_str(), RTLD_LAZY); }

}  // namespace

void preload() { openLibrary(); }

void* findInLibrary(const char* name) {
  void* library = openLibrary();
  void* function = library ? dlsym(library, name) : nullptr;
  if (!function) internalError(cat("SPARC and MIPS need Unicorn: ", dlerror()));
  return function;
}

}  // namespace lockstep::sim::unicorn
