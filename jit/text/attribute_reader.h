#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "jit/text/value_reader.h"

namespace lockstep::text {

using read::FunctionAttributes;

/// Reads attributes, calling conventions and the little metadata that means something to Lockstep.
class AttributeReader {
 public:
  /// `constants` reads into the module's own body.
  AttributeReader(Lexer& lexer, TypeReader& types, ValueReader& constants, ir::Module& module,
                  read::AttributeDetails& details)
      : lex_(lexer), types_(types), constants_(constants), module_(module), details_(details) {}

  /// Those of a parameter or argument, just after its type.
  ir::Attributes read() {
    return mayBeAttribute(lex_.kind()) || lex_.at(Tok::String) ? readList(false) : ir::Attributes{};
  }
  /// Those before a result's type.
  ir::Attributes readForResult() {
    return mayBeAttribute(lex_.kind()) || lex_.at(Tok::String) ? readList(true) : ir::Attributes{};
  }
  ir::CallConv readCallConv();
  /// The number after `align`.
  u8 readAlignment();
  /// Reads one attribute of a function or call, if one follows, and adds it. A word that is
  /// not known counts only within a line or if `anywhere`, so a misspelt statement is not taken for one.
  bool readForFunction(FunctionAttributes& attributes, bool anywhere);

  /// At `attributes`.
  void readGroup();
  /// Null if there is no such group.
  const FunctionAttributes* group(u64 number) const;

  /// At a top-level `!name`: notes where the node is, and passes it.
  void noteMetadata();
  /// Passes a reference to metadata, or a node written in place.
  void skipMetadata();
  /// Each of these reads a reference or a node. The first gives an `Attributes::detail`.
  u32 readRanges();
  ir::Likely readBranchWeights();
  /// The text of a tuple's first string or number.
  std::string_view readFirstEntry();
  /// The same for each entry. A reference to another node gives its number.
  std::vector<Token> readEntries();
  /// Keeps the node, and those that it refers to. Gives its index in the module's `metadata`.
  u32 readNode();
  /// Fills in the module's `flags`, once every node has been noted.
  void readModuleFlags();

  /// Why the definition being read is unsupported, if an attribute made it so. Forgets the reason.
  std::string takeRefusal() { return std::exchange(refusal_, {}); }
  bool hasRefusal() const { return !refusal_.empty(); }
  void refuse(std::string reason);

 private:
  ir::Attributes readList(bool beforeType);
  /// An `Attributes::detail`. `range` is the text of that attribute's parentheses.
  u32 internDetail(ir::AttributeDetail detail, std::string_view range);
  /// The names or the number after `nofpclass`.
  u16 readClasses();
  /// Passes a reference or a node, and gives the node's place; null if it is not defined.
  Place takeNode();
  void enterTuple(Place node);
  std::vector<Token> entriesOf(Place node);

  Lexer& lex_;
  TypeReader& types_;
  ValueReader& constants_;
  ir::Module& module_;
  read::AttributeDetails& details_;
  std::string refusal_;
  std::map<u64, FunctionAttributes> groups_;
  std::vector<std::pair<u64, Place>> nodes_;
  bool nodesSorted_ = true;
  Place moduleFlags_ = nullptr;
  std::map<std::tuple<ir::Type, u64, u16, std::string_view>, u32> rangeDetails_;
  std::unordered_map<Place, u32> rangeNodes_;
  std::unordered_map<Place, u32> keptNodes_;
};

}  // namespace lockstep::text
