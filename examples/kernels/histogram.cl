// Counts bytes. Each group counts its share in local memory, and then adds that to the whole.
//   lockstep launch histogram.cl -f histogram --global 64 --local 64 -- 'u8[7; 100, 9; 28]' 128 'u32[0; 256]'
#define BINS 256

kernel void histogram(global const uchar* bytes, uint count, global uint* bins) {
  local uint own[BINS];
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) own[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(&own[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) atomic_add(&bins[bin], own[bin]);
}
