// Each function draws a few types and a few kinds of statement, and is made of those alone: what is rare in
// an even mix is then dense in some function. Every value that nothing else uses goes into the result.
#include "tools/fuzz/generator.h"

#include <utility>

#include "tools/fuzz/expressions.h"
#include "tools/fuzz/front_end.h"

namespace lockstep::fuzz {
namespace {

class Generator {
 public:
  Generator(std::string name, u64 seed, Dialect dialect) : name_(std::move(name)), out_(seed, dialect) {}

  std::string run() {
    if (out_.dialect == Dialect::Everything && out_.oneIn(4)) return generateLikeFrontEnd(name_, out_);
    const bool isLarge =
        out_.dialect == Dialect::Integers || out_.oneIn(out_.dialect == Dialect::Everything ? 8 : 30);
    chooseExpressions();
    if (out_.dialect == Dialect::Integers || out_.oneIn(isLarge ? 2 : 8)) defineHelper();
    flowOdds_ = out_.oneIn(isLarge ? 2 : 4) ? 3 + out_.below(6) : 0;
    const u64 size = isLarge ? 8 + out_.below(32) : 1 + out_.below(7);
    const bool isKernel = (out_.isForGpu() || out_.dialect == Dialect::Everything) && out_.oneIn(5);
    isKernel ? defineKernel(size) : defineFunction(size);
    return module_;
  }

 private:
  static constexpr int kMaxDepth = 2;

  void chooseExpressions() {
    expressions_ = {arithmetic};
    for (const auto kind :
         {arithmetic, algebra, shift, division, choice, widthChange, integerIntrinsic, integerIntrinsic,
          overflowCheck, idiom, idiom, flagged, vectorOperation, targetIntrinsic}) {
      if (kind == algebra && out_.dialect != Dialect::Everything) continue;  // It aims at Lockstep's folds.
      if (out_.oneIn(3)) expressions_.insert(expressions_.end(), 1 + out_.below(3), kind);
    }
    if (out_.hasFloats()) {
      expressions_.insert(expressions_.end(), expressions_.size(), floatOperation);
      expressions_.insert(expressions_.end(), 1 + expressions_.size() / 6, floatConversion);
    }
  }

  std::string label() { return cat('b', out_.freshName().substr(2)); }
  void enter(const std::string& block) {
    block_ = block;
    append(out_.text, block, ":\n");
  }
  void keep(const Named& value) {
    if (value.name.starts_with('%')) out_.live.push_back(value);
  }

  /// Starts a body, and gives its list of parameters.
  std::string begin() {
    out_.live.clear();
    out_.text.clear();
    std::string list;
    for (u64 count = 1 + out_.below(out_.oneIn(8) ? 10 : 3); count > 0; --count) {
      out_.live.push_back({out_.anyType(), out_.freshName()});
      out_.used.insert(out_.live.back().name);
      append(list, list.empty() ? "" : ", ", out_.live.back().typed());
    }
    enter(label());
    return list;
  }

  /// One value that depends on all from `first` on that are still unused.
  Named gather(std::size_t first) {
    std::vector<Named> loose;
    for (std::size_t i = first; i < out_.live.size(); ++i) {
      if (out_.used.insert(out_.live[i].name).second) loose.push_back(out_.live[i]);
    }
    if (loose.size() <= 1) return loose.empty() ? out_.live.back() : loose[0];
    const Type widest =
        std::ranges::max(loose, {}, [](const Named& value) { return value.type.totalBits(); }).type;
    const Type type = widest.withIntBits(widest.bits());
    Named total = out_.convert(loose[0], type);
    for (std::size_t i = 1; i < loose.size(); ++i)
      total = out_.binary(i % 2 == 0 ? "add" : "xor", {total, out_.convert(loose[i], type)});
    return total;
  }

  void defineHelper() {
    const std::string params = begin();
    std::vector<Type> types;
    types.reserve(out_.live.size());
    for (const Named& param : out_.live) types.push_back(param.type);
    statements(1 + out_.below(3), kMaxDepth);
    const Named result = gather(0);
    append(module_, "define internal ", spell(result.type), " @", name_, ".helper(", params, ')',
           out_.oneIn(3) ? "" : " noinline", " {\n", out_.text, "  ret ", result.typed(), "\n}\n\n");
    helperParams_ = std::move(types);
    helperResult_ = result.type;
  }

  /// Gives the parameter that it needs, if any. A kernel's work-items share no memory that they write.
  std::string addMemory(bool isKernel) {
    if (!out_.oneIn(out_.dialect == Dialect::Integers ? 2 : 3)) return {};
    usesAtomics_ = !out_.isFor({Dialect::Integers, Dialect::R600}) && out_.oneIn(3);
    const Type shared = Type::pointer(out_.isForGpu() || isKernel ? 1 : 0);
    const u64 kind = out_.below(out_.dialect == Dialect::Integers ? 1
                                : out_.dialect == Dialect::R600   ? 3
                                                                  : 4);
    if (kind == 0) {
      const Type pointer = Type::pointer(out_.isForGpu() ? 5 : 0);
      const Named slot = out_.emit(pointer, "alloca [", Region::kBytes / 4, " x i32], align 16",
                                   out_.isForGpu() ? ", addrspace(5)" : "");
      out_.call(ir::kVoid, cat("llvm.memset.p", pointer.addressSpace(), ".i32"),
                {slot, out_.operand(ir::kI8), Writer::number(ir::kI32, Region::kBytes), {ir::kI1, "false"}});
      region_ = {slot, true, !out_.isForGpu()};
      return {};
    }
    if (kind < 3) {
      region_ = {{shared, "%buffer"}, !isKernel};
      return cat(", ", spell(shared), " align 16 dereferenceable(", Region::kBytes, ") %buffer");
    }
    region_ = {{shared, cat('@', name_, ".data")}, !isKernel && out_.oneIn(2)};
    append(module_, region_.start.name, " = ", shared == ir::kPtr ? "" : "addrspace(1) ",
           region_.isWritable ? "global [" : "constant [", Region::kBytes / 4, " x i32] ");
    for (unsigned i = 0; i < Region::kBytes / 4; ++i)
      append(module_, i == 0 ? "[" : ", ", out_.constant(ir::kI32).typed());
    module_ += "], align 16\n\n";
    return {};
  }

  Named body(u64 size) {
    statements(size, 0);
    if (!region_.start.name.empty() && region_.start.name != "%buffer") keep(load(out_, region_));
    return gather(0);
  }

  /// They select other instructions in llc, or its fast selector, and change nothing in Lockstep.
  std::string_view attributes() {
    constexpr std::array kAttributes{" optsize", " minsize optsize", " noinline optnone"};
    const bool isForLlc = out_.dialect >= Dialect::X86;
    return isForLlc && !out_.isForGpu() && out_.oneIn(5) ? kAttributes[out_.below(kAttributes.size())] : "";
  }

  void defineFunction(u64 size) {
    std::string params = begin();
    params += addMemory(false);
    const Named result = body(size);
    append(module_, "define ", spell(result.type), " @", name_, '(', params, ')', attributes(), " {\n",
           out_.text, "  ret ", result.typed(), "\n}\n\n");
  }

  void defineKernel(u64 size) {
    std::string params = begin();
    params += addMemory(true);
    const Named id = out_.call(ir::kI32, "llvm.amdgcn.workitem.id.x", {});
    keep(out_.binary("add", {out_.variable(ir::kI32), id}));
    if (out_.oneIn(3)) exchangeWithNeighbour(id);
    const Named value = body(size);
    const Named result = out_.convert(value, value.type.totalBits() % 32 == 0 ? value.type : ir::kI32);
    const Named place = out_.emit(Type::pointer(1), "getelementptr ", spell(result.type),
                                  ", ptr addrspace(1) %out, ", id.typed());
    out_.line("store ", result.typed(), ", ", place.typed(), ", align 4");
    append(module_, "define amdgpu_kernel void @", name_, "(ptr addrspace(1) %out, ", params, ") {\n",
           out_.text, "  ret void\n}\n\n");
  }

  /// Takes a value from a work-item with a lower id, through local memory.
  void exchangeWithNeighbour(const Named& id) {
    append(module_, '@', name_, ".local = internal addrspace(3) global [256 x i32] undef, align 4\n\n");
    const auto slotOf = [&](const Named& item) {
      return out_.emit(Type::pointer(3), "getelementptr i32, ptr addrspace(3) @", name_, ".local, ",
                       item.typed());
    };
    const std::array operands{out_.variable(ir::kI32), slotOf(id)};
    out_.line("store ", operands[0].typed(), ", ", operands[1].typed());
    const bool hasFences = out_.dialect != Dialect::R600;
    if (hasFences) out_.line("fence syncscope(\"workgroup\") release");
    out_.call(ir::kVoid, "llvm.amdgcn.s.barrier", {});
    if (hasFences) out_.line("fence syncscope(\"workgroup\") acquire");
    keep(
        out_.emit(ir::kI32, "load i32, ", slotOf(out_.binary("and", {id, out_.constant(ir::kI32)})).typed()));
  }

  void statements(u64 count, int depth) {
    for (; count > 0; --count) {
      if (flowOdds_ != 0 && depth < kMaxDepth && out_.oneIn(flowOdds_)) {
        out_.oneIn(2) ? branches(depth) : loop(depth);
      } else if (!region_.start.name.empty() && out_.oneIn(2)) {
        keep(usesAtomics_ && out_.oneIn(2) ? atomic(out_, region_) : access(out_, region_));
      } else if (!helperParams_.empty() && out_.oneIn(4)) {
        std::vector<Named> arguments;
        arguments.reserve(helperParams_.size());
        for (const Type type : helperParams_) arguments.push_back(out_.operand(type));
        keep(out_.call(helperResult_, name_ + ".helper", arguments));
      } else {
        const auto kind = expressions_[out_.below(expressions_.size())];
        keep(kind(out_));
      }
    }
  }

  void branchTo(std::span<const std::string> arms) {
    if (arms.size() == 2)
      return out_.line("br ", out_.condition(ir::kI1).typed(), ", label %", arms[0], ", label %", arms[1]);
    const Type type = Type::integer(std::max(out_.anyType().bits(), 8U));
    const Named subject =
        out_.binary("and", {out_.variable(type), Writer::number(type, out_.pick({15, 15, 127}))});
    std::string cases;
    const u64 gap = out_.pick({1, 2, 2, 20});
    for (u64 value = out_.below(3); value < 7 + 6 * gap; value += 1 + out_.below(gap))
      append(cases, ' ', spell(type), ' ', value, ", label %", arms[out_.below(arms.size())]);
    out_.line("switch ", subject.typed(), ", label %", arms[0], " [", cases, " ]");
  }

  void branches(int depth) {
    const std::size_t before = out_.live.size();
    std::vector<std::string> arms(out_.oneIn(4) ? 3 + out_.below(3) : 2);
    for (std::string& arm : arms) arm = label();
    const std::string join = label();
    branchTo(arms);
    std::vector<Named> phis(1 + out_.below(3));
    for (Named& phi : phis) phi.type = out_.anyType();
    for (const std::string& arm : arms) {
      enter(arm);
      statements(out_.below(3), depth + 1);
      for (Named& phi : phis) {
        const bool takesWork = &phi == phis.data() && out_.live.size() > before;
        const Named value = takesWork ? out_.convert(gather(before), phi.type) : out_.operand(phi.type);
        append(phi.name, phi.name.empty() ? "[" : ", [", value.name, ", %", block_, ']');
      }
      out_.line("br label %", join);
      out_.live.resize(before);
    }
    enter(join);
    for (const Named& phi : phis) keep(out_.emit(phi.type, "phi ", spell(phi.type), ' ', phi.name));
  }

  /// It counts down from at most 3, and may also leave early.
  void loop(int depth) {
    std::vector<Named> starts{out_.binary("and", {out_.variable(ir::kI32), Writer::number(ir::kI32, 3)})};
    for (u64 count = 1 + out_.below(4); count > 0; --count) starts.push_back(out_.operand(out_.anyType()));
    const std::string header = label();
    const std::string exit = label();
    const std::string entry = block_;
    out_.line("br label %", header);
    enter(header);
    std::string outer = std::exchange(out_.text, "");
    const std::size_t first = out_.live.size();
    for (const Named& start : starts) keep({start.type, out_.freshName()});
    statements(1 + out_.below(3), depth + 1);
    const std::size_t beforeBreak = out_.live.size();
    if (out_.oneIn(3)) {
      const std::string rest = label();
      branchTo(std::array{exit, rest});
      enter(rest);
      statements(1 + out_.below(2), depth + 1);
    }
    const Named counter = out_.live[first];
    std::vector<Named> nexts{out_.binary("add", {counter, Writer::number(ir::kI32, -1)})};
    for (std::size_t i = 1; i < starts.size(); ++i) nexts.push_back(out_.variable(starts[i].type));
    for (std::size_t i = 0; i < starts.size(); ++i) {
      append(outer, "  ", out_.live[first + i].name, " = phi ", spell(starts[i].type), " [", starts[i].name,
             ", %", entry, "], [", nexts[i].name, ", %", block_, "]\n");
      out_.used.erase(out_.live[first + i].name);
    }
    out_.line("br ", out_.compare("sgt", {counter, Writer::number(ir::kI32, 0)}).typed(), ", label %", header,
              ", label %", exit);
    out_.text.insert(0, outer);
    out_.live.resize(beforeBreak);
    enter(exit);
  }

  std::string name_;
  Writer out_;
  std::string module_;
  std::string block_;
  std::vector<Named (*)(Writer&)> expressions_;
  u64 flowOdds_ = 0;
  Region region_;
  bool usesAtomics_ = false;
  std::vector<Type> helperParams_;
  Type helperResult_;
};

}  // namespace

Dialect llcDialectOf(const targets::TargetSpec& target) {
  switch (target.family) {
    case targets::Family::X86: return target.isNative() ? Dialect::X86 : Dialect::Sparc;
    // SPARC's has no intrinsics of its own.
    case targets::Family::Aarch64:
    case targets::Family::RiscV:
    case targets::Family::Sparc: return Dialect::Sparc;
    case targets::Family::Gcn: return Dialect::Gcn;
    case targets::Family::R600: return Dialect::R600;
    case targets::Family::Mips: break;
  }
  return target.has(targets::kDspR2) ? Dialect::MipsDspR2
         : target.has(targets::kDsp) ? Dialect::MipsDsp
                                     : Dialect::Mips;
}

std::string generate(const std::string& name, u64 seed, Dialect dialect) {
  return Generator(name, seed, dialect).run();
}

}  // namespace lockstep::fuzz
