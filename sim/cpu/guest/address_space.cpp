#include "sim/cpu/guest/address_space.h"

#include <sys/mman.h>

#include "jit/support/strings.h"

namespace lockstep::sim::guest {
namespace {

constexpr u64 kOwnWork = u64{192} << 20;

}  // namespace

bool hasAddressSpace(u64 bytes) {
  void* start =
      mmap(nullptr, bytes + kOwnWork, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED && munmap(start, bytes + kOwnWork) == 0;
}

std::optional<Error> checkAddressSpace(u64 bytes, std::string_view user) {
  if (hasAddressSpace(bytes)) return std::nullopt;
  return Error(
      Error::Kind::System,
      cat("the address space is too small for ", user, ", which reserves ", (bytes + kOwnWork) >> 20,
          " MiB of virtual memory to run SPARC and MIPS code; raise the limit (ulimit -v), or choose "
          "other targets"));
}

}  // namespace lockstep::sim::guest
