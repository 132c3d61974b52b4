// The shape of graphs, their instances and their launches.
#include "sim/hip/graph.h"

#include <unordered_map>

namespace lockstep::sim::hip {

/// From release 6.
struct InstantiateParameters {
  hipGraphNode_t errorNode;
  u64 flags;
  int result;
  hipStream_t uploadStream;
};

namespace {

/// Memory of the program's, whose destructor runs when the last reference goes.
struct UserObject : Object {
  static constexpr const char* kName = "user object";
  static constexpr hipError_t kInvalid = hipErrorInvalidValue;

  ~UserObject() override { destructor.fn(destructor.userData); }

  hipHostNodeParams destructor{};
  u64 references = 0;  ///< The program's own.
};

void releaseUserObject(UserObject& object, u32 count) {
  require(count != 0 && count <= object.references, "the program does not hold that many references");
  object.references -= count;
  if (object.references == 0) object.giveUp();
}

void connect(Node& from, Node& to) {
  require(&from != &to && std::ranges::count(to.dependencies, &from) == 0,
          "a node cannot depend on itself, or twice on another");
  to.dependencies.push_back(&from);
  from.dependents.push_back(&to);
}

Node* findCopy(const Graph& graph, hipGraphNode_t original) {
  for (const auto& node : graph.nodes) {
    if (node->original == original) return node.get();
    const auto* child = std::get_if<ChildCommand>(&node->command);
    if (Node* inner = child ? findCopy(*child->graph, original) : nullptr) return inner;
  }
  return nullptr;
}

/// With no place for them, it gives their number.
void putNodes(const std::vector<Node*>& nodes, hipGraphNode_t* place, std::size_t* count) {
  const std::size_t room = place ? given(count) : 0;
  for (std::size_t i = 0; i < room; ++i) place[i] = i < nodes.size() ? nodes[i]->handle() : Object::Handle{};
  given(count) = place ? std::min(room, nodes.size()) : nodes.size();
}

std::vector<Node*> nodesOf(hipGraph_t graph, bool onlyRoots) {
  std::vector<Node*> nodes;
  for (const auto& node : get<Graph>(graph).nodes) {
    if (!onlyRoots || node->dependencies.empty()) nodes.push_back(node.get());
  }
  return nodes;
}

void instantiate(hipGraphExec_t* handle, hipGraph_t original, u64 flags) {
  given(handle);
  requireFlags(flags, 15);
  const std::shared_ptr<Graph> graph = get<Graph>(original).clone();
  graph->inOrder();
  auto& executable = create<Executable>();
  executable.graph = graph;
  executable.flags = flags;
  *handle = executable.handle();
}

/// Each node's dependencies, by their places among the nodes.
std::vector<std::set<std::size_t>> shapeOf(const Graph& graph) {
  std::unordered_map<const Node*, std::size_t> places;
  for (const auto& node : graph.nodes) places.emplace(node.get(), places.size());
  std::vector<std::set<std::size_t>> shape;
  for (const auto& node : graph.nodes) {
    shape.emplace_back();
    for (const Node* other : node->dependencies) shape.back().insert(places[other]);
  }
  return shape;
}

hipGraphExecUpdateResult update(Graph& instance, const Graph& graph, hipGraphNode_t& culprit) {
  if (shapeOf(instance) != shapeOf(graph)) return hipGraphExecUpdateErrorTopologyChanged;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    if (instance.nodes[i]->command.index() == graph.nodes[i]->command.index()) continue;
    culprit = graph.nodes[i]->handle();
    return hipGraphExecUpdateErrorNodeTypeChanged;
  }
  const std::shared_ptr<Graph> copy = graph.clone();
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    instance.nodes[i]->command = std::move(copy->nodes[i]->command);
    instance.nodes[i]->site = copy->nodes[i]->site;
  }
  instance.userObjects.swap(copy->userObjects);
  return hipGraphExecUpdateSuccess;
}

}  // namespace

std::span<const hipGraphNode_t> listOf(const hipGraphNode_t* nodes, std::size_t count) {
  require(nodes || count == 0, "the list of nodes is null");
  return {nodes, count};
}

void Node::set(Command given) {
  command = std::move(given);
  site = host::Call::site();
}

Node& Graph::add(Command command, std::span<const hipGraphNode_t> dependencies) {
  require(std::set(dependencies.begin(), dependencies.end()).size() == dependencies.size(),
          "a dependency is listed twice");
  for (hipGraphNode_t other : dependencies) node(other);
  Node& added = *nodes.emplace_back(std::make_shared<Node>());
  added.graph = this;
  added.set(std::move(command));
  for (hipGraphNode_t other : dependencies) connect(node(other), added);
  return added;
}

Node& Graph::node(hipGraphNode_t handle) const {
  auto& found = get<Node>(handle);
  require(found.graph == this, "the node belongs to another graph");
  return found;
}

Node& Graph::copyOf(hipGraphNode_t original) const {
  Node* found = original ? findCopy(*this, original) : nullptr;
  require(found != nullptr, "the graph has no copy of that node");
  return *found;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->userObjects = userObjects;
  std::unordered_map<const Node*, Node*> copies;
  for (const auto& node : nodes) {
    Node& it = *(copies[node.get()] = &copy->add(node->command, {}));
    it.site = node->site;
    it.original = node->handle();
    if (auto* child = std::get_if<ChildCommand>(&it.command)) child->graph = child->graph->clone();
  }
  for (const auto& node : nodes) {
    for (const Node* other : node->dependencies) connect(*copies[other], *copies[node.get()]);
  }
  return copy;
}

std::vector<Node*> Graph::inOrder() const {
  std::vector<Node*> order;
  for (const auto& node : nodes) {
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  std::unordered_map<const Node*, std::size_t> met;
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (Node* next : order[i]->dependents) {
      if (++met[next] == next->dependencies.size()) order.push_back(next);
    }
  }
  require(order.size() == nodes.size(), "the graph has a cycle");
  return order;
}

// The checks must see no order but that of the edges. So a node takes over the lane of a dependency if it is
// the first to follow that one, and else gets a lane of its own.
void Graph::run(host::Stream& stream) {
  struct Ended {
    host::Clock clock;
    host::Stream* lane;
  };
  const std::shared_ptr<Graph> held = share(*this);
  std::unordered_map<const Node*, Ended> ended;
  std::size_t used = 0;
  for (Node* node : inOrder()) {
    if (lasting<Fault>().code != hipSuccess) break;
    host::Stream* lane = runtime().settings().checks ? nullptr : &stream;
    for (const Node* other : node->dependencies) {
      if (!lane) lane = std::exchange(ended[other].lane, nullptr);
    }
    if (!lane) {
      if (used == lanes.size()) lanes.push_back(takeLane());
      lane = lanes[used++].get();
      lane->waitFor(stream.now());
    }
    for (const Node* other : node->dependencies) lane->waitFor(ended[other].clock);
    const host::Call call(node->site);
    if (node->isEnabled) hip::run(node->command, *lane);
    ended[node] = {lane->now(), lane};
  }
  for (std::size_t i = 0; i < used; ++i) stream.waitFor(lanes[i]->now());
}

extern "C" {

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned flags) {
  return api([&] {
    given(graph);
    requireFlags(flags, 0);
    *graph = create<Graph>().handle();
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  return api([&] { get<Graph>(graph).destroy(); });
}

hipError_t hipGraphClone(hipGraph_t* handle, hipGraph_t original) {
  return api([&] {
    const std::shared_ptr<Graph> copy = get<Graph>(original).clone();
    given(handle) = copy->handle();
    copy->keep();
  });
}

hipError_t hipGraphNodeFindInClone(hipGraphNode_t* node, hipGraphNode_t original, hipGraph_t clone) {
  return api([&] { given(node) = get<Graph>(clone).copyOf(get<Node>(original).handle()).handle(); });
}

hipError_t hipGraphAddDependencies(hipGraph_t handle, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                   std::size_t count) {
  return api([&] {
    const auto& graph = get<Graph>(handle);
    for (std::size_t i = 0; i < count; ++i)
      connect(graph.node(listOf(from, count)[i]), graph.node(listOf(to, count)[i]));
  });
}

hipError_t hipGraphRemoveDependencies(hipGraph_t handle, const hipGraphNode_t* from, const hipGraphNode_t* to,
                                      std::size_t count) {
  return api([&] {
    const auto& graph = get<Graph>(handle);
    for (std::size_t i = 0; i < count; ++i) {
      Node& first = graph.node(listOf(from, count)[i]);
      Node& second = graph.node(listOf(to, count)[i]);
      require(std::erase(second.dependencies, &first) != 0, "there is no such dependency");
      std::erase(first.dependents, &second);
    }
  });
}

hipError_t hipGraphDestroyNode(hipGraphNode_t handle) {
  return api([&] {
    const std::shared_ptr<Node> node = share(get<Node>(handle));
    for (Node* other : node->dependencies) std::erase(other->dependents, node.get());
    for (Node* other : node->dependents) std::erase(other->dependencies, node.get());
    std::erase(node->graph->nodes, node);
  });
}

hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, std::size_t* count) {
  return api([&] { putNodes(nodesOf(graph, false), nodes, count); });
}

hipError_t hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t* nodes, std::size_t* count) {
  return api([&] { putNodes(nodesOf(graph, true), nodes, count); });
}

hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t* nodes, std::size_t* count) {
  return api([&] { putNodes(get<Node>(node).dependencies, nodes, count); });
}

hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t* nodes, std::size_t* count) {
  return api([&] { putNodes(get<Node>(node).dependents, nodes, count); });
}

hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, std::size_t* count) {
  return api([&] {
    require(!from == !to, "only one end of the edges has a place");
    std::vector<Node*> starts;
    std::vector<Node*> ends;
    for (Node* node : nodesOf(graph, false)) {
      starts.insert(starts.end(), node->dependents.size(), node);
      ends.insert(ends.end(), node->dependents.begin(), node->dependents.end());
    }
    std::size_t room = given(count);
    putNodes(starts, from, &room);
    putNodes(ends, to, count);
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph, hipGraphNode_t* /*culprit*/,
                               char* /*log*/, std::size_t /*room*/) {
  return api([&] { instantiate(executable, graph, 0); });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long flags) {
  return api([&] { instantiate(executable, graph, flags); });
}

hipError_t hipGraphInstantiateWithParams(hipGraphExec_t* executable, hipGraph_t graph,
                                         InstantiateParameters* parameters) {
  return api([&] {
    given(parameters).errorNode = nullptr;
    parameters->result = 1;
    instantiate(executable, graph, parameters->flags);
    parameters->result = 0;
  });
}

hipError_t hipGraphExecGetFlags(hipGraphExec_t executable, unsigned long long* flags) {
  return api([&] { given(flags) = get<Executable>(executable).flags; });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  return api([&] { get<Executable>(executable).destroy(); });
}

hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t* culprit,
                              hipGraphExecUpdateResult* result) {
  return api([&] {
    given(result) = hipGraphExecUpdateError;
    given(culprit) = nullptr;
    *result = update(*get<Executable>(executable).graph, get<Graph>(graph), *culprit);
    if (*result != hipGraphExecUpdateSuccess) fail(hipErrorGraphExecUpdateFailure);
  });
}

hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t stream) {
  return api([&] {
    get<Executable>(executable);
    Stream::of(stream).order();
  });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t handle) {
  return api([&] {
    const std::shared_ptr<Graph>& graph = get<Executable>(executable).graph;
    Stream& stream = Stream::of(handle);
    if (stream.capture) return stream.submit(ChildCommand{graph->clone()});
    // Launches of one instance follow each other, in whatever streams.
    for (const Lane& lane : graph->lanes) stream.lane->waitFor(lane->now());
    stream.submit(ChildCommand{graph});
  });
}

hipError_t hipUserObjectCreate(void** handle, void* data, hipHostFn_t destructor, unsigned count,
                               unsigned flags) {
  return api([&] {
    require(handle && destructor && count != 0 && flags == 1,
            "an argument is null or 0, or the flags are not 1");
    auto& object = create<UserObject>();
    object.destructor = {destructor, data};
    object.references = count;
    *handle = object.handle();
  });
}

hipError_t hipUserObjectRetain(void* handle, unsigned count) {
  return api([&] {
    require(count != 0, "the count is 0");
    auto& object = get<UserObject>(handle);
    object.references += count;
    object.keep();
  });
}

hipError_t hipUserObjectRelease(void* object, unsigned count) {
  return api([&] { releaseUserObject(get<UserObject>(object), count); });
}

hipError_t hipGraphRetainUserObject(hipGraph_t handle, void* object, unsigned count, unsigned flags) {
  constexpr u32 kMoves = 1;
  return api([&] {
    requireFlags(flags, kMoves);
    require(count != 0, "the count is 0");
    auto& graph = get<Graph>(handle);
    const std::shared_ptr<UserObject> held = share(get<UserObject>(object));
    if (flags == kMoves) releaseUserObject(*held, count);
    for (u32 i = 0; i < count; ++i) graph.userObjects.emplace(object, held);
  });
}

hipError_t hipGraphReleaseUserObject(hipGraph_t graph, void* object, unsigned count) {
  return api([&] {
    auto& held = get<Graph>(graph).userObjects;
    require(count != 0 && count <= held.count(object), "the graph does not hold that many references");
    for (u32 i = 0; i < count; ++i) held.erase(held.find(object));
  });
}
}

}  // namespace lockstep::sim::hip
