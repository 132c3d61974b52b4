#include "sim/compare/inputs/element_types.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/compare/inputs/survey.h"

namespace lockstep::compare {
namespace {

bool isMisread(ir::Type given, const Shape& shape, bool isTypeHidden) {
  const ir::Type accessed = shape.scalars[0];
  if (given == accessed || given.isPointer() || (given.bits() <= 8 && !isTypeHidden)) return false;
  if (accessed.isFloat()) return true;
  // Optimised code copies numbers of any type as integers, and several at once.
  return accessed.isInt() && accessed.bits() > 8 &&
         (shape.feedsArithmetic || (isTypeHidden && accessed.bits() < given.bits()));
}

}  // namespace

std::optional<Error> checkElementTypes(const Setting& setting, const ir::Function& function, const Call& call,
                                       const std::function<bool(u32 argument)>& isTypeHidden) {
  if (call.buffers.empty()) return {};
  const Survey uses = survey(setting, function);
  for (u32 i = 0; i < function.params.size(); ++i) {
    const std::vector<StoredAddress>& addresses = call.arguments[i].addresses;
    const Shape& shape = uses.shapes[i];
    if (addresses.size() != 1 || addresses[0].place.kind != Place::Kind::Buffer || shape.scalars.size() != 1)
      continue;
    const Buffer& buffer = call.buffers[addresses[0].place.index];
    const bool isOwn =
        std::ranges::count(call.arguments, addresses[0].place, [](const Contents& argument) {
          return argument.addresses.empty() ? Place{.index = kNone} : argument.addresses[0].place;
        }) == 1;
    if (!isOwn || !isMisread(buffer.element, shape, isTypeHidden(i))) continue;
    return Error(
        Error::Kind::BadInput,
        cat(buffer.name, " holds ", spell(buffer.element), " elements, but the function takes them for ",
            spell(shape.scalars[0]), "; convert them, or give their bytes as i8[...]"));
  }
  return {};
}

}  // namespace lockstep::compare
