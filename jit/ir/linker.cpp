// First each exported name gets the strongest of its globals, and each local one a name of its own. Then the
// globals that were chosen move over, with all that they refer to by number renumbered.
#include "jit/ir/linker.h"

#include <algorithm>

#include "jit/ir/builder.h"
#include "jit/ir/data_layout.h"
#include "jit/ir/sections.h"
#include "jit/support/failure.h"

namespace lockstep::ir {
namespace {

enum class Strength : u8 { WeakDeclaration, Declaration, Copy, Weak, Common, Strong };

Strength strengthOf(const Global& global) {
  if (!global.defined)
    return global.linkage == Linkage::ExternWeak ? Strength::WeakDeclaration : Strength::Declaration;
  if (global.linkage == Linkage::AvailableExternally) return Strength::Copy;
  if (global.linkage == Linkage::Common) return Strength::Common;
  return global.isWeak() || !global.comdat.empty() ? Strength::Weak : Strength::Strong;
}

/// One of the modules, and the numbers that its contents have in the whole.
struct Part {
  Module module;
  std::vector<Type> types;
  std::vector<GlobalId> globals;
  /// An alias means its own module's definition, even where another takes that name.
  std::vector<GlobalId> aliased;
  std::vector<Value> constants;
  u32 firstDetail = 0;
  u32 firstNode = 0;
  u32 firstLine = 0;
};

class Linker {
 public:
  explicit Linker(std::vector<Module> modules) {
    for (Module& module : modules) parts_.push_back({std::move(module)});
  }

  Module run() {
    for (Part& part : parts_) addHeader(part);
    for (Part& part : parts_) chooseExported(part);
    for (Part& part : parts_) nameLocals(part);
    for (Part& part : parts_) addTables(part);
    for (GlobalId id = 0; id < origins_.size(); ++id) move(id);
    for (Part& part : parts_) extendLists(part);
    markSectionBounds(whole_);
    return std::move(whole_);
  }

 private:
  struct Origin {
    const Global& global() const { return part->module.globals[id]; }

    Part* part;
    GlobalId id;
  };

  static Type typeIn(const Part& part, Type type) {
    return type.kind() < Type::Kind::Array ? type : part.types[type.tableIndex()];
  }
  static u64 sizeOf(const Origin& origin) {
    const DataLayout data = DataLayout::parse(origin.part->module.dataLayout).value_or(DataLayout());
    return TypeLayout(data, origin.part->module.types).allocSize(origin.global().valueType);
  }

  void addHeader(Part& part) {
    const Module& module = part.module;
    append(whole_.fileName, whole_.fileName.empty() ? "" : ", ", module.fileName);
    if (whole_.triple.empty()) whole_.triple = module.triple;
    if (whole_.dataLayout.empty()) whole_.dataLayout = module.dataLayout;
    if (!module.triple.empty() && split(module.triple, "-")[0] != split(whole_.triple, "-")[0])
      badInput(module.fileName, " is for ", module.triple, ", but an earlier module is for ", whole_.triple);
    checkLayout(module);
    whole_.flags.insert(whole_.flags.end(), module.flags.begin(), module.flags.end());
    whole_.assembly += module.assembly;
    for (CompositeType type : module.types.all()) {
      for (Type& member : type.members) member = typeIn(part, member);
      part.types.push_back(type.kind == Type::Kind::Opaque ? whole_.types.opaque(type.spelling)
                           : type.kind == Type::Kind::Array
                               ? whole_.types.array(type.members[0], type.count)
                               : whole_.types.structure(type.members, type.packed));
    }
  }

  /// LLVM's versions spell a layout in different ways, which matters only for some types.
  void checkLayout(const Module& module) const {
    const std::optional<DataLayout> own = DataLayout::parse(module.dataLayout);
    const std::optional<DataLayout> shared = DataLayout::parse(whole_.dataLayout);
    if (module.dataLayout.empty() || !own || !shared) return;
    for (const CompositeType& type : module.types.all()) {
      for (const Type member : type.members) {
        if (member.kind() < Type::Kind::Array && own->alignment(member) != shared->alignment(member))
          badInput(module.fileName, " aligns ", spell(member), " in another way than an earlier module does");
      }
    }
  }

  GlobalId add(std::string name, Origin origin) {
    origins_.push_back(origin);
    return whole_.addGlobal({.name = std::move(name)});
  }

  void chooseExported(Part& part) {
    part.globals.assign(part.module.globals.size(), kNone);
    for (GlobalId id = 0; id < part.globals.size(); ++id) {
      const Origin origin{&part, id};
      const Global& global = origin.global();
      if (global.isLocal()) continue;
      const GlobalId known = whole_.find(global.name);
      part.globals[id] = known != kNone ? known : add(global.name, origin);
      if (known != kNone && global.linkage != Linkage::Appending && replaces(origin, origins_[known]))
        origins_[known] = origin;
    }
  }

  static bool replaces(const Origin& later, const Origin& earlier) {
    const auto fail = [&](std::string_view what, std::string_view word) {
      badInput('@', later.global().name, what, earlier.part->module.fileName, word,
               later.part->module.fileName);
    };
    const Strength strength = strengthOf(later.global());
    if (later.global().threadLocal != earlier.global().threadLocal)
      fail(" is thread-local in only one of ", " and ");
    if (strength != strengthOf(earlier.global())) return strength > strengthOf(earlier.global());
    if (strength == Strength::Strong) fail(" is defined in both ", " and ");
    return strength == Strength::Common && sizeOf(later) > sizeOf(earlier);
  }

  GlobalId addLocal(Origin origin) {
    std::string name = origin.global().name;
    while (whole_.find(name) != kNone) append(name, '.', origins_.size());
    return add(std::move(name), origin);
  }

  void nameLocals(Part& part) {
    std::vector<Global>& globals = part.module.globals;
    std::vector<GlobalId> targets;
    for (GlobalId id = 0; id < globals.size(); ++id) {
      if (globals[id].isLocal()) part.globals[id] = addLocal({&part, id});
      if (globals[id].kind == Global::Kind::Alias && globals[id].initializer != kNoValue)
        appendGlobalsIn(part.module.constants, globals[id].initializer, targets);
    }
    part.aliased = part.globals;
    for (const GlobalId id : targets) {
      if (!globals[id].isInterposable() || origins_[part.globals[id]].part == &part) continue;
      globals[id].linkage = Linkage::Private;
      part.aliased[id] = addLocal({&part, id});
    }
  }

  static void renumber(const Part& part, Inst& inst, std::span<const GlobalId> globals) {
    inst.type = typeIn(part, inst.type);
    if (inst.op == Op::Gep || inst.op == Op::Alloca) inst.imm = typeIn(part, inst.immType()).raw();
    if (inst.op == Op::Global || inst.op == Op::BlockAddress) inst.imm = globals[inst.imm];
  }

  static void renumber(const Part& part, Attributes& attributes) {
    if (attributes.detail != 0) attributes.detail += part.firstDetail;
  }

  static void renumber(const Part& part, Function& function) {
    const auto moveLine = [&](u32& location) { location += location != 0 ? part.firstLine : 0; };
    function.resultType = typeIn(part, function.resultType);
    renumber(part, function.resultAttributes);
    for (Parameter& param : function.params) {
      param.type = typeIn(part, param.type);
      renumber(part, param.attributes);
    }
    for (Inst& inst : function.insts) renumber(part, inst, part.globals);
    for (Attributes& attributes : function.attributeLists) renumber(part, attributes);
    for (Attachment& attachment : function.attachments) attachment.node += part.firstNode;
    for (LocationRun& run : function.locations) moveLine(run.location);
    moveLine(function.location);
  }

  /// Only those in use are copied, since a function that a constant names is never dropped.
  Value copyConstant(Part& part, Value value, bool isForAlias = false) {
    if (value == kNoValue) return value;
    Value& known = part.constants[index(value)];
    if (known != kNoValue && !isForAlias) return known;
    const Value copy = Builder(whole_.constants).appendFloating(renumbered(part, value, isForAlias));
    return isForAlias ? copy : known = copy;
  }

  Inst renumbered(Part& part, Value value, bool isForAlias) {
    const Body& from = part.module.constants;
    Body& to = whole_.constants;
    Inst inst = from[value];
    std::vector<Value> operands;
    for (const Value operand : from.operands(inst))
      operands.push_back(copyConstant(part, operand, isForAlias));
    if (info(inst.op).operands == kList) {
      Builder(to).setOperandList(inst, operands);
    } else {
      std::ranges::copy(operands, inst.args.begin());
    }
    const auto carry = [&](auto& pool, auto items) {
      inst.imm = pool.size();
      pool.insert(pool.end(), items.begin(), items.end());
    };
    if (inst.op == Op::Bytes) carry(to.byteLists, from.bytes(inst));
    if (inst.op == Op::WideConst) carry(to.wordLists, from.words(inst));
    if (inst.op == Op::Shuffle) carry(to.laneLists, from.shuffleMask(inst));
    renumber(part, inst, isForAlias ? part.aliased : part.globals);
    return inst;
  }

  void addTables(Part& part) {
    Module& module = part.module;
    part.constants.resize(module.constants.insts.size());
    part.firstDetail = whole_.attributeDetails.size();
    for (AttributeDetail& detail : module.attributeDetails) {
      detail.pointee = typeIn(part, detail.pointee);
      for (Value& bound : detail.ranges) bound = copyConstant(part, bound);
      whole_.attributeDetails.push_back(std::move(detail));
    }
    part.firstNode = whole_.metadata.size();
    for (MetadataNode& node : module.metadata) {
      for (MetadataOperand& entry : node)
        entry.number += entry.kind == MetadataOperand::Kind::Node ? part.firstNode : 0;
      whole_.metadata.push_back(std::move(node));
    }
    part.firstLine = whole_.sourceLines.size();
    for (SourceLine line : module.sourceLines) {
      line.file += whole_.sourceFiles.size();
      whole_.sourceLines.push_back(line);
    }
    whole_.sourceFiles.insert(whole_.sourceFiles.end(), module.sourceFiles.begin(), module.sourceFiles.end());
  }

  void move(GlobalId id) {
    Part& part = *origins_[id].part;
    Global global = origins_[id].global();
    global.name = whole_.globals[id].name;
    global.line = 0;
    global.valueType = typeIn(part, global.valueType);
    global.initializer = copyConstant(part, global.initializer, global.kind == Global::Kind::Alias);
    if (global.function != kNone) {
      Function& function = whole_.functions.emplace_back(std::move(part.module.functions[global.function]));
      global.function = whole_.functions.size() - 1;
      function.global = id;
      renumber(part, function);
    }
    whole_.globals[id] = std::move(global);
  }

  /// Appends to `llvm.global_ctors` and its like what a later module lists.
  void extendLists(Part& part) {
    for (GlobalId id = 0; id < part.globals.size(); ++id) {
      const Global& more = part.module.globals[id];
      if (more.linkage != Linkage::Appending || origins_[part.globals[id]].part == &part) continue;
      Global& list = whole_.globals[part.globals[id]];
      if (list.unsupported.empty()) list.unsupported = more.unsupported;
      if (!list.unsupported.empty()) continue;
      const Type added = typeIn(part, more.valueType);
      if (list.linkage != Linkage::Appending || list.valueType.kind() != Type::Kind::Array ||
          added.kind() != Type::Kind::Array ||
          whole_.types[added].members != whole_.types[list.valueType].members)
        badInput('@', more.name, " has other elements in ", part.module.fileName);
      std::vector<Value> entries;
      for (const Value source : {list.initializer, copyConstant(part, more.initializer)})
        std::ranges::copy(whole_.constants.operands(whole_.constants[source]), std::back_inserter(entries));
      list.valueType = whole_.types.array(whole_.types[added].members[0], entries.size());
      list.initializer = Builder(whole_.constants).constantAggregate(list.valueType, entries);
    }
  }

  std::vector<Part> parts_;
  std::vector<Origin> origins_;  // By global of the whole.
  Module whole_;
};

}  // namespace

Module link(std::vector<Module> parts) { return Linker(std::move(parts)).run(); }

}  // namespace lockstep::ir
