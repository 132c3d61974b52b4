#pragma once

#include <memory>

#include "sim/wave/constant_rows.h"
#include "sim/wave/r600/state.h"

namespace lockstep::sim::wave::r600 {

/// A control instruction with its clause.
struct Step {
  isa::Control control;
  std::vector<DecodedBundle> bundles;
  std::vector<isa::Fetch> fetches;
};

/// A kernel's code. Each step is decoded and checked when it is first reached.
class KernelCode {
 public:
  /// `text` runs from the kernel's start to the end of its section.
  KernelCode(std::span<const u8> text, unsigned gprCount) : text_(text), gprCount_(gprCount) {}

  /// Traps on an instruction that is unknown or illegal, with `place` at its address.
  const Step& step(u32 address, u32& place);

 private:
  std::span<const u8> bytesAt(u32 address, unsigned words) const;
  template <class Words, class Decode>
  auto decode(u32 address, Decode decoder) const;
  void checkGpr(const isa::Source& source) const;
  DecodedBundle decodeBundle(u32& address, const isa::Control& clause) const;
  Step decodeStep(u32& address);
  void streamline(std::vector<DecodedBundle>& clause);

  std::span<const u8> text_;
  unsigned gprCount_;
  ConstantRows constants_;
  std::vector<std::unique_ptr<Step>> steps_;
};

}  // namespace lockstep::sim::wave::r600
