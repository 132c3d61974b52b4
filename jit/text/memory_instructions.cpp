#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"

namespace lockstep::text {

using namespace ir;

namespace {

/// A cmpxchg keeps one ordering, which must be as strong as both of the text's.
Ordering covering(Ordering success, Ordering failure) {
  if (success == Ordering::Release && failure == Ordering::Acquire) return Ordering::AcqRel;
  return std::max(success, failure);
}

}  // namespace

u8 BodyReader::readOptionalAlignment() {
  if (!values_.acceptOperandComma()) return kNaturalAlign;
  lex_.expect(Tok::Align, "'align' or metadata");
  return attributes_.readAlignment();
}

Ordering BodyReader::readOrdering(u16* fenceFlags) {
  if (lex_.accept(Tok::SyncScope) && lex_.at(Tok::LParen)) {
    const std::string_view scope = lex_.skipGroup();
    const auto names = [&](std::string_view word) { return scope.find(word) != std::string_view::npos; };
    if (fenceFlags && (names("workgroup") || names("wavefront") || names("singlethread")))
      *fenceFlags |= kWithinGroup;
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
  for (u32 op = 0; op <= static_cast<u32>(AtomicOp::UDecWrap); ++op) {
    if (!lex_.atWord(spelling(static_cast<AtomicOp>(op)))) continue;
    lex_.advance();
    return op;
  }
  for (const char* newer : {"usub_cond", "usub_sat", "fmaximum", "fminimum"}) {
    if (lex_.atWord(newer)) unsupported(cat("atomicrmw ", newer));
  }
  lex_.expected("an operation such as 'add' or 'xchg'");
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
    ordering = covering(ordering, readOrdering());
    inst.type = module_.types.structure({inst.type, kI1});
  }
  inst.aux = static_cast<u8>(ordering);
  inst.alignLog2 = readOptionalAlignment();
  return builder_.append(inst);
}

}  // namespace lockstep::text
