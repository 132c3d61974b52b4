#pragma once

#include <chrono>
#include <optional>

#include "sim/values/leaves.h"

namespace lockstep::compare {

using namespace values;

/// One call, and what must come of it. What is absent is not compared.
struct Case {
  /// Expects all that the reference saw.
  static Case of(Call call, reference::Execution execution);
  /// Takes from the reference's run what a machine needs to know.
  void learnFrom(const reference::Execution& execution);
  /// Whether several work-items make the call.
  bool isLaunch() const { return call.grid.groupCount() * call.grid.groupSize() > 1; }

  Call call;
  std::optional<Contents> result;
  std::vector<std::pair<u32, Buffer>> buffers;
  std::vector<std::pair<ir::GlobalId, Contents>> globals;

  u32 line = 0;  ///< Of its `; run:` comment.
  std::vector<ir::GlobalId> writtenGlobals;
  bool effectsKnown = false;  ///< If not, the call may change any global.
  bool writesMemory = true;
  bool needsOwnLaunch = true;
  u64 work = 0;
  u64 volatileAccesses = 0;
};

/// The address of each buffer or global, where it has one that can be known.
using Addresses = std::vector<std::optional<u64>>;

struct Difference {
  std::string what;  ///< "the result", "%out" or "@table".
  std::string expected;
  std::string actual;
  bool unspecified = false;  ///< The observation itself leaves open a bit that the case fixes.
};

/// What came of a case. The addresses are those of the place where it ran.
struct Observation {
  Contents result;
  std::vector<Contents> buffers;
  std::vector<std::pair<ir::GlobalId, Contents>> globals;
  Addresses bufferAddresses;
  std::optional<Difference>
      strayWrite;  ///< Around a buffer, or to a variable that the call must leave alone.
};

/// Converts between symbolic addresses and numbers, for one call in one place.
class AddressMap {
 public:
  AddressMap(const Setting& setting, const Call& call, const Addresses& buffers, const Addresses& globals)
      : setting_(setting), call_(call), buffers_(buffers), globals_(globals) {}

  /// An address that cannot be known becomes unspecified.
  Contents numeric(Contents contents) const;
  /// Names the pointers in a value of `type`, or with `repeats` in a buffer of such elements.
  Contents symbolic(Contents contents, ir::Type type, bool repeats) const;

 private:
  std::optional<StoredAddress> identify(const Leaf& leaf, u64 address) const;

  const Setting& setting_;
  const Call& call_;
  const Addresses& buffers_;
  const Addresses& globals_;
};

std::optional<Difference> findDifference(const Setting& setting, const ir::Function& function,
                                         const Case& expected, const Observation& actual,
                                         const Addresses& globals);

}  // namespace lockstep::compare
