#pragma once

#include <forward_list>
#include <unordered_map>

#include "jit/ir/module.h"

namespace lockstep::text {

/// A module's debug information as it was written. Each node is a view of the text, such as
/// `!DILocation(line: 3, scope: !7)`, and an empty one stands for none.
struct DebugNodes {
  /// A `#dbg_declare`: the variable lies where the pointer points.
  struct Declaration {
    ir::GlobalId function;
    ir::Value pointer;
    u64 variable;
    bool isIndirect;  ///< What lies there is its address.
  };

  /// The text from the value of a field on, or nothing.
  static std::string_view field(std::string_view node, std::string_view name);
  static u64 numberIn(std::string_view node, std::string_view name);
  static std::string stringIn(std::string_view node, std::string_view name);
  std::string_view find(u64 number) const;
  std::string_view nodeIn(std::string_view node, std::string_view name) const;
  /// The members of a list, as in `!{!1, !2}`.
  std::vector<std::string_view> membersOf(std::string_view list) const;
  /// Of a node's `file`.
  std::string pathIn(std::string_view node) const;

  std::unordered_map<u64, std::string_view> nodes;
  std::vector<std::string_view> nodeOfLine;  ///< A location or a subprogram for each of `sourceLines`.
  std::vector<Declaration> declarations;
  std::forward_list<std::string> spelled;  ///< The text of the nodes, if the module is bitcode.
};

}  // namespace lockstep::text
