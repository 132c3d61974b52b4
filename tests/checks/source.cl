// Faults that only the source shows, in the form of faults.cl.
#ifdef FIXED
#define BUG(wrong, right) right
#else
#define BUG(wrong, right) wrong
#endif
#define LID get_local_id(0)
#define GID get_global_id(0)

// launch 128 128 i32[0;128] i32[0;128]
kernel void barrier_for_local_only(global int* shared, global int* out) {
  shared[LID] = LID;
  barrier(BUG(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
  out[LID] = shared[127 - LID];  // finds race
}

// launch 128 128 i32[0;128]
kernel void barrier_for_global_only(global int* out) {
  local int tile[128];
  tile[LID] = LID;
  barrier(BUG(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE));
  out[LID] = tile[127 - LID];  // finds race
}

// launch 4 1 i32[0;4] i32[0] i32[0]
kernel void last_group_without_fence(global int* parts, global int* done, global int* sum) {
  parts[GID] = 1;
  BUG(, mem_fence(CLK_GLOBAL_MEM_FENCE));
  if (atomic_inc(done) == 3) *sum = parts[0] + parts[1];  // finds race
}

// launch 4 4 f32[1;20] f32[0;16]
kernel void misaligned_vector(global float* in, global float4* out) {
  global float4* vectors = (global float4*)(in + BUG(2, 4));
  out[GID] = vectors[GID];  // finds misaligned
}

// launch 4 4 i8[0;24]
kernel void misaligned_word(global char* bytes) {
  global int* words = (global int*)(bytes + BUG(1, 4));
  words[GID] = 1;  // finds misaligned
}

typedef struct {
  int keys[4];
  int count;
} Bucket;

// launch 2 2 i32[0;10] 4
kernel void member_overrun(global Bucket* buckets, int n) {
  for (int i = 0; i < n + BUG(1, 0); i++) buckets[GID].keys[i] = i;  // finds out-of-bounds
}

// launch 8 8 i32[1;8] i32[0;8]
kernel void copy_used_early(global const int* in, global int* out) {
  local int tile[8];
  event_t copy = async_work_group_copy(tile, in, 8, 0);
  BUG(, wait_group_events(1, &copy));
  out[LID] = tile[LID];  // finds missing-wait
  BUG(wait_group_events(1, &copy), );
}

// launch 8 8 i32[1;8]
kernel void copy_left(global const int* in) {
  local int tile[8];
  event_t copy = async_work_group_copy(tile, in, 8, 0);  // finds missing-wait
  BUG(, wait_group_events(1, &copy));
}

// launch 8 8 i32[1;32] i32[0;8]
kernel void double_buffering(global const int* in, global int* out) {
  local int tiles[2][8];
  event_t copy = async_work_group_copy(tiles[0], in, 8, 0);
  for (int i = 0; i < 4; i++) {
    wait_group_events(1, &copy);
    if (i < 3) copy = async_work_group_copy(tiles[(i + 1) % 2], in + 8 * (i + 1), 8, 0);
    out[LID] += tiles[i % 2][7 - LID];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// launch 8 8 i32[0;8] 8
kernel void into_the_next_local(global int* out, int n) {
  local int first[8], second[8];
  first[LID] = second[LID] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[LID] = first[BUG(n, n - 1)] + second[0];  // finds out-of-bounds
}

// launch 1 1 i32[0] 3
kernel void into_the_next_private(global int* out, int n) {
  int first[3] = {1, 2, 3}, second[3] = {4, 5, 6};
  *out = first[BUG(n, n - 1)] + second[n - 1];  // finds out-of-bounds
}

// launch 8 8 i32[0;8] 4
kernel void local_member_overrun(global int* out, int n) {
  local Bucket bucket;
  if (LID == 0) bucket.keys[BUG(n, n - 1)] = bucket.count = 1;  // finds out-of-bounds
  barrier(CLK_LOCAL_MEM_FENCE);
  out[LID] = bucket.count;
}

typedef struct {
  struct {
    int count;
    Bucket buckets[2];
  } table;
  Bucket spare;
} Nested;

// launch 1 1 i32[0;16] i32[0;5] 2
kernel void struct_from_the_next_member(global Nested* in, global Bucket* out, int n) {
  *out = in->table.buckets[BUG(n, n - 1)];  // finds out-of-bounds
}

// launch 1 1 i32[0] 4
kernel void into_the_next_row(global int* out, int n) {
  int grid[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  *out = grid[0][BUG(n, n - 1)];  // finds out-of-bounds
}

// launch 1 1 i32[0] 7
kernel void all_rows_by_a_pointer(global int* out, int n) {
  int grid[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  *out = (&grid[0][0])[n];
}

int word_at(global const char* bytes) { return *(global const int*)bytes; }

// launch 1 1 i8[0;8] i32[0] 2
kernel void misaligned_in_private_memory(global char* in, global int* out, int n) {
  char bytes[8] __attribute__((aligned(4))) = {1, 2, 3, 4, 5, 6, 7, 8};
  *out = word_at(in) + *(int*)(bytes + BUG(n, 2 * n));  // finds misaligned
}

// launch 1 1 i32[0]
kernel void unset_byte(global int* out) {
  char flag BUG(, = 0);
  if (GID != 0) flag = 1;
  *out = flag;  // finds uninitialized
}

// launch 1 1 i32[0]
kernel void unset_member(global int* out) {
  Bucket bucket;
  bucket.keys[0] = 1;
  BUG(, bucket.count = 1);
  *out = bucket.keys[0] + bucket.count;  // finds uninitialized
}

// launch 8 8 i32[1;16] i32[0;8]
kernel void wait_for_the_other_copy(global const int* in, global int* out) {
  local int first[8], second[8];
  event_t copies[2] = {async_work_group_copy(first, in, 8, 0), async_work_group_copy(second, in + 8, 8, 0)};
  wait_group_events(BUG(1, 2), copies);
  out[LID] = first[LID] + second[LID];  // finds missing-wait
  BUG(wait_group_events(1, copies + 1), );
}

// launch 8 8 i32[1;16] i32[0;8]
kernel void copies_with_one_event(global const int* in, global int* out) {
  local int first[8], second[8];
  event_t both = async_work_group_copy(first, in, 8, 0);
  async_work_group_strided_copy(second, in, 8, 2, both);
  wait_group_events(1, &both);
  out[LID] = first[7 - LID] + second[7 - LID];
}

// launch 8 8 i32[0;8]
kernel void source_changed_early(global int* out) {
  local int tile[8];
  tile[LID] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t copy = async_work_group_copy(out, tile, 8, 0);
  BUG(, wait_group_events(1, &copy));
  tile[LID] = 2;  // finds missing-wait
  BUG(wait_group_events(1, &copy), );
}

// launch 8 8 i32[1;16]
kernel void copy_by_each_item(global const int* in) {
  local int tile[8];
  event_t copy = async_work_group_copy(tile, in + BUG(LID, 0), 8, 0);  // finds barrier-divergence
  wait_group_events(1, &copy);
}

// launch 4 1 i32[0;4] i32[0] i32[0]
kernel void fence_for_local_only(global int* parts, global int* done, global int* sum) {
  parts[GID] = 1;
  mem_fence(BUG(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
  if (atomic_inc(done) == 3) *sum = parts[0] + parts[1];  // finds race
}

// launch 32 32 i32[0]
kernel void volatile_for_a_barrier(global int* out) {
  volatile local int sums[32];
  sums[LID] = 1;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (int step = 16; step > 0; step /= 2) {
    if (LID < step) sums[LID] += sums[LID + step];  // finds race
    BUG(, barrier(CLK_LOCAL_MEM_FENCE));
  }
  if (LID == 0) *out = sums[0];
}
