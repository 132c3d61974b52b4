#pragma once

#include <functional>

#include "isel/machine_ir.h"

/// What the processors with 32-bit instruction words, a zero register and delay slots have in common.
namespace lockstep::isel::risc {

/// The zero register is unit 0.
inline constexpr PhysReg kZero = 0;

/// A target may add classes after these.
enum Class : u8 { kGeneral, kSingle, kDouble, kFirstOwnClass };
/// The set of clobbers with every register. `longjmp` brings none of them back.
inline constexpr u8 kSetjmpClobbers = 2;

/// One bit for each register unit, and spare bits for memory and the target's other state. Units from 64 on
/// are halves of doubles, and each pair shares one of the bits from 40 on.
using Resources = u64;
constexpr Resources resource(unsigned unit) { return Resources{1} << (unit < 64 ? unit : 8 + unit / 2); }
inline constexpr Resources kMemory = resource(63);

/// What an instruction does beside using its operands.
struct Effects {
  enum Trait : u8 {
    kHasSlot = 1,  ///< The next instruction runs before it takes effect.
    kStays = 2,    ///< Neither moves nor is moved across.
    kAccess = 4,   ///< Its last two operands are a base and an offset.
    kTargetsOwn = 8,
  };

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
  friend constexpr Effects operator|(Effects a, Effects b) {
    return {a.reads | b.reads, a.writes | b.writes, static_cast<u8>(a.traits | b.traits)};
  }

  Resources reads = 0;
  Resources writes = 0;
  u8 traits = 0;
};

constexpr Effects reads(Resources resources) { return {.reads = resources}; }
constexpr Effects writes(Resources resources) { return {.writes = resources}; }
inline constexpr Effects kPure;
inline constexpr Effects kDelayed{.traits = Effects::kHasSlot};
inline constexpr Effects kBarrier{.traits = Effects::kStays};
/// Loads keep their order too, since one may be volatile.
inline constexpr Effects kLoadOrStore{.writes = kMemory, .traits = Effects::kAccess};

/// What a letter stands for in a target's rows.
struct Field {
  enum Form : u8 {
    Source,
    Result,
    Update,          ///< A register that is read, then written.
    SourceOrSigned,  ///< The field's top bit is set for a number.
    Signed,
    Unsigned,
    Count,     ///< Stored less one.
    Named,     ///< A number that prints as one of `names`.
    Annul,     ///< As Named. If it is 1, the delay slot runs only when the branch is taken.
    Relative,  ///< A label, stored as a distance in words.
    Symbol,    ///< Left for a relocation.
  };

  constexpr bool isWritten() const { return form == Result || form == Update; }

  char letter;
  Form form;
  std::span<const std::string_view> names = {};
  /// How the field holds an address: the ELF relocation, and the assembler's operator if there is one.
  u32 relocation = 0;
  std::string_view addressPart = {};
  u8 regClass = 0;
  PhysReg firstUnit = 0;
};

inline constexpr std::size_t kMaxFields = 4;

/// One instruction. Its operands are the letters in its bit string, in the order of the target's fields.
/// In the syntax `{x}` prints an operand; with more text in the braces, it prints nothing for a zero field.
struct Row {
  struct Place {
    /// Whether a field for signed numbers can hold this one.
    constexpr bool holds(i64 number) const {
      return fitsSigned(number, width - (field->form == Field::SourceOrSigned ? 1 : 0));
    }

    const Field* field = nullptr;
    u32 mask = 0;
    u32 width = 0;
  };

  consteval Row(std::span<const Field> fields, std::string_view name, std::string_view syntax,
                std::string_view pattern, Effects effects)
      : name(name), syntax(syntax), effects(effects) {
    // One pass, since compilers limit the steps that a whole table may take.
    u32 masks[128] = {};
    u32 bit = u32{1} << 31;
    for (const char c : pattern) {
      if (c == ' ') continue;
      if (bit == 0) throw "a row has 32 bits";
      masks[static_cast<u8>(c)] |= bit;
      bit >>= 1;
    }
    fixedBits = masks['1'];
    u32 covered = fixedBits | masks['0'];
    for (const Field& field : fields) {
      const u32 mask = masks[static_cast<u8>(field.letter)];
      if (mask != 0) storage[count++] = {&field, mask, static_cast<u32>(std::popcount(mask))};
      covered |= mask;
    }
    if (covered != ~u32{0}) throw "each of a row's 32 bits is a digit or a field's letter";
  }

  std::span<const Place> places() const { return {storage.data(), count}; }
  /// The position of the first operand of this form, or kNone.
  u32 find(Field::Form form) const;

  std::string_view name;
  std::string_view syntax;
  Effects effects;
  u32 fixedBits = 0;
  u8 count = 0;
  std::array<Place, kMaxFields> storage{};
};

/// The opcodes between the common ones and a target's rows.
enum PseudoOpcode : u8 {
  kConstant = kFirstTargetOpcode,  ///< Defines its operand as a number or an address.
  kCall,                           ///< The callee, then fixed registers. aux: see kReturn.
  kReturn,          ///< Fixed registers. aux: 1 plus the size of a structure that is returned apart, or 0.
  kTailJump,        ///< As kCall, in place of a return.
  kFloatConstant,   ///< Defines its operand as what a Pool operand points to. aux: the class.
  kGrowStack,       ///< Defines the address of so many new bytes on the stack.
  kCopyWords,       ///< Two temporaries; base and offset of the source, and of the destination; the size.
  kCompareAndSwap,  ///< Defines what it finds; the address, what it expects, and the replacement.
  kJumpTable,       ///< Four times the index, then the blocks.
  kThreadLocal,     ///< Defines this thread's address for a Global operand. aux: its TlsModel.
  kLabel,           ///< Only in a list of words.
  kFirstRow,
};

/// The `aux` of a load or store of a double that is aligned only for its halves.
inline constexpr u32 kInHalves = 1;

/// How a class of registers is moved, loaded and stored.
struct Transfers {
  u16 move;
  u16 load;
  u16 store;
};

struct InstructionSet {
  const Row& operator[](u16 opcode) const { return rows[opcode - kFirstRow]; }
  std::string_view nameOf(u16 opcode) const;

  /// The operands are registers and numbers. A Relative one is a distance in bytes from the instruction.
  u32 encode(u16 opcode, std::span<const Operand> operands) const;
  u32 encode(u16 opcode, std::initializer_list<Operand> operands) const {
    return encode(opcode, std::span(operands));
  }
  /// `spell` is asked for the operands that are neither registers nor numbers.
  std::string print(u16 opcode, std::span<const Operand> operands,
                    const std::function<std::string(const Operand&)>& spell = {}) const;

  std::span<const Row> rows;
  u8 branchOrigin;  ///< How many bytes after a branch its distance is counted from.
  u16 nop;
  u16 jump;                         ///< label
  u16 high;                         ///< result, address: the part that an offset cannot hold.
  u16 move;                         ///< result, source
  u16 loadWord;                     ///< result, base, offset: a whole register.
  u16 storeWord;                    ///< source, base, offset
  u16 storeHalf;                    ///< The lower half of a register.
  std::array<Transfers, 2> floats;  ///< Single, then double.
  PhysReg scratch;                  ///< The finisher's own.
  PhysReg framePointer;             ///< Of a function whose stack grows.
};

/// Replaces the low `bits` of the word at `place`.
void patchWord(u8* place, u64 value, unsigned bits, bool bigEndian);

}  // namespace lockstep::isel::risc
