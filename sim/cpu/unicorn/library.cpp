#include "sim/cpu/unicorn/library.h"

#include <dlfcn.h>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/cpu/unicorn/unicorn.h"

namespace lockstep::sim::unicorn {
namespace {

void* openLibrary() { return dlopen(cat("libunicorn.so.", UC_API_MAJOR).c_str(), RTLD_LAZY); }

}  // namespace

std::optional<Error> preload() {
  void* library = openLibrary();
  if (library && dlsym(library, "uc_ctl")) return {};
  return Error(Error::Kind::System, cat("SPARC and MIPS need Unicorn, or --engine qemu: ", dlerror()));
}

void* findInLibrary(const char* name) {
  if (std::optional<Error> error = preload()) throwError(*std::move(error));
  void* function = dlsym(openLibrary(), name);
  if (!function) throwError(Error(Error::Kind::System, cat("this Unicorn lacks ", name)));
  return function;
}

}  // namespace lockstep::sim::unicorn
