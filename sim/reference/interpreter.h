#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"
#include "sim/launch.h"

namespace lockstep::reference {

/// Memory that the caller can name, whatever its address.
struct Place {
  enum class Kind : u8 { Buffer, Global };
  Kind kind = Kind::Buffer;
  u32 index = 0;

  auto operator<=>(const Place&) const = default;
};

/// The `size` bytes at `offset` hold the address of `place`, plus `displacement`.
struct StoredAddress {
  u64 offset = 0;
  u32 size = 0;
  Place place;
  i64 displacement = 0;

  bool operator==(const StoredAddress&) const = default;
};

/// Why bits are unspecified, mildest first.
enum class Openness : u8 {
  Chosen,   ///< They have one value, which the compiler or the loader chooses.
  Padding,  ///< The spare bits of a store whose type is no whole number of bytes.
  Undef,
  MaybePoison,  ///< Poison under some of the compiler's choices.
  Poison,
};

/// A value or a buffer as it lies in memory. Addresses stay symbolic, and their bytes are zero.
struct Contents {
  u8 openBitsAt(u64 byte) const { return unspecified.empty() ? 0 : unspecified[byte]; }
  Openness opennessAt(u64 byte) const { return openness.empty() ? Openness::Chosen : openness[byte]; }
  /// Makes bits of one byte unspecified.
  void open(u64 byte, u8 bits, Openness why);

  std::vector<u8> bytes;
  std::vector<u8> unspecified;  ///< For each byte, the bits that may be anything. Empty if there are none.
  std::vector<StoredAddress> addresses;
  std::vector<Openness> openness;  ///< For each byte. Empty stands for `Chosen`.

  bool operator==(const Contents&) const = default;
};

struct Buffer {
  Contents contents;
  u32 addressSpace = 0;
  ir::Type element;  ///< How it is written as text.
  bool isUnsigned = false;
  std::string name;  ///< That of its parameter, with the `%`.
};

struct Call {
  /// How many pointers, among the arguments and in the buffers, lead to `place`.
  std::size_t countAddressesOf(Place place) const;

  std::vector<Contents> arguments;
  std::vector<Buffer> buffers;
  std::vector<std::pair<ir::GlobalId, Contents>> globals;  ///< In place of these variables' first values.
  u64 bufferAlignment = 16;
  sim::Grid grid;  ///< Each of its work-items makes the call.
  u32 dynamicLocalBytes = 0;
  std::vector<ir::GlobalId> constructors;  ///< They run first, in this order. Only for one work-item.
};

struct Limits {
  u64 steps = ~u64{0};
  u32 depth = 100'000;
  u64 stackBytes = u64{8} << 20;
  /// Asked now and then, with the number of groups that have finished.
  std::function<bool(u64 groups)> goesOn;
};

/// What is known of the place where the code is meant to run.
struct Platform {
  bool operator==(const Platform&) const = default;

  bool isGpu = false;
  bool flushesSingles = false;   ///< Any denormal one may count as zero.
  bool invertsQuietBit = false;  ///< As MIPS does, so a computed NaN may have either value there.
  /// Take one of the results that the language allows, instead of standing for all, and look for no races.
  bool settlesChoices = false;
  std::string_view
      processor;  ///< The GPU, if it is one from Vega on. A function's own attributes come first.
};

/// Has a run take one value at each use of undef, at each `freeze` and for each zero under `nsz`. What comes
/// of it is then something that the code may really do, where otherwise it only includes all such things.
struct Choices {
  u64 seed = 0;  ///< 0 chooses zero bits, 1 chooses ones, and any other chooses at random.
  bool choosesZeroSigns = true;
};

struct Execution {
  enum class Status : u8 {
    Returned,
    Undefined,      ///< Undefined behaviour.
    Indeterminate,  ///< The path taken depends on an address, or on a choice left to the compiler.
    Trapped,        ///< By `llvm.trap`.
    Unsupported,
    OverLimit,
  };
  /// The worst that is true of any bit of a value.
  enum class Certainty : u8 { Fixed, Unspecified, Undef, Poison };

  Status status = Status::Returned;
  std::string detail;  ///< Why it did not return.

  Contents result;
  std::vector<Contents> buffers;
  std::vector<std::pair<ir::GlobalId, Contents>> writtenGlobals;
  Certainty resultCertainty = Certainty::Fixed;
  Certainty storedCertainty = Certainty::Fixed;  ///< Of what was written to buffers and globals.
  bool anyResultFixed = false;
  bool anyStoreFixed = false;
  bool wroteBuffer = false;
  bool madeChoices = false;
  bool noticesOtherLanes = false;  ///< It used a work-item's id, a barrier or an atomic operation.

  u64 volatileAccesses = 0;
  u64 steps = 0;
  u64 work = 0;  ///< Roughly how many word-sized operations the steps stand for.
};

/// Runs IR as it was read, and says which bits of the outcome LLVM's language reference fixes.
/// The module and the layout must outlive it.
class Interpreter {
 public:
  Interpreter(const ir::Module& module, const ir::TypeLayout& layout, Platform platform = {});
  ~Interpreter();

  /// Each call starts with the globals' initial values and a clear DSPControl.
  Execution run(const ir::Function& function, const Call& call, const Limits& limits = {},
                std::optional<Choices> choices = {});
  /// Nothing if the reference cannot hold the variable.
  std::optional<Contents> firstValueOf(ir::GlobalId variable);

 private:
  std::unique_ptr<class Evaluator> evaluator_;
};

}  // namespace lockstep::reference
