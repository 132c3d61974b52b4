// Adds each value to the next one in its group of 128. It has a bug, which docs/gpu-kernels.md finds.
kernel void pairs(global const int* values, global int* sums) {
  local int tile[128];
  const uint i = get_local_id(0);
  tile[i] = values[get_global_id(0)];
  const int next = tile[(i + 1) % 128];
  sums[get_global_id(0)] = tile[i] + next;
}
