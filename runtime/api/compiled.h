#pragma once

#include <optional>

#include "isel/image/image.h"

namespace lockstep::runtime {

/// All that loading a module needs. It holds no address, so another process can load it too.
struct Compiled {
  /// What the IR says of a symbol or a refusal of the image.
  struct Definition {
    u32 symbol = kNone;
    u32 refusal = kNone;
    std::string type;
    bool isFunction = false;
    bool isConstant = false;
    bool isLocal = false;
  };
  /// The code is right for any host that gives the same answers about these names.
  struct Assumption {
    std::string name;
    bool wasResolved = false;  ///< Otherwise only `define` and `link` were asked.
    std::string answer;
  };

  std::string toBytes() const;
  static std::optional<Compiled> fromBytes(std::string_view bytes);

  isel::Image image;
  std::vector<Definition> definitions;
  std::vector<Assumption> assumptions;
  bool hasDroppedFunctions = false;
};

}  // namespace lockstep::runtime
