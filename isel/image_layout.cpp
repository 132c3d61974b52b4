#include "isel/image_layout.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

constexpr std::string_view kSectionDirectives[] = {"\t.text\n", "\t.section .rodata\n", "\t.data\n",
                                                   "\t.section .bss\n"};

}  // namespace

std::string Hooks::section(u32 priority) const {
  return priority == kDefaultPriority ? std::string(sectionStem) : cat(sectionStem, '.', priority);
}

ImageLayout::ImageLayout(const Globals& globals, const Target& target, bool wantsText)
    : globals_(globals), target_(target), wantsText_(wantsText) {
  if (wantsText) image_.assembly = target.format.preamble;
}

Image ImageLayout::finish() {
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
  const bool isCopy = global.linkage == ir::Linkage::AvailableExternally && globals_.isDefined(id);
  const Symbol::Binding binding = global.isLocal() || isCopy ? Symbol::Binding::Local
                                  : isWeak                   ? Symbol::Binding::Weak
                                                             : Symbol::Binding::Global;
  image_.symbols.push_back({.name = globals_.symbolName(entry->first),
                            .binding = binding,
                            .isFunction = global.kind == ir::Global::Kind::Function,
                            .isThreadLocal = global.threadLocal});
  return entry->second;
}

/// Appends `piece` to a section as the symbol with this index. References to the own pool go to `pool`.
void ImageLayout::appendPiece(u32 symbolIndex, SectionId id, const Piece& piece, u64 size, u32 pool) {
  Section& section = image_[id];
  const u64 start = alignUp(section.size, piece.alignment);
  const std::vector<u8>& padding = target_.format.padding;
  while (id != SectionId::Zeroed && section.bytes.size() < start) {
    section.bytes.push_back(id == SectionId::Text ? padding[section.bytes.size() % padding.size()] : 0);
  }
  section.bytes.insert(section.bytes.end(), piece.bytes.begin(), piece.bytes.end());
  section.size = start + size;
  section.alignment = std::max(section.alignment, piece.alignment);
  for (const Reference& reference : piece.references) {
    const u32 symbol = reference.global == Reference::kOwnPool ? pool : symbolFor(reference.global);
    section.relocations.push_back({start + reference.offset, reference.type, symbol, reference.addend});
  }
  Symbol& symbol = image_.symbols[symbolIndex];
  symbol.section = id;
  symbol.offset = start;
  symbol.size = size;
  if (wantsText_)
    append(image_.assembly, '\n', kSectionDirectives[static_cast<u8>(id)], "\t.p2align ",
           floorLog2(piece.alignment), '\n');
}

void ImageLayout::printBinding(const Symbol& symbol, const std::string& name) {
  if (symbol.binding != Symbol::Binding::Local)
    append(image_.assembly, symbol.binding == Symbol::Binding::Weak ? "\t.weak " : "\t.globl ", name, '\n');
}

void ImageLayout::printSymbol(ir::GlobalId id, std::string_view content) {
  const Symbol& symbol = image_.symbols[symbolFor(id)];
  const std::string name = globals_.assemblyName(id);
  printBinding(symbol, name);
  append(image_.assembly, "\t.type ", name, symbol.isFunction ? ",@function\n" : ",@object\n", name, ":");
  // As llc does, since tests of its output look for a function by this comment.
  if (symbol.isFunction) append(image_.assembly, '\t', target_.format.comment, " @", name);
  append(image_.assembly, '\n', content);
  append(image_.assembly, "\t.size ", name, ", .-", name, '\n');
}

void ImageLayout::placeFunction(const Emission& function) {
  u32 pool = kNone;
  if (!function.pool.bytes.empty()) {
    pool = image_.symbols.size();
    image_.symbols.push_back(
        {.name = function.spell({.kind = Operand::Kind::Pool}), .binding = Symbol::Binding::Local});
    appendPiece(pool, function.pool.references.empty() ? SectionId::ReadOnly : SectionId::Data, function.pool,
                function.pool.bytes.size());
    if (wantsText_)
      printData(image_.assembly += cat(image_.symbols[pool].name, ":\n"), function.pool, globals_,
                target_.format);
  }
  const u32 symbol = symbolFor(function.function);
  appendPiece(symbol, SectionId::Text, function.code, function.code.bytes.size(), pool);
  if (!function.frame.bytes.empty()) placeFrame(function, image_.symbols[symbol].offset, pool);
  if (!function.locations.empty()) placeLines(function, image_.symbols[symbol].offset);
  if (function.kernel) {
    image_.symbols[symbol].kernel = image_.kernels.size();
    image_.kernels.push_back(*function.kernel);
  }
  if (wantsText_) printSymbol(function.function, function.text);
  if (wantsText_ && function.kernel) printConfig(*function.kernel);
}

void ImageLayout::printConfig(const KernelInfo& kernel) {
  image_.assembly += "\t.section .AMDGPU.config,\"\",@progbits\n";
  for (const auto& [address, value] : kernel.config)
    append(image_.assembly, "\t.long ", Hex{address}, ", ", Hex{value}, '\n');
}

void ImageLayout::placeVariable(ir::GlobalId id, const Variable& variable, const ir::TypeLayout& layout) {
  for (Hooks* hooks : {&image_.constructors, &image_.destructors}) {
    if (globals_[id].name == hooks->global) return placeHooks(id, variable.piece, layout, *hooks);
  }
  appendPiece(symbolFor(id), variable.section, variable.piece, variable.size);
  if (!wantsText_) return;
  std::string content = variable.section == SectionId::Zeroed ? cat("\t.zero ", variable.size, '\n') : "";
  printData(content, variable.piece, globals_, target_.format);
  printSymbol(id, content);
}

/// Each element of the list is a priority, a function and perhaps more.
void ImageLayout::placeHooks(ir::GlobalId id, const Piece& piece, const ir::TypeLayout& layout,
                             Hooks& hooks) {
  const ir::Type type = globals_[id].valueType;
  if (!type.isAggregate() || piece.references.empty()) return;
  const u64 stride = layout.allocSize(globals_.moduleOf(id).types[type].member(0));
  const unsigned word = target_.format.is64Bit ? 8 : 4;
  for (const Reference& reference : piece.references) {
    if (stride == 0 || reference.offset % stride != word) continue;
    const u32 priority =
        loadNumber(&piece.bytes[reference.offset - word], 4, target_.traits.layout.bigEndian());
    hooks.entries.insert(std::ranges::upper_bound(hooks.entries, priority, {}, &Hooks::Entry::priority),
                         {priority, symbolFor(reference.global)});
    if (!wantsText_) continue;
    append(image_.assembly, "\n\t.section ", hooks.section(priority), ",\"aw\"\n\t.p2align ", floorLog2(word),
           "\n\t.", word, "byte ", globals_.assemblyName(reference.global), '\n');
  }
}

/// An alias was laid out like a pointer to its target.
void ImageLayout::placeAlias(ir::GlobalId id, const Variable& pointer) {
  const Reference& reference = pointer.piece.references[0];
  const Symbol target = image_.symbols[symbolFor(reference.global)];
  Symbol& symbol = image_.symbols[symbolFor(id)];
  symbol.section = target.section;
  symbol.offset = target.offset + reference.addend;
  symbol.isFunction = target.isFunction;
  if (!wantsText_) return;
  printBinding(symbol, globals_.assemblyName(id));
  append(image_.assembly, "\t.set ", globals_.assemblyName(id), ", ", globals_.assemblyName(reference.global),
         '+', reference.addend, '\n');
}

void ImageLayout::placeFrame(const Emission& function, u64 start, u32 pool) {
  Section& frames = image_.frames;
  // Another object may replace a weak function, so entries name the section's start instead.
  if (frames.bytes.empty()) {
    textStart_ = image_.symbols.size();
    image_.symbols.push_back(
        {.name = ".Ltext", .section = SectionId::Text, .binding = Symbol::Binding::Local});
  }
  const auto appendEntry = [&](const Piece& entry) {
    const u64 offset = frames.bytes.size();
    frames.bytes.insert(frames.bytes.end(), entry.bytes.begin(), entry.bytes.end());
    for (const Reference& reference : entry.references) {
      const bool isPool = reference.global == Reference::kOwnPool;
      frames.relocations.push_back({offset + reference.offset, reference.type, isPool ? pool : textStart_,
                                    reference.addend + static_cast<i64>(isPool ? 0 : start)});
    }
    return offset;
  };
  const bool isShared = function.commonFrame.references.empty();
  const u64 common = isShared && sharedFrame_ ? *sharedFrame_ : appendEntry(function.commonFrame);
  if (isShared) sharedFrame_ = common;
  const u64 link = appendEntry(function.frame) + 4;
  storeNumber(&frames.bytes[link], link - common, 4, target_.traits.layout.bigEndian());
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
