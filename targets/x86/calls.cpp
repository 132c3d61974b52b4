// The System V calling convention, for values that are already split into registers' worth.
#include <algorithm>
#include <utility>

#include "targets/x86/selector.h"

namespace lockstep::targets::x86 {
namespace {

using isel::defOf;
using isel::useOf;

constexpr std::array kArgumentRegisters = {Rdi, Rsi, Rdx, Rcx, R8, R9};
constexpr std::array kResultRegisters = {Rax, Rdx, Rcx};
constexpr unsigned kVectorArguments = 8;

struct Location {
  PhysReg reg = isel::kNoReg;
  u32 offset = 0;
};

class ArgumentPlacer {
 public:
  /// `startsPair` says that this is the lower half of a 128-bit integer, which is not split between the
  /// registers and the stack.
  Location place(Type type, bool startsPair) {
    if (type.isVector() && vectors_ < kVectorArguments) return {static_cast<PhysReg>(Xmm0 + vectors_++)};
    const bool spills =
        std::exchange(pairSpills_, startsPair && integers_ + 2 > kArgumentRegisters.size()) || pairSpills_;
    if (!type.isVector() && !spills && integers_ < kArgumentRegisters.size())
      return {kArgumentRegisters[integers_++]};
    const u32 size = type.isVector() ? std::max(type.totalBits() / 8, 16U) : 8;
    const u32 offset = alignUp(bytes_, startsPair ? 16 : size);
    bytes_ = offset + size;
    return {.offset = offset};
  }

  u32 stackBytes() const { return bytes_; }
  unsigned vectorCount() const { return vectors_; }

 private:
  unsigned integers_ = 0;
  unsigned vectors_ = 0;
  u32 bytes_ = 0;
  bool pairSpills_ = false;
};

}  // namespace

void Selector::selectEntry() {
  ArgumentPlacer placer;
  std::vector<Operand> arriving;
  std::vector<std::pair<Value, u32>> onStack;
  for (const ir::Parameter& param : body().params) {
    const Location location = placer.place(param.type, param.attributes.has(ir::kFirstPiece));
    if (!isWanted(param.value)) continue;
    if (location.reg != isel::kNoReg) {
      arriving.push_back(defOf(reg(param.value)).fixedTo(location.reg));
    } else {
      onStack.emplace_back(param.value, location.offset);
    }
  }
  emitList(isel::kEntry, arriving);
  for (const auto& [value, offset] : onStack) {
    const Type type = typeOf(value);
    define(value, make({type.isVector() ? Movups : Mov, operationSize(type)},
                       Address{{.kind = Operand::Kind::Incoming, .value = offset}}));
  }
}

void Selector::appendResults(std::span<const Value> values, bool defines, Details& details) {
  unsigned integers = 0;
  unsigned vectors = 0;
  for (const Value value : values) {
    const PhysReg place = typeOf(value).isVector() ? Xmm0 + vectors++ : PhysReg{kResultRegisters[integers++]};
    if (!defines) details.hasYmmOperands = details.hasYmmOperands || classOf(value) == kYmm;
    if (!defines || isWanted(value))
      operands_.push_back((defines ? defOf(reg(value)) : useOf(reg(value))).fixedTo(place));
  }
}

VReg Selector::call(const Inst& inst) {
  const std::span<const Value> arguments = body().arguments(inst);
  ArgumentPlacer placer;
  Details details;
  passed_.clear();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type type = typeOf(arguments[i]);
    const Location location = placer.place(type, body().attributes(inst)[i + 1].has(ir::kFirstPiece));
    if (location.reg != isel::kNoReg) {
      passed_.push_back(useOf(reg(arguments[i])).fixedTo(location.reg));
      details.hasYmmOperands = details.hasYmmOperands || classFor(type) == kYmm;
    } else {
      make({type.isVector() ? StoreVector : Store, operationSize(type)},
           Address{isel::phys(Rsp), {}, 0, location.offset}, arguments[i]);
    }
  }
  machine().outgoingBytes = std::max(machine().outgoingBytes, placer.stackBytes());
  if (inst.has(ir::kVariadicCall))
    passed_.push_back(
        useOf(constantReg(Mov, isel::imm(placer.vectorCount()), kGeneral, Details{4}.packed())).fixedTo(Rax));

  const Value callee = body().operands(inst)[0];
  const bool isDirect = def(callee).op == Op::Global && def(callee).constant() == 0;
  operands_.assign(1, isDirect ? addressOperand(def(callee)) : useOf(reg(callee)).with(isel::kMaySpill));
  operands_.insert(operands_.end(), passed_.begin(), passed_.end());
  appendResults(callResults(), true, details);
  emitList(Call, operands_, details.packed()).clobbers = isel::kCallClobbers;
  return isel::kNoVReg;
}

VReg Selector::ret(const Inst& inst) {
  Details details;
  operands_.clear();
  appendResults(body().operands(inst), false, details);
  // A function that returns through memory hands the address back.
  const std::vector<ir::Parameter>& params = body().params;
  if (operands_.empty() && !params.empty() && params[0].attributes.has(ir::kStructRet))
    appendResults({&params[0].value, 1}, false, details);
  emitList(Ret, operands_, details.packed());
  return isel::kNoVReg;
}

}  // namespace lockstep::targets::x86
