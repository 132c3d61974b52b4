// An operand for which the allocator has no register, as on the x87 stack or wider than the target's vectors,
// goes through a stack slot: the statement gains code that loads it before, or stores it after.
#include "targets/x86/lower/constraints.h"

#include <algorithm>

#include "jit/ir/assembly.h"
#include "jit/support/failure.h"
#include "targets/x86/assembler/mnemonics.h"
#include "targets/x86/convention.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Constraint;
using ir::Op;
using ir::Type;
using ir::Value;
using Kind = Statement::Operand::Kind;
using Role = Constraint::Role;

/// Twice what GCC allows.
constexpr std::size_t kMaxOperands = 64;

struct Range {
  char letter;
  i64 least;
  i64 most;
};
constexpr Range kImmediates[] = {
    {'I', 0, 31},        {'J', 0, 63},  {'K', -128, 127}, {'L', 0xff, UINT32_MAX},
    {'M', 0, 3},         {'N', 0, 255}, {'O', 0, 127},    {'e', INT32_MIN, INT32_MAX},
    {'Z', 0, UINT32_MAX}};
constexpr std::pair<char, Register> kFixedLetters[] = {{'a', Rax}, {'A', Rax}, {'b', Rbx}, {'c', Rcx},
                                                       {'d', Rdx}, {'S', Rsi}, {'D', Rdi}};
/// The first four are those of `Q`, which have a high byte.
constexpr std::array kLegacyRegisters = {Rax, Rdx, Rcx, Rbx, Rsi, Rdi};

bool hasAny(std::string_view codes, std::string_view letters) {
  return !codes.starts_with('{') && !codes.starts_with('^') &&
         codes.find_first_of(letters) != std::string_view::npos;
}

/// The one register that the codes name, or kNoReg.
PhysReg namedRegister(std::string_view codes) {
  if (codes == "^Yz") return Xmm0;
  if (codes == "t" || codes == "u") return St0 + (codes == "u" ? 1 : 0);
  if (codes.size() == 7 && codes.starts_with("{st(") && codes[4] >= '0' && codes[4] <= '7')
    return St0 + codes[4] - '0';
  if (!codes.starts_with('{')) {
    const auto* found =
        std::ranges::find_if(kFixedLetters, [&](const auto& row) { return hasAny(codes, {&row.first, 1}); });
    return found != std::end(kFixedLetters) && !hasAny(codes, "rqg") ? PhysReg{found->second} : isel::kNoReg;
  }
  const syntax::Register reg =
      syntax::findRegister(codes.substr(1, codes.find('}') - 1)).value_or(syntax::Register());
  using enum syntax::Register::Kind;
  if (reg.kind == X87) return St0;
  if (reg.kind == Vector && reg.number < 16) return Xmm0 + reg.number;
  for (PhysReg place = 0; place <= Rsp && (reg.kind == General || reg.kind == HighByte); ++place) {
    if (hardwareNumber(place) == reg.number) return place;
  }
  return isel::kNoReg;
}

class StatementBuilder {
 public:
  StatementBuilder(opt::Folder& f, const AssemblyCall& call)
      : f_(f),
        call_(call),
        made_{.text = call.text,
              .isIntel = (call.options & ir::kIntelSyntax) != 0,
              .alignsStack = (call.options & ir::kAlignsStack) != 0,
              .needsFramePointer = call.needsFramePointer} {}

  opt::Values emit(Statements& statements) {
    readConstraints();
    const u32 count = pending_.size();
    for (u32 number = 0; number < count; ++number) place(number);
    moveX87Operands();
    if (hasWideOperands_ && f_.legality().vectorBits == 128) made_.after += "vzeroupper\n";

    opt::Values inputs;
    for (u32 number = 0; number < pending_.size(); ++number) {
      if (made_.operands[number].takesValue()) inputs.push_back(pending_[number].value);
    }
    f_.keepList({.op = Op::Assembly, .imm = static_cast<u32>(statements.size())}, inputs);
    for (u32 number = 0; number < pending_.size(); ++number) {
      if (made_.operands[number].givesValue())
        pending_[number].value = f_.keep({.op = Op::CallResult, .type = pending_[number].carrier});
    }
    opt::Values results;
    for (u32 number = 0; number < count; ++number) collect(number, results);
    statements.push_back(std::move(made_));
    return results;
  }

 private:
  /// What is known of an operand before it has its place.
  struct Pending {
    Constraint constraint;
    Type type;  // Of its value. Void if it is only memory.
    Value value = ir::kNoValue;
    u8 space = 0;
    Value address = ir::kNoValue;  // Of an indirect output that is in a register.
    Type carrier;                  // Of an output, as its register holds it.
    Value slot = ir::kNoValue;     // Of an output that comes back in memory.
    u32 copy = kNone;              // Of an output that comes back in another operand.
  };

  [[noreturn]] void refuse(u32 number) const {
    const Pending& operand = pending_[number];
    unsupported(cat("inline assembly with the constraint ", operand.constraint.codes,
                    operand.type.isVoid() ? "" : cat(" on ", ir::spell(operand.type))));
  }

  void readConstraints() {
    std::size_t argument = 0;
    std::size_t result = 0;
    for (const Constraint& constraint : ir::parseConstraints(call_.constraints)) {
      const PhysReg named = namedRegister(constraint.codes);
      if (named != isel::kNoReg) spokenFor_.add(named);
      made_.usesX87 |= isX87(named) || constraint.codes.starts_with("{mm");
      if (constraint.role == Role::Clobber) {
        if (named != isel::kNoReg && named != Rsp) made_.clobbers.add(named);
        continue;
      }
      Pending& operand = pending_.emplace_back(Pending{constraint});
      if (constraint.takesArgument() && constraint.codes != kReturnAddressConstraint) {
        if (argument == call_.arguments.size()) refuse(pending_.size() - 1);
        operand.space = argument < call_.spaces.size() ? call_.spaces[argument] : 0;
        operand.value = call_.arguments[argument++];
        if (!constraint.isIndirect) operand.type = f_.typeOf(operand.value);
      }
      if (constraint.tied != kNone) {
        if (constraint.tied >= pending_.size() || pending_[constraint.tied].constraint.role != Role::Output ||
            constraint.isIndirect || tiedInputOf(constraint.tied) != &operand)
          refuse(pending_.size() - 1);
        if (pending_[constraint.tied].type.isVoid()) pending_[constraint.tied].type = operand.type;
      }
      // An output beyond the results is a scratch register.
      if (constraint.givesResult() && result < call_.results.size()) operand.type = call_.results[result++];
      if (pending_.size() > kMaxOperands)
        unsupported(cat("inline assembly with more than ", kMaxOperands, " operands"));
    }
    made_.operands.resize(pending_.size());
  }

  const Pending* tiedInputOf(u32 output) const {
    const auto found =
        std::ranges::find(pending_, output, [](const Pending& it) { return it.constraint.tied; });
    return found != pending_.end() ? &*found : nullptr;
  }

  u32 addOperand(const Statement::Operand& operand, Value value, Type carrier = ir::kVoid) {
    made_.operands.push_back(operand);
    pending_.push_back({.value = value, .carrier = carrier});
    return pending_.size() - 1;
  }

  static opt::Access inSlot(Value slot) { return {slot, 0, 4}; }
  static unsigned bytesOf(Type type) { return std::bit_ceil(divideUp(type.totalBits(), 8)); }

  /// A slot that holds the operand's value, or will.
  Value slotFor(u32 number) {
    Pending& operand = pending_[number];
    if (operand.type.bits() % 8 != 0) refuse(number);
    const Value slot = f_.addSlot({bytesOf(operand.type), 4});
    if (operand.constraint.role == Role::Input) f_.store(operand.value, inSlot(slot));
    return operand.constraint.role == Role::Input ? slot : operand.slot = slot;
  }
  u32 slotOperandFor(u32 number) { return addOperand({Kind::Memory}, slotFor(number)); }

  Value recast(Value value, Type type) {
    const Type from = f_.typeOf(value);
    if (from.totalBits() == type.totalBits()) return from == type ? value : f_.bitcast(value, type);
    return f_.bitcast(
        f_.resize(f_.bitcast(value, Type::integer(from.totalBits())), Type::integer(type.totalBits())), type);
  }

  bool isImmediate(const Pending& operand) const {
    const std::string_view codes = operand.constraint.codes;
    if (operand.constraint.role != Role::Input || operand.type.isVector()) return false;
    const ir::Inst& inst = f_.def(operand.value);
    const bool hasNoChoice = !hasAny(codes, "rqgmxo");
    if (inst.op == Op::Global) return codes == "^Ws" || (hasNoChoice && hasAny(codes, "isX"));
    if (inst.op != Op::Const || operand.type.bits() > 64) return false;
    if (hasAny(codes, "ingXEF") && (hasNoChoice || (inst.type.isInt() && fitsSigned(inst.constant(), 32))))
      return true;
    return std::ranges::any_of(kImmediates, [&](const Range& range) {
      const i64 number =
          range.least < 0 ? inst.constant() : static_cast<i64>(inst.constant() & lowMask(inst.type.bits()));
      return hasAny(codes, {&range.letter, 1}) && number >= range.least && number <= range.most;
    });
  }

  void place(u32 number) {
    const Pending operand = pending_[number];
    const std::string_view codes = operand.constraint.codes;
    const bool isOutput = operand.constraint.role == Role::Output;
    const bool allowsMemory = hasAny(codes, "moVgX<>");
    Statement::Operand& placed = made_.operands[number];
    placed = {.isOutput = isOutput, .isEarly = operand.constraint.isEarly};
    if (operand.constraint.tied != kNone) return placeTied(number);
    if (codes == kReturnAddressConstraint) {
      placed.kind = Kind::ReturnAddress;
    } else if (operand.constraint.isIndirect && allowsMemory) {
      placed = {.kind = Kind::Memory, .space = operand.space};
    } else if (operand.type.isVoid()) {
      refuse(number);
    } else if (isImmediate(operand)) {
      placed.kind = Kind::Immediate;
      const ir::Inst inst = f_.def(operand.value);
      if (inst.op != Op::Const) return;
      const bool hasNoSign = inst.type == ir::kI1 || (hasAny(codes, "LNZ") && !hasAny(codes, "Ke"));
      pending_[number].value =
          f_.constant(ir::kI64, hasNoSign ? inst.constant() & lowMask(inst.type.bits()) : inst.constant());
    } else if (codes.starts_with("{@cc") && isOutput && !operand.constraint.isIndirect) {
      const std::optional<u8> code = syntax::findCondition(codes.substr(4, codes.size() - 5));
      if (!code) refuse(number);
      placed.kind = Kind::Flag;
      placed.condition = Condition{*code};
      pending_[number].carrier = ir::kI8;
    } else if (!placeInRegister(number)) {
      if (!allowsMemory) refuse(number);
      made_.operands[number] = {Kind::Memory};
      pending_[number].value = slotFor(number);
    }
  }

  /// False if the constraint has none for its type.
  bool placeInRegister(u32 number) {
    const Type type = pending_[number].type;
    const std::string_view codes = pending_[number].constraint.codes;
    Statement::Operand& placed = made_.operands[number];
    placed.reg = namedRegister(codes);
    const bool isFixed = placed.reg != isel::kNoReg;
    const bool fitsGeneral =
        type.totalBits() <= 64 && (isFixed ? placed.reg <= Rsp : hasAny(codes, "rqlpgXQR"));
    const bool fitsVector = type.totalBits() <= 512 && type != kExtended &&
                            (isFixed ? placed.reg >= Xmm0 && !isX87(placed.reg) : hasAny(codes, "xvX"));
    const bool fitsX87 = type.isFloat() && !type.isVector() &&
                         (isFixed ? isX87(placed.reg) : hasAny(codes, "f") && !placed.isOutput);
    if (!fitsGeneral && !fitsVector && !fitsX87) return false;
    if (codes == "{ah}" || codes == "{bh}" || codes == "{ch}" || codes == "{dh}") refuse(number);
    if (pending_[number].constraint.isIndirect) pending_[number].address = pending_[number].value;

    if (fitsVector && (!fitsGeneral || type.isFloat() || type.isVector())) {
      placeInVector(number);
    } else if (fitsGeneral) {
      placeInGeneral(number);
    } else {
      placed.kind = Kind::Named;
      made_.usesX87 = true;
      onX87_.push_back(number);
    }
    return true;
  }

  void placeInGeneral(u32 number) {
    Pending& operand = pending_[number];
    Statement::Operand& placed = made_.operands[number];
    placed.bytes = bytesOf(operand.type);
    operand.carrier = Type::integer(8 * placed.bytes);
    if (placed.reg == Rsp) {
      placed.kind = Kind::Named;
      if (!placed.isOutput) return;
      const u32 copy = addOperand({.isOutput = true}, ir::kNoValue, ir::kI64);
      pending_[number].copy = copy;
      return append(made_.after, "mov %rsp, $", copy, '\n');
    }
    const std::string_view codes = operand.constraint.codes;
    if (placed.reg == isel::kNoReg && hasAny(codes, "QR") && !hasAny(codes, "rqg")) {
      const std::span choices =
          std::span(kLegacyRegisters).first(hasAny(codes, "R") ? kLegacyRegisters.size() : 4);
      const auto free = std::ranges::find_if(choices, [&](PhysReg reg) { return !spokenFor_.has(reg); });
      if (free == choices.end()) refuse(number);
      spokenFor_.add(placed.reg = *free);
    }
    if (!placed.isOutput)
      operand.value = recast(operand.value, call_.extendsInputs ? ir::kI64 : operand.carrier);
  }

  Type vectorCarrierOf(Type type) const {
    if (f_.legality().isLegal(type) && (type.isVector() || type.isFloat())) return type;
    const unsigned bits = std::min(8 * bytesOf(type), f_.legality().vectorBits);
    return bits <= 32 ? ir::kF32 : bits == 64 ? ir::kF64 : Type::vector(ir::kI64, bits / 64);
  }
  bool isWide(Type type) const { return type.totalBits() > f_.legality().vectorBits; }

  void placeInVector(u32 number) {
    const Type type = pending_[number].type;
    const Type carrier = pending_[number].carrier = vectorCarrierOf(type);
    Statement::Operand& placed = made_.operands[number];
    const bool isOutput = placed.isOutput;
    placed.bytes = std::max(bytesOf(type), 16U);
    if (!isWide(type)) {
      if (!isOutput) pending_[number].value = recast(pending_[number].value, carrier);
      return;
    }
    hasWideOperands_ = placed.isOutput = placed.isEarly = true;
    const u32 slot = slotOperandFor(number);
    isOutput ? append(made_.after, "vmovups $", number, ", $", slot, '\n')
             : append(made_.before, "vmovups $", slot, ", $", number, '\n');
  }

  void placeTied(u32 number) {
    const u32 output = pending_[number].constraint.tied;
    const Type type = pending_[number].type;
    Statement::Operand& placed = made_.operands[number];
    placed = made_.operands[output];
    placed.isOutput = placed.isEarly = false;
    const Pending target = pending_[output];
    if (placed.kind == Kind::Memory) {
      if (type.bits() % 8 != 0) refuse(number);
      f_.store(pending_[number].value, {target.value, 0, 0, placed.space});
      pending_[number].value = target.value;
    } else if (placed.kind == Kind::Named) {
      if (isX87(placed.reg) && !placeTiedOnX87(number)) refuse(number);
    } else if (placed.kind != Kind::Register || isWide(type) != isWide(target.type)) {
      refuse(number);
    } else if (isWide(type)) {
      placed.kind = Kind::Named;
      placed.tied = output;
      append(made_.before, "vmovups $", slotOperandFor(number), ", $", output, '\n');
    } else {
      placed.tied = output;
      const bool isGeneral = target.carrier.isInt() && !target.carrier.isVector();
      if (type.totalBits() > (isGeneral ? 64 : std::max(target.carrier.totalBits(), 128U)) ||
          type == kExtended)
        refuse(number);
      if (isGeneral) placed.bytes = bytesOf(type);
      const Type carrier = !isGeneral
                               ? (target.carrier.totalBits() > 128 ? target.carrier : vectorCarrierOf(type))
                           : call_.extendsInputs ? ir::kI64
                                                 : Type::integer(8 * placed.bytes);
      pending_[number].value = recast(pending_[number].value, carrier);
    }
  }

  bool placeTiedOnX87(u32 number) {
    onX87_.push_back(number);
    return pending_[number].type.isFloat() && !pending_[number].type.isVector();
  }

  /// The assembly pops the inputs that it clobbers or that are tied, and pushes its outputs.
  void moveX87Operands() {
    std::ranges::stable_sort(onX87_, {}, [&](u32 number) { return made_.operands[number].reg; });
    std::array<unsigned, 2> depths{};
    std::string pops;
    for (const u32 number : onX87_) {
      const bool isOutput = made_.operands[number].isOutput;
      const PhysReg reg = St0 + depths[isOutput ? 1 : 0]++;
      if (std::exchange(made_.operands[number].reg, reg) - reg != 0 &&
          pending_[number].constraint.codes.find('f') == std::string_view::npos)
        refuse(number);
      if (reg == St0 + 8) refuse(number);
      const unsigned bits = pending_[number].type.bits();
      const std::string operand = cat(bits == 32   ? 's'
                                      : bits == 64 ? 'l'
                                                   : 't',
                                      " $", slotOperandFor(number), '\n');
      isOutput ? made_.after.append(cat("fstp", operand)) : made_.before.insert(0, cat("fld", operand));
      if (!isOutput && pending_[number].constraint.tied == kNone && !made_.clobbers.has(reg))
        pops += "fstp %st(0)\n";
    }
    made_.after += pops;
    made_.clobbers = made_.clobbers - isel::RegSet::range(St0, 8);
  }

  void collect(u32 number, opt::Values& results) {
    const Pending& operand = pending_[number];
    if (operand.constraint.role != Role::Output ||
        (operand.constraint.isIndirect && operand.address == ir::kNoValue))
      return;
    const Value value =
        operand.slot != ir::kNoValue
            ? f_.load(operand.type, inSlot(operand.slot))
            : recast(pending_[operand.copy != kNone ? operand.copy : number].value, operand.type);
    if (operand.constraint.isIndirect) {
      f_.store(value, {operand.address, 0, 0, operand.space});
    } else if (results.size() < call_.results.size()) {
      results.push_back(value);
    }
  }

  opt::Folder& f_;
  const AssemblyCall& call_;
  Statement made_;
  std::vector<Pending> pending_;  // Beside the statement's operands.
  std::vector<u32> onX87_;
  isel::RegSet spokenFor_;
  bool hasWideOperands_ = false;
};

}  // namespace

opt::Values emitAssembly(opt::Folder& f, Statements& statements, const AssemblyCall& call) {
  return StatementBuilder(f, call).emit(statements);
}

}  // namespace lockstep::targets::x86
