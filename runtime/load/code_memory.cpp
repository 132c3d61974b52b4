#include "runtime/load/code_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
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

void* mapPages(u64 size, int protection, bool populates) {
  return mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | (populates ? MAP_POPULATE : 0), -1, 0);
}

/// A fresh, writable page. Mapping one takes a seventh of a small module's compile time, so they are mapped
/// in batches, which grow from one page. No lock guards the stock, since a fork could leave that locked.
void* takePage() {
  static std::atomic<u64> stock;  // The address of the unused pages, plus their number.
  static std::atomic<u64> batchBytes = kPageSize;
  u64 seen = stock;
  while (seen % kPageSize != 0) {
    const u64 count = seen % kPageSize;
    if (stock.compare_exchange_weak(seen, seen - 1))
      return std::bit_cast<void*>(seen - count + (count - 1) * kPageSize);
  }
  const u64 bytes = batchBytes;
  batchBytes = std::min(2 * bytes, kMaxPopulatedBytes);
  void* batch = mapPages(bytes, PROT_READ | PROT_WRITE, true);
  if (batch == MAP_FAILED || bytes == kPageSize) return batch;
  const u64 rest = bytes - kPageSize;
  if (!stock.compare_exchange_strong(seen, std::bit_cast<u64>(batch) + rest / kPageSize)) munmap(batch, rest);
  return static_cast<u8*>(batch) + rest;
}

}  // namespace

void CodeMemory::Unmap::operator()(u8* start) const {
  if (size != 0) munmap(start, size);
}

Result<CodeMemory> CodeMemory::map(u64 size, bool isLow) {
  void* start =
      isLow ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0)
      : size == kPageSize ? takePage()
                          : mapPages(size, PROT_READ | PROT_WRITE, size <= kMaxPopulatedBytes);
  if (start == MAP_FAILED) return systemError("map");
  CodeMemory memory;
  memory.mapping_ = {static_cast<u8*>(start), Unmap{size}};
  return memory;
}

std::optional<Error> CodeMemory::replaceCode(u64 address) && {
  if (auto error = makeExecutable(std::bit_cast<u64>(start()), size())) return error;
  if (mremap(start(), size(), size(), MREMAP_MAYMOVE | MREMAP_FIXED, address) == MAP_FAILED)
    return systemError("move");
  mapping_.get_deleter().size = 0;
  return std::nullopt;
}

Result<u64> reserveAddresses(u64 size) {
  void* start = mapPages(size, PROT_READ, false);
  if (start == MAP_FAILED) return systemError("map");
  return std::bit_cast<u64>(start);
}

std::optional<Error> makeExecutable(u64 address, u64 size) {
  return protect(address, size, PROT_READ | PROT_EXEC);
}
std::optional<Error> makeReadOnly(u64 address, u64 size) { return protect(address, size, PROT_READ); }
std::optional<Error> makeWritable(u64 address, u64 size) {
  return protect(address, size, PROT_READ | PROT_WRITE);
}

}  // namespace lockstep::runtime
