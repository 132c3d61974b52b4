#include "runtime/load/zero_result.h"

#include "jit/ir/builder.h"
#include "jit/ir/intrinsics.h"

namespace lockstep::runtime {

ir::Module zeroResultFor(const ir::Module& module, ir::GlobalId id) {
  const ir::Function& model = module.functionOf(id);
  ir::Module made;
  made.types = module.types;
  made.attributeDetails = module.attributeDetails;
  ir::Function function;
  function.resultType = model.resultType;
  function.resultAttributes = model.resultAttributes;
  function.callConv = model.callConv;
  function.attrs = model.attrs;
  ir::Builder builder(function);
  builder.setBlock(builder.addBlock());
  for (const ir::Parameter& param : model.params) addParameter(function, param.type, param.attributes);
  for (const ir::Parameter& param : function.params) {
    if (!param.attributes.has(ir::kStructRet)) continue;
    const ir::Value end = builder.gep(ir::kPtr, module.attributeDetails[param.attributes.detail].pointee,
                                      std::array{builder.zero(ir::kPtr), builder.constant(ir::kI64, 1)});
    builder.intrinsic(ir::Intrinsic::Memset, ir::kVoid,
                      std::array{param.value, builder.zero(ir::kI8),
                                 builder.unary(ir::Op::PtrToInt, ir::kI64, end), builder.zero(ir::kI1)});
  }
  if (model.resultType.isVoid()) {
    builder.ret();
  } else {
    builder.ret(std::array{builder.zero(model.resultType)});
  }
  function.seal();
  made.addFunction("zero", std::move(function));
  return made;
}

}  // namespace lockstep::runtime
