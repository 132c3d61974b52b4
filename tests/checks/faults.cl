// Faulty kernels, and with -DFIXED their corrected twins. A comment before each gives the sizes and arguments of
// its launch. "finds" marks the one line to blame; a kernel without that mark is clean in both forms. "own" limits
// a case to Lockstep's code, or with "gcn" also to llc's there, and the names of GPUs say that it is clean on the others.
// "source" limits it to IR that no optimiser has seen.
#ifdef FIXED
#define BUG(wrong, right) right
#else
#define BUG(wrong, right) wrong
#endif
#ifndef FENCE
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif
#define LID get_local_id(0)
#define GID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// launch 128 64 i32[0;101] i32[1;101] 101
kernel void one_too_many(global int* out, global const int* in, int n) {
  if (GID >= n + BUG(1, 0)) return;
  int x = in[GID];  // finds out-of-bounds
  out[GID] = 2 * x;
}

// launch 64 64 i32[0;64] i32[0;64] i32[1088;64]
kernel void global_neighbour(global int* a, global int* b, global const int* far) {
  b[GID] = 1;
  a[GID + BUG(far[GID], 0)] = 2;  // finds out-of-bounds
}

// launch 64 64 i32[0;64] i32[1;64]
kernel void before_the_start(global int* out, global const int* in) {
  out[GID] = in[(int)GID - BUG(1, (GID > 0))];  // finds out-of-bounds
}

// launch 4 4 i32[0;4] i32[1;15]
kernel void merged_loads(global int* out, global const int* in) {
  int at = BUG(4, 3) * GID;
  out[GID] = in[at] + in[at + 1] + in[at + 2] + in[at + 3];  // finds out-of-bounds
}

// launch 1 1 i32[0;1] i32[1;3] 3
kernel void uniform_read(global int* out, global const int* in, int n) {
  out[0] = in[n - BUG(0, 1)];  // finds out-of-bounds
}

// launch 8 8 u8[0;7] 7
kernel void last_byte(global uchar* out, int n) {
  if (GID < n + BUG(1, 0))
    out[GID] = GID;  // finds out-of-bounds
}

// launch 64 64 i32[0;64] local[256] local[256]
kernel void local_neighbour(global int* out, local int* a, local int* b) {
  b[LID] = 7;
  a[LID + BUG(1, 0)] = LID;  // finds out-of-bounds
  SYNC;
  out[GID] = a[63 - LID] + b[63 - LID];
}

// launch 64 64 i32[0;64] local[256]
kernel void variable_into_argument(global int* out, local int* b) {
  local int a[64];
  a[LID] = LID;
  b[LID] = 7;
  SYNC;
  out[GID] = b[63 - LID];
  out[GID] += a[64 - LID - BUG(0, 1)];  // finds out-of-bounds
}

// launch 64 64 i32[0;64]
kernel void local_arrays(global int* out) {
  local int a[64], b[64], c[64];
  a[LID] = 1;
  c[LID] = 3;
  SYNC;
  b[LID + BUG(1, 0)] = LID;  // finds out-of-bounds own gcn
  SYNC;
  out[GID] = a[63 - LID] + b[63 - LID] + c[63 - LID];
}

// launch 64 64 i32[0;64] i32[5;64]
kernel void private_arrays(global int* out, global const int* in) {
  volatile int a[5], b[5];
  for (int i = 0; i < 5; i++) a[i] = b[i] = i;
  a[in[GID] - BUG(0, 1)] = 9;  // finds out-of-bounds own
  out[GID] = a[GID % 5] + b[GID % 5];
}

// launch 64 64 i32[0;64] i32[20;64]
kernel void one_past_the_array(global int* out, global const int* in) {
  volatile int a[20];
  for (int i = 0; i < 20; i++) a[i] = i;
  a[in[GID] - BUG(0, 1)] = 9;  // finds out-of-bounds
  out[GID] = a[GID % 20];
}

// launch 64 64 i32[0;64] 20
kernel void private_walk(global int* out, int n) {
  volatile int a[20], b[20];
  for (int i = 0; i < n; i++) b[i] = i;
  for (int i = 0; i < n + BUG(1, 0); i++) a[i] = i;  // finds out-of-bounds own gcn
  out[GID] = a[GID % 20] + b[GID % 20];
}

// launch 64 64 i32[0;64] 5
kernel void chosen_variables(global int* out, int rounds) {
  local int a[64], b[64], c[64];
  local int *from = a, *to = b, *spare = c;
  a[LID] = LID;
  for (int i = 0; i < rounds; i++) {
    SYNC;
    to[LID] = from[63 - LID] + 1;
    local int* old = from;
    from = to;
    to = spare;
    spare = old;
  }
  out[GID] = from[LID];
}

// launch 128 128 i32[0;128] i32[1;128] 20
kernel void neighbours_in_turn(global int* out, global const int* in, int n) {
  local int a[64], b[64], c[32], d[32];
  if (LID < 64) {
    a[LID] = in[LID];
  } else {
    b[LID - 64] = in[LID] + 1;
  }
  if (LID < 64) (LID < 32 ? c : d)[LID % 32] = n;
  SYNC;
  int p[20], q[20];
  private int *last = p, *next = q;
  for (int i = 0; i < n; i++) p[i] = a[i] + b[i] + c[i] + d[i];
  for (int round = 0; round < n; round++) {
    for (int i = 0; i < n; i++) next[i] = last[i] + i;
    private int* old = last;
    last = next;
    next = old;
  }
  out[GID] = last[GID % 20];
}

// launch 128 128 i32[0;128]
kernel void group_too_large(global int* out) {
  local int a[BUG(64, 128)], b[64];
  a[LID] = LID;  // finds out-of-bounds own gcn
  SYNC;
  if (LID < 64) b[LID] = 1;
  SYNC;
  out[GID] = a[LID / 2] + b[LID / 2];
}

// launch 64 64 i32[0;64] i32[300;64]
kernel void beyond_the_frame(global int* out, global const int* in) {
  volatile int a[20];
  for (int i = 0; i < 20; i++) a[i] = i;
  out[GID] = a[in[GID] BUG(, % 20)];  // finds out-of-bounds
}

// launch 64 64 i32[0;64] i32[1;64]
kernel void unrolled_overrun(global int* out, global const int* in) {
  int a[4];
  for (int i = 0; i < BUG(5, 4); i++) a[i] = in[i];  // finds out-of-bounds source
  out[GID] = a[0] + a[3];
}

// launch 128 64 i32[0;100] i32[0;100] 100
kernel void one_guard_for_two(global int* a, global int* b, int n) {
  BUG(, if (GID >= n) return);
  a[GID] = 1;  // finds out-of-bounds
  b[GID] = 2;
}

// launch 8 8 i32[0;32] 4
kernel void past_each_row(global int* rows, int width) {
  for (int x = 0; x < width + BUG(1, 0); x++)
    rows[GID * width + x] = GID;  // finds out-of-bounds
}

// launch 1 1 i32[0;1] i32[1,2,3,4] 7
kernel void search_without_end(global int* out, global const int* in, int wanted) {
  int i = 0;
  while (BUG(true, i < 4) && in[i] != wanted) i++;  // finds out-of-bounds
  *out = i;
}

// launch 64 64 i32[0;64] local[508]
kernel void neighbouring_lines(global int* out, local int* pairs) {
  if (LID >= BUG(64, 63)) return;
  pairs[2 * LID] = 1;
  pairs[2 * LID + 1] = 2;  // finds out-of-bounds source
}

constant int kFirst[4] = {1, 2, 3, 5}, kSecond[4] = {8, 13, 21, 34};
// launch 5 5 i32[0;5]
kernel void constant_tables(global int* out) {
  int x = kSecond[GID % 4];
  out[GID] = x + kFirst[GID BUG(, % 4)];  // finds out-of-bounds own
}

// launch 128 64 i32[0;128] i32[0;128] local[256] local[256] 5
kernel void chosen_pointers(global int* x, global int* y, local int* a, local int* b, int rounds) {
  a[LID] = LID;
  for (int i = 0; i < rounds; i++) {
    SYNC;
    b[LID] = a[63 - LID] + 1;
    local int* t = a;
    a = b;
    b = t;
  }
  global int* from = x + GID;
  *(LID % 2 ? from : y + (from - x)) = a[LID];
}

// launch 256 128 i32[0;256] i32[1;256]
kernel void between_waves(global int* out, global const int* in) {
  local int tile[128];
  tile[LID] = in[GID];
  BUG(, SYNC);
  out[GID] = tile[(LID + 64) % 128];  // finds race
}

// launch 32 32 i32[0;32] i32[1;32]
kernel void between_lanes(global int* out, global const int* in) {
  local int tile[32];
  tile[LID] = in[GID];
  BUG(, SYNC);
  out[GID] = tile[31 - LID];  // finds race own
}

// launch 64 64 i32[0;64] i32[1;64]
__attribute__((reqd_work_group_size(64, 1, 1))) kernel void one_wave(global int* out, global const int* in) {
  local int tile[64];
  tile[LID] = in[GID];
  BUG(, SYNC);
  out[GID] = tile[63 - LID];  // finds race own
}

// launch 512 256 i32[0;2] i32[1;512] local[1024]
kernel void reduction(global int* out, global const int* in, local int* sums) {
  sums[LID] = in[GID];
  SYNC;
  for (uint half_ = get_local_size(0) / 2; half_ > 0; half_ /= 2) {
    if (LID < half_) sums[LID] += sums[LID + half_];  // finds race
    BUG(, SYNC);
  }
  if (LID == 0) out[get_group_id(0)] = sums[0];
}

// launch 128 128 i32[0;128] i32[1;128] 3
kernel void two_tiles(global int* out, global const int* in, int rounds) {
  local int a[128], b[128];
  int sum = 0;
  for (int i = 0; i < rounds; i++) {
    a[LID] = in[GID] + i;
    b[LID] = in[GID] - i;
    SYNC;
    sum += a[127 - LID] * b[(LID + 1) % 128];  // finds race
    BUG(, SYNC);
  }
  out[GID] = sum;
}

// launch 128 64 i32[0;2]
kernel void between_groups(global int* out) {
  if (LID == 0) out[BUG(0, get_group_id(0))] = GID + 1;  // finds race
}

// launch 64 64 i32[0;1]
kernel void lost_update(global int* count) {
  BUG(count[0] += 1, atomic_inc(count));  // finds race own
}

// launch 128 64 u8[0;129]
kernel void bytes_of_a_word(global uchar* out) {
  out[BUG(GID / 2, GID + 1)] = GID;  // finds race
}

// launch 256 128 i32[0;16] i32[3;256]
kernel void histogram(global int* out, global const int* in) {
  local int bins[16];
  if (LID < 16) bins[LID] = 0;
  SYNC;
  atomic_inc(&bins[(in[GID] + LID) % 16]);
  BUG(, SYNC);
  if (LID < 16) atomic_add(&out[LID], bins[LID]);  // finds race
}

// launch 256 128 i32[0;1] i32[0;256]
kernel void equal_values(global int* flag, global int* out) {
  local int last;
  if (LID == 0) last = 0;
  SYNC;
#ifndef __R600__  // llc makes it a plain write there.
  atomic_xchg(&last, LID);
#endif
  *flag = 1;
}

// launch 256 128 f32[0;1]
kernel void swap_loop(global float* total) {
  global int* bits = (global int*)total;
#ifndef __R600__
  for (int old = *bits, seen; (seen = atomic_cmpxchg(bits, old, as_int(as_float(old) + 1))) != old;) old = seen;
#endif
}

// launch 256 64 i32[0;4] i32[0;1] i32[0;1]
kernel void last_group_sums(global int* parts, global int* done, global int* total) {
#ifndef __R600__
  if (LID != 0) return;
  parts[get_group_id(0)] = GID;
  FENCE;
  if (BUG(get_group_id(0), atomic_inc(done)) == 3)
    *total = parts[0] + parts[1] + parts[2] + parts[3];  // finds race tahiti hawaii tonga
#endif
}

// launch 128 64 i32[0;128]
kernel void half_filled(global int* out) {
  local int tile[64];
  if (LID < BUG(32, 64)) tile[LID] = LID;
  SYNC;
  int x = tile[63 - LID];
  out[GID] = 3 * x + 1;  // finds uninitialized
}

// launch 64 64 i32[0;64] i32[1;64] local[256]
kernel void unset_index(global int* out, global const int* in, local int* order) {
  if (LID >= BUG(1, 0)) order[LID] = 63 - LID;
  SYNC;
  out[GID] = in[order[63 - LID]];  // finds uninitialized
}

// launch 64 64 i32[0;64] local[256]
kernel void unset_condition(global int* out, local int* flags) {
  if (LID >= BUG(1, 0)) flags[LID] = LID % 2;
  SYNC;
  if (flags[63 - LID])  // finds uninitialized
    out[GID] = 1;
}

// launch 64 64 i32[0;64] 19
kernel void unset_element(global int* out, int n) {
  volatile int a[20];
  for (int i = 0; i < n + BUG(0, 1); i++) a[i] = i;
  out[GID] = a[GID % 20];  // finds uninitialized
}

// launch 64 64 i32[0;64] i32[1;64] 4
kernel void unset_sum(global int* out, global const int* in, int n) {
  int sum BUG(, = 0);
  for (int i = 0; i < n; i++) sum += in[i];
  out[GID] = sum;  // finds uninitialized own
}

// launch 64 64 i32[0;64] i32[1;64]
kernel void unset_on_one_path(global int* out, global const int* in) {
  int x BUG(, = 0);
  if (LID != 0) x = in[GID];
  out[GID] = x;  // finds uninitialized source
}

// launch 64 64 i32[0;64] 3
kernel void new_in_each_round(global int* out, int n) {
  for (int i = 0; i < n; i++) {
    int x BUG(, = 0);
    if (i == 0) x = LID;
    out[GID] += x;  // finds uninitialized source
  }
}

// launch 64 64 i32[0;1]
kernel void unset_counter(global int* out) {
  local int count;
  BUG(, if (LID == 0) count = 0);
  SYNC;
  atomic_inc(&count);
  SYNC;
  if (LID == 0) *out = count;  // finds uninitialized
}

// launch 64 64 u32[0;64] local[256] 255 24
kernel void junk_bits(global uint* out, local uint* words, uint mask, uint shift) {
  ((local uchar*)words)[4 * LID] = LID;
  SYNC;
  uint word = words[63 - LID];
  uint clean = (word & mask) + (word << shift) + ((word | ~mask) ^ 1) + ((word + 1) & mask) + (word * 3 & mask);
  out[GID] = clean + (word & BUG(2 * mask, mask));  // finds uninitialized
}

// launch 64 64 i32[0;64] local[256] 32
kernel void junk_not_chosen(global int* out, local int* tile, uint n) {
  if (LID < n) tile[LID] = LID;
  SYNC;
  int x = ((volatile local int*)tile)[LID];
  out[GID] = LID < n + BUG(1, 0) ? x : 0;  // finds uninitialized
}

typedef struct {
  char tag;
  int value;
} Padded;
// launch 64 64 i8[0;512] local[512]
kernel void padding(global Padded* out, local Padded* staged) {
  staged[LID].tag = 1;
  BUG(, staged[LID].value = LID);
  SYNC;
  out[GID] = staged[63 - LID];  // finds uninitialized
}

// launch 64 64 i32[0;128]
kernel void private_padding(global Padded* out) {
  Padded own;
  own.tag = 1;
  BUG(, own.value = LID);
  out[GID] = own;  // finds uninitialized source
}

// launch 128 128 i32[0;128] 40
kernel void some_lanes(global int* out, uint n) {
  local int tile[128];
  tile[LID] = LID;
  if (LID < BUG(n, 4 * n)) {
    SYNC;  // finds barrier-divergence
    out[GID] = tile[127 - LID];
  }
}

// launch 128 128 i32[0;128] 64
kernel void a_wave_leaves(global int* out, uint n) {
  local int tile[128];
  if (LID >= BUG(n, 2 * n)) return;
  tile[LID] = LID;
  SYNC;  // finds barrier-divergence
  out[GID] = tile[127 - LID];
}

// launch 128 128 i32[0;128] 2
kernel void uneven_rounds(global int* out, uint n) {
  for (uint i = 0; i < n + BUG(LID / 64, 0); i++) {
    out[GID] += i;
    SYNC;  // finds barrier-divergence
  }
}

// launch 128 128 i32[0;128] 3
kernel void racing_for_a_flag(global int* out, int rounds) {
  local int again;
  for (int i = 0;; i++) {
    if (LID == 0) again = i < rounds;
    SYNC;
    if (!again) break;  // finds race
    BUG(, SYNC);
  }
  out[GID] = 1;
}

// launch 128 128 i32[0;1] i32[0;128]
kernel void waits_forever(volatile global int* flag, global int* out) {
  while (*flag == BUG(0, 1)) {}  // finds timeout
  out[GID] = 1;
}

// launch 64 64 u32[0;64] u32[0;64]
kernel void never_reaches_one(global uint* out, global const uint* in) {
  uint x = in[GID] + GID + BUG(0, 1);
  while (x != 1) {  // finds timeout
    x = x % 2 ? 3 * x + 1 : x / 2;
    out[GID] = x;
  }
}

// launch 64 64 i32[0;64] 2
kernel void swaps_forever(global int* out, int at) {
  volatile int a[4] = {1, 2, 3, 4};
  while (a[0] != BUG(4, 3)) {  // finds timeout
    int first = a[0];
    a[0] = a[at];
    a[at] = first;
  }
  out[GID] = a[at];
}
