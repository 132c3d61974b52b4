#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"

namespace lockstep::text {

using namespace ir;

u8 BodyReader::readOptionalAlignment() {
  if (!values_.acceptOperandComma()) return kNaturalAlign;
  lex_.expect(Tok::Align, "'align' or metadata");
  return attributes_.readAlignment();
}

Ordering BodyReader::readOrdering(u16* fenceFlags) {
  if (lex_.accept(Tok::SyncScope) && lex_.at(Tok::LParen)) {
    const u16 flags = read::flagsOfSyncScope(lex_.skipGroup());
    if (fenceFlags) *fenceFlags |= flags;
  }
  lex_.require(Tok::Ordering, "an ordering such as 'seq_cst'");
  return static_cast<Ordering>(lex_.take());
}

Value BodyReader::readFence() {
  Inst inst{.op = Op::Fence};
  inst.aux = static_cast<u8>(readOrdering(&inst.flags));
  return builder_.append(inst);
}

Value BodyReader::readAlloca() {
  lex_.advance();
  if (lex_.at(Tok::RefusedAttribute)) unsupported(cat("the attribute ", lex_.token().text));
  // The calls that take it say so again.
  if (lex_.at(Tok::Attribute) && lex_.token().text == "swifterror") lex_.advance();
  const Type element = types_.read();
  Value count = kNoValue;
  u8 alignLog2 = kNaturalAlign;
  u32 space = 0;
  while (values_.acceptOperandComma()) {
    if (lex_.accept(Tok::Align)) {
      alignLog2 = attributes_.readAlignment();
    } else if (lex_.at(Tok::AddrSpace)) {
      space = types_.readAddressSpace();
    } else if (count == kNoValue) {
      count = values_.readTyped().value;
    } else {
      lex_.expected("'align' or 'addrspace'");
    }
  }
  if (count == kNoValue) count = builder_.constant(kI32, 1);
  return builder_.allocate(element, count, alignLog2, Type::pointer(space));
}

Value BodyReader::readAccess(Op op) {
  lex_.advance();
  Inst inst{.op = op};
  const bool atomic = lex_.accept(Tok::Atomic);
  if (lex_.accept(Tok::Volatile)) inst.flags = kVolatile;
  if (op == Op::Load) {
    inst.type = types_.read();
    lex_.expect(Tok::Comma, "',' after the loaded type, as since LLVM 3.7");
  } else {
    inst.args[1] = values_.readTyped().value;
    lex_.comma();
  }
  inst.args[0] = values_.readTyped().value;
  if (atomic) inst.aux = static_cast<u8>(readOrdering(&inst.flags));
  inst.alignLog2 = readOptionalAlignment();
  return builder_.append(inst);
}

u32 BodyReader::readAtomicOp() {
  const std::optional<AtomicOp> op =
      isWord(lex_.kind()) ? read::findAtomicOp(lex_.token().text) : std::nullopt;
  if (!op) lex_.expected("an operation such as 'add' or 'xchg'");
  lex_.advance();
  return static_cast<u32>(*op);
}

Value BodyReader::readAtomicUpdate(Op op) {
  lex_.advance();
  Inst inst{.op = op};
  if (op == Op::CmpXchg && lex_.atWord("weak")) {
    inst.flags |= kWeakExchange;
    lex_.advance();
  }
  if (lex_.accept(Tok::Volatile)) inst.flags |= kVolatile;
  if (op == Op::AtomicRmw) inst.imm = readAtomicOp();
  for (unsigned i = 0; i < info(op).operands; ++i) {
    if (i != 0) lex_.comma();
    const Operand operand = values_.readTyped();
    inst.args[i] = operand.value;
    inst.type = operand.type;
  }
  Ordering ordering = readOrdering(&inst.flags);
  if (op == Op::CmpXchg) {
    ordering = read::covering(ordering, readOrdering());
    inst.type = module_.types.structure({inst.type, kI1});
  }
  inst.aux = static_cast<u8>(ordering);
  inst.alignLog2 = readOptionalAlignment();
  return builder_.append(inst);
}

}  // namespace lockstep::text
