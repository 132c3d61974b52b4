// A region is a range of addresses, all within a jump's reach: code and constants, and then data. Regions
// double in size and are never unmapped, but their free pages go back to the kernel.
//
// Code is added by making a copy of its pages elsewhere, which then takes their place in one step. Each such
// copy is a mapping of its own, and a process may have only 65,530, so now and then a whole block is copied.
#include "runtime/load/shared_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <bitset>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/load/code_memory.h"
#include "runtime/load/fork_gate.h"
#include "runtime/load/unwind_index.h"

namespace lockstep::runtime {
namespace {

static_assert(PageShare::kAlignment == UnwindIndex::kGranule);

constexpr u64 kBlockPages = 128;
constexpr u64 kBlockBytes = kBlockPages * kPageSize;
constexpr u64 kMaxCopiesInBlock = 16;
constexpr u64 kLeastCodeBytes = u64{32} << 20;
constexpr u64 kMaxCodeBytes = u64{1} << 30;
constexpr u64 kMaxDoublings = 4;

u64 pageOf(u64 address) { return address - address % kPageSize; }

/// Gives back the pages of `range` that lie wholly in `free`. Returns what is left of it at each end.
std::array<AddressRange, 2> discardPages(AddressRange range, AddressRange free) {
  const u64 first = std::max(pageOf(range.start), alignUp(free.start, kPageSize));
  const u64 last = std::min(alignUp(range.end(), kPageSize), pageOf(free.end()));
  if (first >= last || madvise(std::bit_cast<void*>(first), last - first, MADV_DONTNEED) != 0) return {range};
  return {AddressRange{range.start, first - std::min(first, range.start)},
          AddressRange{last, range.end() - std::min(last, range.end())}};
}

}  // namespace

class PageShare::Region {
 public:
  /// Guards every region.
  class Lock {
    ForkGate gate_;
    std::lock_guard<std::mutex> lock_{mutex};
  };

  static std::vector<Region*>& all() {
    static auto* const regions = new std::vector<Region*>;
    return *regions;
  }

  static Result<Region*> create(const Need& need, u64 doublings) {
    const u64 usual = kLeastCodeBytes << std::min(doublings, kMaxDoublings);
    const u64 codeBytes = alignUp(std::max(usual, 2 * (need.codeBytes + need.laterBytes)), kBlockBytes);
    const u64 dataBytes = alignUp(need.dataBytes, kPageSize) + usual / 2;
    const u64 size = codeBytes + dataBytes;
    auto region = std::make_unique<Region>();
    const std::optional<UnwindIndex> index =
        codeBytes <= kMaxCodeBytes ? UnwindIndex::reserve(size, codeBytes) : std::nullopt;
    const Result<u64> start = index ? index->start() : reserveAddresses(size);
    region->index_ = index;
    if (!start) return start.error();
    if (auto error = makeWritable(*start + codeBytes, dataBytes)) return *error;
    region->start_ = region->usedEnd_ = *start;
    region->room_ = static_cast<i64>(codeBytes / 2);
    region->dataRoom_ = static_cast<i64>(dataBytes - usual / 4);
    region->code_.give({*start, codeBytes});
    region->data_.give({*start + codeBytes, dataBytes});
    region->copies_.resize(codeBytes / kBlockBytes);
    return region.release();
  }

  /// Half of the code is kept for what lazy modules add beyond their estimates.
  bool admits(const Need& need) const {
    return std::cmp_less_equal(need.codeBytes + need.laterBytes, room_) &&
           std::cmp_less_equal(need.dataBytes, dataRoom_);
  }

  bool give(PageShare& share, const Need& need) {
    const std::optional<AddressRange> data =
        need.dataBytes != 0 ? data_.take(need.dataBytes) : AddressRange();
    if (!data) return false;
    const std::optional<AddressRange> code = code_.take(need.codeBytes);
    if (!code) {
      if (data->size != 0) data_.give(*data);
      return false;
    }
    share.region_ = this;
    share.code_ = *code;
    share.data_ = *data;
    share.laterBytes_ = need.laterBytes;
    room_ -= static_cast<i64>(code->size + need.laterBytes);
    dataRoom_ -= static_cast<i64>(data->size);
    usedEnd_ = std::max(usedEnd_, alignUp(code->end(), kPageSize));
    describe(*code, {});
    return true;
  }

  void takeBack(const PageShare& share) {
    room_ += static_cast<i64>(share.code_.size + share.laterBytes_);
    dataRoom_ += static_cast<i64>(share.data_.size);
    describe(share.code_, {});
    discardPages(share.code_, code_.give(share.code_));
    if (share.data_.size == 0) return;
    for (const AddressRange& rest : discardPages(share.data_, data_.give(share.data_)))
      std::fill_n(std::bit_cast<u8*>(rest.start), rest.size, 0);
  }

  std::optional<Error> write(u64 address, std::span<const u8> bytes) {
    const u64 end = address + bytes.size();
    u64 first = pageOf(address);
    u64 last = alignUp(end, kPageSize);
    const u64 block = first - (first - start_) % kBlockBytes;
    std::bitset<kBlockPages>& copies = copies_[(block - start_) / kBlockBytes];
    const bool isNew = !copies.test((first - block) / kPageSize);
    copies.set((first - block) / kPageSize);
    if (isNew && (copies.count() >= kMaxCopiesInBlock || last >= block + kBlockBytes)) {
      copies.reset().set((first - block) / kPageSize);
      first = block;
      last = std::max(last, std::min(block + kBlockBytes, usedEnd_));
    }
    Result<CodeMemory> copy = CodeMemory::map(last - first);
    if (!copy) return copy.error();
    u8* next = std::copy(std::bit_cast<const u8*>(first), std::bit_cast<const u8*>(address), copy->start());
    std::copy(std::bit_cast<const u8*>(end), std::bit_cast<const u8*>(last),
              std::ranges::copy(bytes, next).out);
    return (*std::move(copy)).replaceCode(first);
  }

  bool describe(AddressRange code, std::span<const u8> frames) {
    if (index_) index_->describe(code, frames);
    return index_.has_value();
  }

 private:
  static inline std::mutex mutex;

  std::optional<UnwindIndex> index_;
  u64 start_ = 0;
  u64 usedEnd_ = 0;
  i64 room_ = 0;
  i64 dataRoom_ = 0;
  FreeRanges code_;
  FreeRanges data_;
  std::vector<std::bitset<kBlockPages>> copies_;  // By block: the pages where a mapping may start.
};

Result<std::unique_ptr<PageShare>> PageShare::take(const Need& need, const PageShare* beside) {
  const Need rounded{
      .codeBytes = std::max(alignUp(need.codeBytes, kAlignment), (need.functions + 1) * kAlignment),
      .dataBytes = alignUp(need.dataBytes, kAlignment),
      .laterBytes = std::min(need.laterBytes, kMaxCodeBytes / 4)};
  auto share = std::make_unique<PageShare>();
  u64 regions = 0;
  {
    const Region::Lock lock;
    if (beside) {
      if (beside->region_->give(*share, rounded)) return share;
      return Error(Error::Kind::System, "the addresses set aside for the module's code are used up");
    }
    for (Region* region : Region::all()) {
      if (region->admits(rounded) && region->give(*share, rounded)) return share;
    }
    regions = Region::all().size();
  }
  // The dynamic loader has a lock of its own, under which a library's constructor may be compiling.
  const Result<Region*> region = Region::create(rounded, regions);
  if (!region) return region.error();
  const Region::Lock lock;
  Region::all().emplace_back(*region)->give(*share, rounded);
  return share;
}

PageShare::~PageShare() {
  if (region_ == nullptr) return;
  const Region::Lock lock;
  region_->takeBack(*this);
}

std::optional<Error> PageShare::write(std::span<const u8> bytes) {
  const Region::Lock lock;
  return region_->write(code_.start, bytes);
}

bool PageShare::describe(std::span<const u8> frames) {
  const Region::Lock lock;
  return region_->describe(code_, frames);
}

}  // namespace lockstep::runtime
