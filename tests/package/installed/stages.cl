// The first kernel leaves the last element unset, and the second reads it.
kernel void produce(global const int* in, global int* middle, int count) {
  const int i = get_global_id(0);
  if (i < count - 1) middle[i] = 10 * in[i];
}

kernel void consume(global const int* middle, global int* out) {
  const int i = get_global_id(0);
  const int value = middle[i];
  out[i] = value + 1;
}
