#include "isel/image/emission.h"

#include <algorithm>

#include "jit/library/library.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isCopy(const ir::Global& global) { return global.linkage == ir::Linkage::AvailableExternally; }

}  // namespace

const ir::Module& Globals::moduleOf(ir::GlobalId id) const {
  return library::contains(id) ? library::moduleOf(id) : module_;
}

const ir::Global& Globals::operator[](ir::GlobalId id) const {
  return moduleOf(id).globals[library::indexOf(id)];
}

ir::GlobalId Globals::canonical(ir::GlobalId id) const {
  if (!library::contains(id) || (*this)[id].defined) return id;
  const ir::GlobalId own = module_.find((*this)[id].name);
  // A copy of `memcpy` or `floor` may be written with the very operation that calls the real one.
  return own != kNone && !isCopy(module_.globals[own]) ? own : id;
}

bool Globals::isDefined(ir::GlobalId id) const {
  const ir::Global& global = (*this)[canonical(id)];
  if (global.bound != ir::Global::Bound::None) return linking_ == ir::Linking::InMemory;
  if (!isCopy(global)) return global.defined;
  // Without an original, a local copy will do, unless it can change.
  return linking_ == ir::Linking::InMemory && !global.hasOriginal && global.defined &&
         global.unsupported.empty() && (global.kind == ir::Global::Kind::Function || global.constant);
}

bool Globals::isInReach(ir::GlobalId id) const {
  const ir::Global& global = (*this)[canonical(id)];
  if (global.isIfunc && linking_ != ir::Linking::InMemory) return false;
  return isDefined(id) && (linking_ != ir::Linking::Pic || isCopy(global) || !global.isPreemptible());
}

bool Globals::hasLocalAlias(ir::GlobalId id) const {
  const ir::Global& global = (*this)[canonical(id)];
  return linking_ == ir::Linking::Pic && global.dsoLocal && global.defined && !global.threadLocal &&
         !global.isIfunc && global.linkage == ir::Linkage::External &&
         global.visibility == ir::Visibility::Default && global.comdat.empty() &&
         module_.flag("PIE Level").empty();
}

std::string Globals::localAliasName(ir::GlobalId id) const { return cat(".L", symbolName(id), ".local"); }

std::string Globals::symbolName(ir::GlobalId id) const {
  const ir::Global& global = (*this)[id];
  if (library::contains(id) && global.defined) return cat("lockstep.", global.name);
  // A leading \01 only tells LLVM not to decorate the name.
  return global.name.substr(global.name.starts_with('\1') ? 1 : 0);
}

std::string Globals::assemblyName(ir::GlobalId id) const {
  std::string name = symbolName(id);
  if (isCopy((*this)[id]) && isDefined(id)) name += ".copy";
  return quoteForAssembler(name);
}

std::string quoteForAssembler(std::string_view name) {
  const auto isPlain = [&](char c) {
    return isDigit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.';
  };
  if (std::ranges::all_of(name, isPlain) && !name.empty() && !isDigit(name[0])) return std::string(name);
  std::string quoted = "\"";
  for (const char c : name) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

std::string blockLabel(ir::GlobalId function, u32 block) { return cat(".LBB", function, '_', block); }

void Emission::refer(u64 offset, u32 type, const Operand& address, i64 addend) {
  const ir::GlobalId global = address.is(Operand::Kind::Pool) ? Reference::kOwnPool : address.id;
  code.references.push_back({offset, type, global, address.value + addend});
}

std::string Emission::spell(const Operand& operand) const {
  if (operand.is(Operand::Kind::Block)) return blockLabel(function, operand.id);
  std::string out = operand.is(Operand::Kind::Pool) ? cat(".LCPI", function)
                    : globals.hasLocalAlias(operand.id)
                        ? quoteForAssembler(globals.localAliasName(operand.id))
                        : globals.assemblyName(operand.id);
  if (operand.value != 0) append(out, operand.value > 0 ? "+" : "", operand.value);
  return out;
}

void Emission::label(u32 block) {
  if (wantsText) append(text, spell(blockOperand(block)), ":\n");
}

void Emission::line(std::string_view instruction, std::size_t start) {
  append(text, '\t', instruction);
  if (showEncoding && start != code.bytes.size()) {
    append(text, '\t', comment, " encoding: [");
    for (std::size_t i = start; i < code.bytes.size(); ++i) {
      constexpr std::string_view kDigits = "0123456789abcdef";
      append(text, i == start ? "0x" : ",0x", kDigits[code.bytes[i] >> 4], kDigits[code.bytes[i] & 15]);
    }
    text += ']';
  }
  text += '\n';
}

}  // namespace lockstep::isel
