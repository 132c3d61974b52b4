// Turns a row of x86_instructions.def into inline assembly.
#include <algorithm>

#include "jit/ir/assembly.h"
#include "jit/ir/x86_intrinsics.h"
#include "jit/support/failure.h"
#include "targets/x86/lower/intrinsics.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
using Expected = ir::X86Instruction::Operand;

enum class Form : u8 { Plain, Tied, Binary, Compare, Twice, Blend, Gather, Carry, Written };

struct Code {
  Form form;
  const char* text;
  const char* constraints = "";
};

constexpr Code kCodes[] = {
#define X86(name, bits, signature, effect, form, ...) {Form::form, __VA_ARGS__},
#include "jit/ir/x86_instructions.def"
#undef X86
};

/// The versions of LLVM differ on the lanes of vectors and the width of immediates.
bool fits(Type given, const Expected& expected) {
  if (expected.type.isVector())
    return given.isVector() && given.totalBits() == expected.type.totalBits() && given.bits() >= 8;
  return expected.isImmediate ? given.isInt() && !given.isVector()
                              : given == (expected.type.isPointer() ? ir::kI64 : expected.type);
}

std::string_view constraintFor(const Expected& operand) {
  return operand.isImmediate ? "i" : operand.type.isPointer() ? "*m" : operand.type.isVector() ? "x" : "r";
}

/// The instruction on the first `count` operands, but for one, in AT&T's order.
std::string listOperands(std::string_view mnemonic, std::size_t count, std::size_t skipped) {
  std::string text(mnemonic);
  for (std::size_t number = count; number-- > 0;) {
    if (number != skipped) append(text, text.size() == mnemonic.size() ? " $" : ", $", number);
  }
  return text;
}

opt::Values addWithCarry(opt::Folder& f, Op op, const opt::Values& arguments) {
  const opt::Flagged made = f.flagged(op, arguments[1], arguments[2], f.icmp(ir::Cond::Ne, arguments[0], 0));
  return {f.resize(made.flag, ir::kI8), made.value};
}

}  // namespace

opt::Values lowerInstruction(opt::Folder& f, Statements& statements, ir::Intrinsic id, AssemblyCall call) {
  const ir::X86Instruction& row = *x86Instruction(id);
  const Code& code = kCodes[&row - ir::x86Instructions().data()];
  const std::vector<Expected> results = row.results();
  std::vector<Expected> parameters = row.parameters();
  const auto isGiven = [&](Value value, const Expected& expected) {
    return fits(f.typeOf(value), expected) && (!expected.isImmediate || f.def(value).op == Op::Const);
  };
  if (!std::ranges::equal(call.results, results, fits) ||
      !std::ranges::equal(call.arguments, parameters, isGiven))
    unsupported(cat("llvm.", row.about.spelling, " with these operands"));
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].isImmediate)
      call.arguments[i] = f.constant(ir::kI32, f.def(call.arguments[i]).constant() & 0xff);
  }

  const std::string_view text = code.text;
  const bool usesVex = text.starts_with('v') || row.bits > 128 ||
                       (f.legality().vectorBits > 128 && text.find('?') != std::string_view::npos) ||
                       (code.form == Form::Compare && f.def(call.arguments[2]).constant() >= 8);
  std::string given = code.constraints;
  bool isTied = false;
  switch (code.form) {
    case Form::Carry: return addWithCarry(f, text == "adc" ? Op::AddCarry : Op::SubBorrow, call.arguments);
    case Form::Gather:
      call.text = cat(text, " $1, ($3,$4,${6:c}), $0");
      call.constraints = "=&x,=&x,0,r,x,1,i";
      if (call.spaces[1] != 0) unsupported(cat("llvm.", row.about.spelling, " in another address space"));
      return emitAssembly(f, statements, call);
    case Form::Twice:
      parameters.push_back(Expected(parameters[0]));
      call.arguments.push_back(Value(call.arguments[0]));
      [[fallthrough]];
    case Form::Binary:
    case Form::Compare: isTied = !usesVex; break;
    case Form::Blend:
      isTied = !usesVex;
      if (isTied) given = "=x,0,x,{xmm0}";
      break;
    case Form::Tied: isTied = true; break;
    case Form::Plain:
    case Form::Written: break;
  }

  const std::size_t count = results.size() + parameters.size();
  const std::vector<ir::Constraint> known = ir::parseConstraints(given);
  call.constraints = given;
  for (std::size_t i =
           known.size() - std::ranges::count(known, ir::Constraint::Role::Clobber, &ir::Constraint::role);
       i < count; ++i) {
    const bool isResult = i < results.size();
    append(call.constraints, i == 0 ? "" : ",", isResult ? "=" : "",
           isTied && i == 1 ? "0" : constraintFor(isResult ? results[i] : parameters[i - results.size()]));
  }
  for (const char c :
       code.form == Form::Written ? std::string(text) : listOperands(text, count, isTied ? 1 : count)) {
    if (c != '?' || usesVex) call.text += c == '?' ? 'v' : c;
  }
  return emitAssembly(f, statements, call);
}

}  // namespace lockstep::targets::x86
