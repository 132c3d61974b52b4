// Allocation in the order of a stream. A pool holds nothing back, and only keeps account.
#include "sim/hip/memory.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

struct Pool : Object {
  static constexpr const char* kName = "pool";
  static constexpr hipError_t kInvalid = hipErrorInvalidValue;

  u64& operator[](hipMemPoolAttr attribute) {
    require(attribute >= hipMemPoolReuseFollowEventDependencies && attribute <= hipMemPoolAttrUsedMemHigh,
            "there is no such attribute");
    return attributes[attribute - 1];
  }

  void add(u64 bytes) {
    Pool& it = *this;
    const u64 used = it[hipMemPoolAttrReservedMemCurrent] = it[hipMemPoolAttrUsedMemCurrent] += bytes;
    for (const auto high : {hipMemPoolAttrReservedMemHigh, hipMemPoolAttrUsedMemHigh})
      it[high] = std::max(it[high], used);
  }

  std::array<u64, hipMemPoolAttrUsedMemHigh> attributes{1, 1, 1};
};

struct Pools {
  struct Loan {
    std::shared_ptr<Pool> pool;
    u64 size;
  };

  Pool& usual = create<Pool>();
  Pool* current = &usual;
  std::map<const void*, Loan> loans;
  std::map<const void*, GraphMemory*> ofGraphs;
};

bool isSwitch(hipMemPoolAttr attribute) { return attribute < hipMemPoolAttrReleaseThreshold; }

void allocateFrom(Pool& pool, void** pointer, u64 size, Stream& stream) {
  given(pointer) = nullptr;
  if (size == 0) return;
  if (stream.capture) {
    const std::shared_ptr<GraphMemory> memory = GraphMemory::make(size);
    stream.submit(AllocateCommand{memory});
    *pointer = memory->start;
    return;
  }
  *pointer = allocate(size, host::Placement::Device);
  lasting<Pools>().loans[*pointer] = {share(pool), size};
  pool.add(size);
}

void requireOwnLocation(const hipMemLocation& location) {
  require(location.type == hipMemLocationTypeDevice && location.id == 0, "the location is not device 0");
}

}  // namespace

std::shared_ptr<GraphMemory> GraphMemory::make(u64 size) {
  auto memory = std::make_shared<GraphMemory>();
  memory->start = allocate(size, host::Placement::Device);
  memory->size = size;
  lasting<Pools>().ofGraphs[memory->start] = memory.get();
  return memory;
}

std::shared_ptr<GraphMemory> GraphMemory::at(const void* pointer) {
  const auto& all = lasting<Pools>().ofGraphs;
  const auto found = all.find(pointer);
  return found == all.end() ? nullptr : found->second->shared_from_this();
}

GraphMemory::~GraphMemory() {
  if (lasting<Pools>().ofGraphs.erase(start) != 0) runtime().free(addressOf(start));
}

void returnToPool(const void* pointer) {
  if (const auto loan = lasting<Pools>().loans.extract(pointer)) loan.mapped().pool->add(-loan.mapped().size);
}

void emptyPools() {
  auto& pools = lasting<Pools>();
  while (!pools.loans.empty()) returnToPool(pools.loans.begin()->first);
  for (const auto& [start, memory] : std::exchange(pools.ofGraphs, {})) {
    memory->start = nullptr;
    memory->shared_from_this()->setLive(false);
  }
}

extern "C" {

hipError_t hipMallocAsync(void** pointer, std::size_t size, hipStream_t stream) {
  return api([&] { allocateFrom(*lasting<Pools>().current, pointer, size, Stream::of(stream)); });
}

hipError_t hipMallocFromPoolAsync(void** pointer, std::size_t size, hipMemPool_t pool, hipStream_t stream) {
  return api([&] { allocateFrom(get<Pool>(pool), pointer, size, Stream::of(stream)); });
}

hipError_t hipFreeAsync(void* pointer, hipStream_t handle) {
  return api([&] {
    Stream& stream = Stream::of(handle);
    if (!pointer) return;
    if (!stream.capture) return freeMemory(pointer, &stream.order());
    stream.submit(freeCommand(pointer));
  });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  return api([&] {
    requireDevice(device);
    given(pool) = lasting<Pools>().usual.handle();
  });
}

hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return api([&] {
    requireDevice(device);
    given(pool) = lasting<Pools>().current->handle();
  });
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  return api([&] {
    requireDevice(device);
    lasting<Pools>().current = &get<Pool>(pool);
  });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return api([&] {
    given(pool);
    require(given(properties).allocType == hipMemAllocationTypePinned, "a pool's memory must be pinned");
    requireOwnLocation(properties->location);
    if (properties->handleTypes != hipMemHandleTypeNone) lacks("a pool for other processes");
    *pool = create<Pool>().handle();
  });
}

hipError_t hipMemPoolDestroy(hipMemPool_t handle) {
  return api([&] {
    auto& pools = lasting<Pools>();
    auto& pool = get<Pool>(handle);
    require(&pool != &pools.usual, "the default pool cannot be destroyed");
    if (pools.current == &pool) pools.current = &pools.usual;
    pool.destroy();
  });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, std::size_t /*bytes*/) {
  return api([&] { get<Pool>(pool); });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return api([&] {
    std::memcpy(&given(static_cast<u8*>(value)), &get<Pool>(pool)[attribute], isSwitch(attribute) ? 4 : 8);
  });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return api([&] {
    u64 number = 0;
    std::memcpy(&number, &given(static_cast<u8*>(value)), isSwitch(attribute) ? 4 : 8);
    const bool isMark = attribute == hipMemPoolAttrReservedMemHigh || attribute == hipMemPoolAttrUsedMemHigh;
    require(attribute <= hipMemPoolAttrReleaseThreshold || (isMark && number == 0),
            "the attribute cannot be set to that");
    get<Pool>(pool)[attribute] = number;
  });
}

hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* accesses, std::size_t count) {
  return api([&] {
    get<Pool>(pool);
    for (const hipMemAccessDesc& access : std::span(&given(accesses), count)) {
      requireOwnLocation(access.location);
      require(access.flags == hipMemAccessFlagsProtReadWrite,
              "a device always reads and writes its own pools");
    }
  });
}

hipError_t hipMemPoolGetAccess(hipMemAccessFlags* flags, hipMemPool_t pool, hipMemLocation* location) {
  return api([&] {
    get<Pool>(pool);
    requireOwnLocation(given(location));
    given(flags) = hipMemAccessFlagsProtReadWrite;
  });
}
}

}  // namespace lockstep::sim::hip
