#include "isel/lower/context.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {

Type Context::loweredOther(Type type) const {
  if (type.isFloat()) return f_.legality().loweredNumber(type);
  if (!type.isPointer()) unsupported(cat("the type ", module.types.spell(type)));
  if (type.addressSpace() != 0) abi.checkAddressSpace(type.addressSpace(), module);
  return type.withIntBits(layout.data().scalarBits(type));
}

std::size_t Context::leafCount(Type type) const {
  if (!type.isAggregate()) return type.isVoid() ? 0 : 1;
  if (layout.storeSize(type) == 0) return 0;
  const std::size_t count = firstLeaf(type, std::min<u64>(module.types[type].count, kMaxAggregateParts + 1));
  if (count > kMaxAggregateParts) unsupported(cat("a value with more than ", kMaxAggregateParts, " scalars"));
  return count;
}

void Context::appendLeaves(Type type, u64 offset, std::vector<Leaf>& leaves) const {
  if (!type.isAggregate()) return leaves.push_back({lowered(type), offset, type});
  if (layout.storeSize(type) == 0) return;
  const ir::CompositeType& composite = module.types[type];
  for (u64 i = 0; i < composite.count; ++i)
    appendLeaves(composite.member(i), offset + layout.memberOffset(type, i), leaves);
}

std::vector<Leaf> Context::leavesOf(Type type) const {
  std::vector<Leaf> leaves;
  if (leafCount(type) != 0) appendLeaves(type, 0, leaves);
  return leaves;
}

std::size_t Context::firstLeaf(Type aggregate, u32 member) const {
  const ir::CompositeType& composite = module.types[aggregate];
  if (aggregate.kind() == Type::Kind::Array) return member * leafCount(composite.members[0]);
  auto known = firstLeaves_.find(aggregate.tableIndex());
  if (known == firstLeaves_.end()) {
    std::vector<std::size_t> firsts{0};
    for (const Type field : composite.members) firsts.push_back(firsts.back() + leafCount(field));
    known = firstLeaves_.emplace(aggregate.tableIndex(), std::move(firsts)).first;
  }
  return known->second[member];
}

void Context::splitType(Type type, std::vector<Type>& parts) {
  if (!type.isAggregate()) return parts.push_back(lowered(type));
  for (const Leaf& leaf : leavesOf(type)) parts.push_back(leaf.type);
}

Access Context::accessThrough(Value pointer, u8 alignLog2, u16 flags) {
  return {get(pointer), 0, std::min<u8>(alignLog2, 16),
          ir::loweredSpace(source().typeOf(pointer).addressSpace()), flags};
}

/// Finding it may read the whole module.
ir::KernelAbi Context::kernelAbi() {
  if (!kernelAbi_) kernelAbi_ = kernelAbiOf(module);
  return *kernelAbi_;
}

}  // namespace lockstep::isel::lower
