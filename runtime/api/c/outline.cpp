#include "jit/opt/pointers.h"
#include "jit/text/reader.h"
#include "jit/text/spelling.h"
#include "runtime/api/c/handles.h"
#include "runtime/api/pointer_use.h"
#include "runtime/load/host.h"

using namespace lockstep;
using namespace lockstep::c_api;

struct lockstep_outline {
  std::unique_ptr<text::LazyReader> reader;
  std::string text;
};

namespace {

std::string spellValue(const ir::Module& module, ir::Type type, ir::Attributes attributes) {
  if (attributes.has(ir::kZeroExt) && type.isInt() && !type.isVector() && type != ir::kI1)
    return cat('u', type.bits());
  return cat(module.types.spell(type), attributes.has(ir::kByVal) ? " byval" : "");
}

std::string spellParameter(text::LazyReader& reader, ir::GlobalId function, u32 position) {
  const ir::Module& module = reader.module();
  const ir::Parameter& param = module.functionOf(function).params[position];
  if (param.type != ir::kPtr || param.attributes.has(ir::kByVal))
    return spellValue(module, param.type, param.attributes);
  const runtime::PointerUse use = runtime::useOfParameter(module, function, position, [&](ir::GlobalId id) {
    if (std::optional<Error> error = reader.readBody(id)) throwError(*std::move(error));
  });
  return cat(use.mayWrite ? "" : "const ", use.element.isVoid() ? "ptr" : ir::spell(use.element) + '*');
}

}  // namespace

lockstep_outline* lockstep_outline_read(const char* text, size_t size, lockstep_error** error) {
  return reporting(error, [&] {
    return new lockstep_outline{orThrow(text::LazyReader::open({given(text, "the text"), size}, "<text>"))};
  });
}

void lockstep_outline_free(lockstep_outline* outline) { delete outline; }

const char* lockstep_outline_function(lockstep_outline* outline, const char* name, lockstep_error** error) {
  return reporting(error, [&] {
    text::LazyReader& reader = *given(outline, "the outline")->reader;
    const ir::Module& module = reader.module();
    ir::GlobalId id = runtime::findSymbol(module, given(name, "the name"));
    if (id != kNone) id = opt::resolveAliases(module, id);
    if (id == kNone || module.globals[id].function == kNone) badInput('@', name, " is not a function");
    const ir::Function& function = module.functionOf(id);
    std::string& out = outline->text;
    out = cat(text::spell(function.callConv),
              spellValue(module, function.resultType, function.resultAttributes), " (");
    for (u32 i = 0; i < function.params.size(); ++i)
      append(out, i == 0 ? "" : ", ", spellParameter(reader, id, i));
    if (function.variadic) out += function.params.empty() ? "..." : ", ...";
    return (out += ')').c_str();
  });
}
