#include "tools/debug/names.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "sim/values/parser.h"
#include "sim/wave/gcn/wave.h"
#include "sim/wave/r600/wave.h"

namespace lockstep::debug {
namespace {

using Kind = Type::Kind;
using Given = sim::LaunchArgument::Kind;
using Found = std::optional<Expression>;
namespace gcn = sim::wave::gcn;
namespace r600 = sim::wave::r600;

constexpr Type kWord{Kind::Raw, 4};
constexpr Type kMask{Kind::Lanes, 8};
constexpr std::string_view kChannels = "xyzw";

gcn::State& gcnState(const View& view) { return static_cast<gcn::GcnWave&>(view.state()).state(); }
r600::R600Wave& r600Wave(const View& view) { return static_cast<r600::R600Wave&>(view.state()); }

Expression registerOf(Type type, bool varies, std::function<u64(const View&)> read) {
  return {[type, read = std::move(read)](const View& view) { return normalised(read(view), type); }, type,
          varies, true};
}

struct RegisterCounts {
  u32 scalars = 0;
  u32 vectors = 0;
  u32 accumulators = 0;
};

RegisterCounts gcnCounts(const Replay& replay) {
  const Subject& subject = replay.subject();
  const targets::gcn::InstructionSet& set = targets::gcn::instructionSetOf(subject.gpu().target);
  const auto config =
      targets::gcn::KernelConfig::unpack(subject.info().config, set, subject.info().waveLanes);
  return {std::min(config.sgprs, gcn::indexableScalars(set)), config.vgprs, config.agprs};
}

u32 r600Count(const Replay& replay) {
  const Subject& subject = replay.subject();
  const isel::KernelInfo& kernel = subject.info();
  const auto resources = std::ranges::find(kernel.config, targets::r600::kResourcesRegister,
                                           [](const auto& pair) { return pair[0]; });
  return std::clamp<u32>(resources == kernel.config.end() ? 0 : (*resources)[1] & 255, 2,
                         targets::r600::kGprs);
}

/// Reads `7` or `[6:7]`, and gives the first number and how many there are.
std::pair<u32, u32> numbersIn(std::string_view text) {
  const auto number = [](std::string_view digits) {
    const bool isNumber = !digits.empty() && digits.size() < 4 &&
                          digits.find_first_not_of("0123456789") == std::string_view::npos;
    return isNumber ? std::stoul(std::string(digits)) : kNone;
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || !text.starts_with('['))
    return {number(text), number(text) == kNone ? 0 : 1};
  const u32 first = number(text.substr(1, colon - 1));
  const u32 last = number(text.substr(colon + 1, text.size() - colon - 2));
  if (first == kNone || last - first > 1) badInput("a range has one or two registers, as in s[4:5]");
  return {first, last - first + 1};
}

Found gcnRegister(std::string_view name, const Replay& replay) {
  const auto scalar = [](u32 first, Type type) {
    return registerOf(type, false, [=](const View& view) { return gcnState(view).pair(first); });
  };
  if (name == "vcc")
    return registerOf(kMask, false, [](const View& view) { return gcnState(view).mask(targets::gcn::kVcc); });
  if (name == "m0") return scalar(targets::gcn::kM0, kWord);
  if (name == "scc") return registerOf({}, false, [](const View& view) { return gcnState(view).scc; });
  const RegisterCounts counts = gcnCounts(replay);
  const bool isAccumulator = name.starts_with('a') && counts.accumulators != 0;
  if (!name.starts_with('s') && !name.starts_with('v') && !isAccumulator) return std::nullopt;
  const auto [first, count] = numbersIn(name.substr(1));
  if (count == 0) return std::nullopt;
  const Type type{Kind::Raw, static_cast<u8>(4 * count)};
  const u32 limit = name[0] == 's'  ? std::max<u32>(counts.scalars, targets::gcn::kScalarRegisters)
                    : isAccumulator ? counts.accumulators
                                    : counts.vectors;
  if (first + count > limit) badInput("the kernel's registers end at ", name[0], limit - 1);
  if (name[0] == 's') return scalar(first, type);
  const u32 lowest = first + (isAccumulator ? targets::gcn::kA0 - targets::gcn::kV0 : 0);
  return registerOf(type, true, [low = lowest, high = lowest + count - 1](const View& view) {
    return gcnState(view).vgprs[low][view.lane] | u64{gcnState(view).vgprs[high][view.lane]} << 32;
  });
}

/// PV or PS. The simulator writes many results straight to their registers, so look there first.
u32 previousResult(const View& view, unsigned slot) {
  r600::R600Wave& wave = r600Wave(view);
  const u32 place = wave.placeInClause().value_or(0);
  if (place == 0 || wave.nextStep().bundles.empty())
    badInput("PV and PS hold nothing outside an ALU clause, or at its start");
  for (const r600::Operation& operation : wave.nextStep().bundles[place - 1].operations) {
    if (operation.slot == slot && operation.isDirect) return wave.state().gprs[operation.row][view.lane];
  }
  return wave.state().results[wave.state().current][slot][view.lane];
}

Found r600Register(std::string_view name, const Replay& replay) {
  const std::size_t channel =
      name.size() > 2 && name[name.size() - 2] == '.' ? kChannels.find(name.back()) : std::string_view::npos;
  if (channel != std::string_view::npos) name.remove_suffix(2);
  if (name == "ar")
    return registerOf({}, true,
                      [](const View& view) { return r600Wave(view).state().addressRegister[view.lane]; });
  if (name == "pred")
    return registerOf(kMask, false, [](const View& view) { return r600Wave(view).state().predicate; });
  if (name == "ps" || (name == "pv" && channel != std::string_view::npos)) {
    return registerOf(kWord, true,
                      [slot = name == "ps" ? targets::r600::kTransSlot : channel](const View& view) {
                        return previousResult(view, slot);
                      });
  }
  const auto [number, count] = name.starts_with('t') ? numbersIn(name.substr(1)) : std::pair<u32, u32>();
  if (count != 1) return std::nullopt;
  if (number >= r600Count(replay)) badInput("the kernel's registers end at T", r600Count(replay) - 1);
  if (channel == std::string_view::npos) badInput("name a channel, as in T", number, ".X");
  return registerOf(kWord, true, [gpr = number, channel](const View& view) {
    return r600Wave(view).state().gpr(gpr, channel)[view.lane];
  });
}

void listGcnRegisters(std::vector<std::string>& names, const Replay& replay) {
  const RegisterCounts counts = gcnCounts(replay);
  names.insert(names.end(), {"vcc", "scc", "m0"});
  for (u32 i = 0; i < counts.scalars; ++i) names.push_back(cat('s', i));
  for (u32 i = 0; i < counts.vectors; ++i) names.push_back(cat('v', i));
  for (u32 i = 0; i < counts.accumulators; ++i) names.push_back(cat('a', i));
}

void listR600Registers(std::vector<std::string>& names, const Replay& replay) {
  for (u32 i = 0, count = r600Count(replay); i < count; ++i) {
    for (const char channel : std::string_view("XYZW")) names.push_back(cat('T', i, '.', channel));
  }
}

/// How one family names its registers.
struct Registers {
  Found (*find)(std::string_view name, const Replay& replay);
  void (*list)(std::vector<std::string>& names, const Replay& replay);
};

Registers registersOf(const Replay& replay) {
  const targets::TargetSpec& target = replay.subject().gpu().target;
  switch (target.family) {
    case targets::Family::Gcn: return {gcnRegister, listGcnRegisters};
    case targets::Family::R600: return {r600Register, listR600Registers};
    case targets::Family::X86:
    case targets::Family::Aarch64:
    case targets::Family::RiscV:
    case targets::Family::Sparc:
    case targets::Family::Mips: break;
  }
  internalError(cat(target.name, " has no waves"));
}

enum class Id : u8 { Global, Local, Group, LocalSize, GlobalSize, GroupCount };

/// In this debugger's words, OpenCL's and HIP's.
constexpr std::pair<std::string_view, Id> kIds[] = {
    {"gid", Id::Global},         {"item", Id::Global},
    {"global_id", Id::Global},   {"lid", Id::Local},
    {"local_id", Id::Local},     {"threadidx", Id::Local},
    {"group", Id::Group},        {"group_id", Id::Group},
    {"blockidx", Id::Group},     {"local_size", Id::LocalSize},
    {"blockdim", Id::LocalSize}, {"global_size", Id::GlobalSize},
    {"griddim", Id::GroupCount}, {"num_groups", Id::GroupCount}};

Found idNamed(std::string_view name) {
  if (name.starts_with("get_")) name.remove_prefix(4);
  const std::size_t dot = std::min(name.find('.'), name.size());
  const std::size_t axis = dot == name.size() ? 0 : dot + 2 == name.size() ? kChannels.find(name.back()) : 3;
  const auto* found = std::ranges::find(kIds, name.substr(0, dot), [](const auto& id) { return id.first; });
  if (found == std::end(kIds) || axis > 2) return std::nullopt;
  const auto read = [axis, id = found->second](const View& view) -> u64 {
    const sim::Grid& grid = view.replay.subject().launch.grid;
    switch (id) {
      case Id::Global: return view.globalId()[axis];
      case Id::Local: return view.replay.group().position(view.wave).localIds[axis][view.lane];
      case Id::Group: return view.replay.group().id()[axis];
      case Id::LocalSize: return grid.local[axis];
      case Id::GlobalSize: return grid.global[axis];
      case Id::GroupCount: break;
    }
    return grid.groups()[axis];
  };
  return Expression{read, {}, found->second == Id::Global || found->second == Id::Local};
}

Found builtIn(std::string name, const Replay& replay) {
  std::ranges::transform(name, name.begin(), [](u8 c) { return static_cast<char>(std::tolower(c)); });
  if (name == "lane") return Expression{[](const View& view) { return view.lane; }, {}, true};
  if (name == "wave") return Expression{[](const View& view) { return view.wave; }};
  if (name == "exec")
    return registerOf(kMask, false, [](const View& view) { return view.state().activeLanes(); });
  if (name == "pc")
    return registerOf({Kind::Code, 8}, false, [](const View& view) { return view.state().programCounter(); });
  if (name == "local" || name == "private") {
    const Subject& subject = replay.subject();
    const isel::KernelInfo& kernel = subject.info();
    Expression start = constantOf(0, kWord.pointerInto(name == "local" ? Space::Local : Space::Private));
    start.count =
        (name == "local" ? kernel.localBytes + subject.launch.dynamicLocalBytes : replay.privateBytes()) / 4;
    return start;
  }
  if (Found id = idNamed(name)) return id;
  return registersOf(replay).find(name, replay);
}

}  // namespace

/// clang puts the function's name before that of a variable inside it: `k.tile`, or `_ZZ1kPiE4tile`.
const Variable* variableNamed(std::string_view name, const Subject& subject) {
  for (const Variable& it : subject.variables) {
    const bool isMangled = it.symbol.starts_with("_Z") && it.symbol.ends_with(cat(name.size(), name));
    if (it.symbol == name || it.symbol.ends_with(cat('.', name)) || isMangled) return &it;
  }
  return nullptr;
}

Expression constantOf(u64 bits, Type type) {
  return {[bits](const View&) { return bits; }, type};
}

Expression expressionOf(const Variable& variable) {
  Expression start = constantOf(variable.address, variable.element.pointerInto(variable.space));
  if (variable.shape.empty())
    return Expression{start.run, variable.element, variable.space == Space::Private, true, variable.space};
  start.count = productOf(variable.shape);
  start.rows = std::span(variable.shape).subspan(1);
  return start;
}

Expression argumentAt(u32 index, const Replay& replay) {
  const std::vector<sim::LaunchArgument>& all = replay.subject().launch.arguments;
  const sim::LaunchArgument& argument = all[index];
  const Type type = replay.subject().types[index];
  if (argument.kind == Given::Value) {
    if (type.bytes == 0) badInput(argument.name, " is not a number or a pointer");
    return constantOf(normalised(loadNumber(argument.bytes.data(), type.bytes, false), type), type);
  }
  const sim::LaunchArgument& whole = argument.kind == Given::Inside ? all[argument.buffer] : argument;
  Expression pointer = constantOf(
      replay.valueOf(index), type.pointerInto(whole.kind == Given::Local ? Space::Local : Space::Global));
  const u64 size = whole.kind == Given::Local ? whole.size : whole.bytes.size();
  pointer.count = (size - std::min(size, argument.kind == Given::Inside ? argument.size : 0)) / type.bytes;
  return pointer;
}

Expression meaningOf(std::string_view name, const Replay& replay) {
  const Subject& subject = replay.subject();
  const std::string bare(name.substr(name[0] == '$' || name[0] == '%' ? 1 : 0));
  std::vector<std::string> arguments;
  for (u32 index = 0; index < subject.launch.arguments.size(); ++index) {
    if (arguments.emplace_back(subject.launch.arguments[index].name.substr(1)) == bare && name[0] != '$')
      return argumentAt(index, replay);
  }
  if (const Variable* found = variableNamed(name, subject)) return expressionOf(*found);
  if (const Found found = name[0] == '%' ? Found() : builtIn(bare, replay)) return *found;
  for (const SourceMap::Function& function : subject.module.source().functions()) {
    if (function.name == name || plainName(function.name) == name)
      return constantOf(function.address, {Kind::Code, 8});
  }
  if (name[0] == '$') badInput("there is no register ", name, " on ", subject.gpu().target.name);
  // A suggestion for a name of one or two letters would be noise.
  const std::string hint = bare.size() < 3 ? "" : values::suggestion(bare, arguments);
  badInput("there is no argument, variable, id or register '", name, '\'',
           hint.empty() && subject.module.source().debug().variables.empty()
               ? "; compile with -g for the source's variables"
               : hint);
}

std::vector<std::string> registerNames(const Replay& replay) {
  std::vector<std::string> names{"pc", "exec"};
  registersOf(replay).list(names, replay);
  return names;
}

}  // namespace lockstep::debug
