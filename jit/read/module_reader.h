#pragma once

#include "jit/ir/verifier.h"
#include "jit/read/attributes.h"

namespace lockstep::read {

/// What definitions say of other globals, as far as it cannot be settled where it stands.
struct Uses {
  struct BlockAddress {
    ir::GlobalId user;
    ir::Value value;
    u64 block;  ///< As the reader names it.
  };

  std::vector<bool> isUsed;  ///< For each global.
  std::vector<BlockAddress> blockAddresses;
  ir::GlobalId current = kNone;  ///< The global whose definition is being read.
  /// Whether `llvm.AMDGPU.*` is called, which dates the module to before kernels were marked.
  bool hasUnmarkedKernels = false;
};

/// Reading takes two passes. The first makes the module's outline: it reads variables and signatures, and
/// only notes where function bodies are. The second reads the bodies, each on its own. Errors are thrown.
class ModuleReader {
 public:
  explicit ModuleReader(ir::Module& module) : module_(module) {}
  ModuleReader(const ModuleReader&) = delete;
  ModuleReader& operator=(const ModuleReader&) = delete;
  virtual ~ModuleReader() = default;

  /// With `isLazy`, reads only the bodies that may be inlined or copied into their users.
  void read(bool isLazy);
  void readLate(ir::Function& function);
  /// Whether reading that body takes little time.
  virtual bool isShort(ir::GlobalId id) const = 0;

 protected:
  virtual void readOutline() = 0;
  /// Gives `function` its verified body. Throws a `Failure` of kind Unsupported if it cannot have one.
  virtual void parseBody(ir::Function& function) = 0;
  /// For a kernel that is unsupported. llc may still compile it, and a launch then needs all of its
  /// signature.
  virtual void completeSignature(ir::Function& /*kernel*/) {}
  /// The block of `target`, whose body has been read. Fails unless it has an address.
  virtual ir::BlockId findBlock(const ir::Function& target, const Uses::BlockAddress& use) = 0;
  /// Fails at the global's definition, if there is such a global.
  [[noreturn]] virtual void failAt(ir::GlobalId id, std::string cause) = 0;

  /// Says that the constants since the last call are those of the next global.
  void endConstantsOfGlobal() { constantEnds_.push_back(module_.constants.insts.size()); }
  void addAttributes(ir::GlobalId id, const FunctionAttributes& attributes);
  /// For a global whose comdat has another kind than `any`.
  static void setComdatKind(ir::Global& global, std::string_view kind);
  /// Drops the leading \01 of names. Gives pairs of a declaration, and the global that its uses now mean.
  std::vector<std::pair<ir::GlobalId, ir::GlobalId>> mergeUnmangledNames();
  /// Settles what depends on all of the globals, and verifies them.
  void finishOutline();

  ir::Module& module_;
  Uses uses_;
  AttributeDetails details_{module_};
  ir::Verifier verifier_{module_};

 private:
  void readBody(ir::Function& function);
  void resolveBlockAddresses();
  /// Makes a definition that was read unsupported after all.
  void withdraw(ir::GlobalId id, std::string reason);

  std::vector<std::size_t> constantEnds_;  // For each global, how many constants there were after it.
};

/// Runs `read`, and gives the reason if it meets something unsupported.
template <class Read>
std::string refusalOf(const Read& read) {
  try {
    read();
    return {};
  } catch (Failure& failure) {
    if (failure.error.kind != Error::Kind::Unsupported) throw;
    return std::move(failure.error.cause);
  }
}

}  // namespace lockstep::read
