#include "targets/x86/assembler/mnemonics.h"

#include <algorithm>
#include <span>

#include "jit/support/strings.h"

namespace lockstep::targets::x86::syntax {
namespace {

using Table = std::span<const std::pair<std::string_view, std::string_view>>;
using Kind = Register::Kind;

/// In these tables, spaces separate the names of one entry.
constexpr Table::value_type kPrefixes[] = {{"lock", "\xf0"},
                                           {"rep repe repz xrelease", "\xf3"},
                                           {"repne repnz xacquire", "\xf2"},
                                           {"data16", "\x66"},
                                           {"addr32", "\x67"},
                                           {"cs", "\x2e"},
                                           {"ds notrack", "\x3e"},
                                           {"es", "\x26"},
                                           {"ss", "\x36"},
                                           {"fs", "\x64"},
                                           {"gs", "\x65"},
                                           {"rex64", "\x48"}};

constexpr Table::value_type kFixed[] = {{"rdpkru", "\x0f\x01\xee"},
                                        {"wrpkru", "\x0f\x01\xef"},
                                        {"int1 icebp", "\xf1"},
                                        {"pushfw", "\x66\x9c"},
                                        {"popfw", "\x66\x9d"}};

constexpr Table::value_type kAliases[] = {
    {"cbtw", "cbw"},       {"cwtl", "cwde"},       {"cltq", "cdqe"},        {"cwtd", "cwd"},
    {"cltd", "cdq"},       {"cqto", "cqo"},        {"sal", "shl"},          {"ud2a", "ud2"},
    {"wait", "fwait"},     {"pushf", "pushfq"},    {"popf", "popfq"},       {"xlat", "xlatb"},
    {"fcompi", "fcomip"},  {"fucompi", "fucomip"}, {"fxsaveq", "fxsave64"}, {"fxrstorq", "fxrstor64"},
    {"xsaveq", "xsave64"}, {"xrstorq", "xrstor64"}};

/// By their encoding.
constexpr std::string_view kConditions[] = {"o",     "no",    "b c nae", "ae nb nc", "e z",  "ne nz",
                                            "be na", "a nbe", "s",       "ns",       "p pe", "np po",
                                            "l nge", "ge nl", "le ng",   "g nle"};

constexpr Table::value_type kShortBranches[] = {{"loopne loopnz", "\xe0"},
                                                {"loope loopz", "\xe1"},
                                                {"loop", "\xe2"},
                                                {"jrcxz", "\xe3"},
                                                {"jecxz", "\x67\xe3"}};

/// The opcodes for bytes. The next is for the other sizes.
constexpr Table::value_type kStringOperations[] = {
    {"movs", "\xa4"}, {"cmps", "\xa6"}, {"stos", "\xaa"}, {"lods", "\xac"}, {"scas", "\xae"}};

/// By their encoding. Only VEX has more than the first few.
constexpr std::string_view kPredicates[] = {
    "eq eq_oq",  "lt lt_os",     "le le_os",   "unord unord_q", "neq neq_uq",     "nlt nlt_us", "nle nle_us",
    "ord ord_q", "eq_uq",        "nge nge_us", "ngt ngt_us",    "false false_oq", "neq_oq",     "ge ge_os",
    "gt gt_os",  "true true_uq", "eq_os",      "lt_oq",         "le_oq",          "unord_s",    "neq_us",
    "nlt_uq",    "nle_uq",       "ord_s",      "eq_us",         "nge_uq",         "ngt_uq",     "false_os",
    "neq_os",    "ge_oq",        "gt_oq",      "true_us"};
constexpr i64 kLegacyPredicates = 8;
constexpr std::pair<std::string_view, u8> kCarrylessHalves[] = {
    {"lql", 0x00}, {"hql", 0x01}, {"lqh", 0x10}, {"hqh", 0x11}};

std::string_view lookUp(Table table, std::string_view name) {
  for (const auto& [names, meaning] : table) {
    if (listsWord(names, name)) return meaning;
  }
  return {};
}

/// 0 for a letter that is no size.
u8 integerSize(char suffix) {
  const std::size_t log2 = std::string_view("bwlq").find(suffix);
  return log2 == std::string_view::npos ? 0 : 1 << log2;
}

Argument immediate(i64 number) { return {.kind = Argument::Kind::Immediate, .value = {number}}; }
bool isRegister(const Argument& argument, Kind kind) {
  return argument.kind == Argument::Kind::Register && argument.reg.kind == kind;
}
bool isMemory(const Argument& argument) { return argument.kind == Argument::Kind::Memory; }

/// A mnemonic without its suffix, and the size that this gives a memory operand.
struct Stem {
  std::string_view name;
  u8 bytes = 0;
};

std::vector<Stem> stemsOf(std::string_view mnemonic) {
  const std::string_view shorter = mnemonic.substr(0, mnemonic.size() - 1);
  const char last = mnemonic.back();
  std::vector<Stem> stems{{mnemonic}};
  if (mnemonic[0] == 'f' && !mnemonic.starts_with("fx")) {
    const bool isInteger = mnemonic.starts_with("fi");
    if (isInteger && mnemonic.ends_with("ll")) stems.push_back({mnemonic.substr(0, mnemonic.size() - 2), 8});
    const std::size_t which = std::string_view(isInteger ? "slq" : "slt").find(last);
    if (which != std::string_view::npos)
      stems.push_back(
          {shorter, (isInteger ? std::array<u8, 3>{2, 4, 8} : std::array<u8, 3>{4, 8, 10})[which]});
  } else if (mnemonic.size() == 6 && (mnemonic.starts_with("movz") || mnemonic.starts_with("movs")) &&
             integerSize(mnemonic[4]) != 0 && integerSize(last) != 0) {
    stems.push_back({mnemonic[3] == 'z' ? "movzx" : "movsx", integerSize(mnemonic[4])});
  } else if (listsWord("movzb movzw movsb movsw", mnemonic)) {
    stems = {{mnemonic[3] == 'z' ? "movzx" : "movsx", integerSize(last)}};
  } else if (integerSize(last) != 0) {
    stems.push_back({shorter, integerSize(last)});
  } else if (mnemonic[0] == 'v' && (last == 'x' || last == 'y')) {
    stems.push_back({shorter, static_cast<u8>(last == 'x' ? 16 : 32)});
  }
  return stems;
}

/// `cmpltps` and `pclmullqhqdq` have their immediate in their names.
void takeImmediateFromName(Reading& reading) {
  const bool isVex = reading.name[0] == 'v';
  const std::string_view name = std::string_view(reading.name).substr(isVex ? 1 : 0);
  const auto rename = [&](std::string_view plain, i64 number) {
    reading.arguments.push_back(immediate(number));
    reading.name = cat(isVex ? "v" : "", plain);
  };
  for (const auto& [halves, number] : kCarrylessHalves) {
    if (name.starts_with("pclmul") && name == cat("pclmul", halves, "qdq"))
      return rename("pclmulqdq", number);
  }
  if (name.size() < 7 || !name.starts_with("cmp")) return;
  const auto* predicate = std::ranges::find_if(
      kPredicates, [&](std::string_view names) { return listsWord(names, name.substr(3, name.size() - 5)); });
  if (predicate != std::end(kPredicates) && (isVex || predicate - kPredicates < kLegacyPredicates))
    rename(cat("cmp", name.substr(name.size() - 2)), predicate - kPredicates);
}

/// AT&T's syntax trades a subtraction or division with its reverse, unless the result goes on top.
void undoX87Reversal(Reading& reading) {
  std::string& name = reading.name;
  if (!name.starts_with("fsub") && !name.starts_with("fdiv")) return;
  const std::vector<Argument>& arguments = reading.arguments;
  if (!name.ends_with('p') && (arguments.size() != 2 || arguments[0].reg.number == 0)) return;
  name.size() > 4 && name[4] == 'r' ? name.erase(4, 1) : name.insert(4, "r");
}

/// Adds the operands that may be left out, and drops those that asmjit leaves out.
void completeOperands(Reading& reading) {
  auto& [name, arguments] = reading;
  const auto isAmong = [&name = name](std::string_view names) { return listsWord(names, name); };
  if (arguments.size() == 1 && isAmong("shl shr sar rol ror rcl rcr")) arguments.push_back(immediate(1));
  if (arguments.size() == 1 && isAmong("fadd fmul fsub fsubr fdiv fdivr") &&
      isRegister(arguments[0], Kind::X87))
    arguments.insert(arguments.begin(), {Argument::Kind::Register, {Kind::X87, 0, 10}});
  if (arguments.empty() && isAmong("fcomi fcomip fucomi fucomip fxch"))
    arguments.push_back({Argument::Kind::Register, {Kind::X87, 1, 10}});
  if (arguments.size() == 1 && isAmong("push pop") && isMemory(arguments[0]) && arguments[0].bytes == 0)
    arguments[0].bytes = 8;
  if (arguments.empty() && isAmong("fnstsw fstsw"))
    arguments.push_back({Argument::Kind::Register, {Kind::General, 0, 2}});
  const auto isQuad = [](const Argument& it) { return isRegister(it, Kind::General) && it.reg.bytes == 8; };
  // These take a register of 64 bits for its lower half, which asmjit wants named.
  if (listsWord("pmovmskb movmskps movmskpd pextrb pextrw extractps pinsrb pinsrw",
                std::string_view(name).substr(name[0] == 'v' ? 1 : 0))) {
    for (Argument& argument : arguments) {
      if (isQuad(argument)) argument.reg.bytes = 4;
    }
  }
  if (arguments.size() != 2) return;
  if (isAmong("bt btc btr bts") && isMemory(arguments[0]) && arguments[0].bytes == 0 &&
      arguments[1].kind == Argument::Kind::Immediate)
    arguments[0].bytes = 4;
  if (isAmong("shld shrd")) arguments.push_back({Argument::Kind::Register, {Kind::General, 1, 1}});
  if (name == "test" && isMemory(arguments[1])) std::swap(arguments[0], arguments[1]);
  if (isAmong("movd vmovd") && std::ranges::any_of(arguments, isQuad)) name.back() = 'q';
  if (name == "movsx" && (isMemory(arguments[1]) ? arguments[1].bytes : arguments[1].reg.bytes) == 4)
    name = "movsxd";
  if (isRegister(arguments[0], Kind::X87) && isRegister(arguments[1], Kind::X87) &&
      !isAmong("fadd fmul fsub fsubr fdiv fdivr"))
    arguments.erase(arguments.begin() + (arguments[0].reg.number == 0 ? 0 : 1));
  for (Argument& port : arguments) {
    if (isAmong("in out") && isMemory(port)) port.kind = Argument::Kind::Register;
  }
}

}  // namespace

std::string_view prefixBytes(std::string_view mnemonic) { return lookUp(kPrefixes, mnemonic); }
std::string_view fixedBytes(std::string_view mnemonic) { return lookUp(kFixed, mnemonic); }

std::optional<u8> findCondition(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kConditions, [&](std::string_view names) { return listsWord(names, name); });
  return found != std::end(kConditions) ? std::optional<u8>(found - kConditions) : std::nullopt;
}

std::optional<Branch> findBranch(std::string_view mnemonic) {
  if (mnemonic == "jmp" || mnemonic == "jmpq") return Branch{"\xeb", "\xe9"};
  if (mnemonic == "call" || mnemonic == "callq") return Branch{"", "\xe8"};
  if (mnemonic == "xbegin") return Branch{"", "\xc7\xf8"};
  if (const std::string_view opcode = lookUp(kShortBranches, mnemonic); !opcode.empty())
    return Branch{std::string(opcode)};
  const std::optional<u8> code = mnemonic[0] == 'j' ? findCondition(mnemonic.substr(1)) : std::nullopt;
  if (!code) return std::nullopt;
  return Branch{{static_cast<char>(0x70 + *code)}, {'\x0f', static_cast<char>(0x80 + *code)}};
}

std::string stringInstruction(std::string_view mnemonic, const std::vector<Argument>& arguments) {
  const std::string_view opcode =
      mnemonic.size() == 4 || mnemonic.size() == 5 ? lookUp(kStringOperations, mnemonic.substr(0, 4)) : "";
  if (opcode.empty()) return {};
  u8 bytes = mnemonic.size() == 4 ? 0 : mnemonic[4] == 'd' ? 4 : integerSize(mnemonic[4]);
  constexpr Register kSource{Kind::General, 6, 8};
  constexpr Register kDestination{Kind::General, 7, 8};
  for (const Argument& argument : arguments) {
    const bool isPointer = isMemory(argument) && (argument.reg == kSource || argument.reg == kDestination) &&
                           argument.index.kind == Kind::None && argument.value == Expression() &&
                           argument.segment.number < 4;
    const bool isAccumulator =
        isRegister(argument, Kind::General) && argument.reg.number == 0 && mnemonic[0] != 'm';
    if (!isPointer && !isAccumulator) return {};
    if (mnemonic.size() == 4) bytes = std::max(bytes, isPointer ? argument.bytes : argument.reg.bytes);
  }
  if (bytes == 0 || bytes > 8) return {};
  return cat(bytes == 2   ? "\x66"
             : bytes == 8 ? "\x48"
                          : "",
             static_cast<char>(opcode[0] + (bytes == 1 ? 0 : 1)));
}

std::vector<Reading> readingsOf(std::string_view mnemonic, std::vector<Argument> arguments, bool isIntel) {
  if (!isIntel && !mnemonic.starts_with("enter")) std::ranges::reverse(arguments);
  const auto memory = std::ranges::find_if(arguments, isMemory) - arguments.begin();
  const bool hasMemory = memory != std::ssize(arguments);
  const bool hasRegister = std::ranges::count(arguments, Argument::Kind::Register, &Argument::kind) != 0;
  std::vector<Reading> readings;
  for (const auto& [stem, bytes] : isIntel ? std::vector<Stem>{{mnemonic}} : stemsOf(mnemonic)) {
    if (stem.empty()) continue;
    // asmjit takes sizes from the operands, so it would make `pushw $1` push 8 bytes.
    if (bytes != 0 && ((bytes != 8 && !hasMemory && !hasRegister) || listsWord("lcall ljmp", stem))) continue;
    const std::string_view alias = lookUp(kAliases, stem);
    Reading reading{std::string(alias.empty() ? stem : alias), arguments};
    if (hasMemory && bytes != 0) reading.arguments[memory].bytes = bytes;
    if (!isIntel) undoX87Reversal(reading);
    takeImmediateFromName(reading);
    completeOperands(reading);
    readings.push_back(std::move(reading));
    // The suffix may be a register's size instead, as in `cvttsd2siq` and `leaq`.
    if (!hasMemory || !hasRegister || bytes == 0) continue;
    readings.push_back(Reading(readings.back()));
    for (Argument& argument : readings.back().arguments) argument.bytes = 0;
  }
  return readings;
}

}  // namespace lockstep::targets::x86::syntax
