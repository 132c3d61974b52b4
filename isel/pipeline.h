#pragma once

#include <map>

#include "isel/allocate/allocator.h"
#include "isel/compile.h"
#include "isel/gpu/call_graph.h"
#include "isel/image/emission.h"
#include "isel/lower/lowering.h"
#include "isel/target.h"
#include "jit/opt/inliner.h"
#include "jit/opt/optimiser.h"

namespace lockstep::isel {

/// Takes one function at a time from IR to bytes, reusing its memory. One thread uses it.
class Pipeline {
 public:
  Pipeline(const Globals& globals, const Target& target, const CompileOptions& options,
           const opt::Optimiser* optimiser);

  /// Throws a Failure if the function cannot be compiled.
  void compile(ir::GlobalId id, Emission& emission);
  /// The code that stands for an ifunc in memory.
  void compileIfunc(ir::GlobalId resolver, Emission& emission);
  const ir::TypeLayout& layoutFor(ir::GlobalId id) { return loweringFor(id, folder_).layout; }

 private:
  /// From IR to allocated machine code.
  void generate(const ir::Function& source);
  lower::Lowering& loweringFor(ir::GlobalId id, opt::Folder& folder);
  const ir::Function* bodyToInline(ir::GlobalId id, std::size_t depth);
  void legalise();
  void inlineCalls();
  void promoteSlots();
  void keepDspControlInFrame();
  template <class Pass>
  void replay(std::string_view name, Pass pass);
  void verify(std::string_view pass) const;
  void dump(std::string_view pass) const;
  void dump(std::string_view pass, const std::string& text) const;

  const Globals& globals_;
  const Target& target_;
  const CompileOptions& options_;
  const opt::Optimiser* optimiser_;
  std::unique_ptr<Generator> generator_;
  opt::Folder folder_;
  opt::Folder calleeFolder_;
  std::map<std::pair<const opt::Folder*, ir::GlobalId>, lower::Lowering> lowerings_;
  std::map<ir::GlobalId, ir::Function> callees_;
  ir::Function callee_;
  opt::Inliner inliner_;
  Allocator allocator_;
  std::map<const RegisterFile*, Allocator> narrowAllocators_;
  std::optional<CallGraph> calls_;

  ir::GlobalId id_ = kNone;
  ir::Function optimised_;
  ir::Function function_;
  ir::Function spare_;
  unsigned needs_ = 0;
  bool isLegal_ = false;    // The legaliser has run on `function_`.
  bool isTooDeep_ = false;  // Inlining has left a call only because it was nested too deeply.
  MachineFunction machine_;
};

}  // namespace lockstep::isel
