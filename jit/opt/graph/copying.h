// The ways into a graph and out of it.
#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// Makes the graph a copy of `source`, and settles it.
void readFunction(Graph& g, const ir::Function& source);
/// Appends a copy of the blocks of `source`, of which the first is its entry. Its returns stay.
void appendBody(Graph& g, const ir::Function& source, std::span<const Value> arguments);
/// `body` may be the module's constants.
Value copyConstant(Graph& g, const ir::Body& body, Value constant);

/// A sealed function that means the same as the settled graph.
ir::Function writeFunction(const Graph& g);

}  // namespace lockstep::opt
