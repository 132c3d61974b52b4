// The guest's libm is the host's.
#include <dlfcn.h>

#include "jit/support/strings.h"
#include "sim/cpu/guest/library.h"
#include "sim/cpu/guest/request.h"

namespace lockstep::sim::guest {
namespace {

/// What MIPS calls a quiet NaN signals on the host.
template <class F>
F quiet(F x) {
  return __builtin_isnan(x) ? x + x : x;
}

template <class F>
class MathsAdder {
 public:
  MathsAdder(std::vector<HostFunction>& functions, std::string_view suffix)
      : functions_(functions), suffix_(suffix) {}

  void addAll() {
    for (const char* name :
         {"sin",   "cos",   "tan",   "asin",      "acos", "atan",      "sinh",   "cosh",  "tanh",
          "asinh", "acosh", "atanh", "exp",       "exp2", "exp10",     "expm1",  "log",   "log2",
          "log10", "log1p", "logb",  "sqrt",      "cbrt", "erf",       "erfc",   "fabs",  "floor",
          "ceil",  "trunc", "round", "roundeven", "rint", "nearbyint", "tgamma", "lgamma"}) {
      add(name, [f = find<F, F>(name)](Request&, F x) { return f(quiet(x)); });
    }
    for (const char* name :
         {"pow", "atan2", "fmod", "remainder", "hypot", "fmin", "fmax", "fdim", "copysign", "nextafter"}) {
      add(name, [f = find<F, F, F>(name)](Request&, F x, F y) { return f(quiet(x), quiet(y)); });
    }
    for (const char* name : {"ldexp", "scalbn"})
      add(name, [f = find<F, F, int>(name)](Request&, F x, int n) { return f(x, n); });
    for (const char* name : {"lround", "lrint"}) {
      add(name, [f = find<long, F>(name)](Request&, F x) { return Word{f(x)}; });
      add(cat('l', name), [f = find<long, F>(name)](Request&, F x) { return i64{f(x)}; });
    }
    add("fma", [f = find<F, F, F, F>("fma")](Request&, F x, F y, F z) { return f(x, y, z); });
    add("ilogb", [f = find<int, F>("ilogb")](Request&, F x) { return f(x); });
    addWithOutput<int>("frexp");
    addWithOutput<F>("modf");
    add("sincos",
        [sine = find<F, F>("sin"), cosine = find<F, F>("cos")](Request& request, F x, Pointer s, Pointer c) {
          request.store(s.address, sine(x));
          request.store(c.address, cosine(x));
        });
  }

 private:
  template <class R, class... A>
  auto find(std::string_view name) const {
    return reinterpret_cast<R (*)(A...)>(dlsym(RTLD_DEFAULT, cat(name, suffix_).c_str()));
  }
  template <class Callable>
  void add(std::string_view name, Callable callable) {
    functions_.push_back(hostFunction(cat(name, suffix_), callable));
  }
  template <class Output>
  void addWithOutput(std::string_view name) {
    add(name, [f = find<F, F, Output*>(name)](Request& request, F x, Pointer place) {
      Output output{};
      const F result = f(x, &output);
      request.store(place.address, output);
      return result;
    });
  }

  std::vector<HostFunction>& functions_;
  std::string_view suffix_;
};

/// What clang calls for `*` and `/` on complex numbers. `Complex` is the host compiler's pair of `F`.
template <class F, class Complex>
void addComplex(std::vector<HostFunction>& functions, char letter) {
  for (const bool divides : {false, true}) {
    const auto compute = [divides](Request& request, Pointer place, F a, F b, F c, F d) {
      const auto left = std::bit_cast<Complex>(std::array{quiet(a), quiet(b)});
      const auto right = std::bit_cast<Complex>(std::array{quiet(c), quiet(d)});
      const auto parts = std::bit_cast<std::array<F, 2>>(divides ? left / right : left * right);
      request.store(place.address, parts[0]);
      request.store(place.address + sizeof(F), parts[1]);
    };
    functions.push_back(hostFunction(cat(kPairPrefix, divides ? "__div" : "__mul", letter, "c3"), compute));
  }
}

template <class Integer>
void divide(const Request& request, Pointer place, Integer dividend, Integer divisor) {
  if (divisor == 0) throw Stop{"division by zero"};
  const auto wide = static_cast<__int128_t>(dividend);
  request.store(place.address, static_cast<Integer>(wide / divisor));
  request.store(place.address + sizeof(Integer), static_cast<Integer>(wide % divisor));
}

}  // namespace

void addMaths(std::vector<HostFunction>& functions) {
  using ComplexQuad [[gnu::mode(TC)]] = __complex__ float;
  addComplex<float, __complex__ float>(functions, 's');
  addComplex<double, __complex__ double>(functions, 'd');
  addComplex<__float128, ComplexQuad>(functions, 't');
  // Where `long` has 64 bits, the adapter of ldiv calls lldiv.
  for (const char* name : {"div", "ldiv"}) {
    functions.push_back(hostFunction(
        cat(kPairPrefix, name), [](Request& r, Pointer place, int a, int b) { divide(r, place, a, b); }));
  }
  functions.push_back(hostFunction(cat(kPairPrefix, "lldiv"),
                                   [](Request& r, Pointer place, i64 a, i64 b) { divide(r, place, a, b); }));
  MathsAdder<float>(functions, "f").addAll();
  MathsAdder<double>(functions, "").addAll();
  MathsAdder<__float128>(functions, "f128").addAll();
}

}  // namespace lockstep::sim::guest
