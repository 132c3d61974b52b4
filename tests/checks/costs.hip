// Correct kernels in several styles, whose instructions `./dev checks` counts.

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void sum(const float* in, float* out, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += in[i];
  out[threadIdx.x] = sum;
}

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void saxpy(const float* in, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i] + out[i];
}

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void matmul(const float* in, float* out, int n) {
  __shared__ float a[16][16], b[16][16];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float sum = 0;
  for (int t = 0; t < n / 256; ++t) {
    a[y][x] = in[t * 256 + threadIdx.x];
    b[y][x] = in[n - 1 - t * 256 - threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += a[y][k] * b[k][x];
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void reduce(const float* in, float* out, int n) {
  __shared__ float s[256];
  s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  for (unsigned h = blockDim.x / 2; h >= 32; h /= 2) {
    if (threadIdx.x < h) s[threadIdx.x] += s[threadIdx.x + h];
    __syncthreads();
  }
  if (threadIdx.x >= 32) return;
  float v = s[threadIdx.x];
  for (int d = 16; d; d /= 2) v += __shfl_xor(v, d);
  if (threadIdx.x == 0) atomicAdd(out, v);
}

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void vectors(const float4* in, float4* out, int n) {
  float4 sum = make_float4(0, 0, 0, 0);
  for (int i = threadIdx.x; i < n / 4; i += blockDim.x) sum += in[i] * 2.0f + in[0];
  out[threadIdx.x] = sum;
}

struct Vec {
  float x, y, z;
  __device__ Vec operator-(const Vec& o) const { return {x - o.x, y - o.y, z - o.z}; }
  __device__ Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  __device__ Vec& operator+=(const Vec& o) { x += o.x; y += o.y; z += o.z; return *this; }
  __device__ float dot(const Vec& o) const { return x * o.x + y * o.y + z * o.z; }
};

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void bodies(const Vec* in, Vec* out, int n) {
  const Vec own = in[threadIdx.x];
  Vec force{0, 0, 0};
  for (int j = 0; j < 256; ++j) {
    const Vec d = in[j] - own;
    const float r = rsqrtf(d.dot(d) + 0.1f);
    force += d * (r * r * r);
  }
  out[threadIdx.x] = force;
}

template <class T> struct Span { T* data; int size; __device__ T& operator[](int i) const { return data[i]; } };
template <class F> __device__ void forEach(int n, F f) { for (int i = threadIdx.x; i < n; i += blockDim.x) f(i); }

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void lambdas(const float* in, float* out, int n) {
  const Span<const float> span{in, n};
  float most = 0;
  forEach(span.size, [&](int i) { most = std::max(most, fabsf(span[i])); });
  out[threadIdx.x] = most;
}

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void tiles(const float* in, float* out, int n) {
  float acc[4][4] = {};
  for (int t = 0; t < n / 256; ++t) {
    float a[4], b[4];
    for (int i = 0; i < 4; ++i) a[i] = in[t + threadIdx.x + i], b[i] = in[t * 4 + i];
    for (int i = 0; i < 4; ++i)
      for (int j = 0; j < 4; ++j) acc[i][j] += a[i] * b[j];
  }
  for (int i = 0; i < 16; ++i) out[threadIdx.x * 16 + i] = acc[i / 4][i % 4];
}

// launch 256 256 f32[1;4096] f32[0;4096] 4096
__global__ void maths(const float* in, float* out, int n) {
  double x = in[threadIdx.x];
  for (int i = 0; i < 16; ++i) x = sinf(x) + exp(-x) + sqrtf(x * x) + powf(2, x / 8);
  out[threadIdx.x] = x;
}
