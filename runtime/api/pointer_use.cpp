// Follows the pointer through address arithmetic, variables and calls. Optimised code copies numbers of any
// type as integers, and any object may be read as bytes, so neither tells the type.
#include "runtime/api/pointer_use.h"

#include <algorithm>
#include <set>

#include "jit/ir/intrinsics.h"
#include "jit/opt/pointers.h"

namespace lockstep::runtime {
namespace {

using namespace ir;

/// A function's global, and the position of a parameter.
using Place = std::pair<GlobalId, u32>;

struct Findings {
  std::set<Type> elements;
  bool mayWrite = false;
  std::vector<Place> passedTo;
};

class Follower {
 public:
  Follower(const Module& module, const Function& function, Findings& found)
      : module_(module),
        f_(function),
        found_(found),
        users_(function.insts.size()),
        seen_(function.insts.size()) {
    for (const Value user : f_.order) {
      for (const Value operand : f_.operands(f_[user])) users_[index(operand)].push_back(user);
    }
  }

  void follow(Value parameter) {
    for (derive(parameter); !work_.empty();) {
      const Value pointer = work_.back();
      work_.pop_back();
      for (const Value user : users_[index(pointer)]) visit(pointer, user);
    }
  }

 private:
  void derive(Value pointer) {
    if (seen_[index(pointer)]) return;
    seen_[index(pointer)] = true;
    work_.push_back(pointer);
  }

  void note(Type accessed, bool isCopy) {
    const Type element = accessed.element();
    if (element.isInt() && (isCopy || element.bits() <= 8)) return;
    found_.elements.insert(element);
  }

  void visit(Value pointer, Value user) {
    const Inst& inst = f_[user];
    switch (inst.op) {
      case Op::Gep:
      case Op::Bitcast:
      case Op::AddrSpaceCast:
      case Op::Phi:
      case Op::Select:
      case Op::Freeze: return derive(user);
      case Op::ICmp: return;
      case Op::Load:
        return note(inst.type, std::ranges::all_of(users_[index(user)],
                                                   [&](Value it) { return f_[it].op == Op::Store; }));
      case Op::Store: {
        if (inst.args[1] == pointer) return keepIn(inst.args[0]);
        const Inst& stored = f_[inst.args[1]];
        found_.mayWrite = true;
        return note(stored.type, stored.op == Op::Load || stored.block == kNone);
      }
      case Op::AtomicRmw: found_.mayWrite = true; return note(inst.type, false);
      case Op::Call:
      case Op::Intrinsic: return pass(pointer, inst);
      default: found_.mayWrite = true;
    }
  }

  void keepIn(Value address) {
    const std::vector<Value>& users = users_[index(address)];
    const auto isPlain = [&](Value user) {
      const Inst& inst = f_[user];
      if (inst.op == Op::Intrinsic)
        return intrinsicOf(inst) == Intrinsic::LifetimeStart || intrinsicOf(inst) == Intrinsic::LifetimeEnd;
      return inst.op == Op::Load || (inst.op == Op::Store && inst.args[1] != address);
    };
    if (!variables_.insert(address).second) return;
    if (f_[address].op != Op::Alloca || !std::ranges::all_of(users, isPlain)) {
      found_.mayWrite = true;
      return;
    }
    for (const Value user : users) {
      if (f_[user].op == Op::Load) derive(user);
    }
  }

  void pass(Value pointer, const Inst& call) {
    const std::span<const Value> arguments = f_.arguments(call);
    const Inst& target = f_[call.op == Op::Call ? f_.operands(call)[0] : kNoValue];
    const GlobalId callee = target.op == Op::Global ? opt::resolveAliases(module_, target.imm) : kNone;
    for (u32 i = 0; i < arguments.size(); ++i) {
      if (arguments[i] != pointer) continue;
      if (call.op == Op::Intrinsic) {
        const Intrinsic id = intrinsicOf(call);
        const bool isSource = (id == Intrinsic::Memcpy || id == Intrinsic::Memmove) && i == 1;
        found_.mayWrite |= !isSource && id != Intrinsic::MaskedLoad && id != Intrinsic::Prefetch;
      } else if (callee != kNone && module_.globals[callee].function != kNone &&
                 i < module_.functionOf(callee).params.size()) {
        found_.passedTo.emplace_back(callee, i);
      } else {
        found_.mayWrite = true;
      }
    }
  }

  const Module& module_;
  const Function& f_;
  Findings& found_;
  std::vector<std::vector<Value>> users_;
  std::vector<bool> seen_;
  std::set<Value> variables_;
  std::vector<Value> work_;
};

}  // namespace

PointerUse useOfParameter(const Module& module, GlobalId function, u32 position,
                          const std::function<void(GlobalId)>& readBody) {
  Findings found{.passedTo = {{function, position}}};
  for (std::set<Place> seen; !found.passedTo.empty();) {
    const Place place = found.passedTo.back();
    found.passedTo.pop_back();
    if (!seen.insert(place).second) continue;
    if (readBody && module.globals[place.first].defined) readBody(place.first);
    const Function& callee = module.functionOf(place.first);
    const Parameter& param = callee.params[place.second];
    if (callee.hasBody()) {
      Follower(module, callee, found).follow(param.value);
    } else if (!param.attributes.has(kReadOnly)) {
      found.mayWrite = true;
    }
  }
  const Type only = found.elements.size() == 1 ? *found.elements.begin() : kVoid;
  return {only.isInt() || only.isFloat() ? only : kVoid,
          found.mayWrite && !module.functionOf(function).params[position].attributes.has(kReadOnly)};
}

}  // namespace lockstep::runtime
