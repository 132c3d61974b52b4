// Each group adds its values in a tree. Its size is a power of two, and `partial` has a word for each work-item.
//   lockstep launch reduce.cl -f reduce --global 512 --local 256 -- 'i32[3; 512]' 'i32[0; 2]' 'local[1024]'
kernel void reduce(global const int* values, global int* sums, local int* partial) {
  const uint i = get_local_id(0);
  partial[i] = values[get_global_id(0)];
  for (uint distance = get_local_size(0) / 2; distance != 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < distance) partial[i] += partial[i + distance];
  }
  if (i == 0) sums[get_group_id(0)] = partial[0];
}
