#include "tools/debug/source_values.h"

#include <algorithm>
#include <utility>

#include "jit/support/failure.h"
#include "tools/debug/names.h"
#include "tools/debug/optimised_values.h"
#include "tools/debug/source_types.h"

namespace lockstep::debug {
namespace {

using sim::wave::DebugInfo;
using sim::wave::VariablePlace;
using Kind = DebugInfo::Type::Kind;
using Home = DebugInfo::Variable::Home;

constexpr u64 kMaxItems = 200;
constexpr u64 kRepeatThreshold = 10;
constexpr unsigned kMaxNesting = 64;
constexpr Type kWord{Type::Kind::Raw, 4};

const DebugInfo::Type& typeAt(const DebugInfo& info, u32 index) {
  static const DebugInfo::Type& unknown = *new DebugInfo::Type;
  return index == kNone ? unknown : info.types[index];
}

bool isNumber(const DebugInfo::Type& type) {
  return (type.kind == Kind::Signed || type.kind == Kind::Unsigned || type.kind == Kind::Float) &&
         type.size <= 8 && isPowerOfTwo(type.size);
}

bool hasElements(const DebugInfo::Type& type) {
  return type.kind == Kind::Array || type.kind == Kind::Vector;
}

/// Of the numbers that it is made of. Raw words stand for anything else.
Type leafOf(const DebugInfo& info, u32 index) {
  for (unsigned depth = 0; depth < kMaxNesting && hasElements(typeAt(info, index)); ++depth)
    index = info.types[index].element;
  const DebugInfo::Type& type = typeAt(info, index);
  if (!isNumber(type))
    return {Type::Kind::Raw, static_cast<u8>(type.size % 4 == 0 && type.size != 0 ? 4 : 1)};
  return {type.kind == Kind::Float    ? Type::Kind::Float
          : type.kind == Kind::Signed ? Type::Kind::Signed
                                      : Type::Kind::Unsigned,
          static_cast<u8>(type.size)};
}

/// Whether the command line could have given it: numbers, or a pointer to them.
bool isPlain(const DebugInfo& info, u32 index) {
  const DebugInfo::Type& type = typeAt(info, index);
  const DebugInfo::Type& element = typeAt(info, type.element);
  return (isNumber(type) && type.constants.empty()) ||
         (type.kind == Kind::Pointer && (isNumber(element) || element.kind == Kind::Unknown));
}

Expression constantOfType(const DebugInfo& info, u32 index, u64 bits) {
  Expression constant = constantOf(normalised(bits, leafOf(info, index)), leafOf(info, index));
  constant.debug = &info;
  constant.declared = index;
  return constant;
}

u64 genericAddress(Space space, u64 address) {
  return address | u64{space == Space::Local     ? sim::wave::kLocalAperture
                       : space == Space::Private ? sim::wave::kPrivateAperture
                                                 : 0}
                       << 32;
}

Expression movedBy(const Expression& whole, u64 bytes) {
  Expression pointer = whole;
  pointer.run = [run = whole.run, bytes](const View& view) { return run(view) + bytes; };
  pointer.type = kWord.pointerInto(std::exchange(pointer.home, Space::None));
  pointer.whole = pointer.declared = kNone;
  return pointer;
}

u64 declaredAt(const View& view, u64 descriptor, u32 depth) {
  const std::optional<VariablePlace> place =
      view.replay.session().placeOf(descriptor, view.wave, view.lane, depth);
  if (!place) badInput(kUnset);
  return genericAddress(place->space == VariablePlace::Space::Local     ? Space::Local
                        : place->space == VariablePlace::Space::Private ? Space::Private
                                                                        : Space::Global,
                        place->address);
}

/// A variable in local or global memory.
Expression addressOfStatic(const std::string& name, const Replay& replay) {
  if (const Variable* known = variableNamed(name, replay.subject()))
    return constantOf(genericAddress(known->space, known->address), {});
  std::vector<u64> descriptors;
  for (const auto& [address, descriptor] : replay.subject().module.image().descriptors()) {
    if (descriptor.name == name && descriptor.isStatic) descriptors.push_back(address);
  }
  return {[descriptors](const View& view) {
    // Other kernels may have variables of that name, which this launch never declares.
    const auto declared = std::ranges::find_if(
        descriptors, [&](u64 it) { return view.replay.session().placeOf(it, view.wave, 0, 0).has_value(); });
    if (declared == descriptors.end()) badInput(descriptors.empty() ? kOptimisedOut : kUnset);
    return declaredAt({view.replay, view.wave}, *declared, 0);
  }};
}

/// The first from `first` outwards that has the variable.
Frame frameWith(u32 index, const View& view, u32 first) {
  const DebugInfo& info = view.replay.subject().module.source().debug();
  const std::vector<Frame> frames = framesOf(view.replay, view.wave);
  const auto frame = std::find_if(
      frames.begin() + std::min<i64>(first, std::ssize(frames)), frames.end(),
      [&](const Frame& it) { return std::ranges::count(variablesIn(info, it.scope), index) != 0; });
  if (frame == frames.end()) badInput(info.variables[index].name, " is not in scope here");
  return *frame;
}

/// A number or a pointer that an optimiser keeps in registers.
Expression heldVariable(u32 index, const DebugInfo& info, u32 firstFrame) {
  const DebugInfo::Variable& variable = info.variables[index];
  const DebugInfo::Type& type = info.types[variable.type];
  Expression held = objectAt({.type = kWord.pointerInto(Space::Generic), .debug = &info}, variable.type);
  held.run = [&variable, index, firstFrame, bytes = type.size, own = held.type](const View& view) {
    const std::optional<u64> value = heldValue(variable, bytes, view, frameWith(index, view, firstFrame));
    if (!value) badInput(kOptimisedOut);
    return normalised(*value, own);
  };
  held.home = Space::None;
  held.varies = true;
  return held;
}

Expression addressOfLocal(u32 index, const Replay& replay, u32 firstFrame) {
  const sim::device::Module& module = replay.subject().module;
  const DebugInfo& info = module.source().debug();
  const DebugInfo::Variable& variable = info.variables[index];
  const u32 symbol = variable.home == Home::Descriptor ? module.image().findSymbol(variable.symbol) : kNone;
  const u64 descriptor = symbol == kNone ? 0 : module.image().addressOf(symbol);
  const auto run = [&variable, index, descriptor, firstFrame](const View& view) {
    const Frame frame = frameWith(index, view, firstFrame);
    if (descriptor != 0) return declaredAt(view, descriptor, frame.realDepth);
    // R600 counts a frame in words, and keeps it in registers.
    const std::optional<u32> start =
        variable.home == Home::Frame && view.replay.subject().gpu().family->separatesPrivate
            ? startOfFrame(view.replay, view.wave, frame, variable.frameRegister)
            : std::nullopt;
    if (!start) badInput(kOptimisedOut);
    return genericAddress(Space::Private, *start + variable.value);
  };
  return {run, {}, true, true};
}

bool isKernelsParameter(const DebugInfo::Variable& variable, const Replay& replay, const Scope& scope) {
  const DebugInfo& info = replay.subject().module.source().debug();
  const std::string& kernel = replay.subject().kernel.name;
  const std::string& function = scope.scope == kNone ? "" : info.scopes[scope.scope].function;
  return variable.argument - 1 < replay.subject().launch.arguments.size() &&
         (kernel == function || kernel.ends_with("::" + function) || kernel.starts_with(function + '<'));
}

Expression valueOf(const Expression& whole, const DebugInfo::Type::Member& member) {
  if (member.bitWidth == 0) return objectAt(movedBy(whole, member.bitOffset / 8), member.type);
  const Type type = leafOf(*whole.debug, member.type);
  const Type bytes{Type::Kind::Unsigned,
                   static_cast<u8>(std::min<u64>(divideUp(member.bitOffset % 8 + member.bitWidth, 8), 8))};
  const auto run = [whole, member, type, bytes](const View& view) {
    const u64 bits =
        view.load(whole.home, whole.run(view) + member.bitOffset / 8, bytes) >> member.bitOffset % 8 &
        lowMask(member.bitWidth);
    return type.isSigned() ? static_cast<u64>(signExtend(bits, member.bitWidth)) : bits;
  };
  return {run, type, whole.varies, true};
}

std::optional<Expression> findMember(const Expression& whole, std::string_view name, unsigned depth) {
  for (const DebugInfo::Type::Member& member : typeAt(*whole.debug, whole.whole).members) {
    if (member.name == name) return valueOf(whole, member);
    if (!member.name.empty() || depth == kMaxNesting) continue;
    if (std::optional<Expression> inner = findMember(valueOf(whole, member), name, depth + 1)) return inner;
  }
  return std::nullopt;
}

class Speller {
 public:
  Speller(const View& view, char format) : view_(view), format_(format) {}

  std::string spell(const Expression& it, unsigned depth) {
    if (it.whole == kNone) {
      try {
        return spellAs(it, it(view_), format_);
      } catch (const Failure& failure) {
        if (failure.error.cause != kUnset) throw;
        return std::string(kUnset);
      }
    }
    const DebugInfo::Type& type = it.debug->types[it.whole];
    if (depth == kMaxNesting || (!hasElements(type) && type.kind != Kind::Struct)) return "{...}";
    std::string text;
    for (const DebugInfo::Type::Member& member : type.members)
      append(text, text.empty() ? "" : ", ", member.name, member.name.empty() ? "" : " = ",
             spell(valueOf(it, member), depth + 1));
    return '{' + text + elements(it, type, depth + 1) + '}';
  }

 private:
  /// As gdb does, it folds runs and gives up after 200 items.
  std::string elements(const Expression& whole, const DebugInfo::Type& type, unsigned depth) {
    const u64 size = typeAt(*whole.debug, type.element).size;
    const auto at = [&](u64 index) {
      return spell(objectAt(movedBy(whole, index * size), type.element), depth);
    };
    std::string text;
    u64 index = 0;
    for (; index < type.count && items_ < kMaxItems; ++items_) {
      const std::string item = at(index);
      const u64 counted = items_;
      u64 run = 1;
      for (; index + run < type.count && at(index + run) == item; items_ = counted) ++run;
      items_ = counted;
      append(text, index == 0 ? "" : ", ", item,
             run < kRepeatThreshold ? "" : cat(" <repeats ", run, " times>"));
      index += run < kRepeatThreshold ? 1 : run;
    }
    return index < type.count ? text + "..." : text;
  }

  const View& view_;
  char format_;
  u64 items_ = 0;
};

}  // namespace

std::vector<u32> variablesIn(const DebugInfo& info, u32 scope) {
  std::vector<u32> all;
  for (; scope != kNone; scope = info.scopes[scope].parent)
    all.insert(all.end(), info.scopes[scope].variables.begin(), info.scopes[scope].variables.end());
  return all;
}

std::optional<Expression> sourceVariable(std::string_view name, const Replay& replay, const Scope& scope) {
  const DebugInfo& info = replay.subject().module.source().debug();
  const auto find = [&](std::vector<u32> named, std::string_view wanted) -> std::optional<Expression> {
    std::erase_if(named, [&](u32 index) { return info.variables[index].name != wanted; });
    if (named.empty()) return std::nullopt;
    // One that is declared further down does not hide another yet.
    const auto declared =
        std::ranges::find_if(named, [&](u32 index) { return info.variables[index].line <= scope.line; });
    return sourceVariable(declared == named.end() ? named[0] : *declared, replay, scope);
  };
  if (name.empty()) return std::nullopt;
  if (std::optional<Expression> local = find(variablesIn(info, scope.scope), name)) return local;
  // A lambda's captures are members too.
  if (const std::optional<Expression> self = find(variablesIn(info, scope.scope), "this");
      self && self->pointee != kNone) {
    if (std::optional<Expression> member = findMember(objectAt(*self, self->pointee), name, 0)) return member;
  }
  if (std::optional<Expression> global = find(info.globals, name)) return global;
  for (u32 index = 0; index < info.types.size(); ++index) {
    for (const auto& [constant, value] : info.types[index].constants) {
      if (constant == name) return constantOfType(info, index, value);
    }
  }
  return name == "true" || name == "false" ? std::optional(constantOf(name == "true" ? 1 : 0, {}))
                                           : std::nullopt;
}

Expression sourceVariable(u32 index, const Replay& replay, const Scope& scope) {
  const Subject& subject = replay.subject();
  const DebugInfo& info = subject.module.source().debug();
  const DebugInfo::Variable& variable = info.variables[index];
  const bool isOptimised = variable.home == Home::None && scope.scope != kNone;
  const auto isChanged = [&](bool otherwise) {
    return isOptimised ? isChangedInSource(variable, replay, scope.scope).value_or(otherwise) : otherwise;
  };
  const bool isGiven =
      isPlain(info, variable.type) || (variable.home == Home::None && isNumber(typeAt(info, variable.type)));
  if (isKernelsParameter(variable, replay, scope) && isGiven && !isChanged(variable.isAssigned)) {
    const u32 argument = variable.argument - 1;
    const bool isSame = variable.home == Home::Descriptor
                            ? subject.launch.arguments[argument].name == '%' + variable.name
                            : subject.launch.arguments[argument].kind != sim::LaunchArgument::Kind::Value ||
                                  isNumber(typeAt(info, variable.type));
    if (isSame && subject.types[argument].bytes != 0 && subject.types[argument].kind != Type::Kind::Raw)
      return argumentAt(argument, replay);
  }
  if (variable.home == Home::Constant && isNumber(typeAt(info, variable.type)))
    return constantOfType(info, variable.type, variable.value);
  const DebugInfo::Type& type = typeAt(info, variable.type);
  if (!isChanged(true) && (isNumber(type) || (type.kind == Kind::Pointer && !type.isReference)))
    return heldVariable(index, info, scope.frame);
  Expression pointer = variable.home == Home::Static ? addressOfStatic(variable.name, replay)
                                                     : addressOfLocal(index, replay, scope.frame);
  pointer.type = kWord.pointerInto(Space::Generic);
  pointer.debug = &info;
  pointer.showsUnset = variable.home != Home::Static;
  if (variable.isIndirect) {
    pointer.run = [run = pointer.run](const View& view) {
      return genericAddress(Space::Private, view.load(Space::Generic, run(view), {Type::Kind::Unsigned, 4}));
    };
  }
  return objectAt(pointer, variable.type);
}

Expression objectAt(const Expression& pointer, u32 index) {
  const DebugInfo& info = *pointer.debug;
  const DebugInfo::Type& type = typeAt(info, index);
  const Space space = pointer.type.pointsInto;
  Expression object{.run = pointer,
                    .type = leafOf(info, index),
                    .varies = pointer.varies || space == Space::Private,
                    .changes = true,
                    .home = space,
                    .debug = &info,
                    .showsUnset = pointer.showsUnset || space == Space::Private,
                    .declared = index};
  if (isNumber(type)) return object;
  if (type.kind != Kind::Pointer) {
    if (index == kNone) badInput("its type is unknown; cast the pointer, as in *(global int*)p");
    object.whole = index;
    object.count = std::max<u64>(type.size / object.type.bytes, 1);
    return object;
  }
  object.type = {Type::Kind::Unsigned, static_cast<u8>(type.size == 4 ? 4 : 8)};
  object.showsUnset = true;
  const Space target = type.dwarfSpace == 1   ? Space::Private
                       : type.dwarfSpace == 2 ? Space::Local
                                              : Space::Generic;
  const Expression loaded{.run = object,
                          .type = leafOf(info, type.element).pointerInto(target),
                          .varies = object.varies,
                          .changes = true,
                          .debug = &info,
                          .pointee = type.element,
                          .declared = index};
  return type.isReference ? objectAt(loaded, type.element) : loaded;
}

Expression decayed(const Expression& whole) {
  if (whole.whole == kNone) return whole;
  const DebugInfo::Type& type = whole.debug->types[whole.whole];
  if (!hasElements(type)) badInput("that is a struct; name one of its members");
  return {.run = whole.run,
          .type = whole.type.pointerInto(whole.home),
          .varies = whole.varies,
          .changes = whole.changes,
          .debug = whole.debug,
          .pointee = type.element,
          .showsUnset = whole.showsUnset};
}

Expression memberOf(const Expression& whole, std::string_view name) {
  if (whole.whole == kNone)
    badInput("only a struct or a vector has members", whole.pointee != kNone ? "; try ->" : "");
  const DebugInfo::Type& type = whole.debug->types[whole.whole];
  if (type.kind == Kind::Vector) {
    const std::size_t position = name.size() == 1 ? std::string_view("xyzw").find(name[0])
                                 : name.size() == 2 && name[0] == 's'
                                     ? std::string_view("0123456789abcdef").find(name[1])
                                     : type.count;
    if (position < type.count) return objectAt(movedBy(whole, position * whole.type.bytes), type.element);
  }
  if (std::optional<Expression> member = findMember(whole, name, 0)) return *member;
  badInput(type.name.empty() ? "it" : type.name, " has no member '", name, '\'');
}

std::string spellWhole(const Expression& whole, const View& view, char format) {
  Expression fixed = whole;
  fixed.run = [address = whole.run(view)](const View&) { return address; };
  return Speller(view, format).spell(fixed, 0);
}

}  // namespace lockstep::debug
