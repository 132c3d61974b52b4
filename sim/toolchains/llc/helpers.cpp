// A helper's name spells an operation and its types, as in __fixunsdfti, so each is made from its name.
#include "sim/toolchains/llc/helpers.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "jit/support/strings.h"

namespace lockstep::llc {
namespace {

using Text = std::optional<std::string>;
using Meaning = std::pair<std::string_view, std::string_view>;

// clang-format off
constexpr Meaning kModes[] = {{"si", "i32"}, {"di", "i64"}, {"ti", "i128"}, {"hf", "half"}, {"sf", "float"},
                              {"df", "double"}, {"xf", "x86_fp80"}, {"tf", "fp128"}};
constexpr Meaning kFloatBits[] = {{"half", "i16"}, {"float", "i32"}, {"double", "i64"}, {"x86_fp80", "i80"},
                                  {"fp128", "i128"}};
constexpr Meaning kIntegerOperations[] = {{"mul", "mul"}, {"div", "sdiv"}, {"udiv", "udiv"}, {"mod", "srem"},
                                          {"umod", "urem"}};
constexpr Meaning kShifts[] = {{"ashl", "shl"}, {"lshr", "lshr"}, {"ashr", "ashr"}};
constexpr Meaning kCounts[] = {{"clz", "ctlz"}, {"ctz", "cttz"}, {"popcount", "ctpop"}};
constexpr Meaning kFloatOperations[] = {{"add", "fadd"}, {"sub", "fsub"}, {"mul", "fmul"}, {"div", "fdiv"}};
/// What each gives if an operand is a NaN.
constexpr Meaning kComparisons[] = {{"eq", "1"}, {"ne", "1"}, {"lt", "1"}, {"le", "1"}, {"gt", "-1"}, {"ge", "-1"}};
constexpr Meaning kConversions[] = {{"extend", "fpext"}, {"trunc", "fptrunc"}, {"fix", "fptosi"}, {"fixuns", "fptoui"},
                                    {"float", "sitofp"}, {"floatun", "uitofp"}};
constexpr Meaning kQuadTypes[] = {{"q", "fp128"}, {"s", "float"}, {"d", "double"}, {"i", "i32"}, {"u", "i32"},
                                  {"ui", "i32"}, {"x", "i64"}, {"ux", "i64"}, {"ll", "i64"}, {"ull", "i64"}};
constexpr Meaning kQuadTests[] = {{"feq", "oeq"}, {"fne", "une"}, {"flt", "olt"}, {"fle", "ole"}, {"fgt", "ogt"},
                                  {"fge", "oge"}};
constexpr std::string_view kUnaryMaths[] = {"sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven",
  "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10",
  "fabs"};
constexpr Meaning kBinaryMaths[] = {{"pow", "pow"}, {"atan2", "atan2"}, {"fmin", "minnum"}, {"fmax", "maxnum"},
  {"copysign", "copysign"}, {"fminimum", "minimum"}, {"fmaximum", "maximum"}, {"fminimum_num", "minimumnum"},
  {"fmaximum_num", "maximumnum"}};
constexpr std::string_view kUpdates[] = {"add", "sub", "and", "or", "xor", "nand", "min", "max", "umin", "umax"};
// clang-format on

class Writer {
 public:
  Writer(std::string_view name, const targets::TargetSpec& target, HelperAbi abi)
      : name_(name),
        isX86_(target.family == targets::Family::X86),
        isSparc64_(target.has(targets::kSparc64)),
        word_(isX86_ || isSparc64_ ? "i64" : "i32"),
        alignsPairs_(isSparc64_ && abi.version >= 22),
        hasSoftFloat_(abi.hasSoftFloat),
        // Elsewhere, and before version 15, a half travels as its bits.
        passesHalves_(isX86_ && abi.version >= 15) {}

  Text write() const {
    if (name_ == "__gnu_h2f_ieee") return convert("fpext", "half", "float");
    if (name_ == "__gnu_f2h_ieee") return convert("fptrunc", "float", "half");
    if (name_.starts_with("_Q")) return quad();
    if (name_.starts_with("__atomic_") || name_.starts_with("__sync_")) return atomic();
    for (const auto& [mode, type] : kModes) {
      if (Text text = type[0] == 'i' ? integer(mode, type) : floating(mode, type)) return text;
    }
    for (const auto& [suffix, type] :
         {Meaning{"", "double"}, {"f", "float"}, {"f128", "fp128"}, {"l", isX86_ ? "x86_fp80" : "fp128"}}) {
      if (Text text = maths(suffix, type)) return text;
    }
    return std::nullopt;
  }

 private:
  bool is(const auto&... pieces) const { return name_ == cat(pieces...); }

  /// The type itself, or for a float that travels as its bits, an integer.
  std::string_view carrierOf(std::string_view type) const {
    if (type == "half" && !passesHalves_) return "i16";
    const auto* bits = std::ranges::find(kFloatBits, type, &Meaning::first);
    return hasSoftFloat_ && bits != std::end(kFloatBits) ? bits->second : type;
  }

  /// The body leaves its result in %r. Its operands are %a, %b and so on.
  std::string define(std::string_view result, std::initializer_list<std::string_view> params,
                     std::string_view body) const {
    std::string list;
    std::string start;
    char letter = 'a';
    for (const std::string_view type : params) {
      const std::string_view carrier = carrierOf(type);
      if (alignsPairs_ && carrier == "i128" && list == "ptr %a") list += ", i64 %padding";
      append(list, letter == 'a' ? "" : ", ", carrier, carrier == type ? " %" : " %bits.", letter);
      if (carrier != type)
        append(start, '%', letter, " = bitcast ", carrier, " %bits.", letter, " to ", type, '\n');
      ++letter;
    }
    const std::string_view carrier = carrierOf(result);
    const std::string end = result == "void"    ? "ret void"
                            : carrier == result ? cat("ret ", result, " %r")
                                                : cat("%bits = bitcast ", result, " %r to ", carrier,
                                                      "\nret ", carrier, " %bits");
    const std::string_view extension = result == "i32"                       ? "signext "
                                       : carrier == "i1" || carrier == "i16" ? "zeroext "
                                                                             : "";
    return cat("define ", extension, carrier, " @", kHelperPrefix, name_, '(', list, ") {\n", start, body,
               '\n', end, "\n}\n");
  }

  /// A call of an intrinsic on the first operands, which have one type.
  static std::string call(std::string_view result, std::string_view intrinsic, std::string_view type,
                          unsigned count, std::string_view more = "") {
    std::string text = cat("call ", result, " @llvm.", intrinsic, '(');
    for (unsigned i = 0; i < count; ++i)
      append(text, i == 0 ? "" : ", ", type, " %", static_cast<char>('a' + i));
    return cat(text, more, ')');
  }

  std::string convert(std::string_view operation, std::string_view from, std::string_view to) const {
    return define(to, {from}, cat("%r = ", operation, ' ', from, " %a to ", to));
  }

  static std::string resize(std::string_view from, std::string_view to) {
    return cat("%r = ", from == to ? "bitcast " : "trunc ", from, " %v to ", to);
  }

  /// %r is `less`, 0, `greater` or `unordered`.
  static std::string order(std::string_view type, std::string_view result, std::string_view less,
                           std::string_view greater, std::string_view unordered) {
    return cat("%lt = fcmp olt ", type, " %a, %b\n%gt = fcmp ogt ", type, " %a, %b\n%un = fcmp uno ", type,
               " %a, %b\n%x = select i1 %lt, ", result, ' ', less, ", ", result, " 0\n%y = select i1 %gt, ",
               result, ' ', greater, ", ", result, " %x\n%r = select i1 %un, ", result, ' ', unordered, ", ",
               result, " %y");
  }

  Text integer(std::string_view mode, std::string_view type) const {
    for (const auto& [word, operation] : kIntegerOperations) {
      if (is("__", word, mode, '3'))
        return define(type, {type, type}, cat("%r = ", operation, ' ', type, " %a, %b"));
    }
    for (const auto& [word, operation] : kShifts) {
      if (is("__", word, mode, '3') && type != "i32")
        return define(type, {type, "i32"},
                      cat("%n = zext i32 %b to ", type, "\n%r = ", operation, ' ', type, " %a, %n"));
    }
    for (const auto& [word, intrinsic] : kCounts) {
      if (is("__", word, mode, '2'))
        return define("i32", {type},
                      cat("%v = ", call(type, intrinsic, type, 1, word[0] == 'c' ? ", i1 0" : ""), '\n',
                          resize(type, "i32")));
    }
    if (!is("__mulo", mode, '4')) return std::nullopt;
    const std::string pair = cat('{', type, ", i1}");
    return define(
        type, {type, type, "ptr"},
        cat("%p = ", call(pair, "smul.with.overflow", type, 2), "\n%o = extractvalue ", pair,
            " %p, 1\n%w = zext i1 %o to i32\nstore i32 %w, ptr %c\n%r = extractvalue ", pair, " %p, 0"));
  }

  Text floating(std::string_view mode, std::string_view type) const {
    for (const auto& [word, operation] : kFloatOperations) {
      if (is("__", word, mode, '3'))
        return define(type, {type, type}, cat("%r = ", operation, ' ', type, " %a, %b"));
    }
    for (const auto& [word, unordered] : kComparisons) {
      if (is("__", word, mode, '2'))
        return define(word_, {type, type}, order(type, word_, "-1", "1", unordered));
    }
    if (is("__unord", mode, '2')) return define(word_, {type, type}, order(type, word_, "0", "0", "1"));
    if (is("__powi", mode, '2'))
      return define(type, {type, "i32"}, "%r = " + call(type, "powi", type, 1, ", i32 %b"));
    for (const auto& [word, operation] : kConversions) {
      for (const auto& [otherMode, other] : kModes) {
        const bool takesInteger = word.starts_with("float");
        const bool staysFloat = !takesInteger && !word.starts_with("fix");
        if (staysFloat == (other[0] == 'i')) continue;
        if (takesInteger && is("__", word, otherMode, mode)) return convert(operation, other, type);
        if (!takesInteger && is("__", word, mode, otherMode, staysFloat ? "2" : ""))
          return convert(operation, type, other);
      }
    }
    return std::nullopt;
  }

  Text maths(std::string_view suffix, std::string_view type) const {
    for (const std::string_view word : kUnaryMaths) {
      if (is(word, suffix)) return define(type, {type}, "%r = " + call(type, word, type, 1));
    }
    for (const auto& [word, intrinsic] : kBinaryMaths) {
      if (is(word, suffix)) return define(type, {type, type}, "%r = " + call(type, intrinsic, type, 2));
    }
    for (const std::string_view word : {"lround", "llround", "lrint", "llrint"}) {
      const std::string_view result = word.starts_with("ll") ? "i64" : word_;
      if (is(word, suffix)) return define(result, {type}, "%r = " + call(result, word, type, 1));
    }
    if (is("fmod", suffix)) return define(type, {type, type}, cat("%r = frem ", type, " %a, %b"));
    if (is("fma", suffix)) return define(type, {type, type, type}, "%r = " + call(type, "fma", type, 3));
    if (is("ldexp", suffix))
      return define(type, {type, "i32"}, "%r = " + call(type, "ldexp", type, 1, ", i32 %b"));
    if (is("sincos", suffix))
      return define("void", {type, "ptr", "ptr"},
                    cat("%x = ", call(type, "sin", type, 1), "\n%y = ", call(type, "cos", type, 1),
                        "\nstore ", type, " %x, ptr %b\nstore ", type, " %y, ptr %c"));
    if (!is("frexp", suffix) && !is("modf", suffix)) return std::nullopt;
    const std::string_view second = name_[0] == 'f' ? "i32" : type;
    const std::string pair = cat('{', type, ", ", second, '}');
    return define(
        type, {type, "ptr"},
        cat("%p = ", call(pair, name_[0] == 'f' ? "frexp" : "modf.f0", type, 1), "\n%s = extractvalue ", pair,
            " %p, 1\nstore ", second, " %s, ptr %b\n%r = extractvalue ", pair, " %p, 0"));
  }

  /// SPARC's ABI passes a quad by its address. It comes back through the first argument, which on V8 is an
  /// sret.
  std::string defineQuad(std::string_view result, std::initializer_list<std::string_view> params,
                         std::string_view body) const {
    const bool givesQuad = result == "fp128";
    std::string list = !givesQuad ? "" : isSparc64_ ? "ptr %out" : "ptr sret(fp128) %out";
    std::string loads;
    char letter = 'a';
    for (const std::string_view type : params) {
      append(list, list.empty() ? "" : ", ", type == "fp128" ? "ptr %at." : cat(type, " %"), letter);
      if (type == "fp128") append(loads, '%', letter, " = load fp128, ptr %at.", letter, ", align 8\n");
      ++letter;
    }
    return cat("define ", result == "i32" ? "signext " : "", givesQuad ? "void" : result, " @", kHelperPrefix,
               name_, '(', list, ") {\n", loads, body,
               givesQuad ? "\nstore fp128 %r, ptr %out, align 8\nret void" : cat("\nret ", result, " %r"),
               "\n}\n");
  }

  Text quad() const {
    const std::string_view rest = name_.substr(name_.find('_', 1) + 1);
    const std::initializer_list<std::string_view> two = {"fp128", "fp128"};
    for (const auto& [word, operation] : kFloatOperations) {
      if (rest == word) return defineQuad("fp128", two, cat("%r = ", operation, " fp128 %a, %b"));
    }
    for (const auto& [word, condition] : kQuadTests) {
      if (rest == word)
        return defineQuad("i32", two, cat("%t = fcmp ", condition, " fp128 %a, %b\n%r = zext i1 %t to i32"));
    }
    if (rest == "cmp") return defineQuad("i32", two, order("fp128", "i32", "1", "2", "3"));
    if (rest == "sqrt") return defineQuad("fp128", {"fp128"}, "%r = " + call("fp128", "sqrt", "fp128", 1));
    for (const auto& [word, type] : std::span(kQuadTypes).subspan(1)) {
      const bool isUnsigned = word[0] == 'u';
      if (rest == cat(word, "toq"))
        return defineQuad("fp128", {type},
                          cat("%r = ",
                              type[0] != 'i' ? "fpext "
                              : isUnsigned   ? "uitofp "
                                             : "sitofp ",
                              type, " %a to fp128"));
      if (rest == cat("qto", word))
        return defineQuad(type, {"fp128"},
                          cat("%r = ",
                              type[0] != 'i' ? "fptrunc"
                              : isUnsigned   ? "fptoui"
                                             : "fptosi",
                              " fp128 %a to ", type));
    }
    return std::nullopt;
  }

  /// One thread runs, so plain loads and stores will do.
  Text atomic() const {
    if (name_ == "__sync_synchronize") return define("void", {}, "");
    unsigned bytes = 0;
    std::from_chars(name_.begin() + name_.rfind('_') + 1, name_.end(), bytes);
    if (!isPowerOfTwo(bytes) || bytes > 16) return std::nullopt;
    const std::string type = cat('i', 8 * bytes);
    const auto exchange = [&](std::string_view value) {
      return cat("%r = load ", type, ", ptr %a\n", value, "\nstore ", type, " %new, ptr %a");
    };
    const std::string given = cat("%new = bitcast ", type, " %b to ", type);
    if (is("__atomic_load_", bytes)) return define(type, {"ptr"}, cat("%r = load ", type, ", ptr %a"));
    if (is("__atomic_store_", bytes) || is("__atomic_exchange_", bytes) ||
        is("__sync_lock_test_and_set_", bytes))
      return define(type, {"ptr", type}, exchange(given));
    const auto swapIfEqual = [&](std::string_view old, std::string_view expected, std::string_view same) {
      return cat(old, " = load ", type, ", ptr %a\n", same, " = icmp eq ", type, ' ', old, ", ", expected,
                 "\n%new = select i1 ", same, ", ", type, " %c, ", type, ' ', old, "\nstore ", type,
                 " %new, ptr %a");
    };
    if (is("__sync_val_compare_and_swap_", bytes))
      return define(type, {"ptr", type, type}, swapIfEqual("%r", "%b", "%same"));
    if (is("__atomic_compare_exchange_", bytes))
      return define("i1", {"ptr", "ptr", type},
                    cat("%expected = load ", type, ", ptr %b\n", swapIfEqual("%old", "%expected", "%r"),
                        "\nstore ", type, " %old, ptr %b"));
    for (const std::string_view word : kUpdates) {
      if (!is("__atomic_fetch_", word, '_', bytes) && !is("__sync_fetch_and_", word, '_', bytes)) continue;
      const std::string operands = cat(' ', type, " %r, %b");
      const bool chooses = word.ends_with("min") || word.ends_with("max");
      return define(
          type, {"ptr", type},
          exchange(chooses ? cat("%new = call ", type, " @llvm.", word[0] == 'u' ? "" : "s", word, '(', type,
                                 " %r, ", type, " %b)")
                   : word == "nand" ? cat("%both = and", operands, "\n%new = xor ", type, " %both, -1")
                                    : cat("%new = ", word, operands)));
    }
    return std::nullopt;
  }

  std::string_view name_;
  bool isX86_;
  bool isSparc64_;
  std::string_view word_;
  bool alignsPairs_;  // An i128 starts in an even register.
  bool hasSoftFloat_;
  bool passesHalves_;
};

}  // namespace

std::optional<std::string> helperText(std::string_view name, const targets::TargetSpec& target,
                                      HelperAbi abi) {
  return target.isGpu() ? std::nullopt : Writer(name, target, abi).write();
}

}  // namespace lockstep::llc
