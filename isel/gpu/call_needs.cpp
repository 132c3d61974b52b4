#include "isel/gpu/call_needs.h"

#include <algorithm>
#include <unordered_map>

#include "isel/gpu/call_graph.h"
#include "isel/image/emission.h"

namespace lockstep::isel {
namespace {

/// The last node stands for every call through a pointer.
Edges edgesOf(std::span<Emission* const> functions) {
  const u32 anyPointer = functions.size();
  std::unordered_map<ir::GlobalId, u32> nodes;
  for (u32 node = 0; node < anyPointer; ++node) nodes.emplace(functions[node]->function, node);
  Edges edges(anyPointer + 1);
  for (u32 node = 0; node < anyPointer; ++node) {
    const CallSummary& calls = functions[node]->calls;
    if (calls.isAddressTaken) edges[anyPointer].push_back(node);
    if (calls.own.callsPointer) edges[node].push_back(anyPointer);
    for (const ir::GlobalId callee : calls.callees) {
      // What is no function here is an alias, or was refused.
      const auto found = nodes.find(functions[node]->globals.canonical(callee));
      edges[node].push_back(found != nodes.end() ? found->second : anyPointer);
    }
  }
  return edges;
}

void raise(CallNeeds& needs, const CallNeeds& other) {
  needs.stackBytes = std::max(needs.stackBytes, other.stackBytes);
  needs.vectorRegisters = std::max(needs.vectorRegisters, other.vectorRegisters);
  needs.isRecursive |= other.isRecursive;
  needs.callsPointer |= other.callsPointer;
}

}  // namespace

std::vector<CallNeeds> sumCallNeeds(std::span<Emission* const> functions) {
  const Edges edges = edgesOf(functions);
  std::vector<CallNeeds> needs(edges.size());
  for (const std::vector<u32>& component : findComponents(edges)) {
    CallNeeds total{.isRecursive = isCycle(edges, component)};
    for (const u32 node : component) {
      for (const u32 callee : edges[node]) raise(total, needs[callee]);
    }
    for (const u32 node : component) {
      if (node == functions.size()) continue;
      CallNeeds own = functions[node]->calls.own;
      own.stackBytes += total.stackBytes;
      raise(total, own);
    }
    for (const u32 node : component) needs[node] = total;
  }
  needs.pop_back();
  return needs;
}

}  // namespace lockstep::isel
