// LZ77 with hash chains, then an adaptive binary range coder; both undone, and a CRC of the result.
#include "common.h"

enum { kSize = 1 << 16, kHashBits = 13, kShortest = 4, kLongest = 127 + kShortest, kTries = 16 };

static void invent_text(uint8_t* text, uint64_t* random) {
  static const char* const kWords[] = {"the ",  "register ", "of ",   "spills ", "a ",  "loop ",
                                       "when ", "branch ",   "and ",  "value ",  "is ", "live.\n",
                                       "not ",  "block, ",   "each ", "vector "};
  for (int at = 0; at < kSize;) {
    const uint32_t choice = next_random(random);
    if (choice % 11 == 0) text[at++] = '0' + choice / 11 % 10;
    for (const char* c = kWords[choice >> 8 & choice >> 16 & 15]; *c && at < kSize; ++c) text[at++] = *c;
  }
}

static uint32_t hash_at(const uint8_t* bytes) {
  uint32_t word;
  memcpy(&word, bytes, 4);
  return word * 2654435761U >> (32 - kHashBits);
}

/// A byte below 128 stands for itself. Any other gives a length, and two bytes of distance follow.
static int pack(const uint8_t* in, uint8_t* out) {
  static uint16_t earlier[kSize];
  uint16_t heads[1 << kHashBits] = {0};
  int size = 0;
  for (int at = 0; at < kSize;) {
    const int limit = kSize - at < kLongest ? kSize - at : kLongest;
    int best = 0, distance = 0;
    int from = limit >= kShortest ? heads[hash_at(in + at)] : 0;
    for (int tries = kTries; from != 0 && tries > 0; from = earlier[from], --tries) {
      int length = 0;
      while (length < limit && in[from + length] == in[at + length]) ++length;
      if (length > best) best = length, distance = at - from;
    }
    if (best < kShortest) {
      out[size++] = in[at];
      best = 1;
    } else {
      out[size++] = 128 + best - kShortest;
      out[size++] = distance;
      out[size++] = distance >> 8;
    }
    for (; best > 0; --best, ++at) {
      if (at + kShortest > kSize) continue;
      earlier[at] = heads[hash_at(in + at)];
      heads[hash_at(in + at)] = at;
    }
  }
  return size;
}

static void unpack(const uint8_t* in, int size, uint8_t* out) {
  for (const uint8_t* end = in + size; in < end;) {
    if (*in < 128) {
      *out++ = *in++;
      continue;
    }
    const int distance = in[1] | in[2] << 8;
    for (int length = *in - 128 + kShortest; length > 0; --length, ++out) *out = out[-distance];
    in += 3;
  }
}

/// Codes `size` plain bytes in either direction, and gives the number of coded ones.
static inline int range_code(uint8_t* plain, int size, uint8_t* coded, int decodes) {
  uint16_t chances[256];
  for (int i = 0; i < 256; ++i) chances[i] = 2048;
  uint32_t low = 0, high = UINT32_MAX, window = 0;
  int used = 0;
  while (decodes && used < 4) window = window << 8 | coded[used++];
  for (int i = 0; i < size; ++i) {
    unsigned node = 1;
    for (int place = 7; place >= 0; --place) {
      const uint32_t middle = low + (uint32_t)((uint64_t)(high - low) * chances[node] >> 12);
      const int bit = decodes ? window <= middle : plain[i] >> place & 1;
      if (bit) {
        high = middle;
        chances[node] += (4096 - chances[node]) >> 5;
      } else {
        low = middle + 1;
        chances[node] -= chances[node] >> 5;
      }
      node = 2 * node + bit;
      for (; (low ^ high) >> 24 == 0; low <<= 8, high = high << 8 | 255, ++used) {
        if (decodes) window = window << 8 | coded[used];
        if (!decodes) coded[used] = low >> 24;
      }
    }
    plain[i] = node;
  }
  for (int shift = 24; !decodes && shift >= 0; shift -= 8) coded[used++] = low >> shift;
  return used;
}

static uint32_t crc(uint32_t sum, const uint8_t* bytes, int size) {
  uint32_t table[256];
  for (uint32_t i = 0; i < 256; ++i) {
    table[i] = i;
    for (int bit = 0; bit < 8; ++bit) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
  }
  while (size--) sum = sum >> 8 ^ table[(sum ^ *bytes++) & 255];
  return sum;
}

int main(int argc, char** argv) {
  static uint8_t text[kSize], packed[kSize], coded[2 * kSize], decoded[kSize], restored[kSize];
  uint64_t random = 5;
  uint32_t sum = 0;
  long total = 0;
  for (int round = size_argument(argc, argv); round > 0; --round) {
    invent_text(text, &random);
    const int packed_size = pack(text, packed);
    const int coded_size = range_code(packed, packed_size, coded, 0);
    range_code(decoded, packed_size, coded, 1);
    unpack(decoded, packed_size, restored);
    require(memcmp(text, restored, kSize) == 0, "the text comes back");
    sum = crc(sum, coded, coded_size);
    total += coded_size;
  }
  printf("%ld bytes, CRC %08x\n", total, sum);
}
