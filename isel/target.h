#pragma once

#include <functional>
#include <memory>

#include "isel/abi.h"
#include "isel/environment.h"
#include "isel/image/object_format.h"
#include "isel/registers.h"
#include "jit/opt/legality.h"

namespace lockstep::isel {

class Expansions;
class Globals;
struct CallNeeds;
struct Emission;
struct KernelInfo;
struct MachineFunction;

/// A target's passes, with whatever memory they reuse from one function to the next. One thread uses it.
class Generator {
 public:
  virtual ~Generator() = default;

  virtual Expansions& expander() = 0;
  /// May rewrite a function before its illegal vectors are split. Returns its `Need`s, which were `needs`.
  virtual unsigned packVectors(ir::Function& /*function*/, opt::Folder& /*folder*/, unsigned needs) {
    return needs;
  }
  /// Turns a legal function into machine IR. It may first change `function`, as a GPU does to structure it.
  virtual void select(ir::Function& function, opt::Folder& folder, MachineFunction& machine) = 0;
  /// The registers for the function that was just selected, if it may not have all of the target's.
  virtual const RegisterFile* fewerRegisters() { return nullptr; }
  /// Takes an allocated function the rest of the way: frame, layout, encoding and text.
  virtual void finish(MachineFunction& machine, Emission& emission) = 0;
  /// Makes the code that stands for an ifunc in memory, if the environment has those.
  virtual void makeIfunc(ir::GlobalId /*resolver*/, Emission& /*emission*/) {}

  /// The pipeline sets this. `select` calls it with the name of each pass by which it changes the function.
  std::function<void(std::string_view pass)> afterPass;
};

/// An immutable description of a back end.
class Target {
 public:
  virtual ~Target() = default;

  virtual std::unique_ptr<Generator> createGenerator(const Globals& globals) const = 0;
  /// Completes a kernel once its callees are compiled. Throws a Failure if it cannot have what they need.
  virtual void provideFor(KernelInfo& /*kernel*/, const CallNeeds& /*needs*/) const {}

  opt::Legality legality;
  Environment environment;
  std::unique_ptr<const Abi> abi;
  RegisterFile registers;
  ObjectFormat format;  ///< The processor's, for which it writes.
  std::string_view (*opcodeName)(u16) = nullptr;
};

}  // namespace lockstep::isel
