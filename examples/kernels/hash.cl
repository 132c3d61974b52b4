// Stirs each key for some rounds. No GPU here has a 64-bit product, so each is built from 32-bit ones.
//   lockstep launch hash.cl -f hash --global 4 --local 4 -- 'u64[0, 1, 2, 3]' 8
kernel void hash(global ulong* keys, uint rounds) {
  ulong state = keys[get_global_id(0)];
  for (uint round = 0; round < rounds; ++round) {
    state += 0x9e3779b97f4a7c15UL;
    state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9UL;
    state = (state ^ state >> 27) * 0x94d049bb133111ebUL;
    state ^= state >> 31;
  }
  keys[get_global_id(0)] = state;
}
