#include "isel/call_graph.h"

#include <algorithm>

#include "isel/local_memory.h"
#include "jit/ir/attributes.h"
#include "jit/ir/intrinsics.h"
#include "jit/opt/pointers.h"

namespace lockstep::isel {
namespace {

using namespace ir;
using Edges = std::vector<std::vector<u32>>;

/// Kosaraju's algorithm: the nodes that lie on a cycle.
std::vector<bool> findCycles(const Edges& edges) {
  std::vector<u32> finished;
  std::vector<bool> seen(edges.size());
  Edges reversed(edges.size());
  for (u32 root = 0; root < edges.size(); ++root) {
    for (const u32 next : edges[root]) reversed[next].push_back(root);
    if (seen[root]) continue;
    seen[root] = true;
    for (std::vector<std::pair<u32, u32>> path{{root, 0}}; !path.empty();) {
      const auto [node, position] = path.back();
      ++path.back().second;
      if (position == edges[node].size()) {
        finished.push_back(node);
        path.pop_back();
      } else if (const u32 next = edges[node][position]; !seen[next]) {
        seen[next] = true;
        path.emplace_back(next, 0);
      }
    }
  }
  std::vector<bool> onCycle(edges.size());
  std::vector<u32> component(edges.size(), kNone);
  for (; !finished.empty(); finished.pop_back()) {
    const u32 root = finished.back();
    if (component[root] != kNone) continue;
    component[root] = root;
    for (std::vector work{root}; !work.empty();) {
      const u32 node = work.back();
      work.pop_back();
      for (const u32 previous : reversed[node]) {
        if (component[previous] == kNone) work.push_back(previous);
        if (component[previous] == kNone || component[previous] == root) {
          component[previous] = root;
          onCycle[previous] = true;
        }
      }
    }
  }
  return onCycle;
}

void noteIntrinsic(CallGraph& graph, Intrinsic id, bool inKernel) {
  using enum Intrinsic;
  graph.usesDsp |= (info(id).traits & kDsp) != 0;
  if (inKernel) return;
  graph.passesLocalIds |= id >= WorkItemX && id <= WorkItemZ;
  graph.passesGroupIds |= id >= WorkGroupX && id <= WorkGroupZ;
  graph.passesRecords |= id >= LocalSizeX && id <= KernelArguments;
}

}  // namespace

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
  for (const Function& function : module.functions)
    scan(function, function.global, function.callConv == CallConv::Kernel);
  for (const Inst& inst : module.constants.insts) {
    if (inst.op == Op::Global) edges[anyPointer].push_back(named(inst));
  }
  std::ranges::sort(sharedLocals);
  sharedLocals.erase(std::ranges::unique(sharedLocals).begin(), sharedLocals.end());

  staysCalled = findCycles(edges);
  hasRecursion = std::ranges::count(staysCalled, true) != 0;
  for (const Function& function : module.functions) {
    const bool asks =
        function.attrs.has(ir::Attr::NoInline) && function.hasBody() && !function.variadic && !usesDsp;
    staysCalled[function.global] =
        function.callConv != CallConv::Kernel && (staysCalled[function.global] || asks);
  }
  for (u32 caller = 0; caller < anyPointer; ++caller)
    hasCalls |= std::ranges::any_of(edges[caller],
                                    [&](u32 callee) { return callee == anyPointer || staysCalled[callee]; });
}

}  // namespace lockstep::isel
