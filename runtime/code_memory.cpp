#include "runtime/code_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <system_error>

#include "jit/support/strings.h"

namespace lockstep::runtime {
namespace {

/// A mapping this small is written whole, and its pages cost less at once than by faults.
constexpr u64 kMaxPopulatedBytes = 16 * kPageSize;

Error systemError(std::string_view action) {
  return {Error::Kind::System,
          cat("cannot ", action, " memory for code: ", std::generic_category().message(errno))};
}

std::optional<Error> protect(u64 address, u64 size, int protection) {
  if (size == 0 || mprotect(std::bit_cast<void*>(address), size, protection) == 0) return std::nullopt;
  return systemError("protect");
}

}  // namespace

void CodeMemory::Unmap::operator()(u8* start) const {
  if (size != 0) munmap(start, size);
}

Result<CodeMemory> CodeMemory::map(u64 size, u64 spare) {
  const int populate = spare == 0 && size <= kMaxPopulatedBytes ? MAP_POPULATE : 0;
  void* start = mmap(nullptr, size + spare, spare == 0 ? PROT_READ | PROT_WRITE : PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | populate, -1, 0);
  if (start == MAP_FAILED) return systemError("map");
  CodeMemory memory;
  memory.mapping_ = {static_cast<u8*>(start), Unmap{size + spare}};
  memory.next_ = std::bit_cast<u64>(start) + size;
  if (auto error = protect(std::bit_cast<u64>(start), spare != 0 ? size : 0, PROT_READ | PROT_WRITE))
    return *error;
  return memory;
}

std::optional<Error> CodeMemory::makeExecutable(u64 address, u64 size) {
  return protect(address, size, PROT_READ | PROT_EXEC);
}

std::optional<Error> CodeMemory::makeReadOnly(u64 address, u64 size) {
  return protect(address, size, PROT_READ);
}

// A longer copy of the last page is made elsewhere, and then takes its place in one step.
std::optional<Error> CodeMemory::append(std::span<const u8> code) {
  const u64 kept = next_ % kPageSize;
  u8* page = std::bit_cast<u8*>(next_ - kept);
  const u64 length = alignUp(kept + code.size(), kPageSize);
  if (length > static_cast<u64>(start() + size() - page))
    return Error(Error::Kind::System, "the addresses set aside for the module's code are used up");
  Result<CodeMemory> copy = map(length, 0);
  if (!copy) return copy.error();
  std::ranges::copy(code, std::copy_n(page, kept, copy->start()));
  if (auto error = makeExecutable(std::bit_cast<u64>(copy->start()), length)) return error;
  if (mremap(copy->start(), length, length, MREMAP_MAYMOVE | MREMAP_FIXED, page) == MAP_FAILED)
    return systemError("move");
  copy->mapping_.get_deleter().size = 0;
  next_ += code.size();
  return std::nullopt;
}

}  // namespace lockstep::runtime
