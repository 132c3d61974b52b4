#include "tests/support/signatures.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>
#include <vector>

#include "jit/support/strings.h"

namespace lockstep::test {
namespace {

constexpr std::string_view kPrelude = R"(#include <stdarg.h>
#include <stdio.h>
#define JOIN(a, b) a##_##b
#define NAME(side, name) JOIN(side, name)
#define VECTOR(type, size) __typeof__(type __attribute__((vector_size(size))))
#ifndef TAIL
#define TAIL
#endif
extern int intact, broken;
static void expect(int holds, const char* what) {
  ++*(holds ? &intact : &broken);
  if (!holds) printf("wrong: %s\n", what);
}
)";

struct CType {
  std::string spelling;
  /// The scalars in it, each as what follows a variable's name.
  std::vector<std::string> leaves{""};
  bool isVariadic = true;  ///< Whether va_arg can take it.
  /// Whether it may be or hold a vector of 32 bytes. With AVX, clang 19 loses count of the vector registers
  /// after a named one in a variadic call.
  bool isWide = false;
};

struct Argument {
  const CType* type;
  std::string name;
};

class Generator {
 public:
  Generator(unsigned seed, Dialect dialect) : random_(seed), dialect_(dialect) {
    const bool isGuest = dialect != Dialect::X86;
    for (const char* small : {"_Bool", "signed char", "unsigned char", "short", "unsigned short", "float"})
      types_.push_back({small, {""}, false});
    for (const char* plain : {"int", "long", "double", "long double", isGuest ? "long long" : "_Float16",
                              "_Complex float", "_Complex double", "_Complex long double"})
      types_.push_back({plain, {""}, !spoilsVariadic(plain)});
    // clang 19 disagrees with itself about these in va_arg.
    if (dialect != Dialect::Guest32) types_.push_back({"__int128", {""}, false});
    if (!isGuest) types_.push_back({"__float128", {""}, false});
    addVector("float", 4, 2);
    addVector("float", 4, 4);
    addVector("float", 4, 8);
    addVector("double", 8, 2);
    if (dialect != Dialect::Guest64) addVector("short", 2, 2);  // clang 19 garbles it at -O0.
    addVector("short", 2, 4);
    addVector("int", 4, 4);
    addVector("long long", 8, 4);
    if (!isGuest) addVectorsOfEachLength();
    scalarCount_ = types_.size();
    for (int i = 0; i < 40; ++i) addAggregate();
  }

  std::string program(unsigned count) {
    std::string calls;
    for (unsigned i = 0; i < count; ++i) calls += addFunction(cat('f', i));
    for (std::size_t i = 0; i < lengths_.size(); ++i) calls += addFunction(cat('v', i), &lengths_[i]);
    return cat(text_, "void NAME(SELF, calls)(void) {\n", calls, R"(}
#define left_is_first 1
#if NAME(SELF, is_first)
int intact, broken;
void right_calls(void);
int main(void) {
  left_calls();
  right_calls();
  printf("%d intact, %d broken\n", intact, broken);
}
#endif
)");
  }

 private:
  unsigned below(std::size_t limit) { return random_() % limit; }

  /// In 64-bit SPARC's va_arg, clang 19 misses these, and whatever holds them.
  bool spoilsVariadic(std::string_view type) const {
    return dialect_ == Dialect::Guest64 && (type.ends_with("float") || type == "long double");
  }

  void addVector(const char* element, int bytes, int lanes) {
    // On SPARC and MIPS, clang 19 cannot read back the vectors that it passes.
    CType type{cat("VECTOR(", element, ", ", bytes * lanes, ')'), {}, dialect_ == Dialect::X86};
    for (int lane = 0; lane < lanes; ++lane) type.leaves.push_back(cat('[', lane, ']'));
    type.isWide = dialect_ == Dialect::X86 && bytes * lanes == 32;
    types_.push_back(type);
  }

  void addVectorsOfEachLength() {
    constexpr std::array kElements = {"signed char", "short", "int", "long", "_Float16", "float", "double"};
    for (const int lanes : {1, 1, 2, 3, 3, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 32}) {
      CType type{cat('V', lengths_.size()), {}, false};
      append(text_, "typedef ", kElements[below(kElements.size())], ' ', type.spelling,
             " __attribute__((ext_vector_type(", lanes, ")));\n");
      for (int lane = 0; lane < lanes; ++lane) type.leaves.push_back(cat('[', lane, ']'));
      lengths_.push_back(type);
      type.isWide = lanes == 3;
      if (lanes <= 3) types_.push_back(type);
    }
  }

  /// Mostly of small members, since only aggregates of up to 16 bytes travel in registers.
  void addAggregate() {
    constexpr unsigned kSmallTypes = 9;
    const bool isUnion = below(5) == 0;
    CType type{cat('T', types_.size()), {}};
    append(text_, "typedef ",
           isUnion         ? "union"
           : below(8) == 0 ? "struct __attribute__((packed))"
                           : "struct",
           " {");
    for (unsigned i = 0, count = 1 + below(4); i < count; ++i) {
      const CType& member = types_[below(below(3) == 0 ? types_.size() : kSmallTypes)];
      const unsigned length = below(5) == 0 && member.leaves.size() < 4 ? 1 + below(3) : 0;
      append(text_, ' ', member.spelling, " m", i, length != 0 ? cat('[', length, ']') : "", ';');
      if (member.spelling == "__float128" || spoilsVariadic(member.spelling) ||
          (member.spelling.find_first_of("TV") == 0 && !member.isVariadic))
        type.isVariadic = false;
      type.isWide = type.isWide || member.isWide;
      if (isUnion && i != 0) continue;
      for (unsigned at = 0; at < std::max(length, 1U); ++at) {
        for (const std::string& leaf : member.leaves)
          type.leaves.push_back(cat(".m", i, length != 0 ? cat('[', at, ']') : "", leaf));
      }
    }
    append(text_, " } ", type.spelling, ";\n");
    types_.push_back(type);
  }

  /// Adds a statement to `fill` that makes the variable, and one to `check` that tests it.
  void addValue(const CType& type, const std::string& name, std::string& fill, std::string& check) {
    append(fill, "  ", type.spelling, ' ', name, ";\n");
    std::string test = "1";
    for (const std::string& leaf : type.leaves) {
      const std::string place = name + leaf;
      // _Generic gives wide integers and complex numbers something in both halves.
      const std::string number = cat(static_cast<int>(below(200)) - 100);
      const std::string wide = dialect_ == Dialect::Guest32
                                   ? cat("long long: ", number, " * 0x300000005")
                                   : cat("__int128: ", number, " * ((__int128)3 << 70 | 5)");
      const std::string quad = dialect_ == Dialect::X86 ? cat("__float128: ", number, " / 3.Q, ") : "";
      const std::string value =
          cat("(__typeof__(", place, "))_Generic(", place, ", ", wide, ", _Complex float: ", number,
              " + 2i, _Complex double: ", number, " + 3i, _Complex long double: ", number,
              " + 4i, long double: ", number, " / 3.L, ", quad, "default: ", number, ')');
      append(fill, "  ", place, " = ", value, ";\n");
      append(test, " && ", place, " == ", value);
    }
    append(check, "  expect(", test, ", \"", name, "\");\n");
  }

  const CType& anyType() { return types_[below(below(2) == 0 ? scalarCount_ : types_.size())]; }

  /// clang 19 cannot return a vector of 32 bytes on SPARC.
  const CType& resultType() {
    const CType* type = &anyType();
    while (dialect_ != Dialect::X86 && type->spelling.ends_with(", 32)")) type = &anyType();
    return *type;
  }

  /// Defines `name` to call the other half's `name`_end, with each run of arguments of one type reversed.
  /// Gives that function's parameters.
  std::string addForwarder(const std::string& name, const CType& result, const std::string& parameters,
                           std::vector<Argument> list) {
    for (auto first = list.begin(); first != list.end();) {
      const auto last =
          std::find_if(first, list.end(), [&](const Argument& a) { return a.type != first->type; });
      std::reverse(std::exchange(first, last), last);
    }
    std::string reordered;
    std::string arguments;
    for (const auto& [type, argument] : list) {
      append(reordered, reordered.empty() ? "" : ", ", type->spelling, ' ', argument);
      append(arguments, arguments.empty() ? "" : ", ", argument);
    }
    append(text_, result.spelling, " NAME(PEER, ", name, "_end)(", reordered, ");\n", result.spelling,
           " NAME(SELF, ", name, ")(", parameters, ") {\n  TAIL return NAME(PEER, ", name, "_end)(",
           arguments, ");\n}\n");
    return reordered;
  }

  /// Defines this half's function, and gives the statement that calls the other half's. It returns `theme`,
  /// if there is one, and its first arguments have that type.
  std::string addFunction(const std::string& name, const CType* theme = nullptr) {
    std::vector<Argument> list;
    std::string caller;
    std::string callee;
    std::string parameters;
    std::string arguments;
    const unsigned count = 1 + below(theme != nullptr ? 10 : 20);
    const unsigned fixed = theme == nullptr && below(3) == 0 ? 1 + below(count) : count;
    // Runs of one type use up the registers of its class.
    const CType* type = &anyType();
    for (unsigned i = 0; i < count; ++i) {
      if (below(2) == 0) type = &anyType();
      if (theme != nullptr && i < 2) type = theme;
      // Against the ABI, clang 19 leaves r9 unused once an __int128 has gone to the stack.
      const auto isUnfit = [&] {
        return (fixed < count && i + 1 >= fixed && !type->isVariadic) ||
               (i < fixed && fixed < count && type->isWide) ||
               (type->spelling == "__int128" && i > 1 && i + 1 < count);
      };
      while (isUnfit()) type = &anyType();
      const std::string argument = cat(name, "_a", i);
      list.push_back({type, argument});
      append(arguments, i == 0 ? "" : ", ", argument);
      if (i < fixed) append(parameters, i == 0 ? "" : ", ", type->spelling, ' ', argument);
      if (i == fixed) append(callee, "  va_list rest;\n  va_start(rest, ", name, "_a", i - 1, ");\n");
      if (i >= fixed)
        append(callee, "  ", type->spelling, ' ', argument, " = va_arg(rest, ", type->spelling, ");\n");
      addValue(*type, argument, caller, callee);
    }
    if (fixed < count) parameters += ", ...";
    const CType& result = theme != nullptr ? *theme : resultType();
    append(caller, "  ", result.spelling, ' ', name, "_r = NAME(PEER, ", name, ")(", arguments, ");\n");
    addValue(result, name + "_r", callee, caller);
    append(text_, result.spelling, " NAME(PEER, ", name, ")(", parameters, ");\n");
    const bool forwards = dialect_ == Dialect::X86 && fixed == count && below(2) == 0;
    if (forwards) parameters = addForwarder(name, result, parameters, list);
    append(text_, result.spelling, " NAME(SELF, ", name, forwards ? "_end" : "", ")(", parameters, ") {\n",
           callee, "  return ", name, "_r;\n}\n");
    append(text_, "__attribute__((noinline)) static void call_", name, "(void) {\n", caller, "}\n");
    return cat("  call_", name, "();\n");
  }

  std::mt19937 random_;
  Dialect dialect_;
  std::vector<CType> types_;
  std::vector<CType> lengths_;
  std::size_t scalarCount_ = 0;
  std::string text_{kPrelude};
};

}  // namespace

std::string randomSignatures(unsigned seed, unsigned count, Dialect dialect) {
  return Generator(seed, dialect).program(count);
}

}  // namespace lockstep::test
