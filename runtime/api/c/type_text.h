#pragma once

#include "lockstep/builder.h"

/// Reads the builder's types as LLVM spells them. Both throw a Failure for any other text.
namespace lockstep::c_api {

Builder::Type typeNamed(Builder& builder, const char* text);
/// The result comes first.
std::vector<Builder::Type> signatureNamed(Builder& builder, const char* text, bool& isVariadic);

}  // namespace lockstep::c_api
