#include "tests/amdgpu/objects.h"

#include "jit/support/failure.h"
#include "sim/objects/amdgpu.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/programs.h"

namespace lockstep::test {

LoadedObject::LoadedObject(const std::vector<std::string>& command, const std::string& input) {
  const ProgramResult made = runProgram(command, input);
  if (made.status != 0) throw std::runtime_error(made.err);
  Result<sim::objects::GpuObject> read = sim::objects::readGpuObject(made.out, "k.o", nullptr);
  if (!read) throw std::runtime_error(read.error().cause);
  image_ = std::move(read->object.image);
  machine_ = std::make_unique<sim::wave::WaveMachine>(*read->target);
  if (const std::optional<Error> error = machine_->load(image_)) throw std::runtime_error(error->cause);
}

LoadedObject::Run LoadedObject::launch(const std::string& kernel, u32 items,
                                       const std::vector<Words32>& buffers, bool checks) {
  sim::Launch launch{.kernel = kernel, .grid = {.global = {items, 1, 1}, .local = {items, 1, 1}}};
  for (const Words32& words : buffers) {
    const auto* bytes = reinterpret_cast<const u8*>(words.data());
    launch.arguments.push_back({sim::LaunchArgument::Kind::Buffer,
                                cat('%', launch.arguments.size()),
                                {bytes, bytes + 4 * words.size()}});
  }
  Run run{.buffers = buffers};
  const Result<sim::LaunchResult> result =
      checks ? launchChecked(*machine_, launch, run.findings) : machine_->launch(launch);
  if (!result) throw std::runtime_error(result.error().cause);
  run.result = *result;
  for (std::size_t i = 0; i < buffers.size(); ++i)
    std::memcpy(run.buffers[i].data(), launch.arguments[i].bytes.data(), 4 * buffers[i].size());
  return run;
}

LoadedObject compiled(const std::string& gpu, u32 lanes, const std::string& source,
                      const std::vector<std::string>& flags) {
  std::vector<std::string> command{"clang-19",
                                   "-x",
                                   "cl",
                                   "-cl-std=CL2.0",
                                   "--target=amdgcn-amd-amdhsa",
                                   "-mcpu=" + gpu,
                                   "-nogpulib",
                                   "-O2",
                                   "-c",
                                   "-o",
                                   "-",
                                   "-"};
  if (lanes == 64) command.emplace_back("-mwavefrontsize64");
  command.insert(command.end(), flags.begin(), flags.end());
  return {command,
          "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define ITEM __builtin_amdgcn_workitem_id_x()\n" +
              source};
}

}  // namespace lockstep::test
