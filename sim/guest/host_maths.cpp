// The guest's libm is the host's.
#include <dlfcn.h>

#include "jit/support/strings.h"
#include "sim/guest/request.h"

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

}  // namespace

void addMaths(std::vector<HostFunction>& functions) {
  MathsAdder<float>(functions, "f").addAll();
  MathsAdder<double>(functions, "").addAll();
  MathsAdder<__float128>(functions, "f128").addAll();
}

}  // namespace lockstep::sim::guest
