#include "jit/library/library.h"

#include <algorithm>
#include <mutex>

#include "jit/ir/intrinsics.h"
#include "jit/library/float_format.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"

namespace lockstep::library {
namespace {

constexpr std::string_view kSupportText =
#include "jit/library/bytes.ll.inc"
#include "jit/library/support.ll.inc"
    ;
constexpr std::string_view kDspText =
#include "jit/library/dsp.ll.inc"
#include "jit/library/dsp_r2.ll.inc"
    ;
constexpr std::string_view kDivideText =
#include "jit/library/divide.ll.inc"
    ;
constexpr std::string_view kFloatText =
#include "jit/library/float.ll.inc"
    ;

constexpr std::array kFloatWidths = {16U, 32U, 64U, 80U, 128U};
/// The iW of float.ll for each: even, and never the width of a type that it is cast to.
constexpr std::array kWorkingWidths = {64, 64, 120, 160, 256};
constexpr unsigned kNarrowestDivision = 32;

enum ModuleNumber : u8 {
  kSupport = 1,
  kDsp,
  kMaths,
  kAtomics,
  kFirstFloat,
  kFirstDivision = kFirstFloat + kFloatWidths.size(),
  kModuleCount = kFirstDivision + 1 + floorLog2(ir::kMaxIntegerBits / kNarrowestDivision),
};

std::string instantiate(std::string_view pattern,
                        std::initializer_list<std::pair<std::string_view, std::string>> meanings) {
  std::string text;
  while (!pattern.empty()) {
    const auto* found = std::ranges::find_if(
        meanings, [&](const auto& meaning) { return pattern.starts_with(meaning.first); });
    text += found != meanings.end() ? found->second : pattern.substr(0, 1);
    pattern.remove_prefix(found != meanings.end() ? found->first.size() : 1);
  }
  return text;
}

std::string floatText(unsigned position) {
  const FloatFormat format = FloatFormat::of(kFloatWidths[position]);
  const int width = kWorkingWidths[position];
  const int point = static_cast<int>(format.precision) - 1;
  return instantiate(kFloatText, {{"iN", cat('i', format.bits)},
                                  {"fN", cat('f', format.bits)},
                                  {"iW", cat('i', width)},
                                  {"$WIDTH", cat(width)},
                                  {"$TOP", cat(width - 1)},
                                  {"$SIGN", cat(format.bits - 1)},
                                  {"$POINT", cat(point)},
                                  {"$FIELD", cat(format.fieldBits())},
                                  {"$MAX", cat(format.maxField())},
                                  {"$UNBIAS", cat(-format.bias() - point)},
                                  {"$REBIAS", cat(format.bias() + width - 1)},
                                  {"$SPARE", cat(width - point - 3)}});
}

std::string mathsName(std::string_view name, unsigned bits) {
  return cat(name, bits == 32 ? "f" : bits == 80 ? "l" : bits == 128 ? "f128" : "");
}

/// Declares libgcc's routines, SPARC's for fp128, and libm. Only the names matter: a call says what it
/// passes.
std::string mathsText() {
  std::vector<std::string_view> names = {"fmod",  "fma",       "sqrt", "floor",    "ceil",
                                         "trunc", "roundeven", "rint", "nearbyint"};
  for (unsigned i = 0; i < ir::intrinsicCount(); ++i) {
    const ir::IntrinsicInfo& intrinsic = info(static_cast<ir::Intrinsic>(i));
    if ((intrinsic.traits & ir::kFromLibm) != 0) names.push_back(intrinsic.spelling);
  }
  std::string text =
#define ROUTINE(name) "declare void @__" #name "()\n"
#include "jit/library/libgcc.def"
#undef ROUTINE
      ;
  for (const std::string_view name : {"add", "sub", "mul", "div", "sqrt", "qtos", "qtod"})
    append(text, "declare void @_Q_", name, "()\ndeclare void @_Qp_", name, "()\n");
  for (const std::string_view name : names) {
    for (const unsigned bits : std::span(kFloatWidths).subspan(1))
      append(text, "declare void @", mathsName(name, bits), "()\n");
  }
  return text;
}

/// `ptr` also stands for a word without a sign. Compilers differ on how they pass 16 bytes, so those go by
/// address.
std::string atomicsText() {
  std::string text =
      "declare void @__atomic_load(ptr, ptr, ptr, i32)\n"
      "declare void @__atomic_store(ptr, ptr, ptr, i32)\n"
      "declare void @__atomic_compare_exchange(ptr, ptr, ptr, ptr, i32, i32)\n";
  std::string sized =
      "declare iN @__atomic_load_$(ptr, i32)\n"
      "declare void @__atomic_store_$(ptr, iN, i32)\n"
      "declare void @__atomic_compare_exchange_$(ptr, ptr, iN, i32, i32)\n";
  for (const char* update :
       {"exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_nand", "fetch_or", "fetch_xor"})
    append(sized, "declare iN @__atomic_", update, "_$(ptr, iN, i32)\n");
  for (const unsigned bytes : {1, 2, 4, 8})
    text += instantiate(sized, {{"iN", bytes == 8 ? "i64" : "ptr"}, {"$", cat(bytes)}});
  return text;
}

std::string textOf(unsigned number) {
  if (number >= kFirstDivision)
    return instantiate(kDivideText, {{"iN", cat('i', kNarrowestDivision << (number - kFirstDivision))}});
  if (number >= kFirstFloat) return floatText(number - kFirstFloat);
  if (number == kAtomics) return atomicsText();
  return number == kMaths ? mathsText() : std::string(number == kSupport ? kSupportText : kDspText);
}

ir::GlobalId find(unsigned number, std::string_view name) {
  const ir::GlobalId id = moduleOf(number << kModuleShift).find(name);
  return id == kNone ? kNone : id | number << kModuleShift;
}

}  // namespace

const ir::Module& moduleOf(ir::GlobalId id) {
  // Immutable once read, so all compiles share them.
  static std::array<ir::Module, kModuleCount> modules;
  static std::array<std::once_flag, kModuleCount> read;
  const unsigned number = id >> kModuleShift;
  std::call_once(read[number], [&] {
    Result<ir::Module> module = text::readModule(textOf(number), "<library>");
    if (!module) internalError(module.error().toString());
    modules[number] = *std::move(module);
  });
  return modules[number];
}

ir::GlobalId support(std::string_view name) { return find(kSupport, name); }
ir::GlobalId dsp(std::string_view name) { return find(kDsp, name); }
bool isDsp(ir::GlobalId id) { return id >> kModuleShift == kDsp; }
ir::GlobalId maths(std::string_view name, unsigned bits) { return find(kMaths, mathsName(name, bits)); }
ir::GlobalId libgcc(std::string_view name) { return find(kMaths, cat("__", name)); }

ir::GlobalId atomic(std::string_view name, unsigned bytes) {
  return find(kAtomics, cat("__atomic_", name, bytes != 0 ? cat('_', bytes) : ""));
}

ir::GlobalId softFloat(std::string_view name, unsigned bits) {
  return find(kFirstFloat + (std::ranges::find(kFloatWidths, bits) - kFloatWidths.begin()),
              cat(name, ".f", bits));
}

ir::GlobalId division(bool wantsRemainder, unsigned bits) {
  return find(kFirstDivision + floorLog2(bits / kNarrowestDivision),
              cat(wantsRemainder ? "urem.i" : "udiv.i", bits));
}

}  // namespace lockstep::library
