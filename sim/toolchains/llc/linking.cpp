#include "sim/toolchains/llc/linking.h"

#include <elf.h>

#include <algorithm>

#include "isel/compile.h"
#include "isel/gpu/call_graph.h"
#include "isel/target.h"
#include "jit/opt/pointers.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/plans.h"
#include "sim/objects/amdgpu.h"
#include "sim/objects/append.h"
#include "sim/objects/offset_table.h"
#include "targets/backends.h"

namespace lockstep::llc {
namespace {

using isel::SectionId;
using isel::Symbol;

constexpr std::string_view kOwnPrefix = "module.own.";

/// The machines supply these, and whatever else a defined call of the module's own can need.
bool isSupplied(std::string_view name) {
  return name == "memcpy" || name == "memmove" || name == "memset" || name == "memcmp" || name == "bcmp" ||
         name == "_Unwind_Resume" || name.starts_with("SCRATCH_RSRC_") ||
         sim::objects::belongsToOffsetTable(name);
}

std::string ownName(const std::string& name) {
  return name.starts_with(kOwnPrefix) ? name.substr(kOwnPrefix.size()) : name;
}

void restoreOwnNames(isel::Image& image) {
  for (Symbol& own : image.symbols) {
    if (!own.name.starts_with(kOwnPrefix)) continue;
    const std::string name = ownName(own.name);
    for (Symbol& helper : image.symbols) {
      if (helper.name == name && helper.section != SectionId::Undefined) helper.name.insert(0, kHelperPrefix);
    }
    own.name = name;
  }
}

/// Appends an image, whose helpers define what was undefined. With `resolvesAdded`, the reverse holds too.
void merge(isel::Image& image, const isel::Image& added, bool resolvesAdded) {
  const u32 firstSymbol = image.symbols.size();
  sim::objects::appendImage(image, added);
  for (Symbol& symbol : std::span(image.symbols).subspan(firstSymbol)) {
    for (Symbol& wanted : std::span(image.symbols).first(firstSymbol)) {
      if (wanted.section == SectionId::Undefined && symbol.name == cat(kHelperPrefix, wanted.name)) {
        std::tie(wanted.section, wanted.offset) = std::tie(symbol.section, symbol.offset);
      } else if (symbol.section == SectionId::Undefined && symbol.name == wanted.name && resolvesAdded) {
        std::tie(symbol.section, symbol.offset) = std::tie(wanted.section, wanted.offset);
      }
    }
  }
}

void refuseCodeAt(Linked& linked, u64 offset, const std::string& why) {
  for (const Symbol& symbol : linked.image.symbols) {
    if (symbol.section == SectionId::Text && offset - symbol.offset < symbol.size)
      linked.unsupported.emplace(ownName(symbol.name), why);
  }
}

void refuseUsers(Linked& linked, u32 missing, const std::string& why) {
  // GPU code takes the address from a table.
  const auto pointsToIt = [&](const Symbol& slot) {
    return slot.section == SectionId::ReadOnly &&
           std::ranges::any_of(linked.image[slot.section].relocations, [&](const isel::Relocation& entry) {
             return entry.symbol == missing && entry.offset == slot.offset;
           });
  };
  for (const isel::Relocation& relocation : linked.image[SectionId::Text].relocations) {
    if (relocation.symbol == missing || pointsToIt(linked.image.symbols[relocation.symbol]))
      refuseCodeAt(linked, relocation.offset, why);
  }
}

/// Of VIS 3, the engines have only `lzcnt`. Trapping on the rest would blame llc for correct code.
void refuseVis3(Linked& linked) {
  const std::vector<u8>& code = linked.image[SectionId::Text].bytes;
  for (u64 offset = 0; offset + 4 <= code.size(); offset += 4) {
    const u64 word = loadNumber(&code[offset], 4, true);
    const u64 group = word >> 30 == 2 ? word >> 19 & 0x3f : 0;
    const u64 operation = word >> 5 & 0x1ff;
    const bool isInteger = operation == 0x11 || operation == 0x13 || operation == 0x16 || operation >= 0x110;
    if (group == 0x36 ? isInteger
                      : group == 0x34 && operation >= 0x51 && operation <= 0x79 && operation != 0x69 &&
                            operation != 0x6e)
      refuseCodeAt(linked, offset, "llc's code has an instruction of VIS 3 that neither emulator runs");
  }
}

/// llc leaves a stack of unknown size to the driver, and says so of most calls. A large one slows each
/// launch.
void provideStack(isel::Image& image, const ir::Module& module) {
  if (!isel::CallGraph(module).hasRecursion && std::ranges::none_of(module.functions, opt::growsStack))
    return;
  for (isel::KernelInfo& kernel : image.kernels) {
    if (kernel.hasDynamicStack) kernel.privateBytes = std::max(kernel.privateBytes, compare::kGpuStackBytes);
  }
}

Result<isel::Image> readImage(std::string_view bytes, const targets::TargetSpec& target) {
  const std::string file = "llc's object";
  if (target.isGpu()) {
    Result<sim::objects::GpuObject> read = sim::objects::readGpuObject(bytes, file, &target);
    return read ? Result<isel::Image>(std::move(read->object.image)) : read.error();
  }
  Result<sim::objects::Object> read = sim::objects::readObject(bytes, file);
  return read ? Result<isel::Image>(std::move(read->image)) : read.error();
}

}  // namespace

void keepClearOfHelpers(ir::Module& module, const targets::TargetSpec& target, HelperAbi abi) {
  for (ir::Global& global : module.globals) {
    // llc also puts its own code in place of a call of mempcpy.
    if (global.defined &&
        (isSupplied(global.name) || global.name == "mempcpy" || helperText(global.name, target, abi)))
      global.name.insert(0, kOwnPrefix);
  }
}

Result<Linked> linkObject(std::string_view bytes, const ir::Module& module, const targets::TargetSpec& target,
                          HelperAbi abi, const Extras& extras) {
  Result<isel::Image> image = readImage(bytes, target);
  if (!image) return image.error();
  Linked linked{*std::move(image)};
  if (target.has(targets::kVis3)) refuseVis3(linked);
  if (target.isGpu()) provideStack(linked.image, module);
  std::string helpers;
  bool needsPrelude = false;
  for (u32 i = 0; i < linked.image.symbols.size(); ++i) {
    const std::string& name = linked.image.symbols[i].name;
    if (linked.image.symbols[i].section != SectionId::Undefined || name.empty()) continue;
    needsPrelude |= name.starts_with("mem") || name == "bcmp";
    if (const std::optional<std::string> text = helperText(name, target, abi)) {
      helpers += *text;
    } else if (!isSupplied(name) && module.find(name) == kNone) {
      refuseUsers(linked, i,
                  name.starts_with("llvm.")
                      ? "this llc has no " + name
                      : cat("llc's code calls ", name, ", which Lockstep does not supply"));
    }
  }
  if (target.isForeignCpu() && (needsPrelude || !helpers.empty())) {
    const Result<std::string> object = extras.compileHelpers(cat(foreignPrelude(), helpers));
    const Result<isel::Image> compiled = object ? readImage(*object, target) : object.error();
    if (!compiled) return compiled.error();
    merge(linked.image, *compiled, false);
  } else if (!helpers.empty()) {
    const Result<ir::Module> routines = text::readModule(helpers, "<helpers>");
    if (!routines) return routines.error();
    const isel::Image compiled = isel::compile(*routines, **targets::createBackend(target));
    for (const isel::Refusal& refusal : compiled.refusals) {
      const auto wanted =
          std::ranges::find(linked.image.symbols, refusal.name.substr(kHelperPrefix.size()), &Symbol::name);
      if (wanted != linked.image.symbols.end())
        refuseUsers(linked, wanted - linked.image.symbols.begin(),
                    cat(refusal.error.cause, ", in the helper ", wanted->name));
    }
    merge(linked.image, compiled, false);
  }
  if (extras.callers) merge(linked.image, *extras.callers, true);
  if (!target.isGpu()) sim::objects::addOffsetTable(linked.image, target);
  restoreOwnNames(linked.image);
  return linked;
}

}  // namespace lockstep::llc
