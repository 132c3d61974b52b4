// Every variable lives in memory, structs are read as any type and copied, and loops test at the top. Arrays
// are places in one buffer, so they overlap in all ways. Indices stay in bounds by construction.
#include "tools/fuzz/front_end.h"

#include <utility>

namespace lockstep::fuzz {
namespace {

constexpr unsigned kStructBytes = 32;
constexpr unsigned kMaxIndex = 76;
constexpr unsigned kMaxArrayOffset = 96;
constexpr unsigned kBufferBytes = kMaxArrayOffset + 8 * (kMaxIndex + 4);

class FrontEnd {
 public:
  FrontEnd(std::string name, Writer& out) : name_(std::move(name)), out_(out) {}

  std::string run() {
    for (Type& type : types_) type = Type::integer(out_.pick({8, 16, 32, 32, 32, 64, 64}));
    for (u64 count = out_.below(3); count > 0; --count) defineHelper();
    begin({{ir::kI64, "%a"}, {ir::kI32, "%b"}, {ir::kI32, "%c"}});
    for (u64 count = 1 + out_.below(3); count > 0; --count) {
      const Type element = anyType();
      const u64 size = element.bits() / 8;
      const Named position = out_.oneIn(2) ? Writer::number(ir::kI32, out_.below(10)) : below(ir::kI32, 8);
      const Named start = at({ir::kPtr, "%buffer"}, ir::kI8, Writer::number(ir::kI32, 2 * size));
      arrays_.push_back({element, at(start, element, position).name});
    }
    const bool loops = !out_.oneIn(4);
    statements(out_.below(loops ? 3 : 8), 0);
    for (u64 count = loops ? 1 + out_.below(2) : 0; count > 0; --count) loop(0);
    statements(out_.below(2), 1);
    end(cat("i64 @", name_, "(i64 %a, i32 %b, i32 %c, ptr align 16 dereferenceable(", kBufferBytes,
            ") %buffer)"));
    return module_;
  }

 private:
  struct Helper {
    std::string name;
    std::string pointerAttributes;
  };

  Type anyType() { return types_[out_.below(types_.size())]; }
  template <class T>
  const T& anyOf(const std::vector<T>& choices) {
    return choices[out_.below(choices.size())];
  }
  std::string label() { return cat('b', out_.freshName().substr(2)); }
  void enter(const std::string& block) { append(out_.text, block, ":\n"); }
  void jump(const std::string& block) { out_.line("br label %", block); }
  void branch(const Named& condition, const std::string& ifTrue, const std::string& ifFalse) {
    out_.line("br ", condition.typed(), ", label %", ifTrue, ", label %", ifFalse);
  }

  // A place is a pointer's name with the type of what it points to.
  Named allocate(Type type, std::string_view spelling) {
    Named place{type, out_.freshName()};
    append(frame_, "  ", place.name, " = alloca ", spelling, ", align 8\n");
    return place;
  }
  static unsigned alignmentOf(Type type) { return type.isPointer() ? 4 : std::min(type.bits() / 8, 8U); }
  Named load(const Named& place) {
    return out_.emit(place.type, "load ", spell(place.type), ", ptr ", place.name, ", align ",
                     alignmentOf(place.type));
  }
  void store(const Named& value, const Named& place) {
    out_.line("store ", value.typed(), ", ptr ", place.name, ", align ", alignmentOf(value.type));
  }
  Named at(const Named& pointer, Type element, const Named& position) {
    return out_.emit(element, "getelementptr inbounds ", spell(element), ", ptr ", pointer.name, ", ",
                     position.typed());
  }
  Named variableFor(const Named& value) {
    Named place = allocate(value.type, spell(value.type));
    store(value, place);
    return place;
  }

  void begin(const std::vector<Named>& parameters) {
    out_.text.clear();
    frame_.clear();
    variables_.clear();
    structs_.clear();
    for (const Named& parameter : parameters) variables_.push_back(variableFor(parameter));
    for (const Type type : types_) variables_.push_back(variableFor(leaf(type)));
    for (u64 count = out_.below(3); count > 0; --count) {
      const Named place = allocate(ir::kPtr, cat('[', kStructBytes, " x i8]"));
      out_.call(ir::kVoid, "llvm.memset.p0.i32",
                {place,
                 out_.oneIn(2) ? Writer::number(ir::kI8, 0) : leaf(ir::kI8),
                 Writer::number(ir::kI32, kStructBytes),
                 {ir::kI1, "false"}});
      structs_.push_back(place);
    }
  }

  void end(std::string_view signature) {
    Named total = Writer::number(ir::kI64, 0);
    const auto add = [&](const Named& value) {
      total = out_.binary(
          "add", {out_.binary("mul", {total, Writer::number(ir::kI64, 33)}), out_.resize(value, 64)});
    };
    for (const Named& variable : variables_) {
      if (!out_.oneIn(4)) add(load(variable));
    }
    for (std::size_t i = 0; i < 2 * structs_.size(); ++i) add(load(field(anyType())));
    append(module_, "define ", signature, " {\n", frame_, out_.text, "  ret ", total.typed(), "\n}\n\n");
  }

  void defineHelper() {
    const Helper helper{cat(name_, ".helper", helpers_.size()),
                        out_.oneIn(3) ? cat("byval([", kStructBytes, " x i8]) align 8 ") : ""};
    begin({{ir::kI32, "%a"}, {ir::kI32, "%b"}});
    structs_.push_back({ir::kPtr, "%p"});
    if (out_.oneIn(2)) {
      const std::array arms{label(), label()};
      branch(condition(), arms[0], arms[1]);
      enter(arms[0]);
      out_.line("ret ", expression(ir::kI64, 1).typed());
      enter(arms[1]);
    }
    statements(out_.below(4), 1);
    end(cat("internal i64 @", helper.name, "(i32 %a, i32 %b, ptr ", helper.pointerAttributes, "%p)",
            out_.oneIn(4) ? " noinline" : ""));
    helpers_.push_back(helper);
  }

  Named anyStruct() {
    const std::array choices{anyOf(structs_), anyOf(structs_)};
    return out_.oneIn(12) ? out_.select({condition(), choices[0], choices[1]}) : choices[0];
  }
  Named field(Type type) {
    const unsigned alignment = alignmentOf(type);
    const Named whole = anyStruct();
    const u64 offset =
        alignment * out_.below(std::min(kStructBytes - type.totalBits() / 8, 16U) / alignment + 1);
    return {type, at(whole, ir::kI8, Writer::number(ir::kI32, offset)).name};
  }

  /// Near a loop's counter, or at a fixed place.
  Named element() {
    const Named array = anyOf(arrays_);
    if (counters_.empty() || out_.oneIn(10))
      return at(array, array.type, Writer::number(ir::kI32, out_.below(8)));
    Named position = load(out_.oneIn(4) ? anyOf(counters_) : counters_.back());
    if (array.type.bits() <= 16 && out_.oneIn(6)) {
      const Named wrapped = out_.binary("add", {out_.resize(position, 8), load(shift_)});
      return at(array, array.type, out_.cast("zext", wrapped, ir::kI64));
    }
    if (array.type.bits() <= 32 && out_.oneIn(10))
      position = out_.binary("mul nsw", {position, Writer::number(position.type, 2)});
    if (out_.oneIn(3)) {
      const char* op = out_.pick({"add nsw", "sub nsw", "add"});
      position = out_.binary(op, {position, Writer::number(position.type, 1 + out_.below(2))});
    }
    position = out_.cast("sext", position, ir::kI64);
    if (out_.oneIn(5)) {
      const Named skew = out_.binary("and", {out_.resize(load(shift_), 64), Writer::number(ir::kI64, 3)});
      position = out_.binary("add nsw", {position, skew});
    }
    return at(array, array.type, position);
  }

  Named leaf(Type type) {
    if (out_.oneIn(4)) return out_.constant(type);
    if (!arrays_.empty() && (counters_.empty() ? out_.oneIn(5) : !out_.oneIn(3)))
      return out_.resize(load(element()), type.bits());
    if (!structs_.empty() && out_.oneIn(3)) return load(field(type));
    if (!counters_.empty() && out_.oneIn(3)) return out_.resize(load(anyOf(counters_)), type.bits());
    return out_.resize(load(anyOf(variables_)), type.bits());
  }
  Named below(Type type, u64 powerOfTwo) {
    return out_.binary("and", {leaf(type), Writer::number(type, powerOfTwo - 1)});
  }

  const char* relation() {
    return out_.pick({"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"});
  }
  Named condition() {
    const u64 form = out_.below(8);
    if (form > 1) return comparison();
    if (form == 0) {
      const char* op = out_.pick({"and", "or"});
      return out_.binary(op, {comparison(), comparison()});
    }
    const Named value = below(anyType(), 8);
    const u64 low = out_.below(3);
    const auto [above, under] =
        out_.pick({std::pair{"sge", "slt"}, {"sgt", "sle"}, {"uge", "ule"}, {"ugt", "ult"}});
    return out_.binary("and",
                       {out_.compare(above, {value, Writer::number(value.type, low)}),
                        out_.compare(under, {value, Writer::number(value.type, low + 2 + out_.below(3))})});
  }
  /// It often comes back to one variable, so that one test says something of another.
  Named comparison() {
    const char* kind = relation();
    if (out_.oneIn(2))
      return out_.compare(kind,
                          {load(variables_[1]), out_.oneIn(3) ? out_.resize(load(variables_[0]), 32)
                                                              : Writer::number(ir::kI32, out_.below(4) - 1)});
    const Type type = anyType();
    return out_.compare(kind, {expression(type, 1), leaf(type)});
  }

  Named expression(Type type, unsigned depth) {
    if (depth == 0 || out_.oneIn(4)) return leaf(type);
    const Named first = expression(type, depth - 1);
    switch (out_.below(12)) {
      case 0: {
        const char* op = out_.pick({"shl", "lshr", "ashr"});
        return out_.binary(op, {first, Writer::number(type, out_.below(type.bits()))});
      }
      case 1: {
        const Named second = leaf(type);
        return out_.select({out_.compare(relation(), {first, second}), first, second});
      }
      case 2: {
        const Named wide = out_.resize(first, 64);
        const char* op = out_.pick({"add", "mul", "xor"});
        return out_.resize(out_.binary(op, {wide, out_.resize(leaf(anyType()), 64)}), type.bits());
      }
      case 3: return out_.oneIn(2) ? throughFloat(first) : divided(first);
      case 4:
        if (!helpers_.empty() && !structs_.empty()) return out_.resize(callHelper(), type.bits());
        [[fallthrough]];
      default: {
        const char* op = out_.pick({"add", "add", "sub", "mul", "and", "or", "xor"});
        return out_.binary(op, {first, expression(type, depth - 1)});
      }
    }
  }

  Named divided(const Named& value) {
    const char* op = out_.pick({"udiv", "sdiv", "urem", "srem"});
    return out_.binary(op, {value, Writer::number(value.type, out_.pick({2, 3, 4, 10}))});
  }

  /// All of it is exact.
  Named throughFloat(const Named& value) {
    const Named number = out_.cast("sitofp", out_.resize(out_.resize(value, 8), 32), ir::kF32);
    const char* op = out_.pick({"fadd", "fsub", "fmul", "fdiv"});
    const Named result = out_.binary(op, {number, {ir::kF32, out_.pick({"2.0", "0.5", "-4.0"})}});
    return out_.resize(out_.cast("fptosi", result, ir::kI32), value.type.bits());
  }

  Named callHelper() {
    const Helper helper = anyOf(helpers_);
    const std::array arguments{leaf(ir::kI32), leaf(ir::kI32), anyStruct()};
    return out_.emit(ir::kI64, "call i64 @", helper.name, '(', arguments[0].typed(), ", ",
                     arguments[1].typed(), ", ptr ", helper.pointerAttributes, arguments[2].name, ')');
  }

  void assign(const Named& place) {
    Named value = expression(place.type, 2);
    if (out_.oneIn(2)) {
      const char* op = out_.pick({"add", "add", "sub", "mul", "and", "or", "xor"});
      value = out_.binary(op, {load(place), value});
    }
    store(value, place);
  }

  void copy() {
    if (out_.oneIn(3)) {
      const Type type = out_.pick({Type::vector(ir::kI32, 4), Type::vector(ir::kI32, 2), ir::kI64});
      const Named value = load(field(type));
      return store(value, field(type));
    }
    const auto end = [&] {
      return Named{ir::kPtr, !arrays_.empty() && out_.oneIn(4) ? anyOf(arrays_).name : field(ir::kI32).name};
    };
    out_.call(ir::kVoid, "llvm.memmove.p0.p0.i32",
              {end(), end(), Writer::number(ir::kI32, out_.pick({3, 4, 8, 12, 16})), {ir::kI1, "false"}});
  }

  void statements(u64 count, int depth) {
    for (; count > 0; --count) {
      const u64 kind = out_.below(counters_.empty() ? 8 : 14);
      if (kind < 2 && depth < 3) {
        conditional(depth);
      } else if (kind < 5 && !structs_.empty()) {
        kind == 2 ? copy() : assign(field(anyType()));
      } else if (kind >= 7 && kind < 12 && !arrays_.empty()) {
        assign(element());
      } else {
        assign(anyOf(variables_));
      }
    }
  }

  void conditional(int depth) {
    const std::array blocks{label(), label(), label()};
    if (out_.oneIn(3)) {
      const std::string second = label();
      const bool needsBoth = out_.oneIn(2);
      branch(condition(), needsBoth ? second : blocks[0], needsBoth ? blocks[1] : second);
      enter(second);
    }
    branch(condition(), blocks[0], blocks[1]);
    // A flag that the arms set is what a later test can be decided by.
    const bool setsFlag = out_.oneIn(3);
    for (std::size_t arm = 0; arm < 2; ++arm) {
      enter(blocks[arm]);
      statements(out_.below(2) + (arm == 0 ? 1 : 0), depth + 1);
      if (setsFlag) store(Writer::number(ir::kI32, out_.below(3)), variables_[1]);
      jump(blocks[2]);
    }
    enter(blocks[2]);
  }

  /// Its counter stays between 0 and `kMaxIndex` in the body.
  void loop(int depth) {
    const Type type = out_.pick({ir::kI32, ir::kI32, ir::kI64});
    const u64 most = depth == 0 && !out_.oneIn(6) ? 64 : 4;
    const i64 step = out_.pick({1, 1, 1, 1, 2, 3, -1, -1, -2});
    const Named low = out_.oneIn(2) ? Writer::number(type, out_.below(3)) : below(type, 4);
    const Named high = out_.oneIn(3)
                           ? Writer::number(type, 3 + out_.below(most))
                           : out_.binary("add", {below(type, most), Writer::number(type, out_.below(2) * 3)});
    const Named counter = variableFor(step > 0 ? low : high);
    const Named limit = variableFor(step > 0 ? high : low);
    const Named length = variableFor(below(type, 128));
    shift_ = variableFor(leaf(ir::kI8));
    const std::array blocks{label(), label(), label()};
    jump(blocks[0]);
    enter(blocks[0]);
    const char* test = step > 0 ? out_.pick({"slt", "slt", "ult", "sle", "ule"}) : out_.pick({"sgt", "sge"});
    branch(out_.compare(test, {load(counter), load(limit)}), blocks[1], blocks[2]);
    enter(blocks[1]);
    counters_.push_back(counter);
    for (u64 count = out_.oneIn(3) ? 1 + out_.below(2) : 0; count > 0; --count) {
      statements(out_.below(2), 2);
      check(counter, length, blocks[2]);
    }
    statements(1 + out_.below(3), depth + 1);
    if (depth == 0 && most == 4) loop(1);
    counters_.pop_back();
    const char* add = out_.pick({"add nsw", "add nsw", "add"});
    store(out_.binary(add, {load(counter), Writer::number(type, step)}), counter);
    jump(blocks[0]);
    enter(blocks[2]);
    if (out_.oneIn(3)) variables_.push_back(counter);
  }

  /// Leaves the loop if an index is out of range.
  void check(const Named& counter, const Named& length, const std::string& exit) {
    const std::array blocks{label(), label()};
    const Named position =
        out_.binary("add", {load(counter), out_.oneIn(2) ? Writer::number(counter.type, out_.below(4) - 2)
                                                         : out_.constant(counter.type)});
    const char* fails = out_.pick({"uge", "uge", "ugt", "sge", "slt"});
    branch(out_.oneIn(5) ? condition() : out_.compare(fails, {position, load(length)}), blocks[0], blocks[1]);
    enter(blocks[0]);
    assign(anyOf(variables_));
    jump(exit);
    enter(blocks[1]);
  }

  std::string name_;
  Writer& out_;
  std::string module_;
  std::string frame_;
  std::array<Type, 2> types_;
  std::vector<Helper> helpers_;
  std::vector<Named> variables_;
  std::vector<Named> structs_;
  std::vector<Named> arrays_;
  std::vector<Named> counters_;
  Named shift_;  // What makes an index of 8 bits wrap.
};

}  // namespace

std::string generateLikeFrontEnd(const std::string& name, Writer& out) { return FrontEnd(name, out).run(); }

}  // namespace lockstep::fuzz
