// c = a b for square matrices, whose tiles pass through local memory. `n` is a multiple of 16.
//   lockstep launch matmul.cl -f matmul --global 32,32 --local 16,16 -- 'f32[2; 1024]' 'f32[3; 1024]' 'f32[0; 1024]' 32
#define TILE 16

kernel void matmul(global const float* a, global const float* b, global float* c, uint n) {
  local float tileOfA[TILE][TILE];
  local float tileOfB[TILE][TILE];
  const uint x = get_local_id(0), y = get_local_id(1);
  const uint column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (uint start = 0; start < n; start += TILE) {
    tileOfA[y][x] = a[row * n + start + x];
    tileOfB[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < TILE; ++k) sum += tileOfA[y][k] * tileOfB[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
