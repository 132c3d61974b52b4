#include "jit/support/guarded.h"

#include <cxxabi.h>

#include <new>

#include "jit/support/failure.h"

namespace lockstep {

Error currentError() {
  try {
    throw;
  } catch (Failure& failure) {
    return std::move(failure.error);
  } catch (const std::bad_alloc&) {
    // Short enough to need no memory itself.
    return {Error::Kind::System, "out of memory"};
  } catch (const std::exception& exception) {
    return {Error::Kind::Internal, cat("an exception was thrown: ", exception.what())};
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    return {Error::Kind::Internal, "an exception was thrown"};
  }
}

}  // namespace lockstep
