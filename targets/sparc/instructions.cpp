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
constexpr std::string_view kFloatRegisters[] = {
    "%f0",  "%f1",  "%f2",  "%f3",  "%f4",  "%f5",  "%f6",  "%f7",  "%f8",  "%f9",  "%f10",
    "%f11", "%f12", "%f13", "%f14", "%f15", "%f16", "%f17", "%f18", "%f19", "%f20", "%f21",
    "%f22", "%f23", "%f24", "%f25", "%f26", "%f27", "%f28", "%f29", "%f30", "%f31"};
constexpr std::string_view kFloatConditions[] = {"n", "ne", "lg", "ul", "l",   "ug", "g",   "u",
                                                 "a", "e",  "ue", "ge", "uge", "le", "ule", "o"};
constexpr std::string_view kRegisterConditions[] = {"", "z", "lez", "lz", "", "nz", "gz", "gez"};
constexpr std::string_view kCodeSets[] = {"%icc", "%xcc"};
constexpr std::string_view kAnnulling[] = {"", ",a"};

constexpr Field floating(char letter, Field::Form form, Class regClass) {
  return {.letter = letter, .form = form, .names = kFloatRegisters, .regClass = regClass, .firstUnit = kF0};
}

constexpr Field kFields[] = {
    {'d', Field::Result, kRegisters},
    {'e', Field::Update, kRegisters},
    floating('D', Field::Result, kSingle),
    floating('E', Field::Update, kSingle),
    floating('P', Field::Result, kDouble),
    floating('Q', Field::Update, kDouble),
    {'c', Field::Named, kConditions},
    {'f', Field::Named, kFloatConditions},
    {'r', Field::Named, kRegisterConditions},
    {'x', Field::Named, kCodeSets},
    {'a', Field::Annul, kAnnulling},
    {'v', Field::Source, kRegisters},
    floating('V', Field::Source, kSingle),
    floating('W', Field::Source, kDouble),
    {'s', Field::Source, kRegisters},
    {'t', Field::Source, kRegisters},
    floating('S', Field::Source, kSingle),
    floating('T', Field::Source, kSingle),
    floating('X', Field::Source, kDouble),
    floating('Y', Field::Source, kDouble),
    {'o', Field::SourceOrSigned, kRegisters, R_SPARC_LO10, "%lo"},
    {'h', Field::Unsigned, {}, R_SPARC_HI22, "%hi"},
    {'j', Field::Unsigned, {}, R_SPARC_WDISP30},
    {'H', Field::Symbol, {}, R_SPARC_TLS_LE_HIX22, "%tle_hix22"},
    {'L', Field::Symbol, {}, R_SPARC_TLS_LE_LOX10, "%tle_lox10"},
    {'I', Field::Symbol, {}, R_SPARC_TLS_IE_HI22, "%tie_hi22"},
    {'J', Field::Symbol, {}, R_SPARC_TLS_IE_LO10, "%tie_lo10"},
    {'K', Field::Symbol, {}, R_SPARC_TLS_IE_LD, "%tie_ld"},
    {'M', Field::Symbol, {}, R_SPARC_TLS_IE_LDX, "%tie_ldx"},
    {'A', Field::Symbol, {}, R_SPARC_TLS_IE_ADD, "%tie_add"},
    {'u', Field::Unsigned},
    {'b', Field::Relative},
};

constexpr Resources kCodes = resource(32);
constexpr Resources kY = resource(33);
constexpr Resources kFloatCodes = resource(34);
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
          .storeWord = store,
          .storeHalf = St,
          .floats = {{{Fmovs, Ldf, Stf}, {Fmovd, Lddf, Stdf}}},
          .scratch = kG1,
          .framePointer = kFp};
}
constexpr InstructionSet kSets[] = {setWith(Ld, St), setWith(Ldx, Stx)};

}  // namespace

const InstructionSet& instructions(bool is64Bit) { return kSets[is64Bit ? 1 : 0]; }

}  // namespace lockstep::targets::sparc
