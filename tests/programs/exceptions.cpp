// Exceptions and the standard library, as a C++ program uses them. Prints what happens, in order.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Noisy {
  explicit Noisy(std::string name) : name(std::move(name)) {}
  Noisy(const Noisy&) = delete;
  Noisy& operator=(const Noisy&) = delete;
  ~Noisy() { std::cout << "leaving " << name << " with " << std::uncaught_exceptions() << " in flight\n"; }
  std::string name;
};

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};
struct Square : Shape {
  explicit Square(double side) : side(side) {
    if (side < 0) throw std::domain_error("a negative side");
  }
  double area() const override { return side * side; }
  double side;
};

[[gnu::noinline]] long double throwByKind(int kind) {
  const Noisy guard("kind " + std::to_string(kind));
  if (kind == 0) throw 42;
  if (kind == 1) throw std::string("text");
  if (kind == 2) return std::vector<int>(3).at(7);
  if (kind == 3) return std::stoi("not a number");
  if (kind == 4) return std::make_unique<Square>(-1)->area();
  if (kind == 5) throw 2.5;
  return kind / 4.0L;
}

// More values live across the call than there are registers that it keeps.
[[gnu::noinline]] void keepManyValues(long seed, double scale) {
  long a = seed * 3, b = seed ^ 77, c = seed << 5, d = seed - 9, e = seed * seed, f = ~seed, g = seed / 3;
  for (int kind = 0; kind < 8; ++kind) {
    a += b, b ^= c, c += d, d *= 3, e -= f, f += g, g ^= a;
    scale *= 1.5;
    try {
      scale += static_cast<double>(throwByKind(kind));
      ++a;
    } catch (int number) {
      b += number;
    } catch (const std::string& text) {
      c += static_cast<long>(text.size());
    } catch (const std::logic_error& error) {
      std::cout << "caught " << error.what() << '\n';
    } catch (...) {
      g = -g;
    }
    std::printf("%ld %ld %ld %ld %ld %ld %ld %g\n", a, b, c, d, e, f, g, scale);
  }
}

[[gnu::noinline]] int descend(int depth) {
  auto* scratch = static_cast<volatile int*>(__builtin_alloca(sizeof(int) * (depth + 1)));
  scratch[depth] = depth;
  if (depth == 0) throw std::runtime_error("the bottom");
  try {
    return descend(depth - 1);
  } catch (const std::exception&) {
    if (depth % 3 != 0) throw;
    std::throw_with_nested(std::runtime_error("level " + std::to_string(scratch[depth])));
  }
}

void printNested(const std::exception& error) {
  std::cout << error.what() << '\n';
  try {
    std::rethrow_if_nested(error);
  } catch (const std::exception& inner) {
    printNested(inner);
  }
}

int throughTheCLibrary() {
  int numbers[] = {3, 1, 2};
  try {
    std::qsort(numbers, 3, sizeof(int), [](const void*, const void*) -> int { throw 7; });
  } catch (int number) {
    return number;
  }
  return 0;
}

void sayOnce(const char* word) {
#ifdef WITHOUT_CALL_ONCE
  [[maybe_unused]] static const bool said = (std::cout << word << '\n').good();
#else
  static std::once_flag once;
  std::call_once(once, [&] { std::cout << word << '\n'; });
#endif
}

void useThreads() {
  std::exception_ptr failure;
  std::thread([&] {
    thread_local const Noisy own("a thread");
    sayOnce("once");
    try {
      throwByKind(1);
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  sayOnce("twice");
  try {
    std::rethrow_exception(failure);
  } catch (const std::string& text) {
    std::cout << "from the thread: " << text << '\n';
  }
}

}  // namespace

int main(int argc, char**) try {
  static const Noisy lasting("the program");
  keepManyValues(argc + 1000, 0.5);
  try {
    descend(7);
  } catch (const std::exception& error) {
    printNested(error);
  }
  std::cout << throughTheCLibrary() << '\n';
  useThreads();

  std::map<std::string, int> counts;
  std::istringstream words("the quick fox and the lazy dog and the end");
  for (std::string word; words >> word;) ++counts[word];
  std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
  std::sort(ranked.begin(), ranked.end(), [](auto& a, auto& b) { return a.second > b.second; });
  std::cout << ranked[0].first << ' ' << ranked[1].first << '\n';
  std::function<void()>()();
  return 0;
} catch (const std::bad_function_call& error) {
  std::cout << error.what() << '\n';
  return 3;
}
