#include "tools/cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "jit/support/bits.h"

namespace lockstep::cli {

void prepareHeap() {
  constexpr int kHugePage = 2 << 20;
  constexpr int kUsualPad = 128 << 10;
  constexpr int kHeapBytes = 1 << 30;
  // Each pass frees what the next one needs, so memory that went back to the system would be faulted in
  // again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * (kHeapBytes - 1));
  // One request grows the heap by addresses alone. It is kept, so that the next ones start in a huge page.
  const u64 end = std::bit_cast<u64>(sbrk(0));
  const u64 start = alignUp(end + 2 * u64{kUsualPad}, kHugePage);
  mallopt(M_TOP_PAD, kHeapBytes);
  static const void* volatile filler = std::malloc(start - end - 4096);
  mallopt(M_TOP_PAD, kUsualPad);
  if (filler != nullptr && std::bit_cast<u64>(sbrk(0)) > start + kHeapBytes / 2)
    madvise(std::bit_cast<void*>(start), kHeapBytes - kHugePage, MADV_HUGEPAGE);
}

}  // namespace lockstep::cli
