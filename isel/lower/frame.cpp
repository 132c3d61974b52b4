// Stack protectors: a guard word above the variables, which must be unchanged when the function leaves.
#include <algorithm>

#include "isel/lower/lowering.h"
#include "jit/ir/attributes.h"
#include "jit/ir/intrinsics.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::Attr;

constexpr u64 kDefaultBufferSize = 8;
constexpr u64 kGuardInControlBlock = 0x28;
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

}  // namespace

Value Lowering::loadStackGuard() {
  const Traits& traits = f_.traits();
  const Type word = traits.addressType();
  const u8 alignLog2 = floorLog2(word.bits() / 8);
  if (traits.stackGuard == StackGuard::Constant) return f_.constant(word, kTerminators);
  if (!module_.flag("stack-protector-guard-symbol").empty())
    unsupported("a stack protector with its own symbol");
  if (traits.stackGuard == StackGuard::Variable || module_.flag("stack-protector-guard") == "global") {
    const Value guard = f_.keep({.op = Op::Global,
                                 .flags = ir::kExternal,
                                 .type = word,
                                 .imm = library::support("__stack_chk_guard")});
    return f_.load(word, {guard, 0, alignLog2, 0, ir::kVolatile});
  }
  const u8 segment = module_.flag("stack-protector-guard-reg") == "gs" ? ir::kGsSpace : ir::kFsSpace;
  const u64 offset = ir::numberIn(module_.flag("stack-protector-guard-offset"), kGuardInControlBlock);
  return f_.load(word, {f_.constant(word, offset), 0, alignLog2, segment, ir::kVolatile});
}

void Lowering::prepareFrame() {
  guardSlot_ = ir::kNoValue;
  // Nothing follows the frames of a guest that Lockstep runs itself.
  if (!f_.traits().hasUnwinding && f_.traits().linking == ir::Linking::InMemory)
    f_.function().attrs.remove(Attr::FramePointer);
  if (f_.traits().stackGuard == StackGuard::None || !needsProtector(module_, source())) return;
  const u64 bytes = f_.traits().addressType().bits() / 8;
  const u8 alignLog2 = floorLog2(bytes);
  guardSlot_ = f_.addSlot({.size = bytes, .alignLog2 = alignLog2, .isGuard = true});
  f_.store(loadStackGuard(), {guardSlot_, 0, alignLog2, 0, ir::kVolatile});
}

void Lowering::checkStackGuard() {
  // After a musttail call, the frame has been checked and is gone.
  if (guardSlot_ == ir::kNoValue || tailResults_) return;
  const Type word = f_.traits().addressType();
  const Value kept =
      f_.load(word, {guardSlot_, 0, static_cast<u8>(floorLog2(word.bits() / 8)), 0, ir::kVolatile});
  const Value isChanged = f_.icmp(Cond::Ne, kept, loadStackGuard());
  ir::Builder& builder = f_.builder();
  const BlockId changed = builder.addBlock();
  const BlockId intact = builder.addBlock();
  builder.condBr(isChanged, changed, intact, ir::Likely::False);
  builder.setBlock(changed);
  if (f_.traits().stackGuard == StackGuard::Constant) {
    f_.keep({.op = Op::Trap});
  } else {
    f_.callRoutine(library::support("__stack_chk_fail"), ir::kVoid, {});
  }
  builder.unreachable();
  builder.setBlock(intact);
}

}  // namespace lockstep::isel::lower
