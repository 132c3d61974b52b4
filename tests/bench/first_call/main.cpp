// first_call FILE: compiles @score and calls it once. Prints as lljit_peer does.
#include <lockstep/lockstep.h>

#include <array>
#include <chrono>
#include <cstdio>

int main(int argc, char** argv) {
  const auto begun = std::chrono::steady_clock::now();
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "rb") : nullptr;
  if (!file) return 2;
  std::array<char, 4096> text{};
  const std::size_t size = std::fread(text.data(), 1, text.size(), file);
  std::fclose(file);
  lockstep_module* module = lockstep_compile(text.data(), size, nullptr, nullptr);
  const lockstep_function score = lockstep_module_function(module, "score", "i64 (ptr, i64, i32)", nullptr);
  if (!score) return 1;
  const int values[] = {5, -3, 900, 41};
  const long answer = reinterpret_cast<long (*)(const int*, long, int)>(score)(values, 4, 100);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
  std::printf("%.9f %ld %.9f\n", seconds, answer, seconds);
  lockstep_module_free(module);
}
