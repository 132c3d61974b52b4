#include "runtime/guarded.h"

#include <cxxabi.h>

#include <new>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::runtime {

Error currentError() {
  try {
    throw;
  } catch (Failure& failure) {
    return std::move(failure.error);
  } catch (const std::bad_alloc&) {
    // Short enough to need no memory itself.
    return {Error::Kind::System, "out of memory"};
  } catch (const std::exception& exception) {
    return {Error::Kind::BadInput, cat("an exception was thrown: ", exception.what())};
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    return {Error::Kind::BadInput, "an exception was thrown"};
  }
}

}  // namespace lockstep::runtime
