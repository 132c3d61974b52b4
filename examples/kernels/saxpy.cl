// y = a x + y.
//   lockstep launch saxpy.cl -f saxpy --global 4 --local 4 -- 2 'f32[1, 2, 3, 4]' 'f32[10; 4]' 4
kernel void saxpy(float a, global const float* x, global float* y, uint count) {
  const uint i = get_global_id(0);
  if (i < count) y[i] = a * x[i] + y[i];
}
