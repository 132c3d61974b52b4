#include "jit/bitcode/debug_info.h"

#include <algorithm>

#include "jit/text/spelling.h"

namespace lockstep::bitcode {
namespace {

enum class Form : u8 {
  Number,
  NumberPlusOne,
  Size,  ///< A number. Since LLVM 21 a node that holds one, if the record's first operand says so.
  Constant,
  String,
  Node,
  Expression,
  Tag,
  Encoding,
  Flags,
};

struct Field {
  std::string_view name;
  u8 position;
  Form form;
};

struct Layout {
  MetadataCode code;
  std::string_view name;
  std::span<const Field> fields;
  bool hasLines = false;
  u8 sizeIsNodeBit = 0;
};

using enum Form;
constexpr Field kFileFields[] = {{"filename", 1, String}, {"directory", 2, String}};
constexpr Field kSubprogramFields[] = {
    {"name", 2, String}, {"file", 4, Node}, {"line", 5, Number}, {"scopeLine", 7, Number}};
constexpr Field kBlockFields[] = {{"scope", 1, Node}, {"file", 2, Node}};
constexpr Field kSubrangeFields[] = {{"count", 1, Constant}};
constexpr Field kBasicFields[] = {{"name", 2, String}, {"size", 3, Size}, {"encoding", 5, Encoding}};
constexpr Field kDerivedFields[] = {{"tag", 1, Tag},
                                    {"name", 2, String},
                                    {"baseType", 6, Node},
                                    {"size", 7, Size},
                                    {"offset", 9, Size},
                                    {"flags", 10, Flags},
                                    {"dwarfAddressSpace", 12, NumberPlusOne}};
constexpr Field kCompositeFields[] = {{"tag", 1, Tag},   {"name", 2, String},  {"baseType", 6, Node},
                                      {"size", 7, Size}, {"flags", 10, Flags}, {"elements", 11, Node}};
constexpr Field kGlobalFields[] = {
    {"scope", 1, Node}, {"name", 2, String}, {"file", 4, Node}, {"line", 5, Number}, {"type", 6, Node}};
constexpr Field kLocalFields[] = {
    {"scope", 1, Node}, {"name", 2, String}, {"line", 4, Number}, {"type", 5, Node}, {"arg", 6, Number}};
constexpr Field kGlobalExpressionFields[] = {{"var", 1, Node}, {"expr", 2, Expression}};

constexpr Layout kLayouts[] = {
    {kFile, "File", kFileFields, true},
    {kSubprogram, "Subprogram", kSubprogramFields, true},
    {kLexicalBlock, "LexicalBlock", kBlockFields, true},
    {kLexicalBlockFile, "LexicalBlockFile", kBlockFields, true},
    {kSubrange, "Subrange", kSubrangeFields},
    {kBasicType, "BasicType", kBasicFields, false, 2},
    {kDerivedType, "DerivedType", kDerivedFields, false, 2},
    {kCompositeType, "CompositeType", kCompositeFields, false, 4},
    {kGlobalVariable, "GlobalVariable", kGlobalFields},
    {kLocalVariable, "LocalVariable", kLocalFields},
    {kGlobalVariableExpression, "GlobalVariableExpression", kGlobalExpressionFields}};

using Name = std::pair<u64, std::string_view>;
constexpr Name kTags[] = {
    {0x01, "array_type"},   {0x02, "class_type"},     {0x04, "enumeration_type"},     {0x0d, "member"},
    {0x0f, "pointer_type"}, {0x10, "reference_type"}, {0x13, "structure_type"},       {0x16, "typedef"},
    {0x17, "union_type"},   {0x1c, "inheritance"},    {0x42, "rvalue_reference_type"}};
constexpr Name kEncodings[] = {
    {2, "boolean"}, {4, "float"}, {5, "signed"}, {6, "signed_char"}, {13, "signed_fixed"}};
constexpr Name kFlags[] = {{1 << 11, "Vector"}, {1 << 12, "StaticMember"}, {1 << 19, "BitField"}};

enum : u16 {
  kOpDeref = 0x06,
  kOpConstant = 0x10,
  kOpSignedConstant = 0x11,
  kOpPlus = 0x22,
  kOpPlusConstant = 0x23,
  kOpDerefSize = 0x94,
  kOpStackValue = 0x9f,
  kFirstLlvmOp = 0x1000,
};

std::string_view nameIn(std::span<const Name> names, u64 number) {
  const auto found = std::ranges::find(names, number, &Name::first);
  return found != names.end() ? found->second : "other";
}

std::span<const u64> stepsOf(const Record& expression) {
  return expression.code == kExpression && expression.hasMore() ? expression.rest().subspan(1)
                                                                : std::span<const u64>();
}

}  // namespace

void DebugInfo::spellLocation(std::string& out, const Location& location) const {
  append(out, "!DILocation(line: ", location[0], ", column: ", location[1]);
  if (location[2] != 0) append(out, ", scope: !", numberOf(location[2] - 1));
  if (location[3] != 0) append(out, ", inlinedAt: !", numberOf(location[3] - 1));
  out += ')';
}

void DebugInfo::spell(std::string& out, Record node) const {
  const std::span<const u64> operands = node.rest();
  const auto at = [&](std::size_t position) { return position < operands.size() ? operands[position] : 0; };
  if (node.code == kLocation) {
    return spellLocation(out, {static_cast<u32>(at(1)), static_cast<u32>(at(2)), static_cast<u32>(at(3) + 1),
                               static_cast<u32>(at(4))});
  }
  const Layout* layout = std::ranges::find(kLayouts, node.code, &Layout::code);
  const bool isKnown = layout != std::end(kLayouts);
  if (node.code <= kValue || (!keepsVariables() && (!isKnown || !layout->hasLines))) return;
  if (node.code == kTuple || node.code == kDistinctTuple) {
    out += "!{";
    for (const u64 entry : operands) {
      if (entry != 0) append(out, '!', numberOf(entry - 1), ',');
    }
    out += '}';
    return;
  }
  if (node.code == kEnumerator) {
    // Its value is in words of 64 bits, after the width and the name.
    const i64 value = signExtend(decodeSigned(at(3)), (at(0) & 2) != 0 ? 64 : std::clamp<u64>(at(1), 1, 64));
    return append(out, "!DIEnumerator(name: ", text::quote(metadata_.stringOf(at(2) - 1)), ", value: ", value,
                  ')');
  }
  if (!isKnown) return append(out, "!DINode()");

  append(out, "!DI", layout->name, '(');
  for (const auto& [name, position, form] : layout->fields) {
    const u64 operand = at(position);
    if (operand == 0) continue;
    append(out, name, ": ");
    const auto constant = [&] { return metadata_.integerOf(operand - 1).value_or(0); };
    switch (form) {
      case Number: append(out, operand); break;
      case NumberPlusOne: append(out, operand - 1); break;
      case Size:
        append(out, (at(0) & layout->sizeIsNodeBit) != 0 ? constant() : static_cast<i64>(operand));
        break;
      case Constant: append(out, constant()); break;
      case String: out += text::quote(metadata_.stringOf(operand - 1)); break;
      case Node: append(out, '!', numberOf(operand - 1)); break;
      case Tag: append(out, "DW_TAG_", nameIn(kTags, operand)); break;
      case Encoding: append(out, "DW_ATE_", nameIn(kEncodings, operand)); break;
      case Flags:
        for (const auto& [bit, flag] : kFlags) {
          if ((operand & bit) != 0) append(out, "DIFlag", flag, ' ');
        }
        break;
      case Expression: {
        const std::span<const u64> steps = stepsOf(metadata_.node(operand - 1));
        const bool isConstant = steps.size() >= 3 && steps[0] == kOpConstant && steps.back() == kOpStackValue;
        append(out, "!DIExpression(",
               isConstant ? cat("DW_OP_constu, ", steps[1], ", DW_OP_stack_value") : "", ')');
        break;
      }
    }
    out += ", ";
  }
  out += ')';
}

void DebugInfo::spellNodes(u32 first) {
  std::string text;
  std::vector<std::size_t> ends;
  for (u32 number = first; number < metadata_.size(); ++number) {
    const Record node = metadata_.node(number);
    const std::size_t start = text.size();
    spell(text, node);
    stream_.spendBytes(text.size() - start, node.place);
    ends.push_back(text.size());
  }
  const std::string_view kept = lines_.keep(std::move(text));
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    if (end != start) lines_.noteNode(numberOf(first), kept.substr(start, end - start));
    start = end;
    ++first;
  }
}

u32 DebugInfo::enterFunction(u64 subprogram) {
  ++turn_;
  locations_.clear();
  spellNodes(metadata_.moduleSize());
  return lines_.enterFunction(subprogram < metadata_.size() ? numberOf(subprogram) : text::kNoNumber, nullptr,
                              0);
}

u32 DebugInfo::locate(const Location& location) {
  if (location[2] == 0) return 0;
  const auto [entry, isNew] = locations_.try_emplace(location);
  if (!isNew) return entry->second;
  // An instruction's location is no node, so it gets a number after them.
  const u64 number = numberOf(metadata_.size() + locations_.size());
  std::string text;
  spellLocation(text, location);
  lines_.noteNode(number, lines_.keep(std::move(text)));
  return entry->second = lines_.locate(number, nullptr);
}

/// It is kept if its variable is the whole of what the pointer points to.
void DebugInfo::declare(ir::GlobalId function, ir::Value pointer, u64 variable, u64 expression) {
  const Record node = metadata_.node(expression);
  const std::span<const u64> steps = stepsOf(node);
  stream_.spendBytes(steps.size(), node.place);
  bool isIndirect = false;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] == kOpPlus || steps[i] == kOpPlusConstant || steps[i] >= kFirstLlvmOp) return;
    isIndirect |= steps[i] == kOpDeref || steps[i] == kOpDerefSize;
    if (steps[i] == kOpConstant || steps[i] == kOpSignedConstant || steps[i] == kOpDerefSize) ++i;
  }
  lines_.declare({function, pointer, numberOf(variable), isIndirect});
}

}  // namespace lockstep::bitcode
