#include "sim/device/debug_reader.h"

#include <algorithm>
#include <charconv>

#include "jit/support/strings.h"
#include "jit/text/line_reader.h"
#include "sim/device/source_names.h"
#include "sim/values/leaves.h"

namespace lockstep::sim::device {
namespace {

using text::DebugNodes;
using wave::DebugInfo;
using Node = std::string_view;
using Kind = DebugInfo::Type::Kind;

/// Nodes may form a cycle.
constexpr unsigned kMaxDepth = 256;

bool has(Node node, std::string_view name, std::string_view value) {
  return DebugNodes::field(node, name).starts_with(value);
}

bool hasFlag(Node node, std::string_view flag) {
  const std::string_view flags = DebugNodes::field(node, "flags");
  return flags.substr(0, flags.find(',')).find(flag) != std::string_view::npos;
}

u64 valueIn(Node constant) {
  const std::string_view digits = DebugNodes::field(constant, "value");
  const bool isNegative = digits.starts_with('-');
  u64 value = 0;
  std::from_chars(digits.begin() + (isNegative ? 1 : 0), digits.end(), value);
  return isNegative ? -value : value;
}

class Reader {
 public:
  Reader(const DebugNodes& nodes, ir::Module& module) : nodes_(nodes), module_(module) {}

  void readLocations() {
    info.locations.resize(nodes_.nodeOfLine.size());
    for (u32 i = 1; i < nodes_.nodeOfLine.size(); ++i) {
      const DebugInfo::Location location = read(nodes_.nodeOfLine[i], 0);
      info.locations[i] = location;
    }
  }

  void readVariables(std::vector<DeclaredVariable>& declared) {
    for (const DebugNodes::Declaration& it : nodes_.declarations) {
      const ir::Function& function = module_.functionOf(it.function);
      const Node node = nodes_.find(it.variable);
      if (function.location == 0 || !function.hasBody() || DebugNodes::stringIn(node, "name").empty())
        continue;
      declared.push_back({it.function, it.pointer, addVariable(node)});
      info.variables.back().isIndirect = it.isIndirect;
    }
    // The order of a hash table would change from run to run.
    std::vector<Node> statics;
    for (const auto& [number, node] : nodes_.nodes) {
      if (node.starts_with("!DIGlobalVariableExpression(")) statics.push_back(node);
    }
    std::ranges::sort(statics, {}, &Node::data);
    for (const Node node : statics) addStatic(node);
    for (const ir::Global& global : module_.globals) {
      if (!global.defined && global.addressSpace == values::kLocalSpace) addDynamicArray(global);
    }
  }

  DebugInfo info;

 private:
  u32 fileOf(Node scope) {
    const auto [entry, isNew] = files_.try_emplace(nodes_.nodeIn(scope, "file").data());
    if (!isNew) return entry->second;
    std::vector<std::string>& files = module_.sourceFiles;
    const std::string path = nodes_.pathIn(scope);
    entry->second = std::find(files.begin() + 1, files.end(), path) - files.begin();
    if (entry->second == files.size()) files.push_back(path);
    return entry->second;
  }

  u32 scopeOf(Node node, unsigned depth) {
    const bool isFunction = node.starts_with("!DISubprogram");
    if ((!isFunction && !node.starts_with("!DILexicalBlock")) || depth == kMaxDepth) return kNone;
    if (const auto known = scopes_.find(node.data()); known != scopes_.end()) return known->second;
    const u32 parent = isFunction ? kNone : scopeOf(nodes_.nodeIn(node, "scope"), depth + 1);
    info.scopes.push_back(
        {parent == kNone ? DebugNodes::stringIn(node, "name") : info.scopes[parent].function, parent});
    return scopes_[node.data()] = info.scopes.size() - 1;
  }

  /// A location, or a subprogram for the start of its function.
  DebugInfo::Location read(Node node, unsigned depth) {
    const bool isStart = node.starts_with("!DISubprogram");
    const Node scope = isStart ? node : nodes_.nodeIn(node, "scope");
    const u32 bodyLine = DebugNodes::numberIn(node, "scopeLine");
    DebugInfo::Location location{
        fileOf(scope), bodyLine != 0 ? bodyLine : static_cast<u32>(DebugNodes::numberIn(node, "line")),
        static_cast<u32>(DebugNodes::numberIn(node, "column")), scopeOf(scope, 0)};
    const Node call = nodes_.nodeIn(node, "inlinedAt");
    if (call.empty() || depth == kMaxDepth) return location;
    // A caller is added only once it has been read, so that no chain is a cycle.
    if (const auto known = callers_.find(call.data()); known != callers_.end()) {
      location.caller = known->second;
    } else {
      info.locations.push_back(read(call, depth + 1));
      location.caller = callers_[call.data()] = info.locations.size() - 1;
    }
    return location;
  }

  u32 addVariable(Node node) {
    info.variables.push_back({.name = DebugNodes::stringIn(node, "name"),
                              .type = typeOf(nodes_.nodeIn(node, "type"), 0),
                              .line = static_cast<u32>(DebugNodes::numberIn(node, "line")),
                              .argument = static_cast<u32>(DebugNodes::numberIn(node, "arg"))});
    const u32 scope = scopeOf(nodes_.nodeIn(node, "scope"), 0);
    return (scope == kNone ? info.globals : info.scopes[scope].variables)
        .emplace_back(info.variables.size() - 1);
  }

  void addStatic(Node expression) {
    const Node node = nodes_.nodeIn(expression, "var");
    if (DebugNodes::stringIn(node, "name").empty() || text::isSystemHeader(nodes_.pathIn(node))) return;
    DebugInfo::Variable& variable = info.variables[addVariable(node)];
    constexpr std::string_view kConstant = "!DIExpression(DW_OP_constu, ";
    const std::string_view steps = DebugNodes::field(expression, "expr");
    // An address space is given by a constant too.
    const bool isConstant =
        steps.starts_with(kConstant) && steps.substr(0, steps.find(')')).ends_with("DW_OP_stack_value");
    variable.home = isConstant ? DebugInfo::Variable::Home::Constant : DebugInfo::Variable::Home::Static;
    if (isConstant) std::from_chars(steps.begin() + kConstant.size(), steps.end(), variable.value);
  }

  /// Debug information leaves out `extern __shared__`, so its type is the IR's.
  void addDynamicArray(const ir::Global& global) {
    if (global.valueType.kind() != ir::Type::Kind::Array) return;
    const ir::Type element = module_.types[global.valueType].member(0);
    if (element.isAggregate() || element.isVector() || element.isPointer()) return;
    const std::string name = element.isInt()       ? cat("int", element.bits(), "_t")
                             : element == ir::kF64 ? "double"
                                                   : "float";
    info.types.push_back({element.isInt() ? Kind::Signed : Kind::Float, name, element.bits() / 8U});
    info.types.push_back(arrayOf(info.types.size() - 1, {}));
    info.globals.push_back(info.variables.size());
    info.variables.push_back({.name = demangled(global.name),
                              .type = static_cast<u32>(info.types.size() - 1),
                              .home = DebugInfo::Variable::Home::Static});
  }

  /// `ranges` has the counts, from the outermost.
  DebugInfo::Type arrayOf(u32 element, std::span<const Node> ranges) {
    if (ranges.size() > 1) {
      info.types.push_back(arrayOf(element, ranges.subspan(1)));
      element = info.types.size() - 1;
    }
    const u64 count = ranges.empty() ? 0 : DebugNodes::numberIn(ranges[0], "count");
    return {Kind::Array, "", element == kNone ? 0 : count * info.types[element].size, element, count};
  }

  void addMembers(DebugInfo::Type& type, Node node, unsigned depth) {
    for (const Node member : nodes_.membersOf(nodes_.nodeIn(node, "elements"))) {
      if ((!has(member, "tag", "DW_TAG_member") && !has(member, "tag", "DW_TAG_inheritance")) ||
          hasFlag(member, "DIFlagStaticMember"))
        continue;
      type.members.push_back(
          {DebugNodes::stringIn(member, "name"), typeOf(nodes_.nodeIn(member, "baseType"), depth),
           DebugNodes::numberIn(member, "offset"),
           static_cast<u32>(hasFlag(member, "DIFlagBitField") ? DebugNodes::numberIn(member, "size") : 0)});
    }
  }

  u32 typeOf(Node node, unsigned depth) {
    if (node.empty() || ++depth == kMaxDepth) return kNone;
    if (const auto known = types_.find(node.data()); known != types_.end()) return known->second;
    const auto is = [&](std::string_view tag) { return has(node, "tag", cat("DW_TAG_", tag, "_type")); };
    const Node base = nodes_.nodeIn(node, "baseType");
    const bool isPointer = is("pointer") || is("reference") || is("rvalue_reference");
    // Qualifiers and typedefs are what they stand for.
    if (node.starts_with("!DIDerivedType") && !isPointer) {
      const u32 meant = typeOf(base, depth);
      if (meant != kNone && info.types[meant].name.empty() && has(node, "tag", "DW_TAG_typedef"))
        info.types[meant].name = DebugNodes::stringIn(node, "name");
      return meant;
    }
    DebugInfo::Type type{.name = DebugNodes::stringIn(node, "name"),
                         .size = DebugNodes::numberIn(node, "size") / 8};
    const u32 index = types_[node.data()] = info.types.size();
    info.types.push_back(type);
    if (isPointer) {
      type.kind = Kind::Pointer;
      type.isReference = !is("pointer");
      type.element = typeOf(base, depth);
      type.dwarfSpace = DebugNodes::numberIn(node, "dwarfAddressSpace");
    } else if (is("array")) {
      const u64 size = type.size;
      type = arrayOf(typeOf(base, depth), nodes_.membersOf(nodes_.nodeIn(node, "elements")));
      type.size = size;
      if (hasFlag(node, "DIFlagVector")) type.kind = Kind::Vector;
    } else if (is("structure") || is("class") || is("union")) {
      type.kind = Kind::Struct;
      addMembers(type, node, depth);
    } else if (is("enumeration")) {
      const u32 underlying = typeOf(base, depth);
      type.kind = underlying == kNone ? Kind::Signed : info.types[underlying].kind;
      for (const Node constant : nodes_.membersOf(nodes_.nodeIn(node, "elements")))
        type.constants.emplace_back(DebugNodes::stringIn(constant, "name"), valueIn(constant));
    } else {
      type.kind = has(node, "encoding", "DW_ATE_float")    ? Kind::Float
                  : has(node, "encoding", "DW_ATE_signed") ? Kind::Signed
                                                           : Kind::Unsigned;
      if (has(node, "encoding", "DW_ATE_boolean")) type.constants = {{"false", 0}, {"true", 1}};
    }
    info.types[index] = std::move(type);
    return index;
  }

  const DebugNodes& nodes_;
  ir::Module& module_;
  // By the text of their nodes.
  std::unordered_map<const char*, u32> files_, scopes_, callers_, types_;
};

}  // namespace

DebugInfo readDebugInfo(const DebugNodes& nodes, ir::Module& module,
                        std::vector<DeclaredVariable>* declared) {
  Reader reader(nodes, module);
  reader.readLocations();
  if (declared) reader.readVariables(*declared);
  return std::move(reader.info);
}

}  // namespace lockstep::sim::device
