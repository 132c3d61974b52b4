#include "tests/support/random_function.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>
#include <vector>

#include "jit/ir/type.h"
#include "jit/support/strings.h"

namespace lockstep::test {
namespace {

using ir::spell;
using ir::Type;

struct Named {
  Type type;
  std::string name;
  std::string typed() const { return cat(spell(type), ' ', name); }
};

class Generator {
 public:
  Generator(std::string name, u64 seed) : name_(std::move(name)), random_(seed) {
    for (unsigned count = 2 + below(4); count > 0; --count) palette_.push_back(randomType());
  }

  std::string run() {
    const std::string helper = define(name_ + ".helper", 3, false);
    return helper + define(name_, 4 + below(below(3) == 0 ? 60 : 14), true);
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Type anyType() { return palette_[below(palette_.size())]; }

  Type randomType() {
    if (below(3) != 0)
      return Type::integer(below(3) != 0 ? pick({1, 8, 16, 32, 32, 64, 64, 128})
                                         : 2 + below(below(4) == 0 ? 200 : 70));
    const unsigned bits = below(8) != 0 ? pick({1, 8, 16, 32, 64}) : 2 + below(70);
    return Type::vector(Type::integer(bits),
                        below(8) != 0 ? pick({2, 4, 4, 8, 16, bits <= 8 ? 32 : 8}) : 1 + below(7));
  }

  static std::string suffix(Type type) {
    return type.isVector() ? cat('v', type.lanes(), 'i', type.bits()) : spell(type);
  }

  Named constant(Type type, i64 number) {
    const std::string scalar = cat(signExtend(number, type.bits()));
    return {type, type.isVector() ? cat("splat (", spell(type.element()), ' ', scalar, ')') : scalar};
  }

  i64 number(unsigned bits) {
    const u64 power = u64{1} << below(std::min(bits, 64U));
    return pick<u64>(
        {0, 1, ~u64{0}, power, power - 1, -power, below(12), below(bits), random_(), random_() >> below(64)});
  }

  Named constant(Type type) {
    if (!type.isVector() || below(2) == 0) return constant(type, number(type.bits()));
    std::string lanes;
    for (unsigned i = 0; i < type.lanes(); ++i)
      append(lanes, i == 0 ? "<" : ", ", constant(type.element()).typed());
    return {type, lanes + '>'};
  }

  template <class... Pieces>
  Named emit(Type type, const Pieces&... pieces) {
    Named made{type, cat("%v", next_++)};
    append(text_, "  ", made.name, " = ", pieces..., '\n');
    return made;
  }
  Named binary(std::string_view op, const Named& a, const Named& b) {
    return emit(a.type, op, ' ', a.typed(), ", ", b.name);
  }
  Named select(const Named& c, const Named& a, const Named& b) {
    return emit(a.type, "select ", c.typed(), ", ", a.typed(), ", ", b.typed());
  }
  Named compare(std::string_view cond, const Named& a, const Named& b) {
    return emit(a.type.withIntBits(1), "icmp ", cond, ' ', a.typed(), ", ", b.name);
  }

  Named resize(const Named& value, unsigned bits) {
    if (value.type.bits() == bits) return value;
    const Type type = value.type.withIntBits(bits);
    return emit(type, bits < value.type.bits() ? "trunc " : pick({"zext ", "sext "}), value.typed(), " to ",
                spell(type));
  }

  Named shuffle(const Named& a, const Named& b, unsigned lanes) {
    const unsigned width = a.type.lanes();
    const unsigned style = below(5);
    const unsigned start = below(2 * width);
    std::string mask;
    for (unsigned i = 0; i < lanes; ++i) {
      const std::array choices = {below(2 * width), below(width), start + i, i + below(2) * width,
                                  (start & width / 2) + i / 2 + i % 2 * width};
      append(mask, i == 0 ? "<i32 " : ", i32 ", choices[style] % (2 * width));
    }
    return emit(a.type.withLanes(lanes), "shufflevector ", a.typed(), ", ", b.typed(), ", <", lanes,
                " x i32> ", mask, '>');
  }

  Named laneIndex(Type vector) {
    return below(4) != 0 ? constant(ir::kI32, below(vector.lanes()))
                         : binary("urem", operand(ir::kI32), constant(ir::kI32, vector.lanes()));
  }

  Named convert(Named value, Type type) {
    if (value.type == type) return value;
    if (value.type.isVector() && type.isVector() && below(3) != 0) {
      return resize(value.type.lanes() == type.lanes() ? value : shuffle(value, value, type.lanes()),
                    type.bits());
    }
    if (value.type.isVector() && !type.isVector() && below(3) != 0) {
      const Type element = value.type.element();
      if (below(2) == 0)
        return resize(emit(element, "extractelement ", value.typed(), ", ", laneIndex(value.type).typed()),
                      type.bits());
      const char* op = pick({"add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"});
      return resize(emit(element, "call ", spell(element), " @llvm.vector.reduce.", op, '.',
                         suffix(value.type), '(', value.typed(), ')'),
                    type.bits());
    }
    const auto bitcast = [&](const Named& from, Type to) {
      return from.type == to ? from : emit(to, "bitcast ", from.typed(), " to ", spell(to));
    };
    if (value.type.totalBits() == type.totalBits()) return bitcast(value, type);
    return bitcast(resize(bitcast(value, Type::integer(value.type.totalBits())), type.totalBits()), type);
  }

  Named variable(Type type) {
    for (int attempt = 0; attempt < 6; ++attempt) {
      const Named& candidate =
          live_[live_.size() - 1 -
                below(attempt < 2 ? std::min<std::size_t>(live_.size(), 3) : live_.size())];
      if (candidate.type == type) return candidate;
    }
    return convert(live_[below(live_.size())], type);
  }
  Named operand(Type type) { return below(3) == 0 ? constant(type) : variable(type); }

  Named condition(Type shape) {
    const Type compared =
        shape.isVector() ? shape.withIntBits(below(2) == 0 ? shape.bits() : std::min(anyType().bits(), 100U))
                         : anyType().element();
    const Named left = variable(compared);
    return compare(pick({"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"}), left,
                   operand(compared));
  }

  Named intrinsic(const Named& a) {
    const Type type = a.type;
    const auto call = [&](std::string_view result, std::string_view name, const std::string& rest) {
      return emit(type, "call ", result, " @llvm.", name, '.', suffix(type), '(', a.typed(), rest, ')');
    };
    const std::string second = ", " + operand(type).typed();
    switch (below(6)) {
      case 0:
        return call(spell(type), pick({"ctpop", "bitreverse", type.bits() % 16 == 0 ? "bswap" : "ctpop"}),
                    "");
      case 1: return call(spell(type), pick({"ctlz", "cttz", "abs"}), ", i1 false");
      case 2:
        return call(spell(type), pick({"fshl", "fshr"}),
                    cat(below(2) == 0 ? second : ", " + a.typed(), ", ", operand(type).typed()));
      case 3: {
        const std::string pair = cat("{ ", spell(type), ", ", spell(type.withIntBits(1)), " }");
        const Named both =
            call(pair, cat(pick({"sadd", "uadd", "ssub", "usub", "smul", "umul"}), ".with.overflow"), second);
        const Named value = emit(type, "extractvalue ", pair, ' ', both.name, ", 0");
        const Named flag = emit(type.withIntBits(1), "extractvalue ", pair, ' ', both.name, ", 1");
        return below(2) == 0 ? select(flag, a, value) : binary("add", value, resize(flag, type.bits()));
      }
      default:
        return call(spell(type),
                    pick({"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"}),
                    second);
    }
  }

  Named divide(const Named& a) {
    const Named divisor = operand(a.type);
    const Named isUnsafe = compare("ule", binary("add", divisor, constant(a.type, 1)), constant(a.type, 1));
    return binary(pick({"udiv", "sdiv", "urem", "srem"}), a, select(isUnsafe, constant(a.type, 2), divisor));
  }

  /// An access of whole bytes somewhere in the frame's array.
  Named accessMemory(Type type) {
    const Type stored = type.bits() % 8 == 0 && type.totalBits() <= 512 ? type : ir::kI16;
    const unsigned alignment = pick({1, 2, 4, 16});
    const Named offset = binary("and", operand(ir::kI32), constant(ir::kI32, 63 & -alignment));
    const Named address = emit(ir::kPtr, "getelementptr i8, ptr %memory, ", offset.typed());
    if (below(2) == 0) {
      const Named value = operand(stored);
      append(text_, "  store ", value.typed(), ", ", address.typed(), ", align ", alignment, '\n');
      return value;
    }
    return emit(stored, "load ", spell(stored), ", ", address.typed(), ", align ", alignment);
  }

  Named expression(Type type, bool isMain) {
    const Named a = variable(type);
    switch (below(14)) {
      case 0:
      case 1:
        return binary(
            pick({"shl", "lshr", "ashr"}), a,
            type.bits() > 2 ? binary("urem", operand(type), constant(type, type.bits())) : constant(type, 0));
      case 2: {
        const Named choice = condition(below(3) == 0 ? type.element() : type);
        return select(choice, a, operand(type));
      }
      case 3:
      case 4: return intrinsic(a);
      case 5: return type.bits() > 2 && type.lanes() <= 4 ? divide(a) : resize(condition(type), type.bits());
      case 6: return isMain ? accessMemory(type) : emit(type, "freeze ", a.typed());
      case 7: {
        if (!type.isVector()) return resize(resize(a, 1 + below(type.bits())), type.bits());
        if (below(2) == 0) return shuffle(a, operand(type), type.lanes());
        const Named element = operand(type.element());
        return emit(type, "insertelement ", a.typed(), ", ", element.typed(), ", ", laneIndex(type).typed());
      }
      case 8:
        if (isMain && below(2) == 0) {
          std::string arguments;
          for (const Type param : helper_)
            append(arguments, arguments.empty() ? "" : ", ", operand(param).typed());
          return emit(helper_[0], "call ", spell(helper_[0]), " @", name_, ".helper(", arguments, ')');
        }
        [[fallthrough]];
      default: return binary(pick({"add", "add", "sub", "mul", "and", "or", "xor"}), a, operand(type));
    }
  }

  std::string label() { return cat('b', next_++); }
  void enter(const std::string& block) { append(text_, block_ = block, ":\n"); }

  void branches(int depth) {
    const std::vector<Named> before = live_;
    std::vector<std::string> arms(below(4) == 0 ? 3 + below(4) : 2);
    for (std::string& arm : arms) arm = label();
    const std::string join = label();
    if (arms.size() == 2) {
      const Named choice = condition(ir::kI1);
      append(text_, "  br ", choice.typed(), ", label %", arms[0], ", label %", arms[1], '\n');
    } else {
      const Named subject = binary("and", variable(ir::kI8), constant(ir::kI8, 15));
      append(text_, "  switch ", subject.typed(), ", label %", arms[0], " [");
      for (unsigned value = below(3); value < 14; value += 1 + below(2))
        append(text_, " i8 ", value, ", label %", arms[below(arms.size())]);
      text_ += " ]\n";
    }
    std::vector<Named> phis(1 + below(4));
    for (Named& phi : phis) phi.type = anyType();
    for (const std::string& arm : arms) {
      enter(arm);
      statements(below(4), depth + 1, true);
      for (Named& phi : phis)
        append(phi.name, phi.name.empty() ? "[" : ", [", operand(phi.type).name, ", %", block_, ']');
      append(text_, "  br label %", join, '\n');
      live_ = before;
    }
    enter(join);
    for (const Named& phi : phis) live_.push_back(emit(phi.type, "phi ", spell(phi.type), ' ', phi.name));
  }

  void loop(int depth) {
    std::vector<Named> starts{binary("and", variable(ir::kI32), constant(ir::kI32, 3))};
    for (unsigned count = 1 + below(6); count > 0; --count) starts.push_back(operand(anyType()));
    const std::string header = label();
    const std::string exit = label();
    const std::string entry = block_;
    append(text_, "  br label %", header, '\n');
    enter(header);
    std::string outer = std::exchange(text_, "");
    const std::size_t first = live_.size();
    for (const Named& start : starts) live_.push_back({start.type, cat("%v", next_++)});
    statements(1 + below(6), depth + 1, true);
    const Named counter = live_[first];
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const Named next = i == 0 ? binary("add", counter, constant(ir::kI32, -1)) : variable(starts[i].type);
      append(outer, "  ", live_[first + i].name, " = phi ", spell(next.type), " [", starts[i].name, ", %",
             entry, "], [", next.name, ", %", block_, "]\n");
    }
    const Named again = compare("sgt", counter, constant(ir::kI32, 0));
    text_ = cat(outer, text_, "  br ", again.typed(), ", label %", header, ", label %", exit, '\n');
    enter(exit);
  }

  void statements(unsigned count, int depth, bool isMain) {
    for (; count > 0; --count) {
      if (!isMain || depth > 1 || below(8) != 0) {
        const Named made = expression(anyType(), isMain);
        if (made.name[0] == '%') live_.push_back(made);
      } else if (below(2) == 0) {
        branches(depth);
      } else {
        loop(depth);
      }
    }
  }

  std::string define(const std::string& name, unsigned size, bool isMain) {
    live_.clear();
    std::string params;
    for (unsigned count = 1 + below(below(3) == 0 ? 10 : 3); count > 0; --count) {
      live_.push_back({anyType(), cat("%v", next_++)});
      append(params, params.empty() ? "" : ", ", live_.back().typed());
      if (!isMain) helper_.push_back(live_.back().type);
    }
    const Type type = live_[0].type;
    text_ = cat("define ", spell(type), " @", name, '(', params, ") {\n");
    enter(label());
    if (isMain)
      text_ +=
          "  %memory = alloca [128 x i8], align 16\n  call void @llvm.memset.p0.i32(ptr align 16 %memory, i8 "
          "90, i32 128, i1 false)\n";
    statements(size, 0, isMain);
    Named result = convert(live_.back(), type);
    for (const Named& value : std::vector(live_)) {
      if (below(3) != 0) result = binary(pick({"xor", "add"}), result, convert(value, type));
    }
    return cat(text_, "  ret ", result.typed(), "\n}\n\n");
  }

  std::string name_;
  std::mt19937_64 random_;
  std::vector<Type> palette_;
  std::vector<Type> helper_;
  std::vector<Named> live_;
  std::string text_;
  std::string block_;
  unsigned next_ = 0;
};

}  // namespace

std::string randomFunction(const std::string& name, std::uint64_t seed) {
  return Generator(name, seed).run();
}

}  // namespace lockstep::test
