// The type rules for attributes, calls and intrinsics.
#include <algorithm>

#include "jit/ir/intrinsics.h"
#include "jit/ir/type_rules.h"
#include "jit/ir/verifier.h"
#include "jit/ir/x86_intrinsics.h"
#include "jit/support/strings.h"

namespace lockstep::ir {
namespace {

/// A set of the arguments that must be constants.
unsigned immediateArguments(Intrinsic id) {
  switch (id) {
    case Intrinsic::ReturnAddress:
    case Intrinsic::FrameAddress:
    case Intrinsic::MipsRddsp: return 0b1;
    case Intrinsic::Ctlz:
    case Intrinsic::Cttz:
    case Intrinsic::Abs:
    case Intrinsic::IsFPClass:
    case Intrinsic::MaskedLoad:
    case Intrinsic::MaskedGather:
    case Intrinsic::SwizzleLanes:
    case Intrinsic::PermuteEights:
    case Intrinsic::MipsWrdsp: return 0b10;
    case Intrinsic::ShiftLanes: return 0b111100;
    case Intrinsic::MaskedStore:
    case Intrinsic::MaskedScatter: return 0b100;
    case Intrinsic::Memcpy:
    case Intrinsic::Memmove:
    case Intrinsic::Memset: return 0b1000;
    case Intrinsic::ObjectSize:
    case Intrinsic::Prefetch: return 0b1110;
    default: return 0;
  }
}

bool holdsOnlyFloats(const TypeTable& types, Type type) {
  while (type.kind() == Type::Kind::Array) type = types[type].members[0];
  if (type.kind() == Type::Kind::Struct) return std::ranges::all_of(types[type].members, &Type::isFloat);
  // An unsupported type is reported for the value that has it.
  return type.isFloat() || type.kind() == Type::Kind::Opaque;
}

}  // namespace

void TypeRules::checkAttributes(const Attributes& attributes, Type type) const {
  require(attributes.detail < module_.attributeDetails.size(), "an attribute's detail does not exist");
  const AttributeDetail& detail = module_.attributeDetails[attributes.detail];
  if ((attributes.flags & (kByVal | kByRef | kStructRet)) != 0) {
    need(isScalarPointer(type), "a pointer for byval, byref or sret", type);
    if (!attributes.has(kStructRet)) requireSized(detail.pointee);
  }
  require(!attributes.has(kZeroExt) || !attributes.has(kSignExt), "a value cannot be zeroext and signext");
  if (detail.excludedClasses != 0) need(holdsOnlyFloats(module_.types, type), "floats for nofpclass", type);
  require(detail.ranges.size() % 2 == 0, "the last range has no end");
  for (const Value bound : detail.ranges) {
    require(index(bound) < module_.constants.insts.size(), "a range's bound does not exist");
    if (const Type boundType = module_.constants.typeOf(bound); boundType != type.element()) {
      fail(cat("a range of ", module_.types.spell(boundType), " cannot bound ", module_.types.spell(type)));
    }
  }
}

void TypeRules::checkCall(const Inst& inst) const {
  if (inst.op == Op::Call) {
    const std::span<const Value> operands = body_.operands(inst);
    require(!operands.empty(), "call needs a callee");
    need(isScalarPointer(body_.typeOf(operands[0])), "a pointer to call", body_.typeOf(operands[0]));
    require(inst.has(kVariadicCall) ? inst.imm < operands.size() : inst.imm + 1 == operands.size(),
            "this call has the wrong number of arguments");
    require(inst.aux <= static_cast<u8>(CallConv::Kernel), "unknown calling convention");
  }
  const std::span<const Value> arguments = body_.arguments(inst);
  if (inst.op == Op::Intrinsic) checkIntrinsic(inst);
  if (inst.op == Op::Asm && inst.imm != kNone) {
    require(inst.imm < arguments.size(), "the output is tied to an operand that does not exist");
    needSame(inst.type, body_.typeOf(arguments[inst.imm]));
  }
  if (!inst.has(kHasAttributes)) return;
  require(within(index(inst.args[2]), arguments.size() + 1, body_.attributeLists.size()),
          "attributes are missing");
  const std::span<const Attributes> attributes = body_.attributes(inst);
  checkAttributes(attributes[0], inst.type);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    checkAttributes(attributes[i + 1], body_.typeOf(arguments[i]));
}

bool TypeRules::fitsLetter(char letter, Type type, Type overloaded) const {
  switch (letter) {
    case 'v': return type.isVoid();
    case 'b': return type == kI1;
    case 'c': return type == kI8;
    case 'w': return type == kI32;
    case 'd': return type == kI64;
    case 'f': return type == kF32;
    case 'D': return type == kF64;
    case 'H': return type == Type::vector(Type::floating(16), 2);
    case 'p': return isScalarPointer(type);
    case 'n': return isScalarInt(type);
    case 'q': return type == Type::vector(kI8, 4);
    case 'h': return type == Type::vector(kI16, 2);
    case 'I': return type == overloaded && type.isInt();
    case 'F': return type == overloaded && type.isFloat();
    case 'T': return type == overloaded;
    case 'e': return overloaded.isVector() && type == overloaded.element();
    case 'm': return type == overloaded.withElement(kI1);
    case 'o': return isPair(type, overloaded, overloaded.withElement(kI1));
    case 's': return isPair(type, overloaded, overloaded);
    case 'x': {
      if (type.kind() != Type::Kind::Struct || module_.types[type].count != 2) return false;
      const Type exponent = module_.types[type].members[1];
      return isPair(type, overloaded, exponent) && fitsLetter('J', exponent, overloaded);
    }
    case 'J': return type.isInt() && sameShape(type, overloaded);
    case 'K': return type.isInt() && type.isVector() && type.totalBits() == overloaded.totalBits();
    case 'G': return type.isFloat() && sameShape(type, overloaded);
    case 'A': return type.isInt() || type.isFloat();
    case 'P': return type.isPointer();
    default: return false;
  }
}

void TypeRules::checkIntrinsic(const Inst& inst) const {
  require(inst.imm < intrinsicCount() + x86Instructions().size(), "unknown intrinsic");
  const Intrinsic id = intrinsicOf(inst);
  // Their types vary with the version of LLVM, so the back end refuses those that do not fit.
  if (x86Instruction(id) != nullptr) return;
  const IntrinsicInfo& intrinsic = info(id);
  const std::string_view letters = intrinsic.signature.substr(2);
  const std::span<const Value> arguments = body_.operands(inst);
  const auto reject = [&](const auto&... cause) { fail(cat("llvm.", intrinsic.spelling, cause...)); };
  if (arguments.size() != letters.size()) {
    reject(" takes ", letters.size(), letters.size() == 1 ? " argument" : " arguments", ", not ",
           arguments.size());
  }
  const std::size_t deciding = letters.find_first_of("IFT");
  const Type overloaded = deciding == std::string_view::npos ? inst.type : body_.typeOf(arguments[deciding]);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Inst& argument = body_[arguments[i]];
    if (!fitsLetter(letters[i], argument.type, overloaded)) {
      reject(" cannot take ", module_.types.spell(argument.type), " as argument ", i + 1);
    }
    if ((immediateArguments(id) >> i & 1) != 0 && argument.op != Op::Const) {
      reject(" needs a constant as argument ", i + 1);
    }
  }
  const bool compares = id == Intrinsic::SCmp || id == Intrinsic::UCmp;
  if (!fitsLetter(intrinsic.signature[0], inst.type, overloaded) || (compares && inst.type.bits() < 2) ||
      ((intrinsic.traits & kCrossLane) != 0 &&
       (inst.type.isVoid() || inst.type.kind() >= Type::Kind::Array)) ||
      (id == Intrinsic::PtrMask && !inst.type.isPointer())) {
    reject(" cannot give ", module_.types.spell(inst.type), " here");
  }
  if (id == Intrinsic::Bswap && inst.type.bits() % 16 != 0) reject(" needs an even number of bytes");
}

}  // namespace lockstep::ir
