// C = A times B, where each wave makes a 32 by 32 tile. B is stored by columns.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#if defined(__GFX11__)
#define LANES 32
#define FIRST(lane) 0
#define ROW(lane, item) (2 * (item) + (lane) / 16)
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
typedef half16 Factor;
typedef float8 Sum;
#elif defined(__GFX12__)
#define LANES 32
#define FIRST(lane) ((lane) / 16 * 8)
#define ROW(lane, item) (FIRST(lane) + (item))
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
typedef half8 Factor;
typedef float8 Sum;
#else
#define LANES 64
#define FIRST(lane) ((lane) / 16 * 4)
#define ROW(lane, item) (FIRST(lane) + (item))
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
typedef half4 Factor;
typedef float4 Sum;
#endif

kernel void product(global const half* a, global const half* b, global float* c, uint n) {
  const uint lane = __builtin_amdgcn_workitem_id_x();
  const uint top = 32 * __builtin_amdgcn_workgroup_id_y();
  const uint left = 32 * __builtin_amdgcn_workgroup_id_x();
  Sum sums[2][2] = {};
  for (uint k = 0; k < n; k += 16) {
    Factor rows[2], columns[2];
    for (uint i = 0; i < 2; ++i) {
      rows[i] = *(global const Factor*)&a[(top + 16 * i + lane % 16) * n + k + FIRST(lane)];
      columns[i] = *(global const Factor*)&b[(left + 16 * i + lane % 16) * n + k + FIRST(lane)];
    }
#pragma unroll
    for (uint i = 0; i < 4; ++i) sums[i / 2][i % 2] = MULTIPLY(rows[i / 2], columns[i % 2], sums[i / 2][i % 2]);
  }
#pragma unroll
  for (uint i = 0; i < 4; ++i) {
#pragma unroll
    for (uint item = 0; item < 256 / LANES; ++item)
      c[(top + i / 2 * 16 + ROW(lane, item)) * n + left + i % 2 * 16 + lane % 16] = sums[i / 2][i % 2][item];
  }
}
