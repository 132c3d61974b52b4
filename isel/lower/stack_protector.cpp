#include "isel/lower/stack_protector.h"

#include <algorithm>

#include "isel/legalise/library_calls.h"
#include "jit/ir/attributes.h"
#include "jit/ir/intrinsics.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::Attr;

constexpr u64 kDefaultBufferSize = 8;
/// Each of these bytes ends some string function, so an overrun by one cannot write the value back.
constexpr i64 kTerminators = 0x000aff0d;

/// Whether the type holds an array: any, or if `leastBytes` is not 0, one of so many characters.
bool holdsArray(const ir::TypeTable& types, Type type, u64 leastBytes) {
  if (!type.isAggregate()) return false;
  const ir::CompositeType& composite = types[type];
  if (type.kind() == Type::Kind::Array &&
      (leastBytes == 0 || (composite.members[0] == ir::kI8 && composite.count >= leastBytes)))
    return true;
  return std::ranges::any_of(composite.members,
                             [&](Type member) { return holdsArray(types, member, leastBytes); });
}

bool takesAddress(const ir::Function& function, const Inst& user) {
  const bool isLifetime = user.op == Op::Intrinsic && (intrinsicOf(user) == ir::Intrinsic::LifetimeStart ||
                                                       intrinsicOf(user) == ir::Intrinsic::LifetimeEnd);
  if (user.op == Op::Load || isLifetime) return false;
  return std::ranges::any_of(function.operands(user).subspan(user.op == Op::Store ? 1 : 0),
                             [&](Value operand) { return function[operand].op == Op::Alloca; });
}

bool needsProtector(const ir::Module& module, const ir::Function& function) {
  if (function.attrs.has(Attr::SspReq)) return true;
  const bool isStrong = function.attrs.has(Attr::SspStrong);
  if (!isStrong && !function.attrs.has(Attr::Ssp)) return false;
  const u64 leastBytes =
      isStrong ? 0 : ir::numberIn(function.attrs.value(Attr::StackProtectorBufferSize), kDefaultBufferSize);
  return std::ranges::any_of(function.insts, [&](const Inst& inst) {
    if (inst.op != Op::Alloca) return isStrong && takesAddress(function, inst);
    const Inst& count = function[inst.args[0]];
    return count.op != Op::Const || static_cast<u64>(count.constant()) >= std::max<u64>(leastBytes, 2) ||
           holdsArray(module.types, inst.immType(), leastBytes);
  });
}

/// A volatile access to one word.
Access wordAt(const Folder& f, Value address) {
  return {address, 0, static_cast<u8>(floorLog2(f.bitsOf(address) / 8)), 0, ir::kVolatile};
}

Value loadGuardValue(Context& c) {
  Folder& f = c.folder();
  const Type word = f.legality().addressType();
  if (c.environment.stackGuard == StackGuard::Constant) return f.constant(word, kTerminators);
  if (!c.module.flag("stack-protector-guard-symbol").empty())
    unsupported("a stack protector with its own symbol");
  if (c.environment.stackGuard == StackGuard::Variable ||
      c.module.flag("stack-protector-guard") == "global") {
    const Value guard = f.keep({.op = Op::Global,
                                .flags = ir::kExternal,
                                .type = word,
                                .imm = library::support("__stack_chk_guard")});
    return f.load(word, wordAt(f, guard));
  }
  Access guard = c.abi.stackGuardOf(f, c.module);
  guard.flags = ir::kVolatile;
  return f.load(word, guard);
}

}  // namespace

Value addStackGuard(Context& c) {
  if (c.environment.stackGuard == StackGuard::None || !needsProtector(c.module, c.source()))
    return ir::kNoValue;
  Folder& f = c.folder();
  const u64 bytes = f.legality().addressType().bits() / 8;
  const Value slot =
      f.addSlot({.size = bytes, .alignLog2 = static_cast<u8>(floorLog2(bytes)), .isGuard = true});
  f.store(loadGuardValue(c), wordAt(f, slot));
  return slot;
}

void checkStackGuard(Context& c, Value slot) {
  Folder& f = c.folder();
  const Value kept = f.load(f.typeOf(slot), wordAt(f, slot));
  const Value isChanged = f.icmp(Cond::Ne, kept, loadGuardValue(c));
  ir::Builder& builder = f.builder();
  const BlockId changed = builder.addBlock();
  const BlockId intact = builder.addBlock();
  builder.condBr(isChanged, changed, intact, ir::Likely::False);
  builder.setBlock(changed);
  if (c.environment.stackGuard == StackGuard::Constant) {
    f.keep({.op = Op::Trap});
  } else {
    callRoutine(f, library::support("__stack_chk_fail"), ir::kVoid, {});
  }
  builder.unreachable();
  builder.setBlock(intact);
}

}  // namespace lockstep::isel::lower
