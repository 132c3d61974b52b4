#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "jit/ir/attribute_set.h"
#include "jit/ir/body.h"
#include "jit/ir/linkage.h"
#include "jit/ir/metadata.h"

namespace lockstep::ir {

struct Parameter {
  Type type;
  Attributes attributes;
  Value value = kNoValue;  ///< Absent in a declaration.
  std::string name;        ///< Without the `%`. An unnamed parameter has its number.
};

/// Lowered only: a fixed piece of the frame.
struct StackSlot {
  u64 size = 0;
  u8 alignLog2 = 0;
  u8 space = 0;
  bool isGuard = false;  ///< A stack protector's, which lies above all others.
};

/// Lowered only: what a function's landing pads catch, as the Itanium C++ ABI tabulates it.
struct Handlers {
  struct Clause {
    bool isFilter = false;
    std::vector<u32> types;  ///< Each counts from 1 in `Handlers::types`. A catch has one.
  };
  struct Pad {
    bool cleansUp = false;
    std::vector<Clause> clauses;
  };

  GlobalId personality = kNone;
  std::vector<GlobalId> types;  ///< kNone catches everything.
  std::vector<Pad> pads;
};

struct Function : Body {
  bool hasBody() const { return !blocks.empty(); }
  /// What an alloca was called, without the `%`. Empty if it had only a number.
  std::string_view nameOf(Value alloca) const;

  GlobalId global = kNone;
  Type resultType;
  Attributes resultAttributes;
  std::vector<Parameter> params;
  CallConv callConv = CallConv::C;
  bool variadic = false;
  bool callsSetjmp = false;  ///< Lowered only: calls something that returns twice.
  AttributeSet attrs;
  std::array<u32, 3> requiredGroupSize{};  ///< Of `!reqd_work_group_size`, or zeros.
  /// Both are as read, in the order of their values.
  std::vector<Attachment> attachments;
  std::vector<std::pair<Value, std::string>> variableNames;
  std::vector<StackSlot> slots;
  Value personality = kNoValue;  ///< A constant. Absent if nothing in the body handles exceptions.
  Handlers handlers;
  u32 location = 0;  ///< Of its start, as `locationOf` gives them.
};

struct Global {
  enum class Kind : u8 { Function, Variable, Alias };

  /// A linker defines `__start_NAME` and `__stop_NAME` at the ends of the section `NAME`.
  enum class Bound : u8 { None, Start, Stop };

  bool isLocal() const { return linkage == Linkage::Internal || linkage == Linkage::Private; }
  /// Whether a linker takes another definition in its place, if there is one.
  bool isWeak() const { return linkage >= Linkage::Weak && linkage <= Linkage::Common; }
  /// Whether that other definition may mean something else.
  bool isInterposable() const {
    return linkage == Linkage::Weak || linkage == Linkage::LinkOnce || linkage == Linkage::Common;
  }
  /// Whether the name may stand for something in another shared object.
  bool isPreemptible() const { return !isLocal() && !dsoLocal && visibility == Visibility::Default; }

  std::string name;  ///< Without the `@`.
  Kind kind = Kind::Variable;
  Linkage linkage = Linkage::External;
  bool defined = false;
  bool constant = false;
  bool threadLocal = false;
  bool dsoLocal = false;
  bool hasLocalUnnamedAddress = false;
  bool hasOriginal = false;  ///< Of an available_externally copy: the loader has the real definition.
  /// Of an alias: its target is a resolver, which gives the function that the name stands for.
  bool isIfunc = false;
  Visibility visibility = Visibility::Default;
  TlsModel tlsModel = TlsModel::GeneralDynamic;
  Bound bound = Bound::None;  ///< Of a declaration, if the module has something in that `section`.
  u8 alignLog2 = kNaturalAlign;
  u32 addressSpace = 0;
  Type valueType;                ///< Of a variable.
  Value initializer = kNoValue;  ///< In the module's `constants`; for an alias, its target.
  u32 function = kNone;          ///< An index into the module's `functions`.
  u32 line = 0;                  ///< Of the definition, in the text.
  std::string section;           ///< Empty for the usual one.
  std::string comdat;            ///< The group of which a linker keeps one copy, if any.
  /// Why Lockstep cannot take this definition, if it cannot. Such a function has a signature but no body.
  std::string unsupported;
};

struct AttributeDetail {
  Type pointee;  ///< Of byval, byref and sret.
  u64 dereferenceable = 0;
  /// Pairs of constants in the module's `constants`. Each is a wrapping range that excludes its end.
  std::vector<Value> ranges;
  u16 excludedClasses = 0;  ///< Of nofpclass, as the mask of is.fpclass.
};

struct SourceLine {
  u32 file = 0;  ///< An index into `sourceFiles`.
  u32 line = 0;
  u32 column = 0;  ///< 0 if unknown.

  bool operator==(const SourceLine&) const = default;
};

/// Intrinsics are instructions, so their declarations are not among the globals.
struct Module {
  /// kNone if there is no such global.
  GlobalId find(std::string_view name) const;
  /// The name must be new.
  GlobalId addGlobal(Global global);
  /// The name must be free.
  void rename(GlobalId id, std::string name);
  /// Adds a global for `function`, defined if it has a body. Invalidates references to functions.
  GlobalId addFunction(std::string name, Function function, Linkage linkage = Linkage::External);

  const Function& functionOf(GlobalId id) const { return functions[globals[id].function]; }
  const std::string& nameOf(const Function& function) const { return globals[function.global].name; }

  /// The number or string of an entry in `!llvm.module.flags`. Empty if there is none.
  std::string_view flag(std::string_view key) const;
  /// The entries of the function's own metadata of this kind. Empty if it has none.
  std::span<const MetadataOperand> metadataOf(const Function& function, MetadataKind kind) const;

  std::string fileName;
  std::string triple;
  std::string dataLayout;
  std::vector<std::pair<std::string, std::string>> flags;
  std::string assembly;  ///< The lines of `module asm`.
  u32 assemblyLine = 0;
  TypeTable types;
  std::vector<Global> globals;
  std::vector<Function> functions;
  Body constants;
  std::vector<MetadataNode> metadata;
  std::vector<AttributeDetail> attributeDetails = std::vector<AttributeDetail>(1);
  /// Both are empty unless lines were asked for. The first line stands for none.
  std::vector<SourceLine> sourceLines;
  std::vector<std::string> sourceFiles;

 private:
  struct NameHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const { return std::hash<std::string_view>()(name); }
  };
  std::unordered_map<std::string, GlobalId, NameHash, std::equal_to<>> byName_;
};

}  // namespace lockstep::ir
