#include "tests/bitcode/description.h"

#include <map>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"

namespace lockstep::test {
namespace {

using namespace ir;

class Describer {
 public:
  explicit Describer(const Module& module) : module_(module) {}

  std::string all() {
    append(out_, text::printModule(module_), module_.assembly);
    for (const auto& [key, value] : module_.flags) append(out_, "flag ", key, '=', value, '\n');
    for (const Global& it : module_.globals) {
      append(out_, it.name, ' ', it.section, ' ', it.comdat, ' ', it.unsupported);
      for (const u32 field :
           {u32(it.kind), u32(it.linkage), u32(it.defined), u32(it.constant), u32(it.threadLocal),
            u32(it.dsoLocal), u32(it.hasLocalUnnamedAddress), u32(it.visibility), u32(it.tlsModel),
            u32(it.bound), u32(it.alignLog2), it.addressSpace})
        append(out_, ' ', field);
      out_ += '\n';
      if (it.function != kNone) function(module_.functions[it.function]);
    }
    return out_;
  }

 private:
  void function(const Function& function) {
    for (const AttributeSet::Entry& entry : function.attrs.entries()) {
      const bool hasReadValue = info(entry.attribute).treatment != AttrInfo::Treatment::Harmless ||
                                info(entry.attribute).isQuoted() || entry.attribute == Attr::Memory;
      append(out_, ' ', hasReadValue ? spell(entry) : std::string(info(entry.attribute).spelling));
    }
    if (!function.hasBody() && function.callConv != CallConv::Kernel) return;
    if (function.hasBody()) append(out_, '\n', text::printFunction(module_, function));
    for (const u32 size : function.requiredGroupSize) append(out_, size, ' ');
    for (const Parameter& param : function.params) append(out_, '%', param.name, ' ');
    for (const auto& [value, name] : function.variableNames) append(out_, index(value), '=', name, ' ');
    line(function.location);
    for (u32 i = 1; i < function.insts.size(); ++i) {
      const Inst& inst = function.insts[i];
      append(out_, '\n', i, ' ', spelling(inst.op), ' ', inst.flags, ' ', inst.aux, ' ', inst.alignLog2, ' ');
      for (const Attributes& given : function.attributes(inst)) attributes(given);
      line(function.locationOf(Value{i}));
    }
    for (const Attachment& attachment : function.attachments) {
      append(out_, '\n', index(attachment.value), " has ", u32(attachment.kind), ' ');
      node(attachment.node);
    }
    out_ += '\n';
  }

  void attributes(const Attributes& given) {
    const AttributeDetail& detail = module_.attributeDetails[given.detail];
    append(out_, '(', given.flags, ' ', given.alignLog2, ' ', detail.dereferenceable, ' ',
           detail.excludedClasses);
    for (const Value bound : detail.ranges) append(out_, ' ', module_.constants[bound].constant());
    out_ += ')';
  }

  void line(u32 location) {
    // Text without debug information has lines of its own.
    if (location == 0 || module_.sourceFiles.size() == 1) return;
    const SourceLine& line = module_.sourceLines[location];
    append(out_, module_.sourceFiles[line.file], ':', line.line, ':', line.column);
  }

  void node(u32 number) {
    const auto [entry, isNew] = nodes_.try_emplace(number, nodes_.size());
    append(out_, '!', entry->second);
    if (!isNew) return;
    out_ += '{';
    for (const MetadataOperand& operand : module_.metadata[number]) {
      if (operand.kind == MetadataOperand::Kind::Node) {
        node(operand.number);
      } else {
        append(out_, operand.number, operand.text);
      }
      out_ += ',';
    }
    out_ += '}';
  }

  const Module& module_;
  std::string out_;
  std::map<u32, u32> nodes_;
};

}  // namespace

std::string describe(const Module& module) { return Describer(module).all(); }

}  // namespace lockstep::test
