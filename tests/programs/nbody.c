// Bodies under gravity. The motion is chaotic, so one wrong rounding shows in every digit.
#include <math.h>

#include "common.h"

enum { kBodies = 16 };
static const double kSoftening = 0.01;

typedef struct {
  double x, y, z;
} Vector;

typedef struct {
  Vector position, velocity;
  double mass;
} Body;

static Vector moved(Vector from, Vector by, double times) {
  return (Vector){from.x + by.x * times, from.y + by.y * times, from.z + by.z * times};
}

static double squared(Vector v) { return v.x * v.x + v.y * v.y + v.z * v.z; }

static void advance(Body* bodies, int count, double time) {
  for (Body* a = bodies; a < bodies + count; ++a) {
    for (Body* b = a + 1; b < bodies + count; ++b) {
      const Vector apart = moved(a->position, b->position, -1);
      const double square = squared(apart) + kSoftening;
      const double pull = time / (square * sqrt(square));
      a->velocity = moved(a->velocity, apart, -b->mass * pull);
      b->velocity = moved(b->velocity, apart, a->mass * pull);
    }
    a->position = moved(a->position, a->velocity, time);
  }
}

static long double energy(const Body* bodies, int count) {
  long double sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += bodies[i].mass * squared(bodies[i].velocity) / 2;
    for (int j = 0; j < i; ++j) {
      const Vector apart = moved(bodies[i].position, bodies[j].position, -1);
      sum -= bodies[i].mass * bodies[j].mass / sqrt(squared(apart) + kSoftening);
    }
  }
  return sum;
}

int main(int argc, char** argv) {
  Body bodies[kBodies];
  uint64_t random = 4;
  for (int i = 0; i < kBodies; ++i) {
    const double angle = next_random(&random) % 6283 / 1000.0, radius = 1 + i / 4.0;
    bodies[i] = (Body){{radius * cos(angle), radius * sin(angle), fmod(angle, 0.3)},
                       {-sin(angle), cos(angle), 0},
                       exp(-i / 5.0)};
  }
  printf("energy before %.18Lg\n", energy(bodies, kBodies));
  for (int step = 1000 * size_argument(argc, argv); step > 0; --step) advance(bodies, kBodies, 0.001);
  printf("energy after %.18Lg\n", energy(bodies, kBodies));
  printf("state %016" PRIx64 "\n", mix_bytes(0, bodies, sizeof bodies));
}
