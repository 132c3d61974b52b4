#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/ir/inst.h"

namespace lockstep::ir {

/// The metadata that the IR keeps as nodes. Ranges, branch weights and the like become attributes and flags.
enum class MetadataKind : u8 {
  Tbaa,
  TbaaStruct,
  AliasScope,
  NoAlias,
  KernelArgName,
  KernelArgType,
  KernelArgBaseType,
  KernelArgTypeQualifier,
  KernelArgAddressSpace,
  KernelArgAccess,
};

/// By the name after the `!`.
std::optional<MetadataKind> findMetadataKind(std::string_view name);

/// One entry of a node.
struct MetadataOperand {
  enum class Kind : u8 { Other, String, Number, Node };

  Kind kind = Kind::Other;
  u64 number = 0;  ///< For a Node, an index into the module's `metadata`.
  std::string text;
};
using MetadataNode = std::vector<MetadataOperand>;

struct Attachment {
  Value value = kNoValue;  ///< The instruction, or none for the function itself.
  MetadataKind kind;
  u32 node = 0;  ///< An index into the module's `metadata`.
};

}  // namespace lockstep::ir
