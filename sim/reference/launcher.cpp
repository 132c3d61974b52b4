#include "sim/reference/launcher.h"

#include "jit/ir/intrinsics.h"
#include "jit/support/strings.h"
#include "sim/reference/float_unit.h"

namespace lockstep::reference {
namespace {

using Kind = sim::LaunchArgument::Kind;
using Status = Execution::Status;

constexpr unsigned kLocalSpace = 3;
constexpr u64 kBufferAlignment = 256;
constexpr u64 kMaxLocalBytes = 65536;

/// Each of these only permits other results than the exact one.
ir::Module withoutFastMath(ir::Module module) {
  for (ir::Function& function : module.functions) {
    for (ir::Inst& inst : function.insts) {
      inst.flags &= ~(kValueFlags | ir::kContract | ir::kInexactMath | ir::kRelaxed);
      if (inst.op == ir::Op::Intrinsic && intrinsicOf(inst) == ir::Intrinsic::FMulAdd)
        inst.imm = static_cast<u32>(ir::Intrinsic::Fma);
    }
  }
  return module;
}

Error badLaunch(std::string cause) { return {Error::Kind::BadInput, std::move(cause)}; }

class ReferenceLauncher final : public sim::Launcher {
 public:
  ReferenceLauncher(const ir::Module& module, ir::DataLayout data)
      : module_(withoutFastMath(module)),
        data_(std::move(data)),
        layout_(data_, module_.types),
        interpreter_(module_, layout_, {.settlesChoices = true}) {}

  Result<sim::LaunchResult> launch(sim::Launch& launch) override {
    const ir::GlobalId id = module_.find(launch.kernel);
    if (id == kNone || module_.globals[id].function == kNone || !module_.globals[id].defined)
      return badLaunch(cat("there is no kernel @", launch.kernel));
    if (std::optional<Error> error = checkGrid(launch.grid)) return *error;
    const Result<Call> call = callFor(module_.functionOf(id), launch);
    if (!call) return call.error();

    const auto deadline = std::chrono::steady_clock::now() + launch.limit;
    const auto goesOn = [&](u64 groups) {
      if (launch.progress) launch.progress(groups);
      return std::chrono::steady_clock::now() < deadline;
    };
    Execution execution = interpreter_.run(module_.functionOf(id), *call, {.goesOn = goesOn});
    if (execution.status == Status::Unsupported) return Error(Error::Kind::Unsupported, execution.detail);
    if (execution.status != Status::Returned) {
      const bool isLate = std::chrono::steady_clock::now() >= deadline;
      return sim::LaunchResult{
          {isLate ? sim::Outcome::Kind::Timeout : sim::Outcome::Kind::Trap, execution.detail},
          execution.steps};
    }
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      if (launch.arguments[i].kind == Kind::Buffer)
        launch.arguments[i].bytes = std::move(execution.buffers[i].bytes);
    }
    return sim::LaunchResult{{}, execution.steps};
  }

 private:
  /// Each argument has the buffer of its own number, which may be empty.
  Result<Call> callFor(const ir::Function& kernel, const sim::Launch& launch) const {
    if (launch.arguments.size() != kernel.params.size())
      return badLaunch(cat('@', launch.kernel, " takes ", kernel.params.size(), " arguments, not ",
                           launch.arguments.size()));
    Call call{.bufferAlignment = kBufferAlignment,
              .grid = launch.grid,
              .dynamicLocalBytes = launch.dynamicLocalBytes};
    u64 localBytes = launch.dynamicLocalBytes;
    for (u32 i = 0; i < kernel.params.size(); ++i) {
      const ir::Parameter& param = kernel.params[i];
      const sim::LaunchArgument& given = launch.arguments[i];
      if (given.kind == Kind::Address)
        return Error(Error::Kind::Unsupported,
                     "the reference has no device memory for an argument to point to");
      const bool isIndirect = param.attributes.has(ir::kByRef) || param.attributes.has(ir::kByVal);
      const ir::Type type =
          isIndirect ? module_.attributeDetails[param.attributes.detail].pointee : param.type;
      const bool isPointer = !isIndirect && type.isPointer() && !type.isVector();
      const bool isLocal = isPointer && type.addressSpace() == kLocalSpace;
      const bool fits =
          given.kind == Kind::Value
              ? !isPointer && given.bytes.size() >= layout_.storeSize(type) &&
                    given.bytes.size() <= layout_.allocSize(type)
              : isPointer && (given.kind == Kind::Null || (given.kind == Kind::Local) == isLocal);
      const bool isInside = given.kind == Kind::Inside;
      if (!fits || (isInside && given.buffer >= kernel.params.size()))
        return badLaunch(
            cat("this argument does not suit %", param.name, ", which is ", module_.types.spell(type)));
      localBytes += given.kind == Kind::Local ? std::min(given.size, kMaxLocalBytes + 1) : 0;
      if (localBytes > kMaxLocalBytes)
        return badLaunch(cat("with %", param.name, ", a group needs more than ", kMaxLocalBytes,
                             " bytes of local memory"));

      Contents contents{.bytes = given.bytes};
      if (given.kind == Kind::Local) contents.bytes.resize(given.size);
      if (given.kind == Kind::Value) contents.bytes.resize(layout_.allocSize(type));
      Buffer& buffer = call.buffers.emplace_back();
      if (!isPointer && !isIndirect) {
        call.arguments.push_back(std::move(contents));
        continue;
      }
      buffer = {std::move(contents), param.type.addressSpace()};
      const u32 size = layout_.storeSize(param.type);
      Contents& pointer = call.arguments.emplace_back(Contents{.bytes = std::vector<u8>(size)});
      if (given.kind != Kind::Null)
        pointer.addresses.push_back({0,
                                     size,
                                     {Place::Kind::Buffer, isInside ? given.buffer : i},
                                     isInside ? static_cast<i64>(given.size) : 0});
    }
    return call;
  }

  ir::Module module_;
  ir::DataLayout data_;
  ir::TypeLayout layout_;
  Interpreter interpreter_;
};

}  // namespace

std::unique_ptr<sim::Launcher> createLauncher(const ir::Module& module, const ir::DataLayout& layout) {
  return std::make_unique<ReferenceLauncher>(module, layout);
}

}  // namespace lockstep::reference
