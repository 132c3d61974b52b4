// Debian's rocPRIM, for the checks to run. With -DPROGRAM it also runs the device algorithms.
#include <hip/hip_runtime.h>

#include <cstring>
#include <rocprim/block/block_shuffle.hpp>
#include <rocprim/rocprim.hpp>
#include <vector>

using namespace rocprim;
constexpr unsigned kBlock = 128, kItems = 4, kTile = kBlock * kItems;

/// Gives `use` an algorithm, its storage and some items, and then stores the items.
template <class Algorithm, class T, class Use>
__device__ void with(T* out, Use use) {
  __shared__ typename Algorithm::storage_type storage;
  T items[kItems];
  for (unsigned i = 0; i < kItems; ++i) items[i] = (threadIdx.x * 37 + i * 11) % 61;
  use(Algorithm(), storage, items);
  __syncthreads();
  block_store_direct_blocked(threadIdx.x, out, items);
  __syncthreads();
}
#define WITH(call, ...) with<__VA_ARGS__>(out, [&](auto it, auto& storage, T(&items)[kItems]) { call; })

template <class T, block_reduce_algorithm kKind>
__device__ void reductions(T* out) {
  WITH(T sum; it.reduce(items, sum, storage); if (threadIdx.x == 0) items[0] = sum, block_reduce<T, kBlock, kKind>);
  WITH(T sum; it.reduce(items[0], sum, 77, storage); if (threadIdx.x == 0) items[0] = sum, block_reduce<T, kBlock, kKind>);
}

template <class T, block_load_method kLoad, block_store_method kStore>
__device__ void moves(T* out) {
  WITH(it.load(out, items, kTile - 3, T(0), storage), block_load<T, kBlock, kItems, kLoad>);
  WITH(it.store(out, items, storage), block_store<T, kBlock, kItems, kStore>);
}

template <class T>
__device__ void allBlocks(T* out) {
  reductions<T, block_reduce_algorithm::using_warp_reduce>(out);
  reductions<T, block_reduce_algorithm::raking_reduce>(out);
  WITH(it.inclusive_scan(items, items, storage), block_scan<T, kBlock, block_scan_algorithm::using_warp_scan>);
  WITH(it.exclusive_scan(items, items, T(0), storage), block_scan<T, kBlock, block_scan_algorithm::reduce_then_scan>);
  WITH(it.sort(items, storage), block_radix_sort<T, kBlock, kItems>);
  WITH(it.sort(items[0], storage), block_sort<T, kBlock>);
  WITH(it.blocked_to_striped(items, items, storage), block_exchange<T, kBlock, kItems>);
  WITH(it.blocked_to_warp_striped(items, items, storage), block_exchange<T, kBlock, kItems>);
  WITH(it.flag_heads(items, items, not_equal_to<T>(), storage), block_discontinuity<T, kBlock>);
  WITH(it.subtract_left(items, items, minus<T>(), storage), block_adjacent_difference<T, kBlock>);
  WITH(it.rotate(threadIdx.x, items[0], items[1], 1, storage), block_shuffle<T, kBlock>);
  moves<T, block_load_method::block_load_transpose, block_store_method::block_store_transpose>(out);
  moves<T, block_load_method::block_load_warp_transpose, block_store_method::block_store_warp_transpose>(out);
  moves<T, block_load_method::block_load_vectorize, block_store_method::block_store_vectorize>(out);
  // A width that is no power of two goes through local memory.
  WITH(if (threadIdx.x < 15) it.inclusive_scan(items[0], items[0], storage), warp_scan<T, 15>);
  WITH(if (threadIdx.x < 15) it.reduce(items[0], items[0], storage), warp_reduce<T, 15>);
  WITH(it.sort(items[0]), warp_sort<T, 32>);
}

// launch 128 128 i32[0;512] f64[0;512]
__global__ void blocks(int* out, double* wide) {
  using T = int;
  allBlocks(out);
  allBlocks(wide);
  __shared__ unsigned bins[64];
  WITH(it.histogram(items, bins, storage), block_histogram<T, kBlock, kItems, 64, block_histogram_algorithm::using_atomic>);
  WITH(it.histogram(items, bins, storage), block_histogram<T, kBlock, kItems, 64, block_histogram_algorithm::using_sort>);
}

/// The kernel of a device's scan. Its state is pointers, which only the host is meant to set.
template <class T>
__device__ void scanAll(T* values, unsigned* ticket, void* flags, void* partial, void* complete) {
  using Config = scan_config<kBlock, kItems, true, block_load_method::block_load_transpose,
                             block_store_method::block_store_transpose, block_scan_algorithm::using_warp_scan>;
  void* const pointers[] = {flags, partial, complete};
  detail::lookback_scan_state<T> state;
  __builtin_memcpy(&state, pointers, sizeof state);
  if (threadIdx.x == 0 && blockIdx.x == 0) {
    for (unsigned i = 0; i < warpSize; ++i) state.initialize_prefix(i, 0);
    __threadfence();
  }
  detail::lookback_scan_kernel_impl<false, Config>(values, values, gridDim.x * kTile - 5, T(), plus<T>(), state,
                                                   gridDim.x, {ticket});
}

// launch 640 128 i32[1;2560] f64[0;2560] u32[0;2] i8[0;1024] i8[0;1024] i8[0;1024] i8[0;1024]
__global__ void scans(int* values, double* wide, unsigned* tickets, void* both, void* flags, void* partial, void* complete) {
  scanAll(values, tickets, both, nullptr, nullptr);
  scanAll(wide, tickets + 1, flags, partial, complete);
}

#ifdef PROGRAM
constexpr unsigned kCount = 9000;

template <class T>
T* upload(unsigned count, T (*value)(unsigned)) {
  std::vector<T> values(count);
  for (unsigned i = 0; i < count; ++i) values[i] = value(i);
  T* copy;
  if (hipMalloc(&copy, count * sizeof(T)) || hipMemcpy(copy, values.data(), count * sizeof(T), hipMemcpyHostToDevice)) abort();
  return copy;
}

// An algorithm first says how much room it needs.
#define RUN(name, ...)                                                                                           \
  {                                                                                                              \
    void* room = nullptr;                                                                                        \
    size_t size = 0;                                                                                             \
    if (name(room, size, __VA_ARGS__) || hipMalloc(&room, size) || name(room, size, __VA_ARGS__) || hipFree(room)) \
      abort();                                                                                                   \
  }

int main() {
  int* in = upload<int>(kCount, [](unsigned i) { return int(i * 2654435761U >> 22); });
  int* sorted = upload<int>(kCount, [](unsigned i) { return int(i / 7); });
  int* offsets = upload<int>(10, [](unsigned i) { return int(i * i * 100); });
  double* wide = upload<double>(kCount, [](unsigned i) { return i % 9 * 0.5; });
  int *out, *more;
  if (hipMalloc(&out, 2 * kCount * sizeof(int)) || hipMalloc(&more, kCount * sizeof(int))) abort();
  int* count = upload<int>(1, [](unsigned) { return 0; });
  const auto isEven = [] __device__(int it) { return it % 2 == 0; };
  blocks<<<1, kBlock>>>(out, wide);
  RUN(reduce, in, out, kCount, plus<int>());
  RUN(inclusive_scan, in, out, kCount, plus<int>());
  RUN(exclusive_scan, wide, wide, 0.0, kCount, plus<double>());
  RUN(inclusive_scan_by_key, sorted, in, out, kCount, plus<int>());
  RUN(radix_sort_pairs, in, out, sorted, more, kCount);
  RUN(merge_sort, in, out, kCount);
  RUN(merge, sorted, sorted, out, kCount, kCount);  // Its first kernel does overrun its room.
  RUN(rocprim::select, in, out, count, kCount, isEven);
  RUN(partition, in, out, count, kCount, isEven);
  RUN(unique, sorted, out, count, kCount);
  RUN(reduce_by_key, sorted, in, kCount, out, more, count);
  RUN(run_length_encode, sorted, kCount, out, more, count);
  RUN(histogram_even, in, kCount, out, 33, 0, 1024);
  RUN(lower_bound, sorted, in, out, kCount, kCount);
  RUN(adjacent_difference, in, out, kCount);
  RUN(segmented_reduce, in, out, 9, offsets, offsets + 1);
  RUN(segmented_inclusive_scan, in, out, 9, offsets, offsets + 1);
  RUN(segmented_radix_sort_keys, in, out, kCount, 9, offsets, offsets + 1);
  return hipDeviceSynchronize();
}
#endif
