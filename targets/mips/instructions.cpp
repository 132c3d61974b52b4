#include "targets/mips/instructions.h"

#include <elf.h>

namespace lockstep::targets::mips {
namespace {

using namespace isel::risc;

constexpr std::string_view kRegisters[] = {"$zero", "$1",  "$2",  "$3",  "$4",  "$5",  "$6",  "$7",
                                           "$8",    "$9",  "$10", "$11", "$12", "$13", "$14", "$15",
                                           "$16",   "$17", "$18", "$19", "$20", "$21", "$22", "$23",
                                           "$24",   "$25", "$26", "$27", "$gp", "$sp", "$fp", "$ra"};
constexpr std::string_view kAccumulators[] = {"$ac0", "$ac1", "$ac2", "$ac3"};
constexpr std::string_view kFloatRegisters[] = {"$f0",  "$f2",  "$f4",  "$f6",  "$f8",  "$f10",
                                                "$f12", "$f14", "$f16", "$f18", "$f20", "$f22",
                                                "$f24", "$f26", "$f28", "$f30"};
constexpr std::string_view kFloatConditions[] = {"f", "un", "eq", "ueq", "olt", "ult", "ole", "ule"};

constexpr Field floating(char letter, Field::Form form, Class regClass = kDouble) {
  return {.letter = letter, .form = form, .names = kFloatRegisters, .regClass = regClass, .firstUnit = kF0};
}

constexpr Field accumulator(char letter, Field::Form form) {
  return {
      .letter = letter, .form = form, .names = kAccumulators, .regClass = kAccumulator, .firstUnit = kAc0};
}

constexpr Field kFields[] = {
    {'d', Field::Result, kRegisters},
    {'e', Field::Update, kRegisters},
    accumulator('D', Field::Result),
    accumulator('E', Field::Update),
    floating('F', Field::Result, kSingle),
    floating('G', Field::Update, kSingle),
    floating('P', Field::Result),
    floating('Q', Field::Update),
    {'c', Field::Named, kFloatConditions},
    accumulator('S', Field::Source),
    floating('V', Field::Source),
    floating('X', Field::Source),
    floating('Y', Field::Source),
    floating('Z', Field::Source),
    {'v', Field::Source, kRegisters},
    {'s', Field::Source, kRegisters},
    {'t', Field::Source, kRegisters},
    {'i', Field::Signed, {}, R_MIPS_LO16, "%lo"},
    {'h', Field::Unsigned, {}, R_MIPS_HI16, "%hi"},
    {'j', Field::Unsigned, {}, R_MIPS_26},
    {'H', Field::Symbol, {}, R_MIPS_TLS_TPREL_HI16, "%tprel_hi"},
    {'L', Field::Symbol, {}, R_MIPS_TLS_TPREL_LO16, "%tprel_lo"},
    {'T', Field::Symbol, {}, R_MIPS_TLS_GOTTPREL, "%gottprel"},
    {'u', Field::Unsigned},
    {'n', Field::Count},
    {'b', Field::Relative},
};

/// Readers of DSPControl count as writers too, so that all keep their order.
constexpr Effects kControl = writes(kControlResource);
constexpr Resources kFloatCode = resource(kAc0 + 5);
constexpr Effects kSpoilsAc0 = writes(resource(kAc0));
constexpr Effects kLinks = kDelayed | writes(resource(kRa));
constexpr Effects kOnAc0{.traits = Effects::kTargetsOwn};

constexpr Row kRows[] = {
#define ROW(name, syntax, bits, effects) {kFields, #name, syntax, bits, effects},
#include "targets/mips/instructions.def"
#undef ROW
};

constexpr InstructionSet kSet{.rows = kRows,
                              .branchOrigin = 4,
                              .nop = Nop,
                              .jump = B,
                              .high = Lui,
                              .move = Move,
                              .loadWord = Lw,
                              .storeWord = Sw,
                              .storeHalf = Sh,
                              .floats = {{{MovS, Lwc1, Swc1}, {MovD, Ldc1, Sdc1}}},
                              .scratch = kAt,
                              .framePointer = kFp};

}  // namespace

const InstructionSet& instructions() { return kSet; }

}  // namespace lockstep::targets::mips
