#include "jit/text/printer.h"

#include "jit/support/strings.h"
#include "jit/text/body_printer.h"

namespace lockstep::text {
namespace {

using namespace ir;

/// Whether the printed module has the global's definition. LLVM has no alias of a declaration.
bool printsDefinition(const Module& module, GlobalId id) {
  for (;;) {
    const Global& global = module.globals[id];
    if (!global.defined || !global.unsupported.empty()) return false;
    if (global.kind != Global::Kind::Alias) return true;
    const Inst* base = &module.constants[global.initializer];
    while (!module.constants.operands(*base).empty())
      base = &module.constants[module.constants.operands(*base)[0]];
    if (base->op != Op::Global) return true;
    id = base->imm;
  }
}

/// Local linkage implies dso_local, so it is not printed there.
const char* spellLocality(const Global& global, bool defined) {
  return defined && global.dsoLocal && !global.isLocal() ? "dso_local " : "";
}

void printData(std::string& out, Speller& speller, BodyPrinter& constants, const Global& global,
               bool defined) {
  const std::string_view linkage =
      defined || global.linkage == Linkage::ExternWeak ? spell(global.linkage) : "external ";
  append(out, spellName('@', global.name), " = ", linkage, spellLocality(global, defined),
         global.threadLocal ? "thread_local " : "");
  if (global.kind == Global::Kind::Alias && defined) {
    out += "alias i8, ";
    const Op op = speller.module().constants[global.initializer].op;
    return op > Op::Aggregate ? constants.value(global.initializer) : constants.typed(global.initializer);
  }
  if (global.addressSpace != 0) append(out, "addrspace(", global.addressSpace, ") ");
  out += global.constant ? "constant " : "global ";
  if (defined) {
    constants.typed(global.initializer);
  } else {
    out += speller.type(global.kind == Global::Kind::Alias ? kI8 : global.valueType);
  }
  if (global.alignLog2 != kNaturalAlign) append(out, ", align ", u64{1} << global.alignLog2);
}

void addParagraph(std::string& out, std::string_view lines) {
  if (!lines.empty()) append(out, out.empty() ? "" : "\n", lines);
}

}  // namespace

std::string printModule(const Module& module) {
  return printModule(module, std::vector(module.globals.size(), true));
}

std::string printModule(const Module& module, const std::vector<bool>& wanted) {
  Speller speller(module, true);
  std::string globals;
  BodyPrinter constants(globals, speller, module.constants);
  bool afterBody = false;
  for (GlobalId id = 0; id < module.globals.size(); ++id) {
    if (!wanted[id]) continue;
    const Global& global = module.globals[id];
    const bool defined = printsDefinition(module, id);
    const bool hasBody = defined && global.kind == Global::Kind::Function;
    if (!globals.empty() && (hasBody || afterBody)) globals += '\n';
    afterBody = hasBody;
    if (global.kind != Global::Kind::Function) {
      printData(globals, speller, constants, global, defined);
      globals += '\n';
      continue;
    }
    const Function& function = module.functionOf(id);
    append(globals, defined ? "define " : "declare ",
           defined || global.linkage == Linkage::ExternWeak ? spell(global.linkage) : "",
           spellLocality(global, defined), spell(function.callConv));
    BodyPrinter(globals, speller, function).function(function, false);
  }

  std::string out;
  if (!module.dataLayout.empty()) append(out, "target datalayout = ", quote(module.dataLayout), '\n');
  if (!module.triple.empty()) append(out, "target triple = ", quote(module.triple), '\n');
  addParagraph(out, speller.typeDefinitions());
  addParagraph(out, globals);
  addParagraph(out, speller.declarations());
  return out;
}

std::string printFunction(const Module& module, const Function& function) {
  Speller speller(module, false);
  std::string out = cat(function.hasBody() ? "define " : "declare ", spell(function.callConv));
  BodyPrinter(out, speller, function).function(function, true);
  return out;
}

}  // namespace lockstep::text
