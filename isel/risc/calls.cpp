// Calls, returns and parameters. A Placer says where each value belongs; what does not go in a float register
// is cut into words, and each word goes to its register or to the stack.
#include <algorithm>

#include "isel/risc/row_selector.h"
#include "jit/ir/attributes.h"
#include "jit/support/failure.h"

namespace lockstep::isel::risc {
namespace {

using Kind = Operand::Kind;

/// A byval argument with more words on the stack is copied by a loop.
constexpr u32 kMaxUnrolledWords = 8;

Operand incoming(i64 offset) { return {.kind = Kind::Incoming, .value = offset}; }

bool returnsStruct(const ir::Function& function) {
  return !function.params.empty() && function.params[0].attributes.has(ir::kStructRet);
}

}  // namespace

bool RowSelector::isApart(std::size_t position, ir::Attributes attributes) const {
  return convention_.structAddressWord && position == 0 && attributes.has(ir::kStructRet);
}

bool RowSelector::isCopied(ir::Attributes attributes) const {
  return attributes.has(ir::kByVal) && convention_.copiesByVal;
}

Placer RowSelector::afterParameters() const {
  Placer placer(convention_, body().variadic);
  for (std::size_t i = 0; i < body().params.size(); ++i) {
    const ir::Parameter& param = body().params[i];
    if (!isApart(i, param.attributes)) placer.argument(param.type, param.attributes);
  }
  return placer;
}

/// A call that is merely marked `tail` jumps only if it needs no memory of the caller's.
bool RowSelector::canJump(const Inst& call) const {
  if (call.has(ir::kMustTailCall)) return true;
  if (!call.has(ir::kTailCall) || body().callsSetjmp || returnsStruct(body())) return false;
  Placer placer(convention_, call.has(ir::kVariadicCall));
  const std::span<const Value> arguments = body().arguments(call);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = body().attributes(call)[i + 1];
    placer.argument(typeOf(arguments[i]), attributes, i < call.imm);
    if (isApart(i, attributes) || placer.end() > convention_.registerBytes()) return false;
  }
  return body().attributes(call)[0].has(ir::kInReg) == body().resultAttributes.has(ir::kInReg);
}

Value RowSelector::tailCallIn(ir::BlockId block) const {
  const Inst& last = def(body().instsOf(block).back());
  const Value call = last.op == Op::Ret ? callReturnedBy(last) : ir::kNoValue;
  return call != ir::kNoValue && canJump(def(call)) ? call : ir::kNoValue;
}

void RowSelector::startFunction() {
  scratch_ = {};
  if (!machine().hasCalls) return;
  machine().hasCalls = std::ranges::any_of(machine().blocks, [&](const MachineBlock& block) {
    const std::span<const Value> values = body().instsOf(block.source);
    const auto call = std::ranges::find(values, Op::Call, [&](Value value) { return def(value).op; });
    return call != values.end() && *call != tailCallIn(block.source);
  });
}

Operand RowSelector::scratch() {
  // The words of the register arguments are the callee's to use, unless they hold unnamed ones.
  if (!body().variadic)
    return incoming(alignUp(convention_.firstWord - convention_.stackBias, 8) + convention_.stackBias);
  if (!scratch_.is(Kind::Slot)) {
    scratch_ = {.kind = Kind::Slot, .id = static_cast<u32>(machine().slots.size())};
    machine().slots.push_back({8, 3});
  }
  return scratch_;
}

/// Adds the fixed definitions of the registers that hold `location`, unless `words` has them already.
void RowSelector::expect(Value value, const Location& location, PhysReg first, Words& words) {
  if (location.floatRegister != kNoReg)
    return operands_.push_back(defOf(reg(value)).fixedTo(location.floatRegister));
  const u32 end = std::min<u32>(divideUp(location.offset + location.size, convention_.wordBytes),
                                convention_.argumentRegisters);
  for (u32 word = location.offset / convention_.wordBytes; word < end; ++word) {
    if (words[word].isUse()) continue;
    words[word] = useOf(newReg(kGeneral));
    operands_.push_back(words[word].with(kDef).fixedTo(first + word));
  }
}

/// Defines `value` from the registers that `expect` named, and from the caller's stack.
void RowSelector::receive(Value value, const Location& location, const Words& words) {
  if (location.floatRegister != kNoReg) return;
  const u32 wordBytes = convention_.wordBytes;
  const Type type = typeOf(value);
  if (type.isFloat() && location.offset >= convention_.registerBytes()) {
    const u32 offset = location.offset + location.size - type.bits() / 8;
    const Operand loaded = make(transfersOf(type).load, incoming(convention_.firstWord + offset), 0);
    markIfMisaligned(type, convention_.firstWord - convention_.stackBias + offset);
    return define(value, loaded.vreg());
  }
  const auto wordAt = [&](u32 offset) {
    return offset < convention_.registerBytes()
               ? words[offset / wordBytes]
               : make(set_.loadWord, incoming(convention_.firstWord + offset / wordBytes * wordBytes), 0);
  };
  Operand first = wordAt(location.offset);
  if (location.size < wordBytes && location.offset % wordBytes == 0) first = shiftByHalf(first, false);
  if (type.isFloat())
    first = floatOf(type, {first, location.size > wordBytes ? wordAt(location.offset + wordBytes) : first});
  define(value, first.vreg());
}

/// Stores a word to its place from `area` on, or else notes it for its register.
void RowSelector::passWord(const Term& word, u32 offset, const Operand& area, Words& words) {
  if (offset >= convention_.registerBytes()) {
    make(set_.storeWord, word, area, convention_.firstWord + offset);
  } else {
    words[offset / convention_.wordBytes] = useOf(inRegister(word));
  }
}

void RowSelector::pass(Value value, const Location& location, const Operand& area, Words& words) {
  if (location.floatRegister != kNoReg)
    return operands_.push_back(useOf(reg(value)).fixedTo(location.floatRegister));
  const u32 wordBytes = convention_.wordBytes;
  const Type type = typeOf(value);
  const bool isOnStack = location.offset >= convention_.registerBytes();
  if (isOnStack && (type.isFloat() || location.size < wordBytes)) {
    const u32 offset = location.offset + location.size - type.bits() / 8;
    make(type.isFloat() ? transfersOf(type).store : set_.storeHalf, value, area,
         convention_.firstWord + offset);
    return markIfMisaligned(type, convention_.firstWord - convention_.stackBias + offset);
  }
  const std::array<Term, 2> pieces = type.isFloat() ? wordsOf(value) : std::array<Term, 2>{value, value};
  if (location.size >= wordBytes) {
    for (u32 i = 0; i < location.size / wordBytes; ++i)
      passWord(pieces[i], location.offset + i * wordBytes, area, words);
    return;
  }
  Operand& word = words[location.offset / wordBytes];
  const Operand half = useOf(inRegister(pieces[0]));
  word = location.offset % wordBytes == 0 ? shiftByHalf(half, true)
         : word.isUse()                   ? joinHalves(word, half)
                                          : half;
}

/// The source is aligned to a word, so reading the whole of its last one is safe.
void RowSelector::passCopy(Value from, const Location& location, const Operand& area, Words& words) {
  const u32 wordBytes = convention_.wordBytes;
  const bool loops = location.size > convention_.registerBytes() + kMaxUnrolledWords * wordBytes;
  u32 done = 0;
  for (; done < location.size && (!loops || location.offset + done < convention_.registerBytes());
       done += wordBytes) {
    passWord(make(set_.loadWord, from, done), location.offset + done, area, words);
  }
  if (!loops) return;
  const auto temporary = [&] { return defOf(newReg(kGeneral)).with(kEarly); };
  emit(kCopyWords, {temporary(), temporary(), useOf(reg(from)), imm(done), area,
                    imm(convention_.firstWord + location.offset + done), imm(location.size - done)});
}

void RowSelector::useWords(const Words& words, PhysReg first) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].isUse()) operands_.push_back(words[i].fixedTo(first + i));
  }
}

void RowSelector::selectEntry() {
  if (keepsFramePointer(body().attrs, machine().hasCalls)) machine().framePointer = set_.framePointer;
  operands_.clear();
  locations_.clear();
  Words words;
  const PhysReg first = ownRegisters().firstArgument;
  const std::vector<ir::Parameter>& params = body().params;
  Placer placer(convention_, body().variadic);
  for (std::size_t i = 0; i < params.size(); ++i) {
    const bool hasPlace = !isApart(i, params[i].attributes);
    locations_.push_back(hasPlace ? placer.argument(params[i].type, params[i].attributes) : Location());
    if (hasPlace && isWanted(params[i].value)) expect(params[i].value, locations_[i], first, words);
  }
  const Location unnamed{placer.end(), body().variadic ? convention_.registerBytes() : 0};
  expect(ir::kNoValue, unnamed, first, words);
  emitList(kEntry, operands_);

  const auto saveWords = [&](const Location& location) {
    const u32 end = std::min(location.offset + location.size, convention_.registerBytes());
    for (u32 offset = location.offset; offset < end; offset += convention_.wordBytes)
      make(set_.storeWord, words[offset / convention_.wordBytes], incoming(convention_.firstWord + offset),
           0);
  };
  saveWords(unnamed);
  for (std::size_t i = 0; i < params.size(); ++i) {
    const Value value = params[i].value;
    if (!isWanted(value)) continue;
    if (isApart(i, params[i].attributes)) {
      define(value, make(set_.loadWord, incoming(convention_.structAddressWord.value_or(0)), 0).vreg());
    } else if (isCopied(params[i].attributes)) {
      saveWords(locations_[i]);
      emit(kConstant, {defOf(reg(value)), incoming(convention_.firstWord + locations_[i].offset)});
    } else {
      receive(value, locations_[i], words);
    }
  }
}

/// Leaves the callee and the arguments' registers in `operands_`. Returns the `aux` of a kCall.
u32 RowSelector::passArguments(const Inst& call, bool jumps) {
  const Value callee = body().operands(call)[0];
  const Operand target = def(callee).op == Op::Global ? addressOperand(def(callee)) : useOf(reg(callee));
  operands_.assign(1, target.isUse() && convention_.calleeRegister != kNoReg
                          ? target.fixedTo(convention_.calleeRegister)
                          : target);
  const Operand area = jumps ? incoming(0) : phys(convention_.stackPointer);
  const std::span<const Value> arguments = body().arguments(call);
  Placer placer(convention_, call.has(ir::kVariadicCall));
  Words words;
  u32 aux = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = body().attributes(call)[i + 1];
    if (isApart(i, attributes)) {
      make(set_.storeWord, arguments[i], area, convention_.structAddressWord.value_or(0));
      aux = attributes.detail + 1;
      continue;
    }
    const Location location = placer.argument(typeOf(arguments[i]), attributes, i < call.imm);
    if (isCopied(attributes)) {
      passCopy(arguments[i], location, area, words);
    } else {
      pass(arguments[i], location, area, words);
    }
  }
  useWords(words, jumps ? ownRegisters().firstArgument : convention_.asCaller.firstArgument);
  // The callee may save its register arguments in their words.
  if (!jumps)
    machine().outgoingBytes = std::max({machine().outgoingBytes, placer.end(), convention_.registerBytes()});
  return aux;
}

void RowSelector::selectCall(const Inst& inst) {
  if (tailCallIn(inst.block) == root()) return;
  const u32 aux = passArguments(inst, false);
  const std::vector<Value> results = callResults();
  locations_.clear();
  Words words;
  Placer placer(convention_);
  for (const Value value : results) {
    locations_.push_back(placer.result(typeOf(value), body().attributes(inst)[0]));
    if (isWanted(value)) expect(value, locations_.back(), convention_.asCaller.firstResult, words);
  }
  emitList(kCall, operands_, aux).clobbers = body().callsSetjmp ? kSetjmpClobbers : kCallClobbers;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (isWanted(results[i])) receive(results[i], locations_[i], words);
  }
}

void RowSelector::selectReturn(const Inst& inst) {
  if (const Value call = tailCallIn(inst.block); call != ir::kNoValue) {
    if (def(call).has(ir::kMustTailCall) && body().variadic) unsupported("musttail in a variadic function");
    passArguments(def(call), true);
    emitList(kTailJump, operands_);
    return;
  }
  const std::vector<ir::Parameter>& params = body().params;
  std::span<const Value> results = body().operands(inst);
  if (results.empty() && returnsStruct(body()) && convention_.returnsStructAddress)
    results = {&params[0].value, 1};
  operands_.clear();
  Words words;
  Placer placer(convention_);
  for (const Value value : results)
    pass(value, placer.result(typeOf(value), body().resultAttributes), {}, words);
  useWords(words, ownRegisters().firstResult);
  emitList(kReturn, operands_, !params.empty() && isApart(0, params[0].attributes) ? 1 : 0);
}

void RowSelector::startArguments(Value list) {
  const Operand first = incoming(convention_.firstWord + afterParameters().end());
  const Inst store{.args = {list}};
  const auto [base, offset] = addressOf(set_.storeWord, store);
  make(set_.storeWord, useOf(constantReg(kConstant, first, kGeneral)), base, offset);
}

}  // namespace lockstep::isel::risc
