// What the generated test of the x86 intrinsics stands on: inputs, and a hash of the results.
#include <math.h>
#include <stdio.h>
#include <string.h>

#define VECTOR(lane, bytes) lane __attribute__((vector_size(bytes)))
#define INPUT(type, position) (*(type*)inputs[position])
#define NOTE(call, floatBits)                \
  {                                          \
    __auto_type result = call;               \
    note(&result, sizeof result, floatBits); \
  }

static _Alignas(64) unsigned char inputs[5][64];
static unsigned char memory[576];
static unsigned long seed;
static unsigned long hash;

static unsigned long draw(void) {
  seed = seed * 6364136223846793005 + 1442695040888963407;
  return seed >> 32;
}

static double number(void) {
  static const double special[] = {0, -0.0, 0.5, 1.5, -2.5, 1, INFINITY, -INFINITY, NAN, 1e-40, 3e9, 1e19};
  return draw() % 2 ? special[draw() % 12] : ((int)(draw() % 2001) - 1000) / 8.0;
}

/// Any bits, floats, doubles, short text, or small counts in lanes of some width.
static void fill(unsigned char* bytes, int style) {
  for (int i = 0; i < 64; ++i) {
    if (style == 1 && i % 4 == 0) memcpy(bytes + i, &(float){number()}, 4);
    if (style == 2 && i % 8 == 0) memcpy(bytes + i, &(double){number()}, 8);
    if (style == 0) bytes[i] = draw();
    if (style == 3) bytes[i] = draw() % 12 ? 'a' + draw() % 3 : 0;
    if (style > 3) bytes[i] = i % (1 << (style - 3)) ? 0 : draw() % 24;
  }
}

/// A compiler may swap the operands of a sum, and with them the payloads of NaNs.
static void note(const void* result, int size, int floatBits) {
  const unsigned char* bytes = result;
  for (int i = 0; i < size; ++i) {
    const int isNan = floatBits == 32 ? isnan(((const float*)result)[i / 4])
                                      : floatBits == 64 && isnan(((const double*)result)[i / 8]);
    hash = (hash ^ (isNan ? 0xff : bytes[i])) * 1099511628211;
  }
}

static void check(const char* name, void (*use)(void)) {
  seed = hash = 1;
  for (int i = 0; i < 576; i += 64) fill(memory + i, 0);
  for (int round = 0; round < 140; ++round) {
    for (int i = 0; i < 5; ++i) fill(inputs[i], round < 70 ? round % 7 : draw() % 7);
    if (round % 9 == 0) memcpy(inputs[1], inputs[0], 64);
    use();
    note(memory + 256, 64, 0);
  }
  printf("%s %lx\n", name, hash);
}
