// Both OpenCL C and C. The debuggers stop on each line that ends in a comment.
typedef struct {
  short tag;
  float weights[3];
  struct {
    long total;
    unsigned short low;
    int high;
  } sums;
} Record;

int scaled(int value, int factor) {
  int product = value * factor;
  value += 100;
  return product + value;  //
}

__attribute__((noinline)) int factorial(int n) {
  const int below = n > 1 ? factorial(n - 1) : 1;
  return n * below;  //
}

void fill(Record* record, int seed) {
  for (int i = 0; i < 3; i++) record->weights[i] = seed + 0.25f * i;
}

kernel void records(global int* out, int n) {
  const int id = get_global_id(0);
  Record record = {7, {0}, {-5, 6, -9}};
  int grid[2][2] = {{1, id}, {3, 4}};
  fill(&record, id);  //
  for (int round = 0; round < n; round++) {
    const int id = scaled(round, grid[0][1]);
    record.sums.total += id;  //
    grid[1][round % 2] -= id;
  }
  out[id] = record.sums.total + grid[1][0];  //
}

kernel void recursion(global int* out, int n) {
  const unsigned id = get_global_id(0);
  n += id;
  const float half_of_it = factorial(n) / 2.0f + 0.25f;
  out[id] = half_of_it;  //
}
