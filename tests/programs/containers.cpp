// C++ as its compiler emits it: small classes by value, the standard containers, lambdas and destructors.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace {

struct Point {
  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator*(float factor) const { return {x * factor, y * factor}; }

  float x = 0;
  float y = 0;
};

struct Particle {
  void advance(float time) {
    place = place + speed * time;
    if (std::abs(place.x) > 64) speed.x = -speed.x;
    if (std::abs(place.y) > 64) speed.y = -speed.y;
  }
  int cell() const {
    return std::clamp(static_cast<int>(place.x + 64) / 8, 0, 15) * 16 +
           std::clamp(static_cast<int>(place.y + 64) / 8, 0, 15);
  }

  Point place;
  Point speed;
};

std::vector<int> crowdedCells(const std::vector<Particle>& particles, int least) {
  std::vector<int> counts(256);
  for (const Particle& particle : particles) ++counts.at(particle.cell());
  std::vector<int> crowded;
  std::copy_if(counts.begin(), counts.end(), std::back_inserter(crowded),
               [&](int count) { return count >= least; });
  if (crowded.empty()) throw std::runtime_error("no crowd");
  std::sort(crowded.begin(), crowded.end());
  return crowded;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Particle> particles(2000);
  for (int i = 0; i < 2000; ++i)
    particles[i] = {{static_cast<float>(i % 97 - 48), static_cast<float>(i % 89 - 44)},
                    {static_cast<float>(i % 7 - 3), static_cast<float>(i % 5 - 2)}};
  std::uint64_t sum = 0;
  const int rounds = 20 * (argc > 1 ? std::atoi(argv[1]) : 1);
  for (int round = 0; round < rounds; ++round) {
    for (Particle& particle : particles) particle.advance(0.25F);
    try {
      const std::vector<int> crowded = crowdedCells(particles, round % 32 == 5 ? 5000 : 10);
      sum = std::accumulate(crowded.begin(), crowded.end(), sum * 3) + crowded.back();
    } catch (const std::runtime_error&) {
      ++sum;
    }
  }
  std::printf("%llu\n", static_cast<unsigned long long>(sum));
}
