#include "jit/text/printer.h"

#include <algorithm>

#include "jit/ir/kernel_abi.h"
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
    out += global.isIfunc ? "ifunc void (), " : "alias i8, ";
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

std::string print(const Module& module, const std::vector<bool>& wanted, bool isForGpuCompiler) {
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
    BodyPrinter(globals, speller, function, isForGpuCompiler).function(function, false);
  }

  std::string out;
  if (!module.dataLayout.empty()) append(out, "target datalayout = ", quote(module.dataLayout), '\n');
  if (!module.triple.empty()) append(out, "target triple = ", quote(module.triple), '\n');
  addParagraph(out, speller.typeDefinitions());
  addParagraph(out, globals);
  addParagraph(out, speller.declarations());
  return out;
}

}  // namespace

bool hasLocations(const Function& function) {
  return std::ranges::any_of(function.locations, [](const LocationRun& run) { return run.location != 0; });
}

std::string printModule(const Module& module) {
  return print(module, std::vector(module.globals.size(), true), false);
}

std::string printModule(const Module& module, const std::vector<bool>& wanted) {
  return print(module, wanted, false);
}

/// A function's subprogram has the number of its global, and the other nodes follow.
std::string printForGpuCompiler(const Module& module) {
  std::string out = print(module, std::vector(module.globals.size(), true), true);
  const u64 unit = module.globals.size();
  append(out, "!llvm.dbg.cu = !{!", unit, "}\n!llvm.module.flags = !{!", unit + 2, ", !", unit + 3, "}\n");
  append(out, '!', unit, " = distinct !DICompileUnit(language: DW_LANG_C99, file: !", unit + 1,
         ", emissionKind: LineTablesOnly)\n");
  append(out, '!', unit + 1, " = !DIFile(filename: \"locations\", directory: \"\")\n");
  append(out, '!', unit + 2, " = !{i32 2, !\"Debug Info Version\", i32 3}\n");
  append(out, '!', unit + 3, " = !{i32 1, !\"amdhsa_code_object_version\", i32 ",
         100 * codeObjectVersionOf(module), "}\n");
  for (const Function& function : module.functions) {
    if (!hasLocations(function)) continue;
    append(out, '!', function.global, " = distinct !DISubprogram(name: \"f\", file: !", unit + 1,
           ", scopeLine: ", function.location,
           ", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !", unit, ")\n");
  }
  return out;
}

std::string printFunction(const Module& module, const Function& function) {
  Speller speller(module, false);
  std::string out = cat(function.hasBody() ? "define " : "declare ", spell(function.callConv));
  BodyPrinter(out, speller, function).function(function, true);
  return out;
}

}  // namespace lockstep::text
