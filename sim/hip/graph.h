#pragma once

#include "sim/hip/streams.h"

namespace lockstep::sim::hip {

struct Node : Object {
  static constexpr const char* kName = "node";
  static constexpr hipError_t kInvalid = hipErrorInvalidValue;

  /// Findings then blame the present call.
  void set(Command given);

  Graph* graph = nullptr;
  Command command;
  host::Site site;
  std::vector<Node*> dependencies;
  std::vector<Node*> dependents;
  hipGraphNode_t original = nullptr;  ///< In the graph of which its own is a copy.
  bool isEnabled = true;
  std::vector<void*> argumentPointers;  ///< What the program was last told of a kernel's arguments.
};

struct Graph : Object {
  static constexpr const char* kName = "graph";
  static constexpr hipError_t kInvalid = hipErrorInvalidValue;

  Node& add(Command command, std::span<const hipGraphNode_t> dependencies);
  /// One of its own.
  Node& node(hipGraphNode_t handle) const;
  Node& copyOf(hipGraphNode_t original) const;
  std::shared_ptr<Graph> clone() const;
  /// Each node comes after its dependencies. Rejects a cycle.
  std::vector<Node*> inOrder() const;
  /// As one command of the stream.
  void run(host::Stream& stream);

  std::vector<std::shared_ptr<Node>> nodes;
  std::vector<Lane> lanes;  ///< For branches that may run at the same time.
  /// A share of each user object for each reference that it holds.
  std::multimap<const void*, std::shared_ptr<Object>> userObjects;
};

/// An instance of a graph, which later changes to that graph leave alone.
struct Executable : Object {
  static constexpr const char* kName = "executable graph";
  static constexpr hipError_t kInvalid = hipErrorInvalidValue;

  std::shared_ptr<Graph> graph;
  u64 flags = 0;
};

/// The program's list, which may be null if it is empty.
std::span<const hipGraphNode_t> listOf(const hipGraphNode_t* nodes, std::size_t count);

}  // namespace lockstep::sim::hip
