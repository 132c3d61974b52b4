// One step of heat spreading over a plate with insulated edges.
//   lockstep launch stencil.cl -f stencil --global 3,3 --local 3,3 -- 'f32[0; 4, 8, 0; 4]' 'f32[0; 9]'
kernel void stencil(global const float* before, global float* after) {
  const int width = get_global_size(0), height = get_global_size(1);
  const int x = get_global_id(0), y = get_global_id(1);
  const float across = before[y * width + max(x - 1, 0)] + before[y * width + min(x + 1, width - 1)];
  const float down = before[max(y - 1, 0) * width + x] + before[min(y + 1, height - 1) * width + x];
  after[y * width + x] = 0.5f * before[y * width + x] + 0.125f * (across + down);
}
