#include "isel/gpu/call_graph.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "jit/ir/attributes.h"
#include "jit/ir/intrinsics.h"
#include "jit/ir/kernel_abi.h"
#include "jit/opt/pointers.h"

namespace lockstep::isel {
namespace {

using namespace ir;

void noteIntrinsic(CallGraph& graph, Intrinsic id, bool inKernel) {
  using enum Intrinsic;
  graph.usesDsp |= (info(id).traits & kDsp) != 0;
  if (inKernel) return;
  const bool isGlobalId = id == GetGlobalId || id == GetGlobalLinearId;
  graph.passesLocalIds |=
      (id >= WorkItemX && id <= WorkItemZ) || isGlobalId || id == GetLocalId || id == GetLocalLinearId;
  graph.passesGroupIds |= (id >= WorkGroupX && id <= WorkGroupZ) || isGlobalId || id == GetGroupId;
  graph.passesRecords |= id >= LocalSizeX && id <= KernelArguments;
}

}  // namespace

// Kosaraju's algorithm. The first search runs against the edges, so that the second meets callees first.
std::vector<std::vector<u32>> findComponents(const Edges& edges) {
  Edges reversed(edges.size());
  for (u32 node = 0; node < edges.size(); ++node) {
    for (const u32 next : edges[node]) reversed[next].push_back(node);
  }
  std::vector<u32> finished;
  std::vector<bool> isPending(edges.size());
  for (u32 root = 0; root < edges.size(); ++root) {
    if (isPending[root]) continue;
    isPending[root] = true;
    for (std::vector<std::pair<u32, u32>> path{{root, 0}}; !path.empty();) {
      const auto [node, position] = path.back();
      ++path.back().second;
      if (position == reversed[node].size()) {
        finished.push_back(node);
        path.pop_back();
      } else if (const u32 next = reversed[node][position]; !isPending[next]) {
        isPending[next] = true;
        path.emplace_back(next, 0);
      }
    }
  }
  std::vector<std::vector<u32>> components;
  for (; !finished.empty(); finished.pop_back()) {
    if (!isPending[finished.back()]) continue;
    isPending[finished.back()] = false;
    std::vector<u32>& members = components.emplace_back(1, finished.back());
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const u32 next : edges[members[i]]) {
        if (isPending[next]) members.push_back(next);
        isPending[next] = false;
      }
    }
  }
  return components;
}

bool isCycle(const Edges& edges, std::span<const u32> component) {
  return component.size() > 1 || std::ranges::count(edges[component[0]], component[0]) != 0;
}

CallGraph::CallGraph(const Module& module) {
  // One more node stands for every call through a pointer. It leads to the functions whose address is taken.
  const u32 anyPointer = module.globals.size();
  Edges edges(anyPointer + 1);
  const auto named = [&](const Inst& inst) {
    return inst.op == Op::Global ? opt::resolveAliases(module, inst.imm) : anyPointer;
  };
  const auto scan = [&](const Body& body, GlobalId owner, bool isKernel) {
    for (const Inst& inst : body.insts) {
      if (inst.op == Op::Intrinsic) noteIntrinsic(*this, intrinsicOf(inst), isKernel);
      if (inst.op == Op::AddrSpaceCast)
        makesLocalPointersGeneric |= body.typeOf(inst.args[0]).addressSpace() == kLocalSpace;
      if (inst.op == Op::Global && !isKernel && inst.type.addressSpace() == kLocalSpace)
        sharedLocals.push_back(named(inst));
      const std::span<const Value> operands = body.operands(inst);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const GlobalId target = named(body[operands[i]]);
        if (i == 0 && (inst.op == Op::Call || inst.op == Op::Invoke)) {
          edges[owner].push_back(target);
        } else if (target != anyPointer) {
          edges[anyPointer].push_back(target);
        }
      }
    }
  };
  for (const Function& function : module.functions) {
    scan(function, function.global, function.callConv == CallConv::Kernel);
    const KernelInfo asked{.requiredGroupSize = function.requiredGroupSize,
                           .maxGroupSize = maxGroupSizeOf(function)};
    if (function.callConv == CallConv::Kernel) largestGroup = std::max(largestGroup, asked.largestGroup());
  }
  for (const Inst& inst : module.constants.insts) {
    if (inst.op == Op::Global) edges[anyPointer].push_back(named(inst));
  }
  std::ranges::sort(sharedLocals);
  sharedLocals.erase(std::ranges::unique(sharedLocals).begin(), sharedLocals.end());

  isAddressTaken.resize(edges.size());
  for (const u32 id : edges[anyPointer]) isAddressTaken[id] = true;
  staysCalled.resize(edges.size());
  std::vector<u32> depths(edges.size());  // Of the calls that inlining it brings along.
  for (const std::vector<u32>& component : findComponents(edges)) {
    const bool isRecursive = isCycle(edges, component);
    hasRecursion |= isRecursive;
    for (const u32 id : component) {
      if (id == anyPointer || module.globals[id].kind != Global::Kind::Function) continue;
      for (const u32 callee : edges[id]) depths[id] = std::max(depths[id], depths[callee] + 1);
      const Function& function = module.functionOf(id);
      const bool isDeep = depths[id] >= kMaxExportedDepth && !module.globals[id].isLocal();
      const bool asks = (function.attrs.has(Attr::NoInline) || isDeep) && function.hasBody() &&
                        !function.variadic && !usesDsp;
      staysCalled[id] = function.callConv != CallConv::Kernel && (isRecursive || asks);
      if (staysCalled[id]) depths[id] = 0;
    }
  }
  for (u32 caller = 0; caller < anyPointer; ++caller)
    hasCalls |= std::ranges::any_of(edges[caller],
                                    [&](u32 callee) { return callee == anyPointer || staysCalled[callee]; });
}

}  // namespace lockstep::isel
