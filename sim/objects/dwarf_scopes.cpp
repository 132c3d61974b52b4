// A variable has a value here if it is a constant, lies in the frame of a function for as long as that runs,
// or is in whole registers. Expressions that compute a value are not followed.
#include "sim/objects/dwarf_scopes.h"

#include <dwarf.h>

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>

namespace lockstep::sim::objects {
namespace {

using wave::DebugInfo;
using Kind = DebugInfo::Type::Kind;
using Home = DebugInfo::Variable::Home;

constexpr unsigned kMaxNesting = 256;

using Word = DebugInfo::Variable::Word;

/// By its number in DWARF, where vector registers have one for each size of wave.
std::optional<Word> registerNumbered(u64 number) {
  constexpr struct {
    u32 first;
    u32 count;
    Word word;
  } kRuns[] = {{32, 64, {Word::Kind::Scalar, 0}},
               {1088, 42, {Word::Kind::Scalar, 64}},
               {1536, 256, {Word::Kind::Vector, 0}},
               {2560, 256, {Word::Kind::Vector, 0}}};
  for (const auto& [first, count, word] : kRuns) {
    if (number - first < count) return Word{word.kind, static_cast<u32>(word.value + number - first)};
  }
  return std::nullopt;
}

/// Empty unless each piece is a register or a constant.
std::vector<Word> wordsOf(std::span<const Dwarf_Op> steps) {
  std::vector<Word> words;
  const auto take = [&](std::initializer_list<u8> atoms) {
    const bool matches = steps.size() >= atoms.size() &&
                         std::ranges::equal(steps.first(atoms.size()), atoms, {}, &Dwarf_Op::atom);
    if (matches) steps = steps.subspan(atoms.size());
    return matches;
  };
  while (!steps.empty()) {
    const Dwarf_Op first = steps[0];
    const bool isSmall = first.atom >= DW_OP_lit0 && first.atom <= DW_OP_lit31;
    const std::optional<Word> held = registerNumbered(first.number);
    // LLVM leaves OpenCL's address space on a variable that it has moved from memory to a register.
    if (held && (take({DW_OP_regx}) || (first.number2 == 0 && held->kind == Word::Kind::Vector &&
                                        take({DW_OP_bregx, DW_OP_lit1, DW_OP_swap, DW_OP_xderef})))) {
      words.push_back(*held);
    } else if ((isSmall || first.atom == DW_OP_constu || first.atom == DW_OP_consts) &&
               take({first.atom, DW_OP_stack_value})) {
      words.push_back(
          {Word::Kind::Constant, static_cast<u32>(isSmall ? first.atom - DW_OP_lit0 : first.number)});
    } else {
      return {};
    }
    if (!steps.empty() && (steps[0].number != 4 || !take({DW_OP_piece}))) return {};
  }
  return words;
}

std::vector<DebugInfo::Variable::Stay> staysOf(Dwarf_Die& variable, u64 text) {
  std::vector<DebugInfo::Variable::Stay> stays;
  Dwarf_Attribute attribute;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&variable, DW_AT_location, &attribute) == nullptr) return stays;
  for (ptrdiff_t next = 0;
       (next = dwarf_getlocations(&attribute, next, &base, &start, &end, &steps, &count)) > 0;)
    stays.push_back({std::max(start, text) - text, end - text, wordsOf({steps, count})});
  return stays;
}

u64 numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number);
  return number;
}

std::string nameOf(Dwarf_Die& entry) {
  const char* name = dwarf_diename(&entry);
  return name ? name : "";
}

u32 frameRegisterOf(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  const bool isKnown =
      dwarf_getlocation(dwarf_attr(&function, DW_AT_frame_base, &attribute), &steps, &count) == 0;
  const std::vector<Word> words = isKnown ? wordsOf({steps, count}) : std::vector<Word>();
  return words.size() == 1 && words[0].kind == Word::Kind::Scalar ? words[0].value : kNone;
}

template <class Visit>
void forEachChild(Dwarf_Die parent, Visit visit) {
  Dwarf_Die entry;
  for (int status = dwarf_child(&parent, &entry); status == 0; status = dwarf_siblingof(&entry, &entry))
    visit(entry);
}

class ScopeReader {
 public:
  ScopeReader(Dwarf_Die unit, const std::function<u32(const char*)>& fileNamed, DebugInfo& info)
      : unit_(unit), fileNamed_(fileNamed), info_(info) {}

  void read(u64 text) {
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&unit_, &rows, &count) != 0 || dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0)
      return;
    text_ = text;
    walk(unit_, {}, 0);
    for (std::size_t i = 0; i + 1 < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(rows, i);
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      int line = 0;
      int column = 0;
      bool isEnd = false;
      dwarf_lineaddr(row, &start);
      dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end);
      dwarf_lineno(row, &line);
      dwarf_linecol(row, &column);
      dwarf_lineendsequence(row, &isEnd);
      if (isEnd || line == 0) info_.locationFrom.try_emplace(start - text, kNone);
      // One row may cover the code of several calls.
      for (u64 address = start; !isEnd && line != 0 && address < end;) {
        const Context context = contextAt(address);
        info_.locationFrom[address - text] = info_.locations.size();
        info_.locations.push_back({fileNamed_(dwarf_linesrc(row, nullptr, nullptr)), static_cast<u32>(line),
                                   static_cast<u32>(column), context.scope, context.caller});
        const auto next = contexts_.upper_bound(address);
        address = next == contexts_.end() ? end : next->first;
      }
    }
  }

 private:
  struct Context {
    u32 scope = kNone;
    u32 caller = kNone;
  };

  Context contextAt(u64 address) const {
    const auto after = contexts_.upper_bound(address);
    return after == contexts_.begin() ? Context() : std::prev(after)->second;
  }

  /// False if the entry has no code.
  bool paint(Dwarf_Die& entry, Context context) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    bool hasCode = false;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      if (start >= end) continue;
      const Context after = contextAt(end);
      contexts_.erase(contexts_.lower_bound(start), contexts_.lower_bound(end));
      contexts_[start] = context;
      contexts_[end] = after;
      hasCode = true;
    }
    return hasCode;
  }

  void walk(Dwarf_Die parent, Context outer, unsigned depth) {
    if (depth == kMaxNesting) return;
    forEachChild(parent, [&](Dwarf_Die entry) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) return addVariable(entry, outer.scope);
      if (tag == DW_TAG_namespace) return walk(entry, outer, depth + 1);
      if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) return;
      const bool isInlined = tag == DW_TAG_inlined_subroutine;
      const bool isBlock = tag == DW_TAG_lexical_block && outer.scope != kNone;
      const Context inner{static_cast<u32>(info_.scopes.size()),
                          isInlined ? static_cast<u32>(info_.locations.size()) : outer.caller};
      if (!paint(entry, inner)) return;
      if (tag == DW_TAG_subprogram) frameRegister_ = frameRegisterOf(entry);
      info_.scopes.push_back(
          {isBlock ? info_.scopes[outer.scope].function : nameOf(entry), isBlock ? outer.scope : kNone});
      if (isInlined) {
        info_.locations.push_back(
            {fileNamed_(dwarf_filesrc(files_, numberOf(entry, DW_AT_call_file), nullptr, nullptr)),
             static_cast<u32>(numberOf(entry, DW_AT_call_line)),
             static_cast<u32>(numberOf(entry, DW_AT_call_column)), outer.scope, outer.caller});
      }
      walk(entry, inner, depth + 1);
    });
  }

  void addVariable(Dwarf_Die& entry, u32 scope) {
    DebugInfo::Variable variable{nameOf(entry), kNone, static_cast<u32>(numberOf(entry, DW_AT_decl_line))};
    if (variable.name.empty()) return;
    std::vector<u32>& siblings = scope == kNone ? info_.globals : info_.scopes[scope].variables;
    if (dwarf_tag(&entry) == DW_TAG_formal_parameter) variable.argument = siblings.size() + 1;
    variable.type = typeOf(entry, 0);
    Dwarf_Attribute attribute;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    Dwarf_Word constant = 0;
    if (dwarf_formudata(dwarf_attr(&entry, DW_AT_const_value, &attribute), &constant) == 0) {
      variable.home = Home::Constant;
      variable.value = constant;
    } else if (dwarf_getlocation(dwarf_attr(&entry, DW_AT_location, &attribute), &steps, &count) == 0 &&
               count != 0) {
      // OpenCL C follows an address with the number of its space, a swap and a load from that space.
      const bool isInFrame = steps[0].atom == DW_OP_fbreg && (count == 1 || count == 4);
      const bool isStatic = scope == kNone || steps[0].atom == DW_OP_addr || steps[0].atom == DW_OP_addrx ||
                            (count == 4 && steps[1].atom == DW_OP_lit2);
      variable.home = isInFrame ? Home::Frame : isStatic ? Home::Static : Home::None;
      variable.value = steps[0].number;
      variable.isAssigned = isInFrame;
      variable.frameRegister = frameRegister_;
    }
    if (variable.home == Home::None) variable.stays = staysOf(entry, text_);
    siblings.push_back(info_.variables.size());
    info_.variables.push_back(std::move(variable));
  }

  /// `counts` are from the outermost.
  DebugInfo::Type arrayOf(u32 element, std::span<const u64> counts) {
    if (counts.size() > 1) {
      info_.types.push_back(arrayOf(element, counts.subspan(1)));
      element = info_.types.size() - 1;
    }
    const u64 count = counts.empty() ? 0 : counts[0];
    return {Kind::Array, "", element == kNone ? 0 : count * info_.types[element].size, element, count};
  }

  DebugInfo::Type::Member memberOf(Dwarf_Die& entry, unsigned depth) {
    const u32 width = numberOf(entry, DW_AT_bit_size);
    u64 offset = 8 * numberOf(entry, DW_AT_data_member_location) + numberOf(entry, DW_AT_data_bit_offset);
    // Before version 4, a bit-field is counted from the top of its word.
    if (dwarf_hasattr(&entry, DW_AT_bit_offset) != 0)
      offset += 8 * numberOf(entry, DW_AT_byte_size) - numberOf(entry, DW_AT_bit_offset) - width;
    return {nameOf(entry), typeOf(entry, depth), offset, width};
  }

  /// The type that the entry names.
  u32 typeOf(Dwarf_Die user, unsigned depth) {
    Dwarf_Attribute attribute;
    Dwarf_Die entry;
    if (++depth == kMaxNesting ||
        !dwarf_formref_die(dwarf_attr_integrate(&user, DW_AT_type, &attribute), &entry))
      return kNone;
    const std::string alias = nameOf(entry);
    if (dwarf_peel_type(&entry, &entry) != 0) return kNone;
    const auto [known, isNew] = types_.try_emplace(dwarf_dieoffset(&entry), info_.types.size());
    const u32 index = known->second;
    if (!isNew) return index;
    Dwarf_Word size = 0;
    dwarf_aggregate_size(&entry, &size);
    DebugInfo::Type type{.name = nameOf(entry).empty() ? alias : nameOf(entry), .size = size};
    info_.types.push_back(type);
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
      type.kind = Kind::Pointer;
      type.isReference = tag != DW_TAG_pointer_type;
      type.element = typeOf(entry, depth);
      type.dwarfSpace = numberOf(entry, DW_AT_address_class);
      if (type.dwarfSpace == 1 || type.dwarfSpace == 2) type.size = 4;
    } else if (tag == DW_TAG_array_type) {
      std::vector<u64> counts;
      forEachChild(entry, [&](Dwarf_Die range) { counts.push_back(numberOf(range, DW_AT_count)); });
      type = arrayOf(typeOf(entry, depth), counts);
      if (dwarf_hasattr(&entry, DW_AT_GNU_vector) != 0)
        type = {Kind::Vector, "", size, type.element, type.count};
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) {
      type.kind = Kind::Struct;
      forEachChild(entry, [&](Dwarf_Die member) {
        const bool isData =
            dwarf_tag(&member) == DW_TAG_member && dwarf_hasattr(&member, DW_AT_declaration) == 0;
        if (isData || dwarf_tag(&member) == DW_TAG_inheritance)
          type.members.push_back(memberOf(member, depth));
      });
    } else if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) {
      const u64 encoding = numberOf(entry, DW_AT_encoding);
      const bool isSigned =
          encoding == DW_ATE_signed || encoding == DW_ATE_signed_char || tag == DW_TAG_enumeration_type;
      type.kind = encoding == DW_ATE_float ? Kind::Float : isSigned ? Kind::Signed : Kind::Unsigned;
      if (encoding == DW_ATE_boolean) type.constants = {{"false", 0}, {"true", 1}};
      forEachChild(entry, [&](Dwarf_Die constant) {
        type.constants.emplace_back(nameOf(constant), numberOf(constant, DW_AT_const_value));
      });
      if (const u32 underlying = typeOf(entry, depth); underlying != kNone)
        type.kind = info_.types[underlying].kind;
    }
    info_.types[index] = std::move(type);
    return index;
  }

  Dwarf_Die unit_;
  const std::function<u32(const char*)>& fileNamed_;
  DebugInfo& info_;
  Dwarf_Files* files_ = nullptr;
  u64 text_ = 0;
  u32 frameRegister_ = kNone;
  std::map<u64, Context> contexts_;  // The innermost one, from each address on.
  std::unordered_map<Dwarf_Off, u32> types_;
};

}  // namespace

void readScopes(Dwarf_Die unit, const std::function<u32(const char*)>& fileNamed, u64 text, DebugInfo& info) {
  ScopeReader(unit, fileNamed, info).read(text);
}

}  // namespace lockstep::sim::objects
