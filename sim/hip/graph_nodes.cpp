// What each kind of node holds. The program can add one, read it, change it, and change its copy in an
// instance.
#include "sim/hip/graph.h"
#include "sim/hip/memory.h"
#include "sim/hip/releases.h"

namespace lockstep::sim::hip {

/// From release 5.5.
struct AllocationParameters {
  hipMemPoolProps pool;
  const hipMemAccessDesc* accesses;
  std::size_t accessCount;
  std::size_t size;
  void* start;
};

namespace {

using Dependencies = const hipGraphNode_t*;

/// Counted from that of a kernel, for each alternative of Command.
constexpr std::array<int, std::variant_size_v<Command>> kNodeTypes{0, 1, 2, 3, 4, 5, 6, 7, 10, 11};

void add(hipGraphNode_t* node, hipGraph_t graph, Dependencies dependencies, std::size_t count,
         Command command) {
  given(node);
  *node = get<Graph>(graph).add(std::move(command), listOf(dependencies, count)).handle();
}

template <class Kind>
Kind& commandIn(hipGraphNode_t node) {
  Kind* command = std::get_if<Kind>(&get<Node>(node).command);
  require(command != nullptr, "the node is of another kind");
  return *command;
}

void change(Node& node, Command command) {
  require(node.command.index() == command.index(), "the node is of another kind");
  if (auto* kernel = std::get_if<KernelCommand>(&command))
    kernel->launch.isCooperative = std::get<KernelCommand>(node.command).launch.isCooperative;
  if (const auto* copy = std::get_if<CopyCommand>(&command))
    require(copy->extent.width != 0, "the copy is empty");
  node.set(std::move(command));
}

void change(hipGraphNode_t node, Command command) { change(get<Node>(node), std::move(command)); }

Node& copyIn(hipGraphExec_t executable, hipGraphNode_t node) {
  return get<Executable>(executable).graph->copyOf(node);
}

KernelCommand kernelOf(const hipKernelNodeParams* parameters) {
  const hipKernelNodeParams& it = given(parameters);
  return kernelCommand(it.func, {it.gridDim, it.blockDim, it.sharedMemBytes}, it.kernelParams, it.extra);
}

FillCommand fillOf(const hipMemsetParams* parameters) {
  const hipMemsetParams& it = given(parameters);
  require(it.elementSize == 1 || it.elementSize == 2 || it.elementSize == 4,
          "an element has 1, 2 or 4 bytes");
  require(it.width != 0 && it.height != 0, "the range is empty");
  return checked({it.dst, {it.width * it.elementSize, it.height, 1}, it.value, it.elementSize, it.pitch});
}

ChildCommand childOf(hipGraph_t graph) { return {get<Graph>(graph).clone()}; }

std::shared_ptr<Event> eventOf(hipEvent_t handle) {
  auto* event = find<Event>(handle);
  require(event != nullptr, "the event is null, or has been destroyed");
  return share(*event);
}

Node& switchable(Node& node) {
  const Command& it = node.command;
  require(std::holds_alternative<KernelCommand>(it) || std::holds_alternative<CopyCommand>(it) ||
              std::holds_alternative<FillCommand>(it),
          "only kernels, copies and fills can be disabled");
  return node;
}

bool& cooperationOf(hipGraphNode_t node, hipKernelNodeAttrID attribute) {
  if (attribute != hipKernelNodeAttributeCooperative)
    lacks(cat("the attribute ", static_cast<int>(attribute)));
  return commandIn<KernelCommand>(node).launch.isCooperative;
}

}  // namespace

extern "C" {

hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType* type) {
  return api([&] {
    given(type) =
        static_cast<hipGraphNodeType>(release().firstNodeType + kNodeTypes[get<Node>(node).command.index()]);
  });
}

hipError_t hipGraphNodeSetEnabled(hipGraphExec_t executable, hipGraphNode_t node, unsigned isEnabled) {
  return api([&] { switchable(copyIn(executable, node)).isEnabled = isEnabled != 0; });
}

hipError_t hipGraphNodeGetEnabled(hipGraphExec_t executable, hipGraphNode_t node, unsigned* isEnabled) {
  return api([&] { given(isEnabled) = switchable(copyIn(executable, node)).isEnabled; });
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                 std::size_t count, const hipKernelNodeParams* kernel) {
  return api([&] { add(node, graph, after, count, kernelOf(kernel)); });
}

hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* kernel) {
  return api([&] { change(node, kernelOf(kernel)); });
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams* kernel) {
  return api([&] { change(copyIn(executable, node), kernelOf(kernel)); });
}

hipError_t hipGraphAddMemcpyNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                 std::size_t count, const hipMemcpy3DParms* copy) {
  return api([&] { add(node, graph, after, count, copyCommand(given(copy))); });
}

hipError_t hipGraphMemcpyNodeSetParams(hipGraphNode_t node, const hipMemcpy3DParms* copy) {
  return api([&] { change(node, copyCommand(given(copy))); });
}

hipError_t hipGraphExecMemcpyNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           hipMemcpy3DParms* copy) {
  return api([&] { change(copyIn(executable, node), copyCommand(given(copy))); });
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                   std::size_t count, void* to, const void* from, std::size_t size,
                                   hipMemcpyKind kind) {
  return api([&] { add(node, graph, after, count, copyCommand(to, from, size, kind)); });
}

hipError_t hipGraphMemcpyNodeSetParams1D(hipGraphNode_t node, void* to, const void* from, std::size_t size,
                                         hipMemcpyKind kind) {
  return api([&] { change(node, copyCommand(to, from, size, kind)); });
}

hipError_t hipGraphExecMemcpyNodeSetParams1D(hipGraphExec_t executable, hipGraphNode_t node, void* to,
                                             const void* from, std::size_t size, hipMemcpyKind kind) {
  return api([&] { change(copyIn(executable, node), copyCommand(to, from, size, kind)); });
}

hipError_t hipGraphAddMemcpyNodeFromSymbol(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                           std::size_t count, void* to, const void* symbol, std::size_t size,
                                           std::size_t offset, hipMemcpyKind kind) {
  return api([&] { add(node, graph, after, count, copyFromSymbol(to, symbol, size, offset, kind)); });
}

hipError_t hipGraphMemcpyNodeSetParamsFromSymbol(hipGraphNode_t node, void* to, const void* symbol,
                                                 std::size_t size, std::size_t offset, hipMemcpyKind kind) {
  return api([&] { change(node, copyFromSymbol(to, symbol, size, offset, kind)); });
}

hipError_t hipGraphExecMemcpyNodeSetParamsFromSymbol(hipGraphExec_t executable, hipGraphNode_t node, void* to,
                                                     const void* symbol, std::size_t size, std::size_t offset,
                                                     hipMemcpyKind kind) {
  return api([&] { change(copyIn(executable, node), copyFromSymbol(to, symbol, size, offset, kind)); });
}

hipError_t hipGraphAddMemcpyNodeToSymbol(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                         std::size_t count, const void* symbol, const void* from,
                                         std::size_t size, std::size_t offset, hipMemcpyKind kind) {
  return api([&] { add(node, graph, after, count, copyToSymbol(symbol, from, size, offset, kind)); });
}

hipError_t hipGraphMemcpyNodeSetParamsToSymbol(hipGraphNode_t node, const void* symbol, const void* from,
                                               std::size_t size, std::size_t offset, hipMemcpyKind kind) {
  return api([&] { change(node, copyToSymbol(symbol, from, size, offset, kind)); });
}

hipError_t hipGraphExecMemcpyNodeSetParamsToSymbol(hipGraphExec_t executable, hipGraphNode_t node,
                                                   const void* symbol, const void* from, std::size_t size,
                                                   std::size_t offset, hipMemcpyKind kind) {
  return api([&] { change(copyIn(executable, node), copyToSymbol(symbol, from, size, offset, kind)); });
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                 std::size_t count, const hipMemsetParams* fill) {
  return api([&] { add(node, graph, after, count, fillOf(fill)); });
}

hipError_t hipGraphMemsetNodeSetParams(hipGraphNode_t node, const hipMemsetParams* fill) {
  return api([&] { change(node, fillOf(fill)); });
}

hipError_t hipGraphExecMemsetNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipMemsetParams* fill) {
  return api([&] { change(copyIn(executable, node), fillOf(fill)); });
}

hipError_t hipGraphAddHostNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after, std::size_t count,
                               const hipHostNodeParams* function) {
  return api([&] { add(node, graph, after, count, hostCommand(given(function))); });
}

hipError_t hipGraphHostNodeSetParams(hipGraphNode_t node, const hipHostNodeParams* function) {
  return api([&] { change(node, hostCommand(given(function))); });
}

hipError_t hipGraphExecHostNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                         const hipHostNodeParams* function) {
  return api([&] { change(copyIn(executable, node), hostCommand(given(function))); });
}

hipError_t hipGraphAddChildGraphNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                     std::size_t count, hipGraph_t child) {
  return api([&] { add(node, graph, after, count, childOf(child)); });
}

hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                               hipGraph_t child) {
  return api([&] { change(copyIn(executable, node), childOf(child)); });
}

hipError_t hipGraphAddEventRecordNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                      std::size_t count, hipEvent_t event) {
  return api([&] { add(node, graph, after, count, RecordCommand{eventOf(event)}); });
}

hipError_t hipGraphEventRecordNodeSetEvent(hipGraphNode_t node, hipEvent_t event) {
  return api([&] { change(node, RecordCommand{eventOf(event)}); });
}

hipError_t hipGraphExecEventRecordNodeSetEvent(hipGraphExec_t executable, hipGraphNode_t node,
                                               hipEvent_t event) {
  return api([&] { change(copyIn(executable, node), RecordCommand{eventOf(event)}); });
}

hipError_t hipGraphAddEventWaitNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                    std::size_t count, hipEvent_t event) {
  return api([&] { add(node, graph, after, count, WaitCommand{eventOf(event)}); });
}

hipError_t hipGraphEventWaitNodeSetEvent(hipGraphNode_t node, hipEvent_t event) {
  return api([&] { change(node, WaitCommand{eventOf(event)}); });
}

hipError_t hipGraphExecEventWaitNodeSetEvent(hipGraphExec_t executable, hipGraphNode_t node,
                                             hipEvent_t event) {
  return api([&] { change(copyIn(executable, node), WaitCommand{eventOf(event)}); });
}

hipError_t hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams* parameters) {
  return api([&] {
    auto& command = commandIn<KernelCommand>(node);
    std::vector<void*>& pointers = get<Node>(node).argumentPointers;
    pointers.clear();
    for (LaunchArgument& it : command.launch.arguments)
      pointers.push_back(it.kind == LaunchArgument::Kind::Value ? static_cast<void*>(it.bytes.data())
                                                                : &it.address);
    const Extent block = command.launch.grid.local;
    const Extent grid = command.launch.grid.groups();
    given(parameters) = {.blockDim = {block[0], block[1], block[2]},
                         .func = const_cast<void*>(command.named),
                         .gridDim = {grid[0], grid[1], grid[2]},
                         .kernelParams = pointers.data(),
                         .sharedMemBytes = command.launch.dynamicLocalBytes};
  });
}

hipError_t hipGraphKernelNodeSetAttribute(hipGraphNode_t node, hipKernelNodeAttrID attribute,
                                          const hipKernelNodeAttrValue* value) {
  return api([&] { cooperationOf(node, attribute) = given(value).cooperative != 0; });
}

hipError_t hipGraphKernelNodeGetAttribute(hipGraphNode_t node, hipKernelNodeAttrID attribute,
                                          hipKernelNodeAttrValue* value) {
  return api([&] { given(value).cooperative = cooperationOf(node, attribute); });
}

hipError_t hipGraphKernelNodeCopyAttributes(hipGraphNode_t from, hipGraphNode_t to) {
  return api([&] {
    commandIn<KernelCommand>(to).launch.isCooperative = commandIn<KernelCommand>(from).launch.isCooperative;
  });
}

hipError_t hipGraphMemcpyNodeGetParams(hipGraphNode_t node, hipMemcpy3DParms* copy) {
  return api([&] { given(copy) = commandIn<CopyCommand>(node); });
}

hipError_t hipGraphMemsetNodeGetParams(hipGraphNode_t node, hipMemsetParams* fill) {
  return api([&] {
    const auto& it = commandIn<FillCommand>(node);
    given(fill) = {it.start,
                   it.valueBytes,
                   it.box[1],
                   it.rowPitch,
                   static_cast<u32>(it.value),
                   it.box[0] / it.valueBytes};
  });
}

hipError_t hipGraphHostNodeGetParams(hipGraphNode_t node, hipHostNodeParams* parameters) {
  return api([&] { given(parameters) = commandIn<HostCommand>(node); });
}

hipError_t hipGraphChildGraphNodeGetGraph(hipGraphNode_t node, hipGraph_t* graph) {
  return api([&] { given(graph) = commandIn<ChildCommand>(node).graph->handle(); });
}

hipError_t hipGraphEventRecordNodeGetEvent(hipGraphNode_t node, hipEvent_t* event) {
  return api([&] { given(event) = commandIn<RecordCommand>(node).event->handle(); });
}

hipError_t hipGraphEventWaitNodeGetEvent(hipGraphNode_t node, hipEvent_t* event) {
  return api([&] { given(event) = commandIn<WaitCommand>(node).event->handle(); });
}

hipError_t hipGraphAddEmptyNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                std::size_t count) {
  return api([&] { add(node, graph, after, count, EmptyCommand{}); });
}

hipError_t hipGraphAddMemAllocNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                   std::size_t count, AllocationParameters* parameters) {
  return api([&] {
    require(given(parameters).size != 0, "the size is 0");
    const std::shared_ptr<GraphMemory> memory = GraphMemory::make(parameters->size);
    add(node, graph, after, count, AllocateCommand{memory});
    parameters->start = memory->start;
  });
}

hipError_t hipGraphMemAllocNodeGetParams(hipGraphNode_t node, AllocationParameters* parameters) {
  return api([&] {
    const GraphMemory& memory = *commandIn<AllocateCommand>(node).memory;
    given(parameters) = {
        .pool = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}},
        .size = memory.size,
        .start = memory.start};
  });
}

hipError_t hipGraphAddMemFreeNode(hipGraphNode_t* node, hipGraph_t graph, Dependencies after,
                                  std::size_t count, void* pointer) {
  return api([&] { add(node, graph, after, count, freeCommand(pointer)); });
}

hipError_t hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void** pointer) {
  return api([&] { given(pointer) = commandIn<FreeCommand>(node).memory->start; });
}
}

}  // namespace lockstep::sim::hip
