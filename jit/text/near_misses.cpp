#include "jit/text/near_misses.h"

#include <algorithm>
#include <initializer_list>

#include "jit/support/failure.h"

namespace lockstep::text {
namespace {

using namespace std::string_view_literals;
using Starts = std::initializer_list<std::string_view>;

constexpr std::size_t kAbsent = std::string_view::npos;

bool startsWithAny(std::string_view text, Starts starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// The offset of the first line that has this start after its indentation.
std::size_t findLine(std::string_view text, Starts starts) {
  for (std::size_t at = 0; at != kAbsent; at = text.find('\n', at)) {
    at = text.find_first_not_of(" \t\r\n", at);
    if (at != kAbsent && startsWithAny(text.substr(at), starts)) return at;
  }
  return kAbsent;
}

/// For text that has no definition or declaration of IR.
std::string_view otherLanguage(std::string_view text, std::string_view faultyLine) {
  const auto hasLine = [&](Starts starts) { return findLine(text, starts) != kAbsent; };
  if (hasLine({"<!DOCTYPE", "<!doctype", "<html"}))
    return "this is a web page, not LLVM IR; download the raw file";
  if (hasLine({"version https://git-lfs"})) return "this is a Git LFS pointer, not LLVM IR; run git lfs pull";
  if (hasLine({"func.func ", "llvm.func "}))
    return "this is MLIR, not LLVM IR; use mlir-translate --mlir-to-llvmir";
  if (hasLine({"#include", "#define", "#pragma", "typedef ", "struct ", "static ", "extern ", "void ", "int ",
               "unsigned ", "long ", "float ", "double ", "kernel ", "__kernel ", "__global__ "}))
    return "this is C source, not LLVM IR; name it .c, .cl or .hip, or use clang -S -emit-llvm";
  if (hasLine({".text", ".file", ".globl", ".global", ".section", ".type", ".intel_syntax"}) ||
      faultyLine.ends_with(':') || faultyLine.find(":  ") != kAbsent)
    return "this is assembly, not LLVM IR; add -emit-llvm to clang -S";
  return {};
}

/// What to say of the character that starts `rest`.
std::string_view strayCharacter(std::string_view rest) {
  if (rest.starts_with("```")) return "this is Markdown's fence; keep only the IR inside it";
  if (rest.starts_with("//") || rest.starts_with("# ")) return "a comment starts with ';'";
  if (rest.starts_with("\ufeff")) return "a byte-order mark may stand only at the start of the file";
  if (startsWithAny(rest, {"\u00a0", "\u202f", "\u200b"}))
    return "this is a no-break or zero-width space; replace it with a plain one";
  if (startsWithAny(rest, {"\u201c", "\u201d"})) return "this is a typographic quote; replace it with '\"'";
  if (startsWithAny(rest, {"\u2212", "\u2013"})) return "this is a typographic dash; replace it with '-'";
  if (startsWithAny(rest, {"%", "@"})) rest.remove_prefix(1);
  if (!rest.empty() && static_cast<u8>(rest[0]) >= 0xc2)
    return "a character outside ASCII needs quotes around its name or string, as in @\"name\"";
  return {};
}

}  // namespace

std::string_view binaryNearMiss(std::string_view text) {
  if (text.starts_with("\177ELF")) return "this is an ELF file, not LLVM IR; use clang -S -emit-llvm";
  if (text.starts_with("\x93NUMPY")) return "this is a NumPy file, not LLVM IR; as an argument, write @FILE";
  if (startsWithAny(text, {"\x1f\x8b", "\3757zXZ", "\x28\xb5\x2f\xfd", "BZh", "PK\3\4", "!<arch>"}))
    return "this is a compressed file or an archive, not LLVM IR; unpack it";
  if (startsWithAny(text, {"\xff\xfe", "\xfe\xff", ";\0"sv, "\0;"sv, "d\0"sv, "\0d"sv}))
    return "this file is UTF-16; save it as UTF-8";
  return {};
}

Error withNearMiss(Error error, std::string_view text) {
  if (error.kind != Error::Kind::BadInput || error.column == 0) return error;
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  const auto at = [&](std::size_t place, const char* cause) {
    return located({error.kind, cause}, error.file, text, place);
  };
  if (const std::size_t place = findLine(text, {"<<<<<<< "}); place != kAbsent)
    return at(place, "this is a merge conflict's marker; resolve the conflict");
  if (const std::size_t place = findLine(text, {"diff -", "@@ -", "--- a/", "+define "}); place != kAbsent)
    return at(place, "this is a diff, not LLVM IR; apply it, and give the file that it makes");
  if (const std::size_t place = findLine(text, {"--- |"}); place != kAbsent)
    return at(place, "this is machine IR (MIR), not LLVM IR; give the IR that llc started from");

  const std::string_view line = error.sourceLine;
  std::string_view cause;
  if (findLine(text, {"define", "declare", "target ", "source_filename"}) == kAbsent) {
    const bool holdsInstructions = findLine(text, {"%"}) != kAbsent && !line.starts_with('\t');
    cause = otherLanguage(text, holdsInstructions ? "" : line);
  }
  if (cause.empty() && (error.cause.starts_with("unexpected") || error.cause.starts_with("expected a name")))
    cause = strayCharacter(line.substr(std::min<std::size_t>(error.column - 1, line.size())));
  if (!cause.empty()) error.cause = cause;
  return error;
}

}  // namespace lockstep::text
