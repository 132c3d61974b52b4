#pragma once

#include <string_view>

#include "jit/support/bits.h"

namespace lockstep::text {

/// A token's kind. Keywords that the grammar treats alike share a kind, and differ in `Token::number`.
// clang-format off
enum class Tok : u8 {
  End, Comma, Equal, Star, Bang, Bar, Ellipsis,
  LParen, LSquare, LBrace, Less, RParen, RSquare, RBrace, Greater,
  Local, Label, Global, Comdat, Metadata, Summary, AttributeGroup, DebugRecord,
  Integer, HexInteger, Float, String, Bytes,

  // From here on, words. The first run can all stand where an attribute can.
  Word, Attribute, PointeeAttribute, RefusedAttribute, Align, Dereferenceable, Range, NoFpClass,
  CallConv, Linkage, Visibility, ThreadLocal, Qualifier, Personality, PrefixData, Flag, Cond, Ordering,
  SyncScope, Atomic, Volatile, X, To, InRange,

  IntType, FloatType, Ptr, Void, UnsupportedType, LabelType, Target,

  Boolean, Null, Undef, Poison, ZeroInitializer, Splat, BlockAddress, GlobalWrapper, UnsupportedConstant, Asm,

  Binary, Cast, Unary, ICmp, FCmp, Select, ExtractElement, InsertElement, Shuffle, ExtractValue, InsertValue,
  Gep, Phi, Alloca, Load, Store, AtomicRmw, CmpXchg, Fence, VaArg, Call, TailMarker, LandingPad,
  Br, Switch, IndirectBr, Invoke, Resume, Ret, Unreachable, UnsupportedInstruction,

  AddrSpace, Variable, Alias, Type, Opaque,
  Define, Declare, Attributes, SourceFilename, Module, UseListOrder,
};
// clang-format on

constexpr bool isWord(Tok kind) { return kind >= Tok::Word; }
constexpr bool mayBeAttribute(Tok kind) { return kind >= Tok::Word && kind < Tok::IntType; }
constexpr bool isOpening(Tok kind) { return kind >= Tok::LParen && kind <= Tok::Less; }
/// Whether the word starts an operation that a constant expression can hold.
constexpr bool isExpression(Tok kind) { return kind >= Tok::Binary && kind <= Tok::Gep; }

/// The `number` of a name that is not one, and of an integer of more than 18 digits.
inline constexpr u64 kNoNumber = u64{1} << 63;

/// A position in the text.
using Place = const char*;

struct Token {
  Tok kind = Tok::End;
  /// An integer's value, a numbered name's number, an integer type's width, or what a keyword stands for.
  u64 number = 0;
  /// A word or number as written; a name without its sigil, quotes and escapes; a string with its escapes.
  std::string_view text;
  Place place = nullptr;
};

}  // namespace lockstep::text
