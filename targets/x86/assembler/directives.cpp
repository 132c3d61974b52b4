#include <elf.h>

#include <algorithm>
#include <utility>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "targets/x86/assembler/pass.h"

namespace lockstep::targets::x86 {
namespace {

constexpr u8 kNop = 0x90;
constexpr i64 kMaxAlignmentLog2 = 12;
constexpr std::size_t kMaxSections = 64;

constexpr std::pair<std::string_view, u8> kNumbers[] = {
    {".byte", 1}, {".word .short .value .hword .2byte", 2}, {".long .int .4byte", 4}, {".quad .8byte", 8}};

/// These only describe the code, to tools.
constexpr std::string_view kIgnored = ".type .size .hidden .protected .local .file .loc .ident .code64 .arch";

/// Sections that have these flags by their names.
constexpr std::pair<std::string_view, std::string_view> kKnownSections[] = {
    {".text", "ax"}, {".rodata", "a"},      {".data", "aw"},
    {".bss", "aw"},  {".init_array", "aw"}, {".fini_array", "aw"}};

}  // namespace

void AssemblerPass::directive(Parser& parser, std::string_view name) {
  if (dataDirective(parser, name) || sectionDirective(parser, name) || controlDirective(parser, name) ||
      macroDirective(parser, name))
    return;
  if (name == ".intel_syntax" || name == ".att_syntax") {
    isIntel_ = name == ".intel_syntax";
    if (parser.name() == "noprefix" && !isIntel_) parser.refuse("AT&T's syntax without prefixes");
  } else if (name == ".set" || name == ".equ") {
    const std::string_view symbol = parser.name();
    parser.expect(",");
    const Expression value = parser.expression();
    labels.named[symbol] = value;
  } else if (listsWord(".globl .global .weak", name)) {
    do exported_.emplace_back(parser.name(), parser);
    while (parser.accept(","));
  } else if (listsWord(kIgnored, name) || name.starts_with(".cfi_")) {
    while (!parser.atEnd()) {
      parser.field();
      parser.accept(",");
    }
  } else {
    parser.refuse(cat("the directive ", name));
  }
}

void AssemblerPass::repeat(const Parser& parser, i64 count, u32 size, i64 value) {
  if (count < 0 || size == 0 || size > 8) parser.refuse("a negative count or an odd size");
  spend(count);
  std::array<u8, 8> bytes{};
  storeNumber(bytes.data(), value, 8, false);
  for (i64 i = 0; i < count; ++i) put({reinterpret_cast<const char*>(bytes.data()), size});
}

bool AssemblerPass::dataDirective(Parser& parser, std::string_view name) {
  const auto optionalNumber = [&](i64 otherwise) { return parser.accept(",") ? parser.number() : otherwise; };
  const auto count = [&] {
    const Expression value = parser.expression();
    if (!value.isPending && !value.isNumber()) parser.refuse("a count that is not a number");
    return value.isPending ? 0 : value.number;
  };
  const auto* numbers =
      std::ranges::find_if(kNumbers, [&](const auto& row) { return listsWord(row.first, name); });
  if (numbers != std::end(kNumbers)) {
    // Bytes may be instructions, but anything wider is data.
    if (current_ == 0 && hasSkippedAlignment_ && numbers->second > 1)
      parser.refuse("aligned data among its code");
    for (bool more = !parser.atEnd(); more; more = parser.accept(",")) {
      const Expression value = parser.expression();
      repeat(parser, 1, numbers->second, 0);
      fill(parser, here().number - numbers->second, numbers->second, value, std::nullopt, R_X86_64_PC32);
    }
  } else if (listsWord(".ascii .asciz .string", name)) {
    while (parser.peek() == '"') {
      put(parser.string());
      if (name != ".ascii" && parser.peek() != '"') repeat(parser, 1, 1, 0);
      parser.accept(",");
    }
  } else if (listsWord(".zero .skip .space .nops", name)) {
    const i64 bytes = count();
    const i64 filler = optionalNumber(0);
    repeat(parser, bytes, 1, name == ".nops" ? kNop : filler);
  } else if (name == ".fill") {
    const i64 times = count();
    const i64 size = std::clamp<i64>(optionalNumber(1), 0, 8);
    repeat(parser, times, size, static_cast<u32>(optionalNumber(0)));
  } else if (listsWord(".align .balign .p2align", name)) {
    align(parser, name == ".p2align");
  } else {
    return false;
  }
  return true;
}

/// The code has no place yet, so there it is taken for the hint that it usually is.
void AssemblerPass::align(Parser& parser, bool isLog2) {
  const i64 given = parser.number();
  if (isLog2 ? given < 0 || given > kMaxAlignmentLog2
             : !isPowerOfTwo(given) || floorLog2(given) > kMaxAlignmentLog2)
    parser.refuse("this alignment");
  const u64 alignment = isLog2 ? u64{1} << given : given;
  AssembledSection& section = sections_[current_];
  i64 filler = section.flags.find('x') != std::string::npos ? kNop : 0;
  if (parser.accept(",") && parser.peek() != ',') filler = parser.number();
  const i64 most = parser.accept(",") ? parser.number() : INT64_MAX;
  if (current_ == 0) {
    hasSkippedAlignment_ = true;
    return;
  }
  section.alignment = std::max(section.alignment, alignment);
  const i64 gap = alignUp(section.bytes.size(), alignment) - section.bytes.size();
  if (gap <= most) repeat(parser, gap, 1, filler);
}

bool AssemblerPass::sectionDirective(Parser& parser, std::string_view name) {
  if (name == ".pushsection") pushed_.push_back(current_);
  if (name == ".pushsection" || name == ".section") {
    enterSection(parser, parser.field());
  } else if (listsWord(".text .data .bss", name)) {
    enterSection(parser, name);
  } else if (name == ".previous") {
    std::swap(current_, previous_);
  } else if (name == ".popsection" && !pushed_.empty()) {
    current_ = pushed_.back();
    pushed_.pop_back();
  } else {
    return false;
  }
  return true;
}

void AssemblerPass::enterSection(Parser& parser, std::string_view name) {
  // The flags, the type, for merged entries their size, and then the group.
  std::vector<std::string_view> fields;
  while (parser.accept(",")) fields.push_back(parser.field());
  AssembledSection wanted{std::string(name), fields.empty() ? "" : std::string(fields[0])};
  for (const auto& [stem, flags] : kKnownSections) {
    if (name == stem || name.starts_with(cat(stem, '.'))) wanted.flags += flags;
  }
  const auto has = [&](char flag) { return wanted.flags.find(flag) != std::string::npos; };
  if (name.empty() || has('T') || has('o')) parser.refuse("this section");
  if (const std::size_t place = has('M') ? 3 : 2; has('G') && place < fields.size())
    wanted.group = fields[place];

  previous_ = std::exchange(current_, 0);
  if (name == ".text") return;
  const auto isWanted = [&](const AssembledSection& it) {
    return it.name == name && it.group == wanted.group;
  };
  current_ = std::ranges::find_if(sections_, isWanted) - sections_.begin();
  if (current_ == kMaxSections) parser.refuse(cat("more than ", kMaxSections, " sections"));
  if (current_ == sections_.size()) sections_.push_back(std::move(wanted));
}

}  // namespace lockstep::targets::x86
