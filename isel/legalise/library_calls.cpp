#include "isel/legalise/library_calls.h"

#include "isel/legalise/carriers.h"
#include "isel/legalise/floats.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

/// A scalar, with its type as the IR spells it.
struct Argument {
  Value value;
  Type type;
};

/// Calls a C function that returns a float.
Value callForFloat(Folder& f, ir::GlobalId function, Type result, std::span<const Argument> arguments) {
  const opt::Legality& legality = f.legality();
  Values operands{f.global(function, legality.addressType())};
  std::vector<ir::Attributes> attributes(1);
  std::array parts{result};
  opt::Access memory{ir::kNoValue, 0, legality.stackAlignLog2};
  if (!legality.isLegal(result) && !abiOf(f).placeResult(parts, {}, ir::CallConv::C)) {
    memory.address = operands.emplace_back(f.addSlot({result.bits() / 8, memory.alignLog2}));
    attributes.push_back({.flags = ir::kStructRet, .detail = result.bits() / 8});
  }
  for (const auto& [value, type] : arguments) {
    ir::Attributes& passed = attributes.emplace_back();
    if (type.isInt()) passed.flags = ir::kSignExt;
    const Carrier carrier = carrierOf(f, type, passed);
    passed.alignLog2 = carrier.alignLog2;
    operands.push_back(toCarrier(f, value, carrier, passed));
  }
  f.keepList({.op = Op::Call, .imm = static_cast<u32>(operands.size() - 1)}, operands, attributes);
  if (memory.address != ir::kNoValue) return f.load(legality.loweredNumber(result), memory);
  const Carrier carrier = carrierOf(f, result);
  return fromCarrier(f, f.keep({.op = Op::CallResult, .type = carrier.type}), carrier, result);
}

}  // namespace

Value callRoutine(Folder& f, ir::GlobalId routine, Type result, std::span<const Value> arguments) {
  const ir::Function& callee = library::functionOf(routine);
  const opt::Legality& legality = f.legality();
  const auto lowered = [&](Type type) { return type.isPointer() ? legality.addressType() : type; };
  const Type returned = lowered(callee.resultType);
  std::vector<Value> operands{f.global(routine, legality.addressType())};
  std::vector<ir::Attributes> attributes(1);
  opt::Access memory{ir::kNoValue, 0, legality.stackAlignLog2};
  if (divideUp(returned.bits(), legality.registerBits) > abiOf(f).resultRegisters) {
    memory.address = operands.emplace_back(f.addSlot({returned.bits() / 8, memory.alignLog2}));
    attributes.push_back({ir::kStructRet});
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type type = callee.params[i].type;
    operands.push_back(f.resize(arguments[i], lowered(type), !type.isPointer()));
  }
  attributes.resize(operands.size());
  f.keepList({.op = Op::Call, .imm = static_cast<u32>(operands.size() - 1)}, operands, attributes);
  if (returned.isVoid() || result.isVoid()) return ir::kNoValue;
  return f.resize(memory.address != ir::kNoValue ? f.load(returned, memory)
                                                 : f.keep({.op = Op::CallResult, .type = returned}),
                  result);
}

bool hasMathsFor(const Folder& f, Type type) {
  return environmentOf(f).cLibrary != CLibrary::None &&
         (type.bits() <= 64 || type.bits() == abiOf(f).longDoubleBits);
}

Value callMaths(Folder& f, std::string_view name, Type type, std::span<const Value> arguments) {
  // A library may have functions for fp128 beside those for `long double`, but for no other wide format.
  if (environmentOf(f).cLibrary == CLibrary::None || (type.bits() != 128 && !hasMathsFor(f, type)))
    unsupported(cat("the C library's ", name));
  const Type scalar = type.bits() == 16 ? ir::kF32 : type.element();
  Values lanes;
  for (unsigned lane = 0; lane < type.lanes(); ++lane) {
    std::vector<Argument> inputs;
    for (const Value argument : arguments) {
      Value input = f.typeOf(argument).isVector() ? f.extract(argument, lane) : argument;
      if (name == "ldexp" && !inputs.empty()) {
        if (f.bitsOf(input) > 32) input = f.binary(Op::SMin, f.binary(Op::SMax, input, -0x10000), 0x10000);
        inputs.push_back({f.resize(input, ir::kI32, true), ir::kI32});
      } else {
        inputs.push_back(
            {scalar == type.element() ? input : Floats(f, type.element()).convertTo(scalar, input), scalar});
      }
    }
    const Value result = callForFloat(f, library::maths(name, scalar.bits()), scalar, inputs);
    lanes.push_back(scalar == type.element() ? result : Floats(f, scalar).convertTo(type.element(), result));
  }
  return type.isVector() ? f.vector(f.legality().loweredNumber(type), lanes) : lanes[0];
}

}  // namespace lockstep::isel
