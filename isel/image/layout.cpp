#include "isel/image/layout.h"

#include <algorithm>
#include <utility>

#include "jit/opt/pointers.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"

namespace lockstep::isel {

std::string Hooks::section(u32 priority) const {
  return priority == kDefaultPriority ? std::string(sectionStem) : cat(sectionStem, '.', priority);
}

ImageLayout::ImageLayout(const Globals& globals, const Target& target, SectionPlan& plan, bool wantsText)
    : globals_(globals), target_(target), plan_(plan), wantsText_(wantsText) {
  if (wantsText) image_.assembly = target.format.preamble;
}

Image ImageLayout::finish() {
  placeHooks(hooks_[static_cast<u8>(ir::HookKind::Constructor)], image_.constructors);
  placeHooks(hooks_[static_cast<u8>(ir::HookKind::Destructor)], image_.destructors);
  for (const auto& [id, alias] : localAliases_) {
    const Symbol& symbol = image_.symbols[symbols_.at(id)];
    image_.symbols[alias].section = symbol.section;
    image_.symbols[alias].offset = symbol.offset;
  }
  for (const Symbol& symbol : image_.symbols) {
    const bool isPlain =
        symbol.binding == Symbol::Binding::Global && symbol.visibility == ir::Visibility::Default;
    if (wantsText_ && symbol.section == SectionId::Undefined && !isPlain)
      printBinding(symbol, quoteForAssembler(symbol.name));
  }
  if (wantsText_) image_.assembly += "\t.section .note.GNU-stack,\"\",@progbits\n";
  if (!image_.lines.empty()) image_.sourceFiles = globals_.moduleOf(0).sourceFiles;
  return std::move(image_);
}

void ImageLayout::refuse(ir::GlobalId id, const Error& error, bool leavesGap) {
  if (leavesGap) image_.symbols[symbolFor(id)].refusal = image_.refusals.size();
  image_.refusals.push_back({globals_.symbolName(id), error});
}

u32 ImageLayout::symbolFor(ir::GlobalId id) {
  const auto [entry, isNew] = symbols_.try_emplace(globals_.canonical(id), image_.symbols.size());
  if (!isNew) return entry->second;
  const ir::Global& global = globals_[entry->first];
  const bool isWeak = global.isWeak() || global.linkage == ir::Linkage::ExternWeak;
  const bool isOwnCopy =
      (global.linkage == ir::Linkage::AvailableExternally || !global.defined) && globals_.isDefined(id);
  const Symbol::Binding binding = global.isLocal() || isOwnCopy ? Symbol::Binding::Local
                                  : isWeak                      ? Symbol::Binding::Weak
                                                                : Symbol::Binding::Global;
  image_.symbols.push_back({.name = globals_.symbolName(entry->first),
                            .binding = binding,
                            .isFunction = global.kind == ir::Global::Kind::Function || global.isIfunc,
                            .isThreadLocal = global.threadLocal,
                            .visibility = global.visibility});
  return entry->second;
}

u32 ImageLayout::localAliasOf(ir::GlobalId id) {
  const auto [entry, isNew] = localAliases_.try_emplace(globals_.canonical(id), image_.symbols.size());
  if (!isNew) return entry->second;
  image_.symbols.push_back({.name = globals_.localAliasName(id), .binding = Symbol::Binding::Local});
  symbolFor(id);
  return entry->second;
}

/// Another object may replace a function, so whatever means its very code names the section's start instead.
u32 ImageLayout::startOf(SectionId section) {
  const auto [entry, isNew] = starts_.try_emplace(section, image_.symbols.size());
  if (isNew)
    image_.symbols.push_back({.name = ".Ltext", .section = section, .binding = Symbol::Binding::Local});
  return entry->second;
}

SectionId ImageLayout::sectionFor(const SectionPlan::Choice& choice) {
  if (choice.name.empty()) return choice.kind;
  const auto [entry, isNew] =
      named_.try_emplace({choice.name, choice.group}, Image::namedId(image_.named.size()));
  if (isNew) image_.named.push_back(choice);
  return entry->second;
}

/// Appends `piece` to a section as the symbol with this index. References to the own pool go to `pool`.
void ImageLayout::appendPiece(u32 symbolIndex, const SectionPlan::Choice& choice, const Piece& piece,
                              u64 size, u32 pool) {
  const SectionId id = sectionFor(choice);
  Section& section = image_[id];
  const u64 start = alignUp(section.size, piece.alignment);
  const std::vector<u8>& padding = target_.format.padding;
  const bool isCode = choice.kind == SectionId::Text;
  section.size = start + size;
  if (choice.kind != SectionId::Zeroed) {
    while (section.bytes.size() < start)
      section.bytes.push_back(isCode ? padding[section.bytes.size() % padding.size()] : 0);
    section.bytes.insert(section.bytes.end(), piece.bytes.begin(), piece.bytes.end());
    section.bytes.resize(section.size);
  }
  section.alignment = std::max(section.alignment, piece.alignment);
  for (const Reference& reference : piece.references) {
    const u32 symbol = reference.fragment != kNone                          ? fragments_[reference.fragment]
                       : reference.global == Reference::kOwnPool            ? pool
                       : isCode && globals_.hasLocalAlias(reference.global) ? localAliasOf(reference.global)
                                                                            : symbolFor(reference.global);
    section.relocations.push_back({start + reference.offset, reference.type, symbol, reference.addend});
  }
  Symbol& symbol = image_.symbols[symbolIndex];
  symbol.section = id;
  symbol.offset = start;
  symbol.size = size;
  if (wantsText_)
    append(image_.assembly, '\n', directiveFor(choice), "\t.p2align ", floorLog2(piece.alignment), '\n');
}

void ImageLayout::printBinding(const Symbol& symbol, const std::string& name) {
  if (symbol.binding == Symbol::Binding::Local) return;
  append(image_.assembly, symbol.binding == Symbol::Binding::Weak ? "\t.weak " : "\t.globl ", name, '\n');
  if (symbol.visibility != ir::Visibility::Default)
    append(image_.assembly, symbol.visibility == ir::Visibility::Hidden ? "\t.hidden " : "\t.protected ",
           name, '\n');
}

void ImageLayout::printSymbol(ir::GlobalId id, std::string_view content) {
  const Symbol& symbol = image_.symbols[symbolFor(id)];
  const std::string name = globals_.assemblyName(id);
  printBinding(symbol, name);
  append(image_.assembly, "\t.type ", name, symbol.isFunction ? ",@function\n" : ",@object\n", name, ":");
  // As llc does, since tests of its output look for a function by this comment.
  if (symbol.isFunction) append(image_.assembly, '\t', target_.format.comment, " @", name);
  if (globals_.hasLocalAlias(id))
    append(image_.assembly, '\n', quoteForAssembler(globals_.localAliasName(id)), ':');
  append(image_.assembly, '\n', content);
  append(image_.assembly, "\t.size ", name, ", .-", name, '\n');
}

void ImageLayout::placeFunction(const Emission& function, const SectionPlan::Choice& section) {
  u32 pool = kNone;
  if (!function.pool.bytes.empty()) {
    pool = image_.symbols.size();
    image_.symbols.push_back(
        {.name = function.spell({.kind = Operand::Kind::Pool}), .binding = Symbol::Binding::Local});
    appendPiece(pool, plan_.chooseForPool(function.function, !function.pool.references.empty()),
                function.pool, function.pool.bytes.size());
    if (wantsText_)
      printData(image_.assembly += cat(image_.symbols[pool].name, ":\n"), function.pool, globals_,
                target_.format);
  }
  const std::size_t firstPooled = pool != kNone ? image_[image_.symbols[pool].section].relocations.size() -
                                                      function.pool.references.size()
                                                : 0;
  const u32 symbol = symbolFor(function.function);
  nameFragments(function);
  appendPiece(symbol, section, function.code, function.code.bytes.size(), pool);
  placeFragments(function, symbol);
  // Now that the code has its place, the entries of jump tables can name it.
  const std::vector<Reference>& pooled = function.pool.references;
  for (std::size_t i = 0; i < pooled.size(); ++i) {
    if (pooled[i].block == kNone) continue;
    const u32 start = startOf(image_.symbols[symbol].section);
    Relocation& entry = image_[image_.symbols[pool].section].relocations[firstPooled + i];
    entry.symbol = start;
    entry.addend += image_.symbols[symbol].offset;
  }
  if (!function.frame.bytes.empty()) placeFrame(function, symbol, pool);
  if (!function.locations.empty()) placeLines(function, image_.symbols[symbol].offset);
  if (function.hasOwnConvention) image_.symbols[symbol].binding = Symbol::Binding::Local;
  if (function.kernel) {
    image_.symbols[symbol].kernel = image_.kernels.size();
    image_.kernels.push_back(*function.kernel);
  }
  if (wantsText_) printSymbol(function.function, function.text);
  if (wantsText_ && function.kernel) printConfig(*function.kernel);
}

void ImageLayout::nameFragments(const Emission& function) {
  fragments_.clear();
  for (const Fragment& fragment : function.fragments) {
    const u32 fresh = image_.symbols.size();
    const std::string& group = fragment.section.group;
    fragments_.push_back(
        group.empty()
            ? fresh
            : sharedFragments_.try_emplace(cat(group, ',', fragment.section.name), fresh).first->second);
    if (fragments_.back() != fresh) continue;
    const bool isNamed = !fragment.symbol.empty();
    image_.symbols.push_back({.name = isNamed ? fragment.symbol : cat(".Lfragment", fresh),
                              .binding = isNamed ? Symbol::Binding::Weak : Symbol::Binding::Local,
                              .visibility = isNamed ? ir::Visibility::Hidden : ir::Visibility::Default});
  }
}

void ImageLayout::placeFragments(const Emission& function, u32 code) {
  // The text has them already, in the assembly that made them.
  const bool wantedText = std::exchange(wantsText_, false);
  for (std::size_t i = 0; i < fragments_.size(); ++i) {
    const auto& [section, piece, name] = function.fragments[i];
    if (image_.symbols[fragments_[i]].section != SectionId::Undefined) continue;
    appendPiece(fragments_[i], section, piece, piece.bytes.size());
    const u32 start = startOf(image_.symbols[code].section);
    const std::span placed =
        std::span(image_[image_.symbols[fragments_[i]].section].relocations).last(piece.references.size());
    for (std::size_t k = 0; k < placed.size(); ++k) {
      if (piece.references[k].global != function.function) continue;
      placed[k].symbol = start;
      placed[k].addend += image_.symbols[code].offset;
    }
  }
  wantsText_ = wantedText;
}

void ImageLayout::printConfig(const KernelInfo& kernel) {
  image_.assembly += "\t.section .AMDGPU.config,\"\",@progbits\n";
  for (const auto& [address, value] : kernel.config)
    append(image_.assembly, "\t.long ", Hex{address}, ", ", Hex{value}, '\n');
}

void ImageLayout::placeVariable(ir::GlobalId id, const Variable& variable,
                                const SectionPlan::Choice& section) {
  const ir::Global& global = globals_[id];
  // In an object, a variable in a section such as .init_array is the linker's to gather.
  const bool isList = global.name.starts_with("llvm.");
  if (const std::optional<ir::HookKind> kind = hookKindOf(global); kind && (isList || section.name.empty())) {
    std::ranges::copy(hooksIn(globals_.moduleOf(id), global),
                      std::back_inserter(hooks_[static_cast<u8>(*kind)]));
    if (isList) return;
  }
  if (section.kind == SectionId::Common) return placeCommon(id, variable);
  appendPiece(symbolFor(id), section, variable.piece, variable.size);
  if (!wantsText_) return;
  std::string content = variable.section == SectionId::Zeroed ? cat("\t.zero ", variable.size, '\n') : "";
  printData(content, variable.piece, globals_, target_.format);
  printSymbol(id, content);
}

void ImageLayout::placeCommon(ir::GlobalId id, const Variable& variable) {
  Symbol& symbol = image_.symbols[symbolFor(id)];
  symbol.section = SectionId::Common;
  symbol.binding = Symbol::Binding::Global;
  symbol.offset = variable.piece.alignment;
  symbol.size = std::max<u64>(variable.size, 1);
  if (!wantsText_) return;
  const std::string name = globals_.assemblyName(id);
  printBinding(symbol, name);
  append(image_.assembly, "\t.comm ", name, ',', symbol.size, ',', symbol.offset, '\n');
}

void ImageLayout::placeHooks(std::vector<ir::Hook>& found, Hooks& hooks) {
  std::ranges::stable_sort(found, {}, &ir::Hook::rank);
  const unsigned word = target_.format.is64Bit ? 8 : 4;
  for (const ir::Hook& hook : found) {
    const u32 priority = std::max<i64>(hook.priority, 0);
    const ir::GlobalId function = symbols_.contains(hook.function)
                                      ? hook.function
                                      : opt::resolveAliases(globals_.moduleOf(0), hook.function);
    hooks.entries.push_back({priority, symbolFor(function)});
    if (!wantsText_) continue;
    append(image_.assembly, "\n\t.section ", hooks.section(priority), ",\"aw\"\n\t.p2align ", floorLog2(word),
           "\n\t.", word, "byte ", globals_.assemblyName(function), '\n');
  }
}

void ImageLayout::placeBound(ir::GlobalId id, const Variable& members) {
  const bool isStart = globals_[id].bound == ir::Global::Bound::Start;
  const std::vector<Reference>& references = members.piece.references;
  const Symbol member = image_.symbols[symbolFor((isStart ? references.front() : references.back()).global)];
  Symbol& symbol = image_.symbols[symbolFor(id)];
  symbol.section = member.section;
  symbol.offset = member.offset + (isStart ? 0 : member.size);
}

/// An alias was laid out like a pointer to its target.
void ImageLayout::placeAlias(ir::GlobalId id, const Variable& pointer) {
  const Reference& reference = pointer.piece.references[0];
  const Symbol target = image_.symbols[symbolFor(reference.global)];
  Symbol& symbol = image_.symbols[symbolFor(id)];
  symbol.section = target.section;
  symbol.offset = target.offset + reference.addend;
  symbol.isFunction = target.isFunction;
  symbol.isIfunc = globals_[id].isIfunc || target.isIfunc;
  symbol.size = target.size - std::min<u64>(reference.addend, target.size);
  if (!wantsText_) return;
  printBinding(symbol, globals_.assemblyName(id));
  if (symbol.isIfunc)
    append(image_.assembly, "\t.type ", globals_.assemblyName(id), ",@gnu_indirect_function\n");
  append(image_.assembly, "\t.set ", globals_.assemblyName(id), ", ", globals_.assemblyName(reference.global),
         '+', reference.addend, '\n');
  if (globals_.hasLocalAlias(id))
    append(image_.assembly, "\t.set ", quoteForAssembler(globals_.localAliasName(id)), ", ",
           globals_.assemblyName(id), '\n');
}

void ImageLayout::placeFrame(const Emission& function, u32 symbol, u32 pool) {
  Section& frames = image_.frames;
  const u64 start = image_.symbols[symbol].offset;
  const u32 text = startOf(image_.symbols[symbol].section);
  const auto appendEntry = [&](const Piece& entry) {
    const u64 offset = frames.bytes.size();
    frames.bytes.insert(frames.bytes.end(), entry.bytes.begin(), entry.bytes.end());
    for (const Reference& reference : entry.references) {
      const bool isPool = reference.global == Reference::kOwnPool;
      frames.relocations.push_back({offset + reference.offset, reference.type, isPool ? pool : text,
                                    reference.addend + static_cast<i64>(isPool ? 0 : start)});
    }
    return offset;
  };
  const bool isShared = function.commonFrame.references.empty();
  const u64 common = isShared && sharedFrame_ ? *sharedFrame_ : appendEntry(function.commonFrame);
  if (isShared) sharedFrame_ = common;
  const u64 link = appendEntry(function.frame) + 4;
  storeNumber(&frames.bytes[link], link - common, 4, target_.legality.layout.bigEndian());
  frames.size = frames.bytes.size();
  frames.alignment = 8;
}

void ImageLayout::placeLines(const Emission& function, u64 start) {
  const auto add = [&](u64 offset, ir::SourceLine place) {
    std::vector<LineEntry>& lines = image_.lines;
    if (!lines.empty() && lines.back().offset == offset) lines.pop_back();
    const bool goesOn =
        !lines.empty() && ir::SourceLine{lines.back().file, lines.back().line, lines.back().column} == place;
    if (!goesOn) lines.push_back({offset, place.file, place.line, place.column});
  };
  for (const auto& [offset, location] : function.locations)
    add(start + offset, globals_.moduleOf(0).sourceLines[location]);
  add(start + function.code.bytes.size(), {});
}

}  // namespace lockstep::isel
