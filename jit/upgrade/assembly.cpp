// Inline assembly without instructions only hands values through, and does so on every target. `asm goto`
// becomes ordinary assembly with one more output, which says where it jumped, and a switch on that. So no
// pass has a special kind of edge.
#include "jit/upgrade/assembly.h"

#include <algorithm>

#include "jit/ir/assembly.h"
#include "jit/support/strings.h"

namespace lockstep::upgrade {
namespace {

using namespace ir;
using Role = Constraint::Role;

struct Output {
  Type type;            // Void if it is written through an argument.
  u32 address = kNone;  // That argument.
  u32 tied = kNone;     // The argument that it starts as.
  bool namesRegister = false;
};

std::vector<Type> resultTypes(const Call& call) {
  if (call.result.kind() == Type::Kind::Struct) return call.module.types[call.result].members;
  return call.result.isVoid() ? std::vector<Type>() : std::vector{call.result};
}

/// Gives what is wrong, if anything.
std::string_view findOutputs(std::span<const Constraint> constraints, const Call& call,
                             std::vector<Output>& outputs) {
  constexpr std::string_view kWrongArguments = "these constraints do not match the arguments";
  const std::vector<Type> results = resultTypes(call);
  if (static_cast<std::size_t>(std::ranges::count_if(constraints, &Constraint::takesArgument)) !=
      call.arguments.size())
    return kWrongArguments;
  if (static_cast<std::size_t>(std::ranges::count_if(constraints, &Constraint::givesResult)) !=
      results.size())
    return "these constraints do not match the result";
  auto result = results.begin();
  u32 argument = 0;
  for (const Constraint& constraint : constraints) {
    if (constraint.role == Role::Output) {
      outputs.push_back({.type = constraint.isIndirect ? kVoid : *result++,
                         .address = constraint.isIndirect ? argument : kNone,
                         .namesRegister = constraint.codes.find('{') != std::string_view::npos});
    } else if (constraint.tied != kNone) {
      if (constraint.tied >= outputs.size()) return kWrongArguments;
      outputs[constraint.tied].tied = argument;
    }
    argument += constraint.takesArgument() ? 1 : 0;
  }
  return {};
}

bool onlyHandsThrough(std::string_view text, std::span<const Output> outputs, const Call& call) {
  const bool isGpuComment = call.module.triple.starts_with("amdgcn") && text.starts_with(';') &&
                            text.find('\n') == std::string::npos;
  const auto isPlain = [&](const Output& output) {
    if (output.tied == kNone) return !output.namesRegister;
    const auto isScalarInt = [](Type type) { return type.isInt() && !type.isVector(); };
    const Type given = call.types[output.tied];
    return output.type.isVoid() || output.type == given || (isScalarInt(output.type) && isScalarInt(given));
  };
  return (isGpuComment || text.find_first_not_of(" \t\r\n") == std::string::npos) &&
         std::ranges::all_of(outputs, isPlain);
}

Value gather(const Call& call, std::span<const Value> results) {
  if (call.result.kind() != Type::Kind::Struct) return results.empty() ? kNoValue : results[0];
  Value whole = call.builder.poison(call.result);
  for (u32 i = 0; i < results.size(); ++i) whole = call.builder.insertValue(whole, results[i], i);
  return whole;
}

Value handThrough(u16 flags, std::span<const Output> outputs, const Call& call) {
  Builder& builder = call.builder;
  const auto add = [&](Type type, u32 tied) {
    Inst inst{.op = Op::Asm, .flags = flags, .type = type, .imm = tied};
    builder.setOperandList(inst, call.arguments);
    return builder.append(inst);
  };
  if (resultTypes(call).empty()) add(kVoid, kNone);
  std::vector<Value> results;
  for (const Output& output : outputs) {
    if (output.address != kNone) {
      if (output.tied != kNone) builder.store(call.arguments[output.address], call.arguments[output.tied], 0);
      continue;
    }
    const Type given = output.tied == kNone ? output.type : call.types[output.tied];
    Value& value = results.emplace_back(add(given, output.tied));
    if (given != output.type)
      value = builder.unary(output.type.bits() < given.bits() ? Op::Trunc : Op::ZExt, output.type, value);
  }
  return gather(call, results);
}

Value addStatement(const InlineAssembly& assembly, const Call& call, Type result) {
  const auto bytes = [&](std::string_view text) {
    return call.builder.bytes(call.module.types.array(kI8, text.size()), text);
  };
  std::vector<Value> operands{bytes(assembly.text), bytes(assembly.constraints)};
  operands.insert(operands.end(), call.arguments.begin(), call.arguments.end());
  Inst inst{.op = Op::Assembly,
            .aux = assembly.options,
            .flags = static_cast<u16>(assembly.hasSideEffects ? kVolatile : 0),
            .type = result};
  call.builder.setOperandList(inst, operands);
  const Value made = call.builder.append(inst);
  return result.isVoid() ? kNoValue : made;
}

/// For each operand: which label it is, counted from 1, or 0. Until LLVM 15 labels were block addresses among
/// the arguments.
std::vector<u32> findLabels(std::span<const Constraint> constraints, const Call& call, u32 count) {
  const Body& body = call.builder.body();
  const bool areMarked = std::ranges::count(constraints, Role::Label, &Constraint::role) != 0;
  std::vector<u32> labels;
  u32 argument = 0;
  for (const Constraint& constraint : constraints) {
    const Value given = constraint.takesArgument() ? call.arguments[argument++] : kNoValue;
    const bool isAddress = index(given) < body.insts.size() && body[given].op == Op::BlockAddress;
    if (constraint.role != Role::Clobber)
      labels.push_back((areMarked ? constraint.role == Role::Label : isAddress) ? 1 : 0);
  }
  for (std::size_t i = labels.size(); i-- > 0;) labels[i] = labels[i] != 0 && count != 0 ? count-- : 0;
  return labels;
}

/// The same assembly with local labels, and with a last output that gives the number of the one that it took.
InlineAssembly withoutGoto(const InlineAssembly& assembly, std::span<const Constraint> constraints,
                           u32 outputs, const Call& call) {
  const u32 count = assembly.targets.size() - 1;
  const std::vector<u32> labels = findLabels(constraints, call, count);
  const auto labelName = [](u32 label) { return cat(".Lgoto${:uid}_", label); };
  InlineAssembly plain{.hasSideEffects = true, .options = assembly.options};
  for (const TemplatePiece& piece : splitTemplate(assembly.text)) {
    if (piece.kind != TemplatePiece::Kind::Operand || piece.operand < outputs) {
      plain.text += piece.text;
    } else if (piece.operand < labels.size() && labels[piece.operand] != 0) {
      plain.text += labelName(labels[piece.operand]);
    } else {
      append(plain.text, "${", u64{piece.operand} + 1, piece.modifier.empty() ? "" : ":", piece.modifier,
             '}');
    }
  }
  for (u32 label = 0; label <= count; ++label) {
    if (label != 0) append(plain.text, "\njmp ", labelName(0), '\n', labelName(label), ':');
    plain.text += (assembly.options & kIntelSyntax) != 0 ? cat("\nmov $", outputs, ", ", label)
                                                         : cat("\nmovl $$", label, ", $", outputs);
  }
  append(plain.text, '\n', labelName(0), ':');

  std::vector<std::string_view> written = split(assembly.constraints, ",");
  written.insert(written.begin() + outputs, "=r");
  for (const std::string_view constraint : written) {
    if (!constraint.starts_with('!'))
      append(plain.constraints, plain.constraints.empty() ? "" : ",", constraint);
  }
  return plain;
}

}  // namespace

AddedAssembly addAssembly(const InlineAssembly& assembly, const Call& call) {
  Builder& builder = call.builder;
  const std::vector<Constraint> constraints = parseConstraints(assembly.constraints);
  std::vector<Output> outputs;
  if (const std::string_view fault = findOutputs(constraints, call, outputs); !fault.empty())
    return {kNoValue, fault};
  if (!std::ranges::is_partitioned(constraints, [](const Constraint& it) { return it.role == Role::Output; }))
    return {kNoValue, "the outputs must come first among the constraints"};

  Value result = kNoValue;
  Value taken = kNoValue;
  if (onlyHandsThrough(assembly.text, outputs, call)) {
    result = handThrough(assembly.hasSideEffects ? kVolatile : 0, outputs, call);
  } else if (assembly.targets.size() < 2) {
    result = addStatement(assembly, call, call.result);
  } else {
    std::vector<Type> types = resultTypes(call);
    types.push_back(kI32);
    const Value all = addStatement(withoutGoto(assembly, constraints, outputs.size(), call), call,
                                   types.size() == 1 ? kI32 : call.module.types.structure(types));
    std::vector<Value> results;
    results.reserve(types.size());
    for (u32 i = 0; i < types.size(); ++i)
      results.push_back(types.size() == 1 ? all : builder.extractValue(types[i], all, i));
    taken = results.back();
    results.pop_back();
    result = gather(call, results);
  }
  if (assembly.targets.empty()) return {result};

  std::vector<Value> cases{taken != kNoValue ? taken : builder.constant(kI32, 0)};
  for (u32 label = 1; label < assembly.targets.size(); ++label)
    cases.push_back(builder.constant(kI32, label));
  Inst choice{.op = Op::Switch};
  builder.setOperandList(choice, cases);
  builder.terminate(choice, assembly.targets);
  return {result};
}

}  // namespace lockstep::upgrade
