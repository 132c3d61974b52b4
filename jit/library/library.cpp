#include "jit/library/library.h"

#include <mutex>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"

namespace lockstep::library {
namespace {

constexpr std::string_view kSupportText =
#include "jit/library/support.ll.inc"
    ;
constexpr std::string_view kDspText =
#include "jit/library/dsp.ll.inc"
    ;
constexpr std::string_view kDivideText =
#include "jit/library/divide.ll.inc"
    ;

constexpr unsigned kSupport = 1;
constexpr unsigned kDsp = 2;
constexpr unsigned kFirstDivision = 3;
constexpr unsigned kNarrowestDivision = 32;
constexpr unsigned kModuleCount = kFirstDivision + 1 + floorLog2(ir::kMaxIntegerBits / kNarrowestDivision);

std::string textOf(unsigned number) {
  if (number < kFirstDivision) return std::string(number == kSupport ? kSupportText : kDspText);
  const std::string width = cat('i', kNarrowestDivision << (number - kFirstDivision));
  std::string text(kDivideText);
  for (std::size_t at = 0; (at = text.find("iN", at)) != std::string::npos;) text.replace(at, 2, width);
  return text;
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

ir::GlobalId division(bool wantsRemainder, unsigned bits) {
  return find(kFirstDivision + floorLog2(bits / kNarrowestDivision),
              cat(wantsRemainder ? "urem.i" : "udiv.i", bits));
}

}  // namespace lockstep::library
