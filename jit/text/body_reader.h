#pragma once

#include "jit/ir/verifier.h"
#include "jit/text/attribute_reader.h"
#include "jit/text/line_reader.h"

namespace lockstep::text {

/// Where a function's body is. With the module's outline, this is all that reading the body needs.
struct BodySource {
  std::string_view text;          ///< From brace to brace. Empty for a declaration.
  std::vector<Token> parameters;  ///< Their names; an unnamed one has no text.
  Place personality = nullptr;
  u64 subprogram = kNoNumber;  ///< Its `!dbg` node.
  u32 line = 0;                ///< Of the opening brace.
};

/// Reads functions' bodies, one at a time and in any order, once all globals are declared.
class BodyReader : read::BodyBuilder {
 public:
  BodyReader(Lexer& lexer, TypeReader& types, AttributeReader& attributes, Globals& globals,
             ir::Module& module, read::AttributeDetails& details, LineReader* lines)
      : BodyBuilder(module, details),
        lex_(lexer),
        types_(types),
        attributes_(attributes),
        globals_(globals),
        lines_(lines),
        locals_(lexer, module.types),
        values_(lexer, types, globals, module, builder_, &locals_) {}

  /// Gives `function` its verified body. Throws a `Failure` of kind Unsupported if it cannot have one.
  void read(ir::Function& function, const BodySource& source, ir::Verifier& verifier);
  /// Reads the body only so that `findBlock` can answer for it.
  void scan(const ir::Function& function, const BodySource& source);
  ir::BlockId findBlock(const Token& name) { return locals_.findBlock(name); }

 private:
  void readBlock();
  /// Whether the block goes on.
  bool readStatement();
  /// kNoValue for a call that is dropped.
  ir::Value readInstruction();
  void readAttachments(ir::Value value);
  void readAttachment(ir::Value value, std::string_view name);
  void skipDebugRecord();
  void readDeclaration();

  ir::Value readPhi();
  u32 readTarget();
  ir::Value readBr();
  ir::Value readSwitch();
  ir::Value readIndirectBr();
  void readPersonality();
  ir::Value readInvoke();
  ir::Value readLandingPad();
  ir::Value readRet();

  ir::Value readAlloca();
  ir::Value readAccess(ir::Op op);
  ir::Value readAtomicUpdate(ir::Op op);
  ir::Value readFence();
  u32 readAtomicOp();
  ir::Ordering readOrdering(u16* fenceFlags = nullptr);
  u8 readOptionalAlignment();

  ir::Value readCall();
  void readArguments(const ir::Inst& call, Bundles bundles = Bundles::Refused);
  void readCallAttributes(Bundles bundles);
  void readAssumption();
  ir::Value readIntrinsicCall(ir::Inst& call);
  ir::Value readRegister(ir::Type result);
  ir::Value readAsm(const ir::Inst& call, bool branches);

  Lexer& lex_;
  TypeReader& types_;
  AttributeReader& attributes_;
  Globals& globals_;
  LineReader* lines_;  // Null unless lines are kept.

  Locals locals_;
  ValueReader values_;
  std::vector<Place> places_;  // Of each instruction in `scratch_`.
  bool pastPhis_ = false;
  Place personality_ = nullptr;
  u64 debugNode_ = kNoNumber;

  std::vector<u32> labels_;
  u16 callFlags_ = 0;  // From the latest call's own attributes.
  FunctionShape shape_;
  NameTable intrinsicNames_;
  std::vector<upgrade::IntrinsicMeaning> intrinsics_;
};

/// Passes a `uselistorder` directive.
void skipUseListOrder(Lexer& lexer);

}  // namespace lockstep::text
