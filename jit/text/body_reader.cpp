#include "jit/text/body_reader.h"

#include <charconv>
#include <optional>

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/keywords.h"

namespace lockstep::text {

using namespace ir;

namespace {

/// False only if the two are certainly different.
bool mayBeSame(const Body& body, Value a, Value b) {
  if (a == b) return true;
  if (read::isStandIn(a) || read::isStandIn(b) || body[a].block != kNone || body[b].block != kNone) {
    return false;
  }
  return body[a].op != Op::Const || body[b].op != Op::Const || body[a].constant() == body[b].constant();
}

}  // namespace

void skipUseListOrder(Lexer& lexer) {
  for (bool afterComma = false; !afterComma || !lexer.at(Tok::LBrace);) {
    if (lexer.at(Tok::End)) lexer.expected("the order of uses");
    afterComma = lexer.at(Tok::Comma);
    if (isOpening(lexer.kind())) {
      lexer.skipGroup();
    } else {
      lexer.advance();
    }
  }
  lexer.skipGroup();
}

void BodyReader::read(Function& function, const BodySource& source, Verifier& verifier) {
  scan(function, source);
  if (std::optional<Complaint> complaint = finish(function, verifier)) {
    lex_.fail(places_[index(complaint->value)], std::move(complaint->cause));
  }
}

void BodyReader::scan(const Function& function, const BodySource& source) {
  begin();
  globals_.uses.current = function.global;
  personality_ = source.personality;
  const Place brace = source.text.data();
  scratch_.location = lines_ ? lines_->enterFunction(source.subprogram, brace, source.line) : 0;
  locals_.reset(source.text.size() + source.parameters.size());
  places_.reserve(64);
  places_.assign(1, brace);
  for (std::size_t i = 0; i < source.parameters.size(); ++i) {
    const Type type = function.params[i].type;
    locals_.defineValue(source.parameters[i], addParameter(scratch_, type), type);
    places_.push_back(source.parameters[i].place);
  }

  lex_.seek(source.text.data() + 1);
  if (lex_.at(Tok::RBrace)) lex_.fail("a function's body needs at least one block");
  for (readBlock(); !lex_.at(Tok::RBrace) && !lex_.at(Tok::UseListOrder); readBlock()) {
    builder_.setBlock(builder_.addBlock());
  }
  while (lex_.at(Tok::UseListOrder)) skipUseListOrder(lex_);
  lex_.require(Tok::RBrace, "'}'");
  locals_.resolve(scratch_);
}

void BodyReader::readBlock() {
  locals_.defineBlock(lex_.at(Tok::Label) ? lex_.token() : Token{.place = lex_.place()},
                      builder_.currentBlock());
  lex_.accept(Tok::Label);
  pastPhis_ = false;
  while (readStatement()) continue;
}

bool BodyReader::readStatement() {
  while (lex_.at(Tok::DebugRecord)) skipDebugRecord();
  Token name{.place = lex_.place()};
  if (lex_.at(Tok::Local)) {
    name.number = lex_.token().number;
    name.text = lex_.token().text;
    lex_.advance();
    lex_.expect(Tok::Equal, "'='");
  }
  if (!lex_.at(Tok::Phi)) {
    pastPhis_ = true;
  } else if (pastPhis_) {
    lex_.fail("a phi must come before the other instructions of its block");
  }

  const u32 first = scratch_.insts.size();
  const Place place = lex_.place();
  const bool isInvoke = lex_.at(Tok::Invoke);
  debugNode_ = kNoNumber;
  const Value value = readInstruction();
  if (lex_.at(Tok::Comma)) readAttachments(value);
  if (lines_) scratch_.locations.push_back({first, lines_->locate(debugNode_, place)});
  locals_.noteUsers(first, scratch_);
  for (std::size_t i = first; i < scratch_.insts.size(); ++i) places_.push_back(place);

  const Inst& inst = scratch_[value];
  if (inst.op == Op::Alloca && name.number == kNoNumber && !name.text.empty())
    scratch_.variableNames.emplace_back(value, name.text);
  if (!inst.type.isVoid()) {
    locals_.defineValue(name, value, inst.type);
  } else if (!name.text.empty()) {
    lex_.fail(name.place, "this instruction gives no value, so it cannot have a name");
  }
  return !isInvoke && !hasTrait(inst.op, kTerminator);
}

Value BodyReader::readInstruction() {
  if (isExpression(lex_.kind())) return values_.readOperation();
  switch (lex_.kind()) {
    case Tok::Phi: return readPhi();
    case Tok::Alloca: return readAlloca();
    case Tok::Load: return readAccess(Op::Load);
    case Tok::Store: return readAccess(Op::Store);
    case Tok::AtomicRmw: return readAtomicUpdate(Op::AtomicRmw);
    case Tok::CmpXchg: return readAtomicUpdate(Op::CmpXchg);
    case Tok::Fence: lex_.advance(); return readFence();
    case Tok::VaArg: {
      lex_.advance();
      const Value list = values_.readTyped().value;
      lex_.comma();
      return builder_.unary(Op::VaArg, types_.read(), list);
    }
    case Tok::TailMarker:
    case Tok::Call: return readCall();
    case Tok::Br: return readBr();
    case Tok::Switch: return readSwitch();
    case Tok::IndirectBr: return readIndirectBr();
    case Tok::Ret: return readRet();
    case Tok::Unreachable: lex_.advance(); return builder_.unreachable();
    case Tok::Invoke: return lex_.atWord("callbr") ? readCall() : readInvoke();
    case Tok::LandingPad: return readLandingPad();
    case Tok::Resume:
      readPersonality();
      lex_.advance();
      return builder_.terminate({.op = Op::Resume, .args = {values_.readTyped().value}}, {});
    case Tok::UnsupportedInstruction: unsupported(cat("the instruction ", lex_.token().text));
    case Tok::Label:
    case Tok::RBrace: lex_.fail("the block before this has no terminator, such as 'br' or 'ret'");
    case Tok::Word: lex_.fail(cat("unknown instruction '", lex_.token().text, '\''));
    default: lex_.expected("an instruction");
  }
}

void BodyReader::skipDebugRecord() {
  if (!lex_.token().text.starts_with("dbg_")) lex_.expected("an instruction");
  if (lines_ && lines_->keepsAll() && lex_.token().text == "dbg_declare") return readDeclaration();
  // A record's last operand is its location, so a line that ends as `!12)` holds all of it.
  const std::string_view line = lex_.restOfLine();
  std::size_t digits = line.ends_with(')') ? line.size() - 1 : 0;
  while (digits > 0 && isDigit(line[digits - 1])) --digits;
  if (digits > 0 && line[digits - 1] == '!') return lex_.seek(line.data() + line.size());
  lex_.advance();
  lex_.require(Tok::LParen, "'('");
  lex_.skipGroup();
}

/// It is kept if its variable is the whole of what a defined pointer points to.
void BodyReader::readDeclaration() {
  lex_.advance();
  lex_.require(Tok::LParen, "'('");
  const std::string_view operands = lex_.skipGroup();
  const Place end = lex_.place();
  const auto has = [&](std::string_view step) { return operands.find(step) != std::string_view::npos; };
  if (has("DW_OP_plus") || has("DW_OP_LLVM")) return;
  const std::size_t name = operands.find('%');
  if (name > operands.find(',')) return;
  lex_.seek(operands.data() + name);
  if (const Type type = locals_.definedType(); type.isPointer()) {
    const Value pointer = locals_.readValue(type);
    lex_.comma();
    lines_->declare({globals_.uses.current, pointer, lex_.token().number, has("DW_OP_deref")});
  }
  lex_.seek(end);
}

void BodyReader::readAttachments(Value value) {
  while (lex_.accept(Tok::Comma)) {
    lex_.require(Tok::Metadata, "metadata after this comma");
    const std::string_view name = lex_.token().text;
    lex_.advance();
    readAttachment(value, name);
  }
}

void BodyReader::readAttachment(Value value, std::string_view name) {
  using enum read::Annotation::Kind;
  if (name == "dbg") {
    debugNode_ = lex_.token().number;
    return attributes_.skipMetadata();
  }
  const read::Annotation annotation = read::Annotation::named(name);
  Inst& inst = scratch_[value];
  switch (const read::Annotation::Kind kind = annotation.kindOn(inst)) {
    case None: return attributes_.skipMetadata();
    case BranchWeights: inst.aux = static_cast<u8>(attributes_.readBranchWeights()); return;
    case Accuracy: {
      const std::string_view text = attributes_.readFirstEntry();
      float units = 0;
      std::from_chars(text.data(), text.data() + text.size(), units);
      inst.flags |= read::flagsOfAccuracy(units);
      return;
    }
    case Range: resultAttributes(value).detail = attributes_.readRanges(); return;
    case NoUndef:
    case NonNull: attributes_.skipMetadata(); return addPromise(value, kind, 0);
    case Align:
    case Dereferenceable:
    case DereferenceableOrNull: return addPromise(value, kind, numberIn(attributes_.readFirstEntry(), 0));
    case Node: return scratch_.attachments.push_back({value, annotation.node, attributes_.readNode()});
  }
}

Value BodyReader::readPhi() {
  lex_.advance();
  const u16 flags = values_.readFlags(kFastMath);
  const Type type = types_.read();
  operands_.clear();
  labels_.clear();
  for (bool more = lex_.at(Tok::LSquare); more; more = values_.acceptOperandComma()) {
    const Place place = lex_.place();
    lex_.expect(Tok::LSquare, "'['");
    const Value value = values_.read(type);
    lex_.comma();
    const u32 label = locals_.readLabel();
    lex_.expect(Tok::RSquare, "']'");
    // The label's note is its position in this phi, unless an earlier phi left a stale one.
    u32& position = locals_.noteOn(label);
    if (position >= labels_.size() || labels_[position] != label) {
      position = labels_.size();
      labels_.push_back(label);
      operands_.push_back(value);
    } else if (!mayBeSame(scratch_, operands_[position], value)) {
      lex_.fail(place, "this phi has two different values for one block");
    }
  }
  const Value phi = builder_.append({.op = Op::Phi, .flags = flags, .type = type});
  builder_.setIncoming(phi, operands_, labels_);
  return phi;
}

u32 BodyReader::readTarget() {
  lex_.expect(Tok::LabelType, "'label'");
  return locals_.readLabel();
}

Value BodyReader::readBr() {
  lex_.advance();
  if (lex_.at(Tok::LabelType)) return builder_.br(readTarget());
  const Value condition = values_.readTyped().value;
  lex_.comma();
  const u32 ifTrue = readTarget();
  lex_.comma();
  return builder_.condBr(condition, ifTrue, readTarget());
}

Value BodyReader::readSwitch() {
  lex_.advance();
  operands_.assign(1, values_.readTyped().value);
  lex_.comma();
  labels_.assign(1, readTarget());
  lex_.expect(Tok::LSquare, "'['");
  while (!lex_.accept(Tok::RSquare)) {
    operands_.push_back(values_.readConstant(types_.read()));
    lex_.comma();
    labels_.push_back(readTarget());
  }
  Inst inst{.op = Op::Switch};
  builder_.setOperandList(inst, operands_);
  return builder_.terminate(inst, labels_);
}

Value BodyReader::readIndirectBr() {
  lex_.advance();
  const Value address = values_.readTyped().value;
  lex_.comma();
  lex_.expect(Tok::LSquare, "'['");
  labels_.clear();
  for (bool more = !lex_.at(Tok::RSquare); more; more = lex_.accept(Tok::Comma)) {
    labels_.push_back(readTarget());
  }
  lex_.expect(Tok::RSquare, "',' or ']'");
  return builder_.terminate({.op = Op::IndirectBr, .args = {address}}, labels_);
}

void BodyReader::readPersonality() {
  if (scratch_.personality != kNoValue) return;
  if (!personality_) lex_.fail(cat('\'', lex_.token().text, "' needs a function with a personality"));
  const Place resume = lex_.place();
  lex_.seek(personality_);
  scratch_.personality = values_.readConstant(types_.read());
  lex_.seek(resume);
}

Value BodyReader::readInvoke() {
  const Value call = readCall();
  markInvoked(call);
  lex_.expect(Tok::To, "'to'");
  const u32 returned = readTarget();
  if (!lex_.atWord("unwind")) lex_.expected("'unwind'");
  lex_.advance();
  builder_.terminate({.op = Op::Invoke}, std::array{returned, readTarget()});
  return call;
}

Value BodyReader::readLandingPad() {
  readPersonality();
  lex_.advance();
  Inst pad{.op = Op::LandingPad, .type = types_.read()};
  pad.aux = lex_.atWord("cleanup") ? 1 : 0;
  if (pad.aux != 0) lex_.advance();
  operands_.clear();
  while (lex_.atWord("catch") || lex_.atWord("filter")) {
    lex_.advance();
    operands_.push_back(values_.readConstant(types_.read()));
  }
  builder_.setOperandList(pad, operands_);
  return builder_.append(pad);
}

Value BodyReader::readRet() {
  lex_.advance();
  const Type type = types_.readAny();
  if (type.isVoid()) return builder_.ret();
  types_.requireSupported(type);
  const Value result = values_.read(type);
  return builder_.ret({&result, 1});
}

}  // namespace lockstep::text
