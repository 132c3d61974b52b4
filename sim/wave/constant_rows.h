#pragma once

#include <map>

#include "sim/wave/lanes.h"

namespace lockstep::sim::wave {

/// The constants of a program, each spread over all lanes once, when it is decoded.
class ConstantRows {
 public:
  /// Its low word, and then its high one.
  const Row* of(u64 value) {
    const auto [place, isNew] = rows_.try_emplace(value);
    for (unsigned i = 0; isNew && i < 2; ++i) place->second[i].fill(value >> 32 * i);
    return place->second.data();
  }

 private:
  std::map<u64, std::array<Row, 2>> rows_;
};

}  // namespace lockstep::sim::wave
