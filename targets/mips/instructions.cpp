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

constexpr Field accumulator(char letter, Field::Form form) {
  return {
      .letter = letter, .form = form, .names = kAccumulators, .regClass = kAccumulator, .firstUnit = kAc0};
}

constexpr Field kFields[] = {
    {'d', Field::Result, kRegisters},
    {'e', Field::Update, kRegisters},
    accumulator('D', Field::Result),
    accumulator('E', Field::Update),
    accumulator('S', Field::Source),
    {'v', Field::Source, kRegisters},
    {'s', Field::Source, kRegisters},
    {'t', Field::Source, kRegisters},
    {'i', Field::Signed, {}, R_MIPS_LO16, "%lo"},
    {'h', Field::Unsigned, {}, R_MIPS_HI16, "%hi"},
    {'j', Field::Unsigned, {}, R_MIPS_26},
    {'u', Field::Unsigned},
    {'n', Field::Count},
    {'b', Field::Relative},
};

/// Readers of DSPControl count as writers too, so that all keep their order.
constexpr Effects kControl = writes(resource(kAc0 + 4));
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
                              .storeWord = Sw};

}  // namespace

const InstructionSet& instructions() { return kSet; }

}  // namespace lockstep::targets::mips
