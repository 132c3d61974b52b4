#pragma once

#include <optional>

#include "jit/ir/attribute_set.h"

namespace lockstep::ir {

enum class Attr : u8 {
#define ATTRIBUTE(name, spelling, treatment, printing) name,
#include "jit/ir/attributes.def"
#undef ATTRIBUTE
};

/// The columns of attributes.def, which explains them.
struct AttrInfo {
  enum class Treatment : u8 { Honoured, Harmless, Refused };
  enum class Printing : u8 { Never, WithBody, Always };

  bool isQuoted() const { return spelling.starts_with('"'); }
  /// Without the quotes.
  std::string_view name() const { return isQuoted() ? spelling.substr(1, spelling.size() - 2) : spelling; }

  std::string_view spelling;
  Treatment treatment;
  Printing printing;
};

const AttrInfo& info(Attr attribute);
std::optional<Attr> findAttribute(std::string_view name, bool isQuoted);
/// As LLVM's text has it.
std::string spell(const AttributeSet::Entry& entry);
/// Whether it asks for something that Lockstep does not do.
bool isRefused(Attr attribute, std::string_view value);

/// Whether it only steers LLVM's code generator.
inline bool isHint(Attr attribute) { return info(attribute).printing == AttrInfo::Printing::WithBody; }
void makeAlwaysInline(AttributeSet& attributes);

/// Whether "target-features" turns the feature on, or off. Empty if it does not say.
std::optional<bool> targetFeature(const AttributeSet& attributes, std::string_view feature);
/// The first feature in a list like that of "target-features" which changes the ABI or hardens the code, as
/// Lockstep does not. Empty if there is none.
std::string_view refusedFeature(std::string_view list);
/// Written for an x86 processor without FMA. `fmuladd` then rounds twice, as in the author's own build.
bool lacksFma(const AttributeSet& attributes);
/// Denormal singles may count as zero.
bool flushesDenormals(const AttributeSet& attributes);
/// Denormals of any width may, as denormal-fp-math allows.
bool mayFlushDenormals(const AttributeSet& attributes);
bool keepsFramePointer(const AttributeSet& attributes, bool hasCalls);
/// The most that the stack may grow without being touched. 0 if the function asks for no probes.
u64 probeInterval(const AttributeSet& attributes);
/// The value of an attribute or module flag.
u64 numberIn(std::string_view value, u64 otherwise);
/// Whether the function's calls of this library routine must stay calls.
bool disablesBuiltin(const AttributeSet& attributes, std::string_view routine);

}  // namespace lockstep::ir
