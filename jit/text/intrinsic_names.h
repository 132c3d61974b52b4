#pragma once

#include <string_view>

#include "jit/ir/intrinsics.h"

namespace lockstep::text {

/// What a call to an `llvm.*` name becomes.
struct IntrinsicMeaning {
  enum class Kind : u8 {
    Unsupported,
    Intrinsic,
    Nothing,   ///< A hint. Its result, if it has one, is undef.
    Identity,  ///< A hint that gives its first argument.
    LoadRelative,
    Composite,  ///< One that gpu_calls.h spells out.
  };

  Kind kind = Kind::Unsupported;
  ir::Intrinsic id{};
  u8 extraArguments = 0;  ///< Trailing ones that this spelling has and the intrinsic lacks.
};

/// `name` comes without `llvm.`, and may have type suffixes.
IntrinsicMeaning findIntrinsic(std::string_view name);

}  // namespace lockstep::text
