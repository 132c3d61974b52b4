#include "jit/ir/metadata.h"

namespace lockstep::ir {

std::optional<MetadataKind> findMetadataKind(std::string_view name) {
  using enum MetadataKind;
  constexpr std::pair<std::string_view, MetadataKind> kKinds[] = {
      {"tbaa", Tbaa},
      {"tbaa.struct", TbaaStruct},
      {"alias.scope", AliasScope},
      {"noalias", NoAlias},
      {"kernel_arg_name", KernelArgName},
      {"kernel_arg_type", KernelArgType},
      {"kernel_arg_base_type", KernelArgBaseType},
      {"kernel_arg_type_qual", KernelArgTypeQualifier},
      {"kernel_arg_addr_space", KernelArgAddressSpace},
      {"kernel_arg_access_qual", KernelArgAccess}};
  for (const auto& [spelling, kind] : kKinds) {
    if (spelling == name) return kind;
  }
  return std::nullopt;
}

}  // namespace lockstep::ir
