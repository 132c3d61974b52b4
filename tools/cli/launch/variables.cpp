#include "tools/cli/launch/variables.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "sim/device/source_names.h"
#include "sim/values/launch_arguments.h"
#include "sim/values/parser.h"

namespace lockstep::cli {
namespace {

/// Void if there is no such variable.
ir::Type typeOfVariable(const ir::Module& module, const std::string& name) {
  for (const ir::Global& global : module.globals) {
    if (global.kind == ir::Global::Kind::Variable &&
        (global.name == name || sim::device::demangled(global.name) == name))
      return global.valueType;
  }
  return {};
}

/// A value of the variable's type, or a buffer with its first bytes.
std::vector<u8> bytesOf(std::string_view text, const values::Setting& setting, ir::Type type) {
  values::Call call;
  values::ValueParser parser(setting, call);
  parser.files.maxBytes = values::kMaxLaunchBufferBytes;
  parser.start(text);
  const bool isBuffer = parser.at("@") || (text.ends_with(']') && !parser.at("["));
  if (!isBuffer && type.isVoid())
    parser.fail("an object does not give its variables' types; write a buffer, as in f32[1.5]");
  values::Contents contents;
  if (isBuffer) {
    values::Buffer buffer = parser.bufferLiteral("");
    ir::Type element = type;
    while (element.kind() == ir::Type::Kind::Array) element = setting.module.types[element].members[0];
    if ((element.isInt() || element.isFloat()) && buffer.element != element.element() &&
        buffer.element != ir::kI8)
      badInputAt(0, cat("the variable holds ", spell(element.element()), ", not ", spell(buffer.element)));
    contents = std::move(buffer.contents);
  } else {
    contents = parser.value(type);
  }
  if (!parser.atEnd()) parser.fail("expected the end of the value");
  if (!contents.addresses.empty() || !contents.unspecified.empty()) badInputAt(0, "it can only hold numbers");
  return std::move(contents.bytes);
}

}  // namespace

void setVariable(const LoadedKernel& loaded, const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0)
    badInput("--set takes SYMBOL=VALUE, as in 'weight=f32[1, 2]', not '", word, '\'');
  if (loaded.isOnReference) badInput("ref has no variables to set; choose a GPU with -t");
  if (!loaded.module) return;
  const std::string name = word.substr(word[0] == '@' ? 1 : 0, equals - (word[0] == '@' ? 1 : 0));
  const std::string_view text = std::string_view(word).substr(equals + 1);
  const ir::Module none;
  const std::optional<ir::Module>& module = loaded.binary->module;
  const values::Setting setting(module ? *module : none, loaded.binary->target->dataLayout());
  const ir::Type type = typeOfVariable(setting.module, name);
  std::vector<u8> bytes;
  try {
    bytes = bytesOf(text, setting, type);
  } catch (const Failure& failure) {
    if (type.isVoid()) loaded.module->variable(name);
    throwError(located(failure.error, cat("<--set ", name, '>'), text, failure.position.value_or(0)));
  }
  sim::device::Module::Variable variable;
  try {
    variable = loaded.module->variable(name);
  } catch (const Failure&) {
    // Only what the kernel uses is compiled.
    if (type.isVoid()) throw;
    return;
  }
  if (bytes.size() > variable.size)
    badInput("--set ", name, ": it has ", variable.size, " bytes, and the value has ", bytes.size());
  loaded.device->write(variable.address, bytes);
}

}  // namespace lockstep::cli
