// The running sums within each group, by doubling. `sums` has a word for each work-item.
//   lockstep launch scan.cl -f scan --global 8 --local 8 -- 'u32[1, 2, 3, 4, 5, 6, 7, 8]' 'local[32]'
kernel void scan(global uint* values, local uint* sums) {
  const uint i = get_local_id(0);
  uint sum = values[get_global_id(0)];
  for (uint distance = 1; distance < get_local_size(0); distance *= 2) {
    sums[i] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i >= distance) sum += sums[i - distance];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  values[get_global_id(0)] = sum;
}
