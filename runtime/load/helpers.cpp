#include "runtime/load/helpers.h"

#include <algorithm>
#include <utility>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"

namespace lockstep::runtime {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;

constexpr std::size_t kMaxInstructions = 64;

Type translated(Type type, const ir::TypeTable& from, ir::TypeTable& to) {
  if (type.kind() < Type::Kind::Array) return type;
  ir::CompositeType composite = from[type];
  for (Type& member : composite.members) member = translated(member, from, to);
  if (type.kind() == Type::Kind::Opaque) return to.opaque(composite.spelling);
  return type.kind() == Type::Kind::Array ? to.array(composite.members[0], composite.count)
                                          : to.structure(composite.members, composite.packed);
}

/// A copy that refers to the other module's types, and to nothing else in either.
ir::Function moved(ir::Function function, const ir::TypeTable& from, ir::TypeTable& to) {
  function.resultType = translated(function.resultType, from, to);
  function.resultAttributes.detail = 0;
  for (ir::Parameter& param : function.params) {
    param.type = translated(param.type, from, to);
    param.attributes.detail = 0;
  }
  for (Inst& inst : function.insts) {
    inst.type = translated(inst.type, from, to);
    if (inst.op == Op::Gep || inst.op == Op::Alloca) inst.imm = translated(inst.immType(), from, to).raw();
  }
  for (ir::Attributes& attributes : function.attributeLists) attributes.detail = 0;
  function.attachments = std::vector<ir::Attachment>();
  function.variableNames = decltype(function.variableNames)();
  function.locations.clear();
  function.location = 0;
  return function;
}

bool isWorthKeeping(const ir::Global& global, const ir::Function& function) {
  const auto namesType = [](const ir::Attributes& it) {
    return (it.flags & (ir::kByVal | ir::kByRef | ir::kStructRet)) != 0;
  };
  return function.hasBody() && function.order.size() <= kMaxInstructions && !global.isLocal() &&
         !global.isInterposable() && !function.attrs.has(ir::Attr::NoInline) &&
         function.personality == ir::kNoValue &&
         std::ranges::none_of(function.params, namesType, &ir::Parameter::attributes) &&
         std::ranges::none_of(function.attributeLists, namesType) &&
         std::ranges::count(function.insts, Op::BlockAddress, &Inst::op) == 0;
}

}  // namespace

std::unique_ptr<Helpers> Helpers::collect(const ir::Module& module, const opt::Optimiser& optimiser,
                                          const isel::Image& image, const NativeImage& native) {
  std::unique_ptr<Helpers> helpers;
  std::vector<void*> addresses(module.globals.size());
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    const ir::GlobalId id = module.find(image.symbols[i].name);
    // A replaceable function's stub comes first, and its first code later under the same name.
    if (id != kNone && !module.globals[id].threadLocal && addresses[id] == nullptr)
      addresses[id] = native.addressOf(i);
  }
  for (const ir::Function& source : module.functions) {
    const ir::Function& body = optimiser.bodyOf(source.global);
    const auto hasNoAddress = [&](const Inst& inst) {
      return inst.op == Op::Global && addresses[inst.imm] == nullptr;
    };
    if (addresses[source.global] == nullptr || !isWorthKeeping(module.globals[source.global], body) ||
        std::ranges::any_of(body.insts, hasNoAddress))
      continue;
    if (!helpers) helpers = std::make_unique<Helpers>();
    ir::Function copy = moved(body, module.types, helpers->types_);
    for (Inst& inst : copy.insts) {
      if (inst.op != Op::Global) continue;
      inst.setConstant(std::bit_cast<i64>(addresses[std::exchange(inst.imm, 0)]));
      inst.op = Op::Const;
    }
    helpers->bodies_.emplace(module.nameOf(source), std::move(copy));
  }
  return helpers;
}

void Helpers::offer(ir::Module& module, ir::GlobalId declaration) const {
  ir::Global& global = module.globals[declaration];
  const auto kept = bodies_.find(global.name);
  if (kept == bodies_.end() || global.linkage != ir::Linkage::External || !global.unsupported.empty()) return;
  ir::Function& function = module.functions[global.function];
  if (function.attrs.has(ir::Attr::NoInline)) return;
  function = moved(kept->second, types_, module.types);
  function.global = declaration;
  global.defined = true;
  global.linkage = ir::Linkage::AvailableExternally;
}

}  // namespace lockstep::runtime
