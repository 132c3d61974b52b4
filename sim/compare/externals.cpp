// A stand-in must be one of the functions that the declaration could mean, or an optimiser would be blamed
// for what it rightly assumed. So there is none for a name of the C or C++ library, which LLVM knows, or
// where the IR promises something that the reader does not keep.
#include "sim/compare/externals.h"

#include <dlfcn.h>

#include <algorithm>
#include <set>
#include <utility>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/support/strings.h"
#include "sim/compare/inputs/numbers.h"
#include "sim/values/leaves.h"

namespace lockstep::compare {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

/// Each log keeps the latest so many.
constexpr u64 kLoggedCalls = 16;
constexpr u64 kLoggedArguments = 4;
constexpr u64 kResults = 8;
constexpr u64 kPointeeBytes = 256;
constexpr u8 kPointeeAlignLog2 = 6;
/// A larger array starts as zeros.
constexpr u64 kMaxSeededElements = 64;

u64 hashOf(std::string_view name) {
  u64 hash = 0;
  for (const u8 c : name) hash = Random(hash + c).next();
  return hash;
}

bool isLibrarys(const std::string& name) {
  constexpr std::string_view kStarts[] = {"__", "_Zn", "_Zd", "llvm.", "objc_", "vec_"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); }) ||
         dlsym(RTLD_DEFAULT, name.c_str()) != nullptr ||
         listsWord(
             "fls flsl flsll iprintf siprintf fiprintf strlcpy strlcat reallocf memset_pattern16 sinpi cospi "
             "sinpif cospif",
             name);
}

/// The functions whose declarations or calls have an attribute that lets an optimiser drop, move or foresee a
/// call.
std::set<std::string_view> withPromises(std::string_view source) {
  constexpr std::string_view kPromises[] = {"memory(",  "readnone",     "readonly",  "writeonly", "memonly",
                                            "returned", "speculatable", "allockind", "allocsize"};
  const auto promises = [&](std::string_view line) {
    return std::ranges::any_of(
        kPromises, [&](std::string_view word) { return line.find(word) != std::string_view::npos; });
  };
  const auto wordAt = [](std::string_view line, std::size_t at) {
    return line.substr(at, line.find_first_of(" \t\r(,", at) - at);
  };
  const std::vector<std::string_view> lines = split(source, "\n");
  std::set<std::string_view> groups;
  for (const std::string_view line : lines) {
    if (line.starts_with("attributes #") && promises(line)) groups.insert(wordAt(line, line.find('#')));
  }
  std::set<std::string_view> names;
  for (std::string_view line : lines) {
    line = line.substr(0, line.find(';'));
    const std::size_t group = line.rfind('#');
    if (!promises(line) && (group == std::string_view::npos || !groups.contains(wordAt(line, group))))
      continue;
    for (std::size_t at = line.find('@'); at != std::string_view::npos; at = line.find('@', at + 1))
      names.insert(wordAt(line, at + 1));
  }
  return names;
}

class StandIns {
 public:
  StandIns(ir::Module& module, bool isForGpu)
      : module_(module), space_(isForGpu ? values::kGlobalSpace : 0) {}

  bool canHold(Type type) const {
    if (!type.isAggregate()) return type.kind() != Type::Kind::Opaque && !type.isBfloat();
    const ir::CompositeType& composite = module_.types[type];
    return (composite.count != 0 || type.kind() == Type::Kind::Struct) &&
           std::ranges::all_of(composite.members, [&](Type member) { return canHold(member); });
  }

  void defineVariable(ir::GlobalId id) {
    Random random(hashOf(module_.globals[id].name));
    const Value first = seeded(module_.globals[id].valueType, random, kNone);
    ir::Global& global = module_.globals[id];
    global.initializer = first;
    global.defined = true;
    global.dsoLocal |= global.visibility != ir::Visibility::Default;
  }

  /// It must exist even where an optimiser has dropped every call.
  void addCallLog() {
    calls_ = addVariable("calls", module_.types.array(ir::kI32, kLoggedCalls));
    count_ = addVariable("calls.count", ir::kI32);
  }

  void defineFunction(ir::GlobalId id) {
    const std::string name = module_.globals[id].name;
    ir::Function function = module_.functionOf(id);
    const std::vector<ir::Parameter> params = std::exchange(function.params, {});
    ir::Builder b(function);
    b.setBlock(b.addBlock());
    for (const ir::Parameter& param : params)
      addParameter(function, param.type, param.attributes, cat('a', function.params.size()));
    const Value number = nextCount(b, count_);
    b.store(elementOf(b, calls_, number), b.constant(ir::kI32, static_cast<i64>(hashOf(name) % 1000)));
    const Value own = nextCount(b, addVariable(name + ".calls", ir::kI32));
    for (std::size_t i = 0; i < params.size(); ++i) {
      Value value = function.params[i].value;
      const Type pointee = module_.attributeDetails[params[i].attributes.detail].pointee;
      if (params[i].attributes.has(ir::kByVal)) value = b.load(pointee, value, 0);
      const Type log = module_.types.array(function.typeOf(value), kLoggedArguments);
      b.store(elementOf(b, addVariable(cat(name, ".argument", i), log), own), value);
    }
    if (function.resultType.isVoid()) {
      b.ret();
    } else {
      b.ret(std::array{
          b.load(function.resultType, elementOf(b, addResults(name, function.resultType), number))});
    }
    function.seal();
    function.attrs.remove(ir::Attr::AlwaysInline);
    function.attrs.add(ir::Attr::NoInline);
    ir::Global& global = module_.globals[id];
    module_.functions[global.function] = std::move(function);
    global.defined = true;
    global.linkage = ir::Linkage::AvailableExternally;
    global.visibility = ir::Visibility::Default;
  }

 private:
  ir::GlobalId addVariable(std::string name, Type type) {
    while (module_.find(name) != kNone) name += '.';
    return module_.addGlobal({.name = std::move(name),
                              .defined = true,
                              .addressSpace = space_,
                              .valueType = type,
                              .initializer = ir::Builder(module_.constants).zero(type)});
  }

  ir::GlobalId addResults(const std::string& name, Type type) {
    const ir::GlobalId pointee = addVariable(name + ".memory", module_.types.array(ir::kI8, kPointeeBytes));
    module_.globals[pointee].alignLog2 = kPointeeAlignLog2;
    const Type table = module_.types.array(type, kResults);
    const ir::GlobalId id = addVariable(name + ".results", table);
    Random random(hashOf(name));
    module_.globals[id].initializer = seeded(table, random, pointee);
    return id;
  }

  /// Its pointers lead to `pointee`, or are null.
  Value seeded(Type type, Random& random, ir::GlobalId pointee) {
    ir::Builder b(module_.constants);
    if (type.isAggregate() || type.isVector()) {
      const u64 count = type.isVector() ? type.lanes() : module_.types[type].count;
      if (count == 0 || count > kMaxSeededElements) return b.zero(type);
      std::vector<Value> members(count);
      for (u64 i = 0; i < count; ++i)
        members[i] =
            seeded(type.isVector() ? type.element() : module_.types[type].member(i), random, pointee);
      return b.constantAggregate(type, members);
    }
    if (type.isPointer())
      return pointee != kNone && type.addressSpace() == space_ ? b.global(pointee, type) : b.zero(type);
    const i64 small = static_cast<i64>(random.below(12)) - 3;
    if (type == ir::kF32) return b.constant(type, std::bit_cast<u32>(static_cast<float>(small) * 1.25F));
    if (type == ir::kF64) return b.constant(type, std::bit_cast<i64>(static_cast<double>(small) * 1.25));
    if (type.isFloat()) return b.zero(type);
    return b.constant(type, random.oneIn(3) ? static_cast<i64>(random.next()) : small);
  }

  Value nextCount(ir::Builder& b, ir::GlobalId counter) const {
    const Value address = b.global(counter, Type::pointer(space_));
    const Value count = b.load(ir::kI32, address);
    b.store(address, b.binary(Op::Add, count, b.constant(ir::kI32, 1)));
    return count;
  }

  Value elementOf(ir::Builder& b, ir::GlobalId ring, Value number) const {
    const ir::CompositeType& array = module_.types[module_.globals[ring].valueType];
    const Value place = b.binary(Op::And, number, b.constant(ir::kI32, static_cast<i64>(array.count - 1)));
    return b.gep(Type::pointer(space_), array.members[0],
                 std::array{b.global(ring, Type::pointer(space_)), place});
  }

  ir::Module& module_;
  u32 space_;
  ir::GlobalId calls_ = kNone;
  ir::GlobalId count_ = kNone;
};

bool isOpen(const ir::Global& global) {
  return !global.defined && global.linkage == ir::Linkage::External && global.unsupported.empty() &&
         !global.threadLocal && global.bound == ir::Global::Bound::None &&
         global.kind != ir::Global::Kind::Alias;
}

bool canStandIn(const ir::Module& module, const StandIns& maker, const ir::Global& global) {
  if (global.kind == ir::Global::Kind::Variable)
    return global.addressSpace <= values::kGlobalSpace && maker.canHold(global.valueType);
  const ir::Function& function = module.functions[global.function];
  return !isLibrarys(global.name) && function.callConv != ir::CallConv::Kernel &&
         maker.canHold(function.resultType) && !function.resultAttributes.has(ir::kNoAlias) &&
         std::ranges::all_of(function.params, [&](const ir::Parameter& param) {
           return maker.canHold(param.type) &&
                  maker.canHold(module.attributeDetails[param.attributes.detail].pointee) &&
                  !param.attributes.has(ir::kSwiftError);
         });
}

}  // namespace

bool standInForExternals(ir::Module& module, std::string_view source, ir::Module* optimised) {
  const bool isForGpu = module.triple.starts_with("amdgcn") || module.triple.starts_with("r600");
  const bool isText = source.find('\0') == std::string_view::npos;
  const std::set<std::string_view> promised = isText ? withPromises(source) : std::set<std::string_view>();
  std::vector<std::string> names;
  bool hasFunctions = false;
  for (const ir::Global& global : module.globals) {
    const bool isFunction = global.kind == ir::Global::Kind::Function;
    // The text spells an odd name in another way.
    const bool mayBePromised =
        !isText || promised.contains(global.name) || source.find('@' + global.name) == std::string_view::npos;
    if (!isOpen(global) || (isFunction && mayBePromised) ||
        !canStandIn(module, StandIns(module, isForGpu), global))
      continue;
    names.push_back(global.name);
    hasFunctions |= isFunction;
  }
  for (ir::Module* each : {&module, optimised}) {
    if (each == nullptr) continue;
    StandIns maker(*each, isForGpu);
    if (hasFunctions) maker.addCallLog();
    for (const std::string& name : names) {
      const ir::GlobalId id = each->find(name);
      if (id == kNone || !isOpen(each->globals[id])) continue;
      each->globals[id].kind == ir::Global::Kind::Function ? maker.defineFunction(id)
                                                           : maker.defineVariable(id);
    }
  }
  return !names.empty();
}

}  // namespace lockstep::compare
