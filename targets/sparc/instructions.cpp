#include "targets/sparc/instructions.h"

#include <elf.h>

namespace lockstep::targets::sparc {
namespace {

using namespace isel::risc;

constexpr std::string_view kRegisters[] = {"%g0", "%g1", "%g2", "%g3", "%g4", "%g5", "%g6", "%g7",
                                           "%o0", "%o1", "%o2", "%o3", "%o4", "%o5", "%sp", "%o7",
                                           "%l0", "%l1", "%l2", "%l3", "%l4", "%l5", "%l6", "%l7",
                                           "%i0", "%i1", "%i2", "%i3", "%i4", "%i5", "%fp", "%i7"};
constexpr std::string_view kConditions[] = {"n", "e",  "le", "l",  "leu", "cs", "neg", "vs",
                                            "a", "ne", "g",  "ge", "gu",  "cc", "pos", "vc"};
constexpr std::string_view kRegisterConditions[] = {"", "z", "lez", "lz", "", "nz", "gz", "gez"};
constexpr std::string_view kCodeSets[] = {"%icc", "%xcc"};
constexpr std::string_view kAnnulling[] = {"", ",a"};

constexpr Field kFields[] = {
    {'d', Field::Result, kRegisters},
    {'e', Field::Update, kRegisters},
    {'c', Field::Named, kConditions},
    {'r', Field::Named, kRegisterConditions},
    {'x', Field::Named, kCodeSets},
    {'a', Field::Annul, kAnnulling},
    {'v', Field::Source, kRegisters},
    {'s', Field::Source, kRegisters},
    {'o', Field::SourceOrSigned, kRegisters, R_SPARC_LO10, "%lo"},
    {'h', Field::Unsigned, {}, R_SPARC_HI22, "%hi"},
    {'j', Field::Unsigned, {}, R_SPARC_WDISP30},
    {'u', Field::Unsigned},
    {'b', Field::Relative},
};

constexpr Resources kCodes = resource(32);
constexpr Resources kY = resource(33);
constexpr Effects kLinks = kDelayed | writes(resource(kO7));

constexpr Row kRows[] = {
#define ROW(name, syntax, bits, effects) {kFields, #name, syntax, bits, effects},
#include "targets/sparc/instructions.def"
#undef ROW
};

constexpr InstructionSet setWith(Opcode load, Opcode store) {
  return {.rows = kRows,
          .branchOrigin = 0,
          .nop = Nop,
          .jump = Ba,
          .high = Sethi,
          .move = Mov,
          .loadWord = load,
          .storeWord = store};
}
constexpr InstructionSet kSets[] = {setWith(Ld, St), setWith(Ldx, Stx)};

}  // namespace

const InstructionSet& instructions(bool is64Bit) { return kSets[is64Bit ? 1 : 0]; }

}  // namespace lockstep::targets::sparc
