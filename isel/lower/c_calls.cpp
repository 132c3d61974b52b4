#include "isel/lower/c_calls.h"

#include <algorithm>

#include "isel/legalise/library_calls.h"
#include "jit/ir/attributes.h"
#include "jit/library/library.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

constexpr u64 kMaxComparedInPlace = 32;

/// Not zero if the bytes differ.
Value differ(Folder& f, Value left, Value right, u64 size) {
  const u64 chunk = std::min<u64>(std::bit_floor(size), f.legality().registerBits / 8);
  const Type type = Type::integer(8 * chunk);
  Value difference = f.constant(type, 0);
  for (u64 done = 0; done < size; done += chunk) {
    const i64 offset = std::min(done, size - chunk);
    const Value first = f.load(type, {left, offset});
    difference = f.bitOr(difference, f.bitXor(first, f.load(type, {right, offset})));
  }
  return f.resize(f.icmp(Cond::Ne, difference, 0), ir::kI32);
}

/// Only a negative argument needs the library, to set errno.
Value squareRoot(Folder& f, Value callee, Value argument) {
  ir::Builder& builder = f.builder();
  const Type type = f.typeOf(argument);
  const Value direct = f.unary(Op::FSqrt, argument);
  const Value isNegative = f.emit({.op = Op::FCmp,
                                   .aux = static_cast<u8>(ir::FloatCond::Olt),
                                   .type = ir::kI1,
                                   .args = {argument, f.constant(type, 0)}});
  const std::array blocks = {builder.currentBlock(), builder.addBlock()};
  const BlockId join = builder.addBlock();
  builder.condBr(isNegative, blocks[1], join, ir::Likely::False);
  builder.setBlock(blocks[1]);
  f.keepList({.op = Op::Call, .imm = 1}, std::array{callee, argument}, std::array<ir::Attributes, 2>{});
  const Value called = f.keep({.op = Op::CallResult, .type = type});
  builder.br(join);
  builder.setBlock(join);
  const Value root = f.phi(type);
  builder.setIncoming(root, std::array{direct, called}, blocks);
  return root;
}

}  // namespace

bool replaceLibraryCall(Context& c, Value value, const Inst& call) {
  Folder& f = c.folder();
  const Value callee = c.source().operands(call)[0];
  if (c.source()[callee].op != Op::Global || c.module.globals[c.source()[callee].imm].defined ||
      call.has(ir::kMustTailCall))
    return false;
  const std::string_view name = c.module.globals[c.source()[callee].imm].name;
  const std::span<const Value> given = c.source().arguments(call);
  const auto typeAt = [&](std::size_t i) { return c.source().typeOf(given[i]); };
  const bool hasWholeLibrary = c.environment.cLibrary == CLibrary::Whole;

  // Where there is a library, the program may bring its own routine of that name.
  const bool hasLibrary = hasWholeLibrary || c.environment.usesSystemLinker();
  if (hasLibrary && (call.has(ir::kNoBuiltinCall) || disablesBuiltin(c.source().attrs, name))) return false;

  const bool isRoot = (name == "sqrt" && call.type == ir::kF64) ||
                      (name == "sqrtf" && call.type == ir::kF32) ||
                      (name == "sqrtl" && call.type == Type::floating(80));
  if (isRoot && given.size() == 1 && typeAt(0) == call.type && f.legality().keeps(Op::FSqrt, call.type)) {
    c.define(value, squareRoot(f, c.get(callee), c.get(given[0])));
    return true;
  }
  if (hasWholeLibrary) {
    if (name != "bcmp" || call.type != ir::kI32 || given.size() != 3 || typeAt(0) != ir::kPtr ||
        typeAt(1) != ir::kPtr)
      return false;
    const Inst& size = c.source()[given[2]];
    if (size.op != Op::Const || size.constant() <= 0 ||
        static_cast<u64>(size.constant()) > kMaxComparedInPlace)
      return false;
    c.define(value, differ(f, c.get(given[0]), c.get(given[1]), size.constant()));
    return true;
  }

  const ir::GlobalId routine = library::support(cat("c.", name));
  if (routine == kNone || library::functionOf(routine).params.size() != given.size()) return false;
  const auto isScalar = [](Type type) { return !type.isAggregate() && !type.isVector() && !type.isFloat(); };
  Values arguments;
  for (const Value argument : given) {
    if (!isScalar(c.source().typeOf(argument)) || !isScalar(call.type)) return false;
    arguments.push_back(c.get(argument));
  }
  c.define(value, callRoutine(f, routine, c.lowered(call.type), arguments));
  return true;
}

}  // namespace lockstep::isel::lower
