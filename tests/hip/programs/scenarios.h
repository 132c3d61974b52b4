#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

// A program holds many scenarios, since each compile takes seconds. Its first argument names one.

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == hipSuccess)
#define SCENARIO(name)                                                \
  static void name();                                                 \
  static const bool has_##name = (scenarios()[#name] = (name), true); \
  static void name()

inline void expect(bool holds, const char* text, int line) {
  if (holds) return;
  std::printf("line %d: %s is false; the last error is %s\n", line, text, hipGetErrorName(hipGetLastError()));
  std::exit(3);
}

inline std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

/// The program's second argument.
inline std::string argument;

inline int runScenario(int argc, char** argv) {
  if (argc > 2) argument = argv[2];
  scenarios().at(argv[1])();
  std::puts("done");
  return 0;
}
