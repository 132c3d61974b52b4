#include "sim/cpu/guest/library.h"

#include <algorithm>
#include <cctype>

#include "isel/compile.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/cpu/guest/request.h"
#include "sim/objects/append.h"
#include "targets/backends.h"

namespace lockstep::sim::guest {
namespace {

constexpr std::string_view kRoutines =
#include "sim/cpu/guest/callbacks.ll.inc"
#include "sim/cpu/guest/heap.ll.inc"
#include "sim/cpu/guest/strings.ll.inc"
    ;

constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    {"bcmp", "memcmp"},        {"_setjmp", "setjmp"},
    {"__sigsetjmp", "setjmp"}, {"_longjmp", "longjmp"},
    {"siglongjmp", "longjmp"}, {"__longjmp_chk", "longjmp"},
    {"_Exit", "_exit"},        {"memalign", "aligned_alloc"},
    {"putc", "fputc"},         {"__overflow", "lockstep.overflow"},
    {"getc", "fgetc"},         {"__uflow", "fgetc"},
    {"strcoll", "strcmp"},     {"random", "rand"},
    {"srandom", "srand"},      {"strtoimax", "strtoll"},
    {"strtoumax", "strtoull"}, {"imaxabs", "llabs"}};

std::string_view typeOf(char letter) {
  constexpr std::pair<char, std::string_view> kTypes[] = {{'v', "void"}, {'i', "i32"},   {'l', "iW"},
                                                          {'L', "i64"},  {'f', "float"}, {'d', "double"},
                                                          {'q', "fp128"}};
  const auto* found = std::ranges::find(kTypes, letter, &std::pair<char, std::string_view>::first);
  return found != std::end(kTypes) ? found->second : "ptr";
}

std::string pointerTo(u64 address) { return cat("ptr inttoptr (i32 ", address, " to ptr)"); }

void addRequester(std::string& text, const HostFunction& function, std::size_t number) {
  const std::string_view result = typeOf(function.signature[0]);
  std::string parameters;
  std::string body;
  for (std::size_t i = 1; i < function.signature.size(); ++i) {
    const std::string parameter = cat(typeOf(function.signature[i]), " %a", i);
    const bool isRest = function.signature[i] == '.';
    append(parameters, i == 1 ? "" : ", ", isRest ? "..." : parameter);
    if (isRest) {
      append(body, "call void @llvm.va_start(", pointerTo(slotAddress(i)), ")\n");
    } else {
      append(body, "store ", parameter, ", ", pointerTo(slotAddress(i)), '\n');
    }
  }
  append(text, "define ", result == "i32" ? "signext " : "", result, " @", kRoutinePrefix, function.name, '(',
         parameters, ") {\n", body, "store i32 ", number, ", ", pointerTo(kRequestNumber), "\ncall void @",
         kHostSymbol, "()\n");
  if (result == "void") return append(text, "ret void\n}\n");
  append(text, "%r = load ", result, ", ", pointerTo(slotAddress(0)), "\nret ", result, " %r\n}\n");
}

/// A table that glibc's macros index from -128 on, and the function that gives them its address.
template <class Entry>
void addTable(std::string& text, std::string_view name, std::string_view type, Entry entry) {
  append(text, '@', name, " = internal constant [384 x ", type, "] [");
  for (int c = -128; c < 256; ++c) append(text, c == -128 ? "" : ", ", type, ' ', entry(c));
  append(text, "]\n@", name, ".middle = internal constant ptr getelementptr (", type, ", ptr @", name,
         ", i32 128)\n");
  append(text, "define ptr @guest.__ctype_", name, "_loc() {\nret ptr @", name, ".middle\n}\n");
}

void addLookUp(std::string& text, std::string_view name, std::string_view table, std::string_view type,
               std::string_view finish) {
  append(text, "define signext i32 @guest.", name, "(i32 %c) {\n%table = load ptr, ptr @", table,
         ".middle\n%place = getelementptr ", type, ", ptr %table, i32 %c\n%entry = load ", type,
         ", ptr %place\n", finish, "\nret i32 %r\n}\n");
}

void addCharacterClasses(std::string& text, bool bigEndian) {
  // In the order of their bits, which are counted as on a big-endian machine.
  static constexpr std::pair<std::string_view, int (*)(int)> kClasses[] = {
      {"isupper", isupper},   {"islower", islower}, {"isalpha", isalpha}, {"isdigit", isdigit},
      {"isxdigit", isxdigit}, {"isspace", isspace}, {"isprint", isprint}, {"isgraph", isgraph},
      {"isblank", isblank},   {"iscntrl", iscntrl}, {"ispunct", ispunct}, {"isalnum", isalnum}};
  const auto bitOf = [&](std::size_t i) { return 1U << (bigEndian ? i : i ^ 8); };
  addTable(text, "b", "i16", [&](int c) {
    unsigned bits = 0;
    for (std::size_t i = 0; i < std::size(kClasses); ++i) bits |= kClasses[i].second(c) != 0 ? bitOf(i) : 0;
    return bits;
  });
  for (std::size_t i = 0; i < std::size(kClasses); ++i)
    addLookUp(text, kClasses[i].first, "b", "i16",
              cat("%all = zext i16 %entry to i32\n%r = and i32 %all, ", bitOf(i)));
  addTable(text, "tolower", "i32", tolower);
  addTable(text, "toupper", "i32", toupper);
  for (const char* name : {"tolower", "toupper"})
    addLookUp(text, name, name, "i32", "%r = freeze i32 %entry");
}

std::string libraryText(const opt::Legality& legality) {
  std::string text = cat(kRoutines, "declare void @llvm.va_start(ptr)\ndeclare void @", kHostSymbol, "()\n");
  append(text, "define ptr @guest.__errno_location() {\nret ", pointerTo(kErrno), "\n}\n");
  append(text, "@guest.__dso_handle = constant i8 0\n");
  constexpr std::string_view kStreamNames[] = {"stdin", "stdout", "stderr"};
  for (std::size_t i = 0; i < std::size(kStreamNames); ++i)
    append(text, "@guest.", kStreamNames[i], " = global ", pointerTo(kStreams + i * kStreamBytes), '\n');
  addCharacterClasses(text, legality.layout.bigEndian());
  for (std::size_t i = 0; i < hostFunctions().size(); ++i) addRequester(text, hostFunctions()[i], i);

  std::string sized;
  std::string_view rest = text;
  for (std::size_t at = 0; (at = rest.find("iW")) != std::string_view::npos; rest.remove_prefix(at + 2))
    append(sized, rest.substr(0, at), 'i', legality.registerBits);
  return sized += rest;
}

}  // namespace

Library::Library(const targets::TargetSpec& target) : target_(orThrow(targets::createBackend(target))) {
  Result<ir::Module> module = text::readModule(libraryText(target_->legality), "<guest library>");
  if (!module) internalError(module.error().toString());
  module_ = *std::move(module);
}

std::string Library::plainName(std::string_view name, bool longDoubleIsQuad) const {
  for (const std::string_view prefix :
       {"guest.", "lockstep.c.", "__nldbl_", "__isoc99_", "__isoc23_", "_IO_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  constexpr std::string_view kUnlocked = "_unlocked";
  if (name.ends_with(kUnlocked)) name.remove_suffix(kUnlocked.size());
  for (const auto& [alias, meaning] : kAliases) {
    if (name == alias) name = meaning;
  }
  // long double is fp128 in the 64-bit ABI, and else double until clang 22.
  const std::string_view stem = name == "strtold" ? "strto" : name.substr(0, name.size() - 1);
  const bool takesLongDouble = (name.ends_with('l') || name == "strtold") &&
                               module_.find(cat(kRoutinePrefix, name)) == kNone &&
                               module_.find(cat(kRoutinePrefix, stem, "f128")) != kNone;
  if (!takesLongDouble) return std::string(name);
  return cat(stem, target_->format.is64Bit || longDoubleIsQuad ? "f128" : name == "strtold" ? "d" : "");
}

const ir::Function* Library::find(std::string_view name) const {
  const ir::GlobalId id = module_.find(cat(kRoutinePrefix, name));
  return id != kNone && module_.globals[id].function != kNone ? &module_.functionOf(id) : nullptr;
}

void Library::complete(isel::Image& image) const {
  isel::CompileOptions options;
  std::vector<u32> wanted;
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    const isel::Symbol& symbol = image.symbols[i];
    if (symbol.section != isel::SectionId::Undefined || symbol.refusal != kNone) continue;
    const ir::GlobalId id = module_.find(cat(kRoutinePrefix, plainName(symbol.name)));
    if (id == kNone) continue;
    wanted.push_back(i);
    options.roots.push_back(id);
  }
  if (wanted.empty()) return;
  const isel::Image routines = isel::compile(module_, *target_, options);
  if (!routines.refusals.empty()) internalError(routines.refusals[0].describe().cause);
  const std::size_t first = image.symbols.size();
  objects::appendImage(image, routines);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const isel::Symbol& definition = *std::ranges::find(
        std::span(image.symbols).subspan(first), module_.globals[options.roots[i]].name, &isel::Symbol::name);
    isel::Symbol& symbol = image.symbols[wanted[i]];
    symbol.section = definition.section;
    symbol.offset = definition.offset;
    symbol.size = definition.size;
  }
}

}  // namespace lockstep::sim::guest
