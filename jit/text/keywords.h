#pragma once

#include <array>

#include "jit/ir/module.h"
#include "jit/text/token.h"

namespace lockstep::text {

/// A word's first eight bytes, padded with zeros. With the length, they tell most words apart.
constexpr u64 headOf(std::string_view word) {
  std::array<char, 8> bytes{};
  for (std::size_t i = 0; i < word.size() && i < bytes.size(); ++i) bytes[i] = word[i];
  return std::bit_cast<u64>(bytes);
}

struct Keyword {
  constexpr Keyword() = default;
  template <class Meaning = int>
  constexpr Keyword(std::string_view spelling, Tok kind, Meaning meaning = 0)
      : spelling(spelling), head(headOf(spelling)), kind(kind), meaning(static_cast<u16>(meaning)) {}

  std::string_view spelling;
  u64 head = 0;
  Tok kind = Tok::Word;
  u16 meaning = 0;
};

inline constexpr u16 kInexactKinds = ir::kReassociates | ir::kUsesReciprocal | ir::kApproximates;
inline constexpr u16 kFastMath =
    ir::kNoNans | ir::kNoInfs | ir::kNoSignedZeros | ir::kContract | ir::kInexactMath | kInexactKinds;

// clang-format off
inline constexpr Keyword kKeywords[] = {
  {"", Tok::Word},
  {"ptr", Tok::Ptr}, {"void", Tok::Void}, {"label", Tok::LabelType}, {"target", Tok::Target},
  {"half", Tok::FloatType, 16}, {"float", Tok::FloatType, 32}, {"double", Tok::FloatType, 64},
  {"x86_fp80", Tok::FloatType, 80}, {"fp128", Tok::FloatType, 128}, {"bfloat", Tok::FloatType, 0},
  {"ppc_fp128", Tok::UnsupportedType}, {"x86_mmx", Tok::UnsupportedType},
  {"x86_amx", Tok::UnsupportedType}, {"token", Tok::UnsupportedType}, {"metadata", Tok::UnsupportedType},

  {"align", Tok::Align}, {"dereferenceable", Tok::Dereferenceable}, {"range", Tok::Range},
  {"dereferenceable_or_null", Tok::Dereferenceable, ir::kOrNull}, {"nofpclass", Tok::NoFpClass},
  {"dead_on_return", Tok::Attribute, ir::kDeadOnReturn},
  {"zeroext", Tok::Attribute, ir::kZeroExt}, {"signext", Tok::Attribute, ir::kSignExt},
  {"inreg", Tok::Attribute, ir::kInReg}, {"noundef", Tok::Attribute, ir::kNoUndef},
  {"nonnull", Tok::Attribute, ir::kNonNull}, {"noalias", Tok::Attribute, ir::kNoAlias},
  {"readonly", Tok::Attribute, ir::kReadOnly}, {"readnone", Tok::Attribute, ir::kReadOnly},
  {"nocapture", Tok::Attribute}, {"writeonly", Tok::Attribute},
  {"byval", Tok::PointeeAttribute, ir::kByVal}, {"sret", Tok::PointeeAttribute, ir::kStructRet},
  {"byref", Tok::PointeeAttribute, ir::kByRef},
  {"inalloca", Tok::RefusedAttribute}, {"preallocated", Tok::RefusedAttribute}, {"nest", Tok::RefusedAttribute},
  {"swifterror", Tok::Attribute, ir::kSwiftError}, {"swiftself", Tok::Attribute, ir::kSwiftSelf},
  {"swiftasync", Tok::RefusedAttribute}, {"alignstack", Tok::RefusedAttribute},
  {"personality", Tok::Personality}, {"prefix", Tok::PrefixData}, {"prologue", Tok::PrefixData},

  {"ccc", Tok::CallConv, ir::CallConv::C}, {"spir_func", Tok::CallConv, ir::CallConv::C},
  {"fastcc", Tok::CallConv, ir::CallConv::Fast}, {"coldcc", Tok::CallConv, ir::CallConv::Cold},
  {"tailcc", Tok::CallConv, ir::CallConv::Tail}, {"swiftcc", Tok::CallConv, ir::CallConv::Swift},
  {"preserve_mostcc", Tok::CallConv, ir::CallConv::PreserveMost},
  {"preserve_allcc", Tok::CallConv, ir::CallConv::PreserveAll},
  {"preserve_nonecc", Tok::CallConv, ir::CallConv::PreserveNone},
  {"amdgpu_kernel", Tok::CallConv, ir::CallConv::Kernel}, {"spir_kernel", Tok::CallConv, ir::CallConv::Kernel},

  {"external", Tok::Linkage, ir::Linkage::External}, {"internal", Tok::Linkage, ir::Linkage::Internal},
  {"private", Tok::Linkage, ir::Linkage::Private}, {"weak", Tok::Linkage, ir::Linkage::Weak},
  {"weak_odr", Tok::Linkage, ir::Linkage::WeakOdr}, {"linkonce", Tok::Linkage, ir::Linkage::LinkOnce},
  {"linkonce_odr", Tok::Linkage, ir::Linkage::LinkOnceOdr}, {"common", Tok::Linkage, ir::Linkage::Common},
  {"extern_weak", Tok::Linkage, ir::Linkage::ExternWeak}, {"appending", Tok::Linkage, ir::Linkage::Appending},
  {"available_externally", Tok::Linkage, ir::Linkage::AvailableExternally},
  {"thread_local", Tok::ThreadLocal}, {"dso_local", Tok::Qualifier}, {"dso_preemptable", Tok::Qualifier},
  {"default", Tok::Visibility, ir::Visibility::Default}, {"hidden", Tok::Visibility, ir::Visibility::Hidden},
  {"protected", Tok::Visibility, ir::Visibility::Protected},
  {"dllimport", Tok::Qualifier}, {"dllexport", Tok::Qualifier}, {"unnamed_addr", Tok::Qualifier},
  {"local_unnamed_addr", Tok::Qualifier}, {"externally_initialized", Tok::Qualifier},

  {"nuw", Tok::Flag, ir::kNuw}, {"nsw", Tok::Flag, ir::kNsw}, {"nusw", Tok::Flag, ir::kNsw},
  {"exact", Tok::Flag, ir::kExact}, {"disjoint", Tok::Flag, ir::kDisjoint}, {"nneg", Tok::Flag, ir::kNonNeg},
  {"samesign", Tok::Flag, ir::kSameSign}, {"inbounds", Tok::Flag, ir::kInBounds},
  {"nnan", Tok::Flag, ir::kNoNans}, {"ninf", Tok::Flag, ir::kNoInfs}, {"nsz", Tok::Flag, ir::kNoSignedZeros},
  {"contract", Tok::Flag, ir::kContract}, {"reassoc", Tok::Flag, ir::kInexactMath | ir::kReassociates},
  {"arcp", Tok::Flag, ir::kInexactMath | ir::kUsesReciprocal}, {"afn", Tok::Flag, ir::kInexactMath | ir::kApproximates},
  {"fast", Tok::Flag, kFastMath},

  {"eq", Tok::Cond, ir::Cond::Eq}, {"ne", Tok::Cond, ir::Cond::Ne},
  {"ult", Tok::Cond, ir::Cond::Ult}, {"uge", Tok::Cond, ir::Cond::Uge},
  {"ugt", Tok::Cond, ir::Cond::Ugt}, {"ule", Tok::Cond, ir::Cond::Ule},
  {"slt", Tok::Cond, ir::Cond::Slt}, {"sge", Tok::Cond, ir::Cond::Sge},
  {"sgt", Tok::Cond, ir::Cond::Sgt}, {"sle", Tok::Cond, ir::Cond::Sle},

  {"unordered", Tok::Ordering, ir::Ordering::Unordered}, {"monotonic", Tok::Ordering, ir::Ordering::Monotonic},
  {"acquire", Tok::Ordering, ir::Ordering::Acquire}, {"release", Tok::Ordering, ir::Ordering::Release},
  {"acq_rel", Tok::Ordering, ir::Ordering::AcqRel}, {"seq_cst", Tok::Ordering, ir::Ordering::SeqCst},
  {"syncscope", Tok::SyncScope}, {"singlethread", Tok::SyncScope}, {"atomic", Tok::Atomic},
  {"volatile", Tok::Volatile}, {"x", Tok::X}, {"to", Tok::To}, {"inrange", Tok::InRange},

  {"true", Tok::Boolean, 1}, {"false", Tok::Boolean, 0}, {"null", Tok::Null}, {"undef", Tok::Undef},
  {"poison", Tok::Poison}, {"zeroinitializer", Tok::ZeroInitializer}, {"splat", Tok::Splat},
  {"blockaddress", Tok::BlockAddress}, {"dso_local_equivalent", Tok::GlobalWrapper},
  {"no_cfi", Tok::GlobalWrapper}, {"ptrauth", Tok::UnsupportedConstant}, {"asm", Tok::Asm},

  {"add", Tok::Binary, ir::Op::Add}, {"sub", Tok::Binary, ir::Op::Sub}, {"mul", Tok::Binary, ir::Op::Mul},
  {"udiv", Tok::Binary, ir::Op::UDiv}, {"sdiv", Tok::Binary, ir::Op::SDiv}, {"urem", Tok::Binary, ir::Op::URem},
  {"srem", Tok::Binary, ir::Op::SRem}, {"shl", Tok::Binary, ir::Op::Shl}, {"lshr", Tok::Binary, ir::Op::LShr},
  {"ashr", Tok::Binary, ir::Op::AShr}, {"and", Tok::Binary, ir::Op::And}, {"or", Tok::Binary, ir::Op::Or},
  {"xor", Tok::Binary, ir::Op::Xor}, {"fadd", Tok::Binary, ir::Op::FAdd}, {"fsub", Tok::Binary, ir::Op::FSub},
  {"fmul", Tok::Binary, ir::Op::FMul}, {"fdiv", Tok::Binary, ir::Op::FDiv}, {"frem", Tok::Binary, ir::Op::FRem},
  {"fneg", Tok::Unary, ir::Op::FNeg}, {"freeze", Tok::Unary, ir::Op::Freeze},
  {"trunc", Tok::Cast, ir::Op::Trunc}, {"zext", Tok::Cast, ir::Op::ZExt}, {"sext", Tok::Cast, ir::Op::SExt},
  {"fptrunc", Tok::Cast, ir::Op::FPTrunc}, {"fpext", Tok::Cast, ir::Op::FPExt},
  {"fptoui", Tok::Cast, ir::Op::FPToUI}, {"fptosi", Tok::Cast, ir::Op::FPToSI},
  {"uitofp", Tok::Cast, ir::Op::UIToFP}, {"sitofp", Tok::Cast, ir::Op::SIToFP},
  {"ptrtoint", Tok::Cast, ir::Op::PtrToInt}, {"ptrtoaddr", Tok::Cast, ir::Op::PtrToInt},
  {"inttoptr", Tok::Cast, ir::Op::IntToPtr}, {"addrspacecast", Tok::Cast, ir::Op::AddrSpaceCast},
  {"bitcast", Tok::Cast, ir::Op::Bitcast},
  {"icmp", Tok::ICmp, ir::Op::ICmp}, {"fcmp", Tok::FCmp, ir::Op::FCmp}, {"select", Tok::Select, ir::Op::Select},
  {"extractelement", Tok::ExtractElement, ir::Op::ExtractElement},
  {"insertelement", Tok::InsertElement, ir::Op::InsertElement}, {"shufflevector", Tok::Shuffle, ir::Op::Shuffle},
  {"extractvalue", Tok::ExtractValue, ir::Op::ExtractValue},
  {"insertvalue", Tok::InsertValue, ir::Op::InsertValue}, {"getelementptr", Tok::Gep, ir::Op::Gep},
  {"phi", Tok::Phi}, {"alloca", Tok::Alloca}, {"load", Tok::Load}, {"store", Tok::Store},
  {"atomicrmw", Tok::AtomicRmw}, {"cmpxchg", Tok::CmpXchg}, {"fence", Tok::Fence}, {"va_arg", Tok::VaArg},
  {"call", Tok::Call}, {"tail", Tok::TailMarker, ir::kTailCall}, {"notail", Tok::TailMarker},
  {"musttail", Tok::TailMarker, ir::kMustTailCall},
  {"br", Tok::Br}, {"switch", Tok::Switch}, {"indirectbr", Tok::IndirectBr}, {"ret", Tok::Ret},
  {"unreachable", Tok::Unreachable},
  {"invoke", Tok::Invoke}, {"landingpad", Tok::LandingPad},
  {"resume", Tok::Resume}, {"callbr", Tok::Invoke, 1},
  {"catchswitch", Tok::UnsupportedInstruction}, {"catchpad", Tok::UnsupportedInstruction},
  {"catchret", Tok::UnsupportedInstruction}, {"cleanuppad", Tok::UnsupportedInstruction},
  {"cleanupret", Tok::UnsupportedInstruction},

  {"addrspace", Tok::AddrSpace}, {"global", Tok::Variable, 0}, {"constant", Tok::Variable, 1},
  {"alias", Tok::Alias}, {"ifunc", Tok::Alias}, {"type", Tok::Type}, {"opaque", Tok::Opaque},
  {"define", Tok::Define}, {"declare", Tok::Declare}, {"attributes", Tok::Attributes},
  {"source_filename", Tok::SourceFilename}, {"module", Tok::Module},
  {"uselistorder", Tok::UseListOrder}, {"uselistorder_bb", Tok::UseListOrder},
};
// clang-format on

inline constexpr unsigned kKeywordSlotBits = 11;

constexpr u32 keywordHash(u64 head) { return (head * 0x9e3779b97f4a7c15) >> (64 - kKeywordSlotBits); }

/// Open addressing, without wrapping. 0 is an empty slot.
inline constexpr auto kKeywordSlots = [] {
  static_assert(std::size(kKeywords) <= 256);
  std::array<u8, (1U << kKeywordSlotBits) + 8> slots{};
  for (u32 i = 1; i < std::size(kKeywords); ++i) {
    u32 slot = keywordHash(kKeywords[i].head);
    while (slots[slot] != 0) ++slot;
    slots[slot] = i;
  }
  return slots;
}();

/// What a keyword of the kind FloatType stands for: a width, or 0 for `bfloat`.
constexpr ir::Type floatTypeOf(u16 meaning) {
  return meaning != 0 ? ir::Type::floating(meaning) : ir::kBfloat;
}

/// Of the kind Word if it is none.
constexpr const Keyword& findKeyword(std::string_view word) {
  for (u32 slot = keywordHash(headOf(word)); kKeywordSlots[slot] != 0; ++slot) {
    if (kKeywords[kKeywordSlots[slot]].spelling == word) return kKeywords[kKeywordSlots[slot]];
  }
  return kKeywords[0];
}

}  // namespace lockstep::text
