// helpers.ll says what each helper computes, on plain types. This file adds how llc passes those types to it.
#include "sim/toolchains/llc/helpers.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/cpu/guest/library.h"
#include "sim/cpu/guest/request.h"
#include "sim/toolchains/llc/templates.h"

namespace lockstep::llc {
namespace {

constexpr std::string_view kTemplates =
#include "sim/toolchains/llc/helpers.ll.inc"
    ;

using Carrier = std::pair<std::string_view, std::string_view>;
constexpr Carrier kFloatBits[] = {
    {"half", "i16"}, {"float", "i32"}, {"double", "i64"}, {"x86_fp80", "i80"}, {"fp128", "i128"}};

/// A template's instance, in parts.
struct Routine {
  explicit Routine(std::string_view text)
      : result(between(text, "define ", " @")),
        name(between(text, "@", "(")),
        params(split(between(text, "(", ")"), ", ")),
        body(between(text, "{\n", "  ret ")) {}

  std::string_view result;
  std::string_view name;
  std::vector<std::string_view> params;  ///< Such as `i32 %a`.
  std::string_view body;
};

std::string_view typeOf(std::string_view param) { return param.substr(0, param.find(' ')); }

std::string define(std::string_view result, const Routine& routine, std::string_view params,
                   std::string_view start, std::string_view end) {
  const std::string_view extension = result == "i32" && routine.result == "i32" ? "signext "
                                     : result == "i1" || result == "i16"        ? "zeroext "
                                                                                : "";
  return cat("define ", extension, result, " @", kHelperPrefix, routine.name, '(', params, ") {\n", start,
             routine.body, end, "\n}\n");
}

/// SPARC's ABI passes a quad by its address. It comes back through the first argument, which on V8 is an
/// sret.
std::string passQuadsByAddress(const Routine& routine, bool is64Bit) {
  const bool givesQuad = routine.result == "fp128";
  std::string params = !givesQuad ? "" : is64Bit ? "ptr %out" : "ptr sret(fp128) %out";
  std::string loads;
  for (const std::string_view param : routine.params) {
    const bool isQuad = typeOf(param) == "fp128";
    append(params, params.empty() ? "" : ", ", isQuad ? cat("ptr %at.", param.back()) : param);
    if (isQuad) append(loads, '%', param.back(), " = load fp128, ptr %at.", param.back(), ", align 8\n");
  }
  return givesQuad ? define("void", routine, params, loads, "store fp128 %r, ptr %out, align 8\nret void")
                   : define(routine.result, routine, params, loads, cat("ret ", routine.result, " %r"));
}

std::string slot(u64 address) { return cat("ptr inttoptr (i32 ", address, " to ptr), align 16\n"); }

/// A body that has the host compute the routine.
std::string requestFor(const Routine& routine) {
  std::string body =
      cat("store volatile ptr @", kHostedPrefix, routine.name, ", ", slot(sim::guest::kRequestNumber));
  for (std::size_t i = 0; i < routine.params.size(); ++i)
    append(body, "store volatile ", routine.params[i], ", ", slot(sim::guest::slotAddress(i + 1)));
  append(body, "call void @", sim::guest::kHostSymbol, "()\n");
  if (routine.result != "void")
    append(body, "%r = load volatile ", routine.result, ", ", slot(sim::guest::slotAddress(0)));
  return body;
}

unsigned bytesOf(std::string_view type) {
  const auto* bits = std::ranges::find(kFloatBits, type, &Carrier::first);
  if (bits != std::end(kFloatBits)) type = bits->second;
  return type[0] == 'i' ? divideUp(std::stoul(std::string(type.substr(1))), 8) : 0;
}

std::optional<std::string> instantiate(std::string_view name, const targets::TargetSpec& target) {
  static const Templates templates(kTemplates);
  const unsigned word = target.dataLayout().pointerBits();
  return templates.define(
      name, {{"abi.word", cat('i', word)}, {"abi.long_double", target.hasLongDouble ? "x86_fp80" : "fp128"}});
}

std::string passInRegisters(const Routine& routine, const targets::TargetSpec& target, HelperAbi abi) {
  // x86 passes a half as a float from version 15. AArch64 and RISC-V do, but for GNU's routines.
  const bool passesHalves = target.family == targets::Family::X86
                                ? abi.version >= 15
                                : target.isForeignCpu() && target.family != targets::Family::Mips &&
                                      !routine.name.starts_with("__gnu");
  const bool startsPairsInEvenRegisters = target.has(targets::kSparc64) && abi.version >= 22;
  const auto carrierOf = [&](std::string_view type) {
    const auto* bits = std::ranges::find(kFloatBits, type, &Carrier::first);
    const bool isSoft = abi.hasSoftFloat || (type == "half" && !passesHalves);
    return isSoft && bits != std::end(kFloatBits) ? bits->second : type;
  };
  std::string params;
  std::string casts;
  for (const std::string_view param : routine.params) {
    const std::string_view type = typeOf(param);
    const std::string_view carrier = carrierOf(type);
    if (startsPairsInEvenRegisters && carrier == "i128" && params == "ptr %a") params += ", i64 %padding";
    append(params, params.empty() ? "" : ", ", carrier, carrier == type ? " %" : " %bits.", param.back());
    if (carrier != type)
      append(casts, '%', param.back(), " = bitcast ", carrier, " %bits.", param.back(), " to ", type, '\n');
  }
  const std::string_view carrier = carrierOf(routine.result);
  const std::string end = carrier == "void"           ? "ret void"
                          : carrier == routine.result ? cat("ret ", carrier, " %r")
                                                      : cat("%bits = bitcast ", routine.result, " %r to ",
                                                            carrier, "\nret ", carrier, " %bits");
  return define(carrier, routine, params, casts, end);
}

}  // namespace

std::optional<std::string> helperText(std::string_view name, const targets::TargetSpec& target,
                                      HelperAbi abi) {
  if (target.isGpu()) return std::nullopt;
  const std::optional<std::string> text = instantiate(name, target);
  if (!text) return std::nullopt;
  Routine routine(*text);
  if (name.starts_with("_Q")) return passQuadsByAddress(routine, target.has(targets::kSparc64));
  if (!target.isForeignCpu()) return passInRegisters(routine, target, abi);
  // The host would read through the pointer in its own byte order.
  if (target.isBigEndian() && std::ranges::count(routine.params, "ptr", typeOf) != 0) return std::nullopt;
  const std::string request = requestFor(routine);
  routine.body = request;
  return cat('@', kHostedPrefix, name, " = external global i8\n", passInRegisters(routine, target, abi));
}

std::string_view foreignPrelude() {
  return
#include "sim/toolchains/llc/memory.ll.inc"
      ;
}

std::optional<HostedHelper> hostedHelper(std::string_view name, const targets::TargetSpec& target) {
  const std::optional<std::string> text = instantiate(name, target);
  if (!text) return std::nullopt;
  const Routine routine(*text);
  HostedHelper helper{"define void @run(ptr %slots) {\n", {bytesOf(routine.result)}};
  for (const std::string_view param : routine.params) {
    append(helper.text, "%slot.", param.back(), " = getelementptr i8, ptr %slots, i32 ",
           HostedHelper::kSlotBytes * helper.bytes.size(), "\n%", param.back(), " = load ", typeOf(param),
           ", ptr %slot.", param.back(), '\n');
    helper.bytes.push_back(bytesOf(typeOf(param)));
  }
  append(helper.text, routine.body,
         routine.result == "void" ? "" : cat("store ", routine.result, " %r, ptr %slots\n"), "ret void\n}\n");
  return helper;
}

}  // namespace lockstep::llc
