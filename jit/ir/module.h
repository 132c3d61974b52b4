#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "jit/ir/body.h"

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

  GlobalId global = kNone;
  Type resultType;
  Attributes resultAttributes;
  std::vector<Parameter> params;
  CallConv callConv = CallConv::C;
  bool variadic = false;
  bool noInline = false;
  bool alwaysInline = false;
  bool optNone = false;  ///< Only printed, like `hints`.
  bool returnsTwice = false;
  /// Written for a processor without FMA. `fmuladd` then rounds twice, as it does in the author's own build.
  bool lacksFma = false;
  bool flushesDenormals = false;   ///< Denormal singles may count as zero.
  bool mayFlushDenormals = false;  ///< Of any width, as denormal-fp-math allows.
  bool callsSetjmp = false;        ///< Lowered only: calls something that returns twice.
  /// The attributes that steer LLVM's code generator and mean nothing, such as `optsize`, each after a space.
  std::string hints;
  std::vector<StackSlot> slots;
  Value personality = kNoValue;  ///< A constant. Absent if nothing in the body handles exceptions.
  Handlers handlers;
  u32 location = 0;  ///< Of its start, as `locationOf` gives them.
};

enum class Linkage : u8 { External, Internal, Private, Weak, ExternWeak, AvailableExternally, Appending };

struct Global {
  enum class Kind : u8 { Function, Variable, Alias };

  bool isLocal() const { return linkage == Linkage::Internal || linkage == Linkage::Private; }

  std::string name;  ///< Without the `@`.
  Kind kind = Kind::Variable;
  Linkage linkage = Linkage::External;
  bool defined = false;
  bool constant = false;
  bool threadLocal = false;
  bool dsoLocal = false;  ///< Only printed.
  u8 alignLog2 = kNaturalAlign;
  u32 addressSpace = 0;
  Type valueType;                ///< Of a variable.
  Value initializer = kNoValue;  ///< In the module's `constants`; for an alias, its target.
  u32 function = kNone;          ///< An index into the module's `functions`.
  u32 line = 0;                  ///< Of the definition, in the text.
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
  /// Adds a global for `function`, defined if it has a body. Invalidates references to functions.
  GlobalId addFunction(std::string name, Function function, Linkage linkage = Linkage::External);

  const Function& functionOf(GlobalId id) const { return functions[globals[id].function]; }
  const std::string& nameOf(const Function& function) const { return globals[function.global].name; }

  std::string fileName;
  std::string triple;
  std::string dataLayout;
  u8 codeObjectVersion = 5;  ///< For amdhsa.
  TypeTable types;
  std::vector<Global> globals;
  std::vector<Function> functions;
  Body constants;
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
