#pragma once

#include <memory>
#include <string>
#include <vector>

#include "targets/targets.h"

/// clang's offload bundles, which hold one translation unit's code for several GPUs. A damaged one throws a
/// Failure.
namespace lockstep::sim::objects {

class Bundle {
 public:
  /// An ELF file for a GPU.
  struct Member {
    std::string_view processor;  ///< As in `gfx90a`. Empty if its id names none.
    std::string_view features;   ///< As in `:xnack-`.
    std::string_view bytes;
  };

  /// The bytes may be compressed. They must outlive it.
  explicit Bundle(std::string_view bytes);

  const std::vector<Member>& members() const { return members_; }
  /// The member that suits the GPU best, or null if it can run none.
  const Member* memberFor(const targets::TargetSpec& gpu) const;

 private:
  std::unique_ptr<char[]> plain_;
  std::vector<Member> members_;
};

bool isBundle(std::string_view bytes);

/// Whether it is a bundle, or a host's program, library or object that has some.
bool holdsBundles(std::string_view bytes);

/// All of the ELF file or bundle that starts there, for APIs that give no size. Empty if it is neither.
std::string_view imageAt(const char* start);

}  // namespace lockstep::sim::objects
