// How many steps each point takes to escape. Neighbouring lanes leave the loop at different times.
//   lockstep launch mandelbrot.cl -f mandelbrot --global 256,256 --local 16,16 --save 0=steps.npy -- 'u32[0; 65536]' 0.01 128
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uint* steps, float spacing, uint limit) {
  const float cx = (int)get_global_id(0) * spacing - 2.0f;
  const float cy = (int)get_global_id(1) * spacing - 1.25f;
  float x = 0, y = 0;
  uint step = 0;
  for (; step < limit && x * x + y * y <= 4.0f; ++step) {
    const float nextX = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = nextX;
  }
  steps[get_global_id(1) * get_global_size(0) + get_global_id(0)] = step;
}
