#include "sim/compare/inputs/survey.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "jit/ir/intrinsics.h"

namespace lockstep::compare {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

namespace {

constexpr std::size_t kMaxConstants = 64;
constexpr std::size_t kMaxShapes = 256;
constexpr unsigned kMaxIndirection = 3;
constexpr i64 kMaxReach = i64{1} << 20;

const ir::Function* directCallee(const ir::Module& module, const ir::Function& caller, const Inst& call) {
  const Inst& target = caller[caller.operands(call)[0]];
  if (target.op != Op::Global || module.globals[target.imm].kind != ir::Global::Kind::Function)
    return nullptr;
  return &module.functionOf(target.imm);
}

bool isArithmetic(Op op) {
  constexpr Op kOps[] = {Op::Add,  Op::Sub,  Op::Mul,  Op::UDiv,   Op::SDiv,
                         Op::URem, Op::SRem, Op::SExt, Op::SIToFP, Op::UIToFP};
  return std::ranges::count(kOps, op) != 0;
}

bool mayFuse(const Inst& inst) {
  if (inst.op != Op::Intrinsic) return inst.op == Op::FMul && inst.has(ir::kContract);
  return intrinsicOf(inst) == ir::Intrinsic::Fma || intrinsicOf(inst) == ir::Intrinsic::FMulAdd;
}

/// Follows each pointer parameter forwards through its uses, without regard to control flow.
class Surveyor {
 public:
  explicit Surveyor(const Setting& setting) : setting_(setting), module_(setting.module) {}

  Survey run(const ir::Function& function) {
    survey_.allowsAliasing = setting_.allowsAliasing;
    gatherConstants(function);
    survey_.shapes.resize(function.params.size());
    for (u32 i = 0; i < function.params.size(); ++i) {
      const ir::Parameter& param = function.params[i];
      if (!param.type.isPointer()) continue;
      const Pointer pointer{&function, param.value, i};
      const ir::AttributeDetail& detail = module_.attributeDetails[param.attributes.detail];
      touch(pointer, std::max(detail.dereferenceable,
                              detail.pointee.isVoid() ? 0 : setting_.layout.allocSize(detail.pointee)));
      reach(pointer);
    }
    while (!work_.empty()) {
      const Pointer pointer = work_.back();
      work_.pop_back();
      for (const Value user : usersIn(*pointer.function)[ir::index(pointer.value)]) follow(pointer, user);
    }
    return std::move(survey_);
  }

 private:
  struct Pointer {
    const ir::Function* function;
    Value value;
    u32 shape;
    i64 offset = 0;
    unsigned indirection = 0;

    Pointer as(Value other) const { return {function, other, shape, offset, indirection}; }
  };

  void gatherConstants(const ir::Function& root) {
    std::vector<const ir::Function*> functions{&root};
    std::set<const ir::Function*> seen{&root};
    for (std::size_t i = 0; i < functions.size(); ++i) {
      const ir::Function& function = *functions[i];
      // The reference checks `noalias` only on the outermost call.
      if ((i != 0 && std::ranges::any_of(function.params, forbidsAliasing, &ir::Parameter::attributes)) ||
          std::ranges::any_of(function.attributeLists, forbidsAliasing)) {
        survey_.allowsAliasing = false;
      }
      for (const Inst& inst : function.insts) {
        std::vector<Integer>& list = inst.type.isFloat() ? survey_.floatConstants : survey_.constants;
        if (inst.op == Op::Const && !inst.type.isPointer())
          addConstant(list, Integer::fromSigned(inst.type.bits(), inst.constant()));
        if (inst.op == Op::WideConst)
          addConstant(list, Integer::fromWords(inst.type.bits(), function.words(inst)));
        survey_.convertsToFloat |= inst.op == Op::SIToFP || inst.op == Op::UIToFP;
        survey_.castsBitsToFloat |=
            inst.op == Op::Bitcast && inst.type.isFloat() && function.typeOf(inst.args[0]).isInt();
        if (mayFuse(inst) && std::ranges::count(survey_.fusedWidths, inst.type.bits()) == 0)
          survey_.fusedWidths.push_back(inst.type.bits());
        const ir::Function* callee = inst.op == Op::Call ? directCallee(module_, function, inst) : nullptr;
        if (callee == &root && std::ranges::any_of(root.params, forbidsAliasing, &ir::Parameter::attributes))
          survey_.allowsAliasing = false;
        if (callee && seen.insert(callee).second) functions.push_back(callee);
      }
    }
  }

  static void addConstant(std::vector<Integer>& list, const Integer& value) {
    const auto same = [&](const Integer& other) { return other.width() == value.width() && other == value; };
    if (list.size() < kMaxConstants && std::ranges::none_of(list, same)) list.push_back(value);
  }

  const std::vector<std::vector<Value>>& usersIn(const ir::Function& function) {
    std::vector<std::vector<Value>>& users = users_[&function];
    if (!users.empty()) return users;
    users.resize(function.insts.size());
    for (const Value value : function.order) {
      for (const Value operand : function.operands(function[value]))
        users[ir::index(operand)].push_back(value);
    }
    return users;
  }

  void reach(const Pointer& pointer) {
    if (std::abs(pointer.offset) > kMaxReach) return;
    const auto [entry, isNew] =
        offsets_.try_emplace({pointer.function, pointer.value, pointer.shape}, pointer.offset);
    if (isNew) return work_.push_back(pointer);
    step(pointer, std::abs(pointer.offset - entry->second));
    survey_.shapes[pointer.shape].walksBackwards |= pointer.offset < entry->second;
  }

  void step(const Pointer& pointer, u64 stride) {
    Shape& shape = survey_.shapes[pointer.shape];
    shape.stride = std::max(shape.stride, std::min<u64>(stride, kMaxReach));
  }

  void touch(const Pointer& pointer, u64 size) {
    Shape& shape = survey_.shapes[pointer.shape];
    shape.low = std::min(shape.low, pointer.offset);
    shape.high = std::max(shape.high, pointer.offset + static_cast<i64>(std::min<u64>(size, kMaxReach)));
  }

  void access(const Pointer& pointer, Type type) {
    const u64 size = setting_.layout.storeSize(type);
    touch(pointer, size);
    if (size <= kMaxReach) survey_.shapes[pointer.shape].accesses.try_emplace(pointer.offset, type);
    std::vector<Type>& scalars = survey_.shapes[pointer.shape].scalars;
    const Type scalar = type.isVector() ? type.element() : type;
    if (std::ranges::count(scalars, scalar) == 0) scalars.push_back(scalar);
  }

  void follow(const Pointer& pointer, Value user) {
    const ir::Function& function = *pointer.function;
    const Inst& inst = function[user];
    switch (inst.op) {
      case Op::Bitcast:
      case Op::AddrSpaceCast:
      case Op::PtrToInt:
      case Op::IntToPtr:
      case Op::Phi:
      case Op::Select:
      case Op::Freeze:
      case Op::Asm:
      case Op::InsertElement:
      case Op::Shuffle:
      case Op::ExtractElement: reach(pointer.as(user)); break;
      case Op::Add: {
        const Inst& amount = function[inst.args[1]];
        Pointer moved = pointer.as(user);
        moved.offset += amount.op == Op::Const ? signExtend(amount.constant(), 32) : 0;
        if (amount.op != Op::Const) step(pointer, 1);
        reach(moved);
        break;
      }
      case Op::Gep:
        if (function.operands(inst)[0] == pointer.value) followGep(pointer.as(user), inst);
        break;
      case Op::Load: followLoad(pointer, user); break;
      case Op::Store:
        if (inst.args[0] == pointer.value) {
          access(pointer, function.typeOf(inst.args[1]));
        } else if (function[inst.args[0]].op == Op::Alloca) {
          // Unoptimised code keeps each variable in a stack slot.
          for (const Value reader : usersIn(function)[ir::index(inst.args[0])]) {
            if (function[reader].op == Op::Load) reach(pointer.as(reader));
          }
        }
        break;
      case Op::AtomicRmw:
      case Op::CmpXchg: access(pointer, function.typeOf(inst.args[1])); break;
      case Op::Call: followCall(pointer, user); break;
      case Op::Intrinsic: followIntrinsic(pointer, user); break;
      default: break;
    }
  }

  void followGep(Pointer pointer, const Inst& inst) {
    const std::span<const Value> operands = pointer.function->operands(inst);
    Type type = inst.immType();
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const Inst& index = (*pointer.function)[operands[i]];
      if (i > 1 && type.kind() == Type::Kind::Struct) {
        if (index.op != Op::Const) return;
        pointer.offset += std::min<i64>(setting_.layout.memberOffset(type, index.constant()), 2 * kMaxReach);
        type = module_.types[type].members[index.constant()];
        continue;
      }
      if (i > 1) type = type.isVector() ? type.element() : module_.types[type].members[0];
      const i64 stride = std::min<i64>(setting_.layout.allocSize(type), 2 * kMaxReach);
      if (index.op == Op::Const) {
        pointer.offset += std::clamp(index.constant(), -2 * kMaxReach, 2 * kMaxReach) * stride;
      } else {
        step(pointer, stride);
      }
    }
    if (std::abs(pointer.offset) <= kMaxReach) touch(pointer, 0);
    reach(pointer);
  }

  void followLoad(const Pointer& pointer, Value load) {
    const Type type = pointer.function->typeOf(load);
    access(pointer, type);
    for (const Value user : usersIn(*pointer.function)[ir::index(load)])
      survey_.shapes[pointer.shape].feedsArithmetic |= isArithmetic((*pointer.function)[user].op);
    if (!type.isPointer() || pointer.indirection == kMaxIndirection || survey_.shapes.size() >= kMaxShapes)
      return;
    const u32 fresh = survey_.shapes.size();
    const u32 pointee =
        survey_.shapes[pointer.shape].pointees.try_emplace(pointer.offset, fresh).first->second;
    if (pointee == fresh) survey_.shapes.emplace_back();
    reach({pointer.function, load, pointee, 0, pointer.indirection + 1});
  }

  void followCall(const Pointer& pointer, Value site) {
    const ir::Function& caller = *pointer.function;
    const Inst& call = caller[site];
    const std::span<const Value> arguments = caller.arguments(call);
    if (caller.operands(call)[0] == pointer.value) {
      const auto typeOf = [&](Value value) { return caller.typeOf(value); };
      for (const ir::Function& candidate : module_.functions) {
        if (candidate.hasBody() && candidate.resultType == call.type &&
            std::ranges::equal(arguments, candidate.params, {}, typeOf, &ir::Parameter::type)) {
          survey_.shapes[pointer.shape].callees.push_back(candidate.global);
        }
      }
      return;
    }
    const ir::Function* callee = directCallee(module_, caller, call);
    if (!callee || !callee->hasBody()) return followRoutine(pointer, site);
    for (std::size_t i = 0; i < std::min(arguments.size(), callee->params.size()); ++i) {
      if (arguments[i] != pointer.value) continue;
      const ir::Parameter& param = callee->params[i];
      const Type pointee = module_.attributeDetails[param.attributes.detail].pointee;
      if (!pointee.isVoid()) touch(pointer, setting_.layout.allocSize(pointee));
      reach({callee, param.value, pointer.shape, pointer.offset, pointer.indirection});
    }
    if (call.type.isPointer()) reach(pointer.as(site));
  }

  void followIntrinsic(const Pointer& pointer, Value site) {
    const Inst& inst = (*pointer.function)[site];
    const auto stored = [&] { return pointer.function->typeOf(pointer.function->operands(inst)[0]); };
    switch (intrinsicOf(inst)) {
      case ir::Intrinsic::MaskedLoad: return access(pointer, inst.type);
      case ir::Intrinsic::MaskedStore: return access(pointer, stored());
      case ir::Intrinsic::MaskedGather: return access(pointer, inst.type.element());
      case ir::Intrinsic::MaskedScatter: return access(pointer, stored().element());
      default: followRoutine(pointer, site);
    }
  }

  /// The routines that take a length have it third; the others get room for an index.
  void followRoutine(const Pointer& pointer, Value site) {
    const Inst& inst = (*pointer.function)[site];
    const std::span<const Value> arguments = pointer.function->arguments(inst);
    const Inst& length = (*pointer.function)[arguments.size() > 2 ? arguments[2] : ir::kNoValue];
    touch(pointer, length.op == Op::Const ? length.constant() : 4);
    if (length.op != Op::Const) step(pointer, 1);
    if (inst.type.isPointer()) reach(pointer.as(site));
  }

  const Setting& setting_;
  const ir::Module& module_;
  Survey survey_;
  std::map<const ir::Function*, std::vector<std::vector<Value>>> users_;
  std::map<std::tuple<const ir::Function*, Value, u32>, i64> offsets_;
  std::vector<Pointer> work_;
};

}  // namespace

bool forbidsAliasing(const ir::Attributes& attributes) {
  return attributes.has(ir::kNoAlias) || attributes.has(ir::kStructRet) || attributes.has(ir::kByRef);
}

Survey survey(const Setting& setting, const ir::Function& function) {
  return Surveyor(setting).run(function);
}

}  // namespace lockstep::compare
