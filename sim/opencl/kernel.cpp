#include "sim/opencl/kernel.h"

#include <cstring>
#include <numeric>

namespace lockstep::sim::opencl {
namespace {

using Place = isel::KernelArgument::Kind;
using Given = LaunchArgument::Kind;

std::span<const device::Parameter> parametersOf(const device::Kernel& kernel) {
  if (!kernel.parameters)
    lack(CL_INVALID_KERNEL_DEFINITION, "a code object that does not list its arguments");
  return *kernel.parameters;
}

cl_kernel createKernel(cl_program handle, const char* name) {
  const Ref<Program> program = Program::find(handle);
  const std::vector<std::string>& names = program->kernelNames();
  require(name, "the kernel's name");
  if (std::ranges::count(names, name) == 0) {
    // It is no finding, since PyOpenCL tries each of a program's attributes as a kernel first.
    if (runtime().settings().checks)
      runtime().say(cat("clCreateKernel: the program has no kernel '", name, '\''));
    decline(CL_INVALID_KERNEL_NAME);
  }
  return std::make_shared<Kernel>(program, program->module->kernel(name))->publish();
}

void createKernels(cl_program handle, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  const std::vector<std::string>& names = Program::find(handle)->kernelNames();
  if (kernels && room < names.size())
    invalid(CL_INVALID_VALUE, "the program has ", names.size(), " kernels, and there is room for ", room);
  for (std::size_t i = 0; kernels && i < names.size(); ++i)
    kernels[i] = createKernel(handle, names[i].c_str());
  if (count) *count = names.size();
}

cl_kernel cloneKernel(cl_kernel handle) {
  const Ref<Kernel> original = Kernel::find(handle);
  const auto clone = std::make_shared<Kernel>(original->program, original->code);
  clone->arguments = original->arguments;
  return clone->publish();
}

const device::Parameter& parameterAt(const Kernel& kernel, cl_uint index) {
  if (index >= kernel.parameters.size())
    invalid(CL_INVALID_ARG_INDEX, kernel.code.name, " has ", kernel.parameters.size(),
            " parameters, and none at ", index);
  return kernel.parameters[index];
}

void setArgument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Kernel& kernel = *Kernel::find(handle);
  const device::Parameter& parameter = parameterAt(kernel, index);
  const auto refuse = [&](cl_int code, const auto&... pieces) {
    invalid(code, "parameter ", index, " of ", kernel.code.name, pieces...);
  };
  Kernel::Argument argument{true};
  if (parameter.place.kind == Place::LocalPointer) {
    if (value) refuse(CL_INVALID_ARG_VALUE, " points to local memory, so its value must be null");
    if (size == 0) refuse(CL_INVALID_ARG_SIZE, " points to local memory, whose size must not be 0");
    argument.value = {.kind = Given::Local, .size = size};
  } else if (parameter.place.kind == Place::GlobalPointer) {
    if (size != sizeof(void*))
      refuse(CL_INVALID_ARG_SIZE, " takes a cl_mem, and the value has ", size, " bytes");
    if (parameter.sourceType == "sampler_t") lack(CL_INVALID_SAMPLER, "a sampler");
    cl_mem given = nullptr;
    if (value) std::memcpy(static_cast<void*>(&given), value, size);
    argument.value.kind = Given::Null;
    if (given) {
      const Ref<Buffer> buffer = Buffer::in(*kernel.context, given);
      argument = {true, {.kind = Given::Address, .address = buffer->address}, buffer, true};
    }
  } else {
    if (!value) refuse(CL_INVALID_ARG_VALUE, " is given no value");
    if (size != parameter.place.size)
      refuse(CL_INVALID_ARG_SIZE, " has ", parameter.place.size, " bytes, and the value has ", size);
    argument.value.bytes.assign(static_cast<const u8*>(value), static_cast<const u8*>(value) + size);
  }
  kernel.arguments[index] = std::move(argument);
}

void setPointer(cl_kernel handle, cl_uint index, const void* pointer) {
  Kernel& kernel = *Kernel::find(handle);
  requireSvm();
  if (parameterAt(kernel, index).place.kind != Place::GlobalPointer)
    invalid(CL_INVALID_ARG_VALUE, "parameter ", index, " of ", kernel.code.name,
            " is no pointer to global memory");
  kernel.arguments[index] = {
      true, {.kind = pointer ? Given::Address : Given::Null, .address = reinterpret_cast<u64>(pointer)}};
}

/// A kernel can reach all shared virtual memory, whether it is listed or not.
void setExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  Kernel::find(handle);
  requireSvm();
  require(value, "the value");
  if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool)) {
    if (*static_cast<const cl_bool*>(value)) lack(CL_INVALID_OPERATION, "fine-grained shared virtual memory");
  } else if (name != CL_KERNEL_EXEC_INFO_SVM_PTRS || size % sizeof(void*) != 0) {
    invalid(CL_INVALID_VALUE, "there is no setting ", Hex{name}, " of ", size, " bytes");
  }
}

Info getKernelInfo(cl_kernel handle, cl_kernel_info name) {
  const Ref<Kernel> kernel = Kernel::find(handle);
  const Extent& required = kernel->info.requiredGroupSize;
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return text(kernel->code.symbol);
    case CL_KERNEL_NUM_ARGS: return scalar<cl_uint>(kernel->parameters.size());
    case CL_KERNEL_REFERENCE_COUNT: return scalar<cl_uint>(kernel->references());
    case CL_KERNEL_CONTEXT: return scalar<cl_context>(kernel->context->handle());
    case CL_KERNEL_PROGRAM: return scalar<cl_program>(kernel->program->handle());
    case CL_KERNEL_ATTRIBUTES:
      return text(required[0] == 0 ? "" : cat("reqd_work_group_size(", spell(required), ')'));
    default: unknownQuery();
  }
}

template <class Flags, std::size_t kCount>
Flags flagsNamed(std::string_view words, const std::pair<std::string_view, Flags> (&names)[kCount]) {
  Flags flags = 0;
  for (const auto& [word, flag] : names) flags |= listsWord(words, word) ? flag : 0;
  return flags;
}

Info getArgumentInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name) {
  const Ref<Kernel> kernel = Kernel::find(handle);
  parameterAt(*kernel, index);
  const auto entry = [&](ir::MetadataKind kind) -> const ir::MetadataOperand& {
    const std::optional<ir::Module>& module = kernel->program->module->binary().module;
    if (!module) decline(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    const ir::Function& function = module->functionOf(kernel->code.function);
    // Only -cl-kernel-arg-info makes clang keep the names.
    if (module->metadataOf(function, ir::MetadataKind::KernelArgName).empty())
      decline(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    const std::span<const ir::MetadataOperand> list = module->metadataOf(function, kind);
    if (index >= list.size()) decline(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    return list[index];
  };
  // By clang's numbers, which are the same for every target.
  constexpr cl_kernel_arg_address_qualifier kSpaces[] = {
      CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT,
      CL_KERNEL_ARG_ADDRESS_LOCAL};
  constexpr std::pair<std::string_view, cl_kernel_arg_access_qualifier> kAccesses[] = {
      {"none", CL_KERNEL_ARG_ACCESS_NONE},
      {"read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY},
      {"write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
      {"read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE}};
  constexpr std::pair<std::string_view, cl_kernel_arg_type_qualifier> kQualifiers[] = {
      {"const", CL_KERNEL_ARG_TYPE_CONST},
      {"restrict", CL_KERNEL_ARG_TYPE_RESTRICT},
      {"volatile", CL_KERNEL_ARG_TYPE_VOLATILE}};
  using enum ir::MetadataKind;
  switch (name) {
    case CL_KERNEL_ARG_NAME: return text(entry(KernelArgName).text);
    case CL_KERNEL_ARG_TYPE_NAME: return text(entry(KernelArgType).text);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return scalar<cl_kernel_arg_address_qualifier>(
          kSpaces[entry(KernelArgAddressSpace).number % std::size(kSpaces)]);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return scalar<cl_kernel_arg_access_qualifier>(flagsNamed(entry(KernelArgAccess).text, kAccesses));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return scalar<cl_kernel_arg_type_qualifier>(
          flagsNamed(entry(KernelArgTypeQualifier).text, kQualifiers));
    default: unknownQuery();
  }
}

Info getGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name) {
  const Ref<Kernel> kernel = Kernel::find(handle);
  if (device) Device::find(device);
  const Extent& required = kernel->info.requiredGroupSize;
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return scalar<size_t>(kernel->maxGroupSize());
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return array(std::vector<size_t>(required.begin(), required.end()));
    case CL_KERNEL_LOCAL_MEM_SIZE: return scalar<cl_ulong>(kernel->localBytes());
    case CL_KERNEL_PRIVATE_MEM_SIZE: return scalar<cl_ulong>(kernel->info.privateBytes);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return scalar<size_t>(Device::get().target.gpu.waveLanes);
    default: unknownQuery();
  }
}

/// A sub-group is a wave.
void getSubGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name, size_t inputSize,
                     const void* input, size_t room, void* value, size_t* size) {
  const Ref<Kernel> kernel = Kernel::find(handle);
  if (device) Device::find(device);
  if (!Device::get().isVersion3) lack(CL_INVALID_OPERATION, "a sub-group on a GPU with OpenCL 1.2");
  const size_t lanes = Device::get().target.gpu.waveLanes;
  const auto product = [&](size_t mostNumbers) {
    const size_t count = inputSize / sizeof(size_t);
    if (!input || count == 0 || count > mostNumbers || inputSize % sizeof(size_t) != 0)
      invalid(CL_INVALID_VALUE, "the input must be from 1 to ", mostNumbers, " numbers");
    const auto* numbers = static_cast<const size_t*>(input);
    return std::accumulate(numbers, numbers + count, size_t{1}, std::multiplies());
  };
  std::vector<size_t> answer(1);
  switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: answer[0] = std::min(lanes, product(3)); break;
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: answer[0] = divideUp(product(3), lanes); break;
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: answer[0] = divideUp(kernel->maxGroupSize(), lanes); break;
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: break;
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
      const bool fits = product(1) != 0 && product(1) <= kernel->maxGroupSize() / lanes;
      answer.assign(value ? std::clamp<size_t>(room / sizeof(size_t), 1, 3) : 3, fits ? 1 : 0);
      answer[0] *= product(1) * lanes;
      break;
    }
    default: unknownQuery();
  }
  array(answer).give(room, value, size);
}

}  // namespace

Kernel::Kernel(Ref<Program> owner, const device::Kernel& code)
    : program(std::move(owner)),
      context(program->context),
      code(code),
      info(program->module->infoOf(code)),
      parameters(parametersOf(code)),
      arguments(parameters.size()) {
  ++program->kernelCount;
}

Kernel::~Kernel() { --program->kernelCount; }

u64 Kernel::localBytes() const {
  u64 total = info.localBytes;
  for (const Argument& argument : arguments) total += std::min<u64>(argument.value.size, kNone);
  return total;
}

void addKernelCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clCreateKernel, createKernel);
  LOCKSTEP_ENTRY(clCreateKernelsInProgram, createKernels);
  LOCKSTEP_ENTRY(clCloneKernel, cloneKernel);
  LOCKSTEP_ENTRY(clRetainKernel, Kernel::retainHandle);
  LOCKSTEP_ENTRY(clReleaseKernel, Kernel::releaseHandle);
  LOCKSTEP_ENTRY(clSetKernelArg, setArgument);
  LOCKSTEP_ENTRY(clSetKernelArgSVMPointer, setPointer);
  LOCKSTEP_ENTRY(clSetKernelExecInfo, setExecInfo);
  LOCKSTEP_ENTRY(clGetKernelInfo, getKernelInfo);
  LOCKSTEP_ENTRY(clGetKernelArgInfo, getArgumentInfo);
  LOCKSTEP_ENTRY(clGetKernelWorkGroupInfo, getGroupInfo);
  LOCKSTEP_ENTRY(clGetKernelSubGroupInfo, getSubGroupInfo);
  LOCKSTEP_ENTRY(clGetKernelSubGroupInfoKHR, getSubGroupInfo);
}

}  // namespace lockstep::sim::opencl
