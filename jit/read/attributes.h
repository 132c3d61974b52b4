#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "jit/ir/module.h"

namespace lockstep::read {

inline constexpr unsigned kMaxAlignLog2 = 32;
inline constexpr u16 kAllFloatClasses = 1023;

/// Those of a function, a call, a variable or a group.
struct FunctionAttributes {
  /// The value is as text has it, with its escapes.
  void add(std::string_view name, bool isQuoted, std::string_view value);

  ir::AttributeSet set;
  std::string refusal;  ///< The first that makes a definition unsupported.
  u8 alignLog2 = ir::kNaturalAlign;
};

/// Empty if a function may name this garbage collector.
std::string refusalOfCollector(std::string_view name);

/// The flags that a call gets from these attributes of its own or of its callee.
u16 callFlagsOf(const ir::AttributeSet& attributes);

/// Gathers those of a parameter, an argument or a result.
struct ValueAttributes {
  void addDereferenceable(u64 bytes, bool orNull);
  bool hasDetail() const {
    return !detail.pointee.isVoid() || detail.dereferenceable != 0 || detail.excludedClasses != 0 ||
           !detail.ranges.empty();
  }

  ir::Attributes attributes;
  ir::AttributeDetail detail;
};

/// Why a value's attribute of this name makes a definition unsupported. Empty if it does not.
std::string refusalOfValueAttribute(std::string_view name);

/// Fills a module's `attributeDetails`.
class AttributeDetails {
 public:
  explicit AttributeDetails(ir::Module& module) : module_(module) {}

  /// An `Attributes::detail`. One with ranges is always new.
  u32 intern(ir::AttributeDetail detail);

 private:
  ir::Module& module_;
  std::map<std::tuple<ir::Type, u64, u16>, u32> known_;
};

/// The convention that has this number in LLVM, if Lockstep has it.
std::optional<ir::CallConv> findCallConv(u64 number);
std::string refusalOfCallConv(u64 number);

}  // namespace lockstep::read
