#pragma once

#include <map>
#include <string>
#include <vector>

#include "isel/image/image.h"

namespace lockstep::sim::wave {

/// What the source says of an image beyond its lines: inlined calls, scopes, variables and types. It comes
/// from an object's DWARF, or from the IR of a checked build. Its parts name each other by index, with kNone
/// for none.
struct DebugInfo {
  struct Type {
    enum class Kind : u8 { Unknown, Signed, Unsigned, Float, Pointer, Array, Vector, Struct };
    struct Member {
      std::string name;  ///< Empty for a base class, and for an unnamed struct or union.
      u32 type = kNone;
      u64 bitOffset = 0;
      u32 bitWidth = 0;  ///< Of a bit-field.
    };

    Kind kind = Kind::Unknown;
    std::string name;
    u64 size = 0;
    u32 element = kNone;  ///< Of an array or a vector, or what a pointer points to.
    u64 count = 0;
    u32 dwarfSpace = 0;  ///< Of a pointer: 1 is private and 2 local, and with any other it has 64 bits.
    bool isReference = false;
    std::vector<Member> members;
    std::vector<std::pair<std::string, u64>> constants;  ///< Of an enumeration, or of bool.
  };

  struct Variable {
    enum class Home : u8 {
      None,
      Descriptor,  ///< Where the checks have last seen the descriptor `symbol` declared.
      Frame,       ///< At `value` in its function's frame.
      Constant,    ///< Nowhere, since it is always `value`.
      Static,      ///< In local or global memory, under its own name.
    };

    /// A word of a variable that has no home.
    struct Word {
      enum class Kind : u8 { Scalar, Vector, Constant };

      Kind kind = Kind::Constant;
      u32 value = 0;  ///< Or the register's number.
    };
    /// Where its words are, while the code between two offsets in the text runs.
    struct Stay {
      u64 start = 0;
      u64 end = 0;
      std::vector<Word> words;
    };

    std::string name;
    u32 type = kNone;
    u32 line = 0;
    u32 argument = 0;  ///< Counts from 1 for a parameter.
    Home home = Home::None;
    bool isIndirect = false;  ///< Its home holds its address.
    bool isAssigned = false;  ///< A parameter may have changed since the call.
    std::string symbol;
    u64 value = 0;
    u32 frameRegister = kNone;  ///< The scalar register that has the start of that frame, if any.
    std::vector<Stay> stays;
  };

  struct Scope {
    std::string function;
    u32 parent = kNone;  ///< Within that function.
    std::vector<u32> variables;
  };

  struct Location {
    u32 file = 0;  ///< Among the image's `sourceFiles`.
    u32 line = 0;
    u32 column = 0;
    u32 scope = kNone;
    u32 caller = kNone;  ///< The location of the call, if its function was inlined.
  };

  std::vector<Type> types;
  std::vector<Variable> variables;
  std::vector<u32> globals;  ///< The variables of no function.
  std::vector<Scope> scopes;
  std::vector<Location> locations;
  std::map<u64, u32> locationFrom;  ///< For the code from each offset in the text to the next.
};

/// An image's lines: of each chain of calls, the innermost location that is in the user's own files.
std::vector<isel::LineEntry> linesOf(const DebugInfo& info, const std::vector<std::string>& files);

}  // namespace lockstep::sim::wave
