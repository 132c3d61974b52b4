#include "sim/opencl/program.h"

#include <cstring>

#include "sim/opencl/compiler.h"

namespace lockstep::sim::opencl {
namespace {

using Notify = void (*)(cl_program, void*);

Ref<Program> makeProgram(cl_context context) {
  auto program = std::make_shared<Program>();
  program->context = Context::find(context);
  return program;
}

cl_program createWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths) {
  const Ref<Program> program = makeProgram(context);
  if (count == 0 || !strings) invalid(CL_INVALID_VALUE, "there are no strings");
  std::string& source = program->source.emplace();
  for (cl_uint i = 0; i < count; ++i) {
    if (!strings[i]) invalid(CL_INVALID_VALUE, "string ", i, " is null");
    // A length often counts the zero at the end, or all of an array.
    source.append(strings[i],
                  strnlen(strings[i], lengths && lengths[i] != 0 ? lengths[i] : source.max_size()));
  }
  return program->publish();
}

cl_program createWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                            const size_t* lengths, const unsigned char** binaries, cl_int* statuses) {
  const Ref<Program> program = makeProgram(context);
  require(static_cast<const void*>(devices), "the list of devices");
  Device::checkList(count, devices);
  if (!lengths || !binaries) invalid(CL_INVALID_VALUE, "there are no binaries");
  for (cl_uint i = 0; i < count; ++i) {
    const bool isEmpty = lengths[i] == 0 || !binaries[i];
    std::optional<Code> code;
    if (!isEmpty) code = Code::unpack({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
    if (statuses) statuses[i] = code ? CL_SUCCESS : isEmpty ? CL_INVALID_VALUE : CL_INVALID_BINARY;
    if (isEmpty) invalid(CL_INVALID_VALUE, "binary ", i, " is empty");
    // Programs try the binaries that they have kept, and fall back to source.
    if (!code) decline(CL_INVALID_BINARY);
    program->code = *std::move(code);
  }
  return program->publish();
}

/// Throws `error` unless they are valid.
Options checkOptions(Program& program, const char* text, Options::Step step, cl_int error) {
  program.options = text ? text : "";
  const Result<Options> options = Options::parse(program.options, step);
  if (options) return *options;
  program.status = CL_BUILD_ERROR;
  program.log = cat("error: ", options.error().cause, '\n');
  invalid(error, options.error().cause);
}

/// Runs a step of the compiler, which gives the program's new code. Says whether it succeeded.
bool runStep(Program& program, Notify notify, void* data, const std::function<Code()>& step) {
  program.log.clear();
  program.module.reset();
  try {
    program.code = step();
    program.status = CL_BUILD_SUCCESS;
  } catch (const Failure& failure) {
    program.status = CL_BUILD_ERROR;
    if (program.source) program.code = {};
    if (program.log.find("error: ") == std::string::npos) {
      append(program.log, failure.error.toString(), '\n');
      // Few programs show their logs, and this is no fault of theirs.
      if (failure.error.kind != Error::Kind::BadInput) runtime().say(failure.error.toString());
    }
  }
  if (notify)
    callLater([=, alive = program.shared_from_this(), handle = program.handle()] { notify(handle, data); });
  return program.status == CL_BUILD_SUCCESS;
}

Ref<Program> findForBuild(cl_program handle, cl_uint count, const cl_device_id* devices, Notify notify,
                          void* data) {
  Ref<Program> program = Program::find(handle);
  Device::checkList(count, devices);
  checkCallback(notify != nullptr, data);
  if (program->kernelCount != 0) invalid(CL_INVALID_OPERATION, "the program still has kernel objects");
  if (program->isLinked) invalid(CL_INVALID_OPERATION, "the program comes from a link");
  return program;
}

void build(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options, Notify notify,
           void* data) {
  Program& program = *findForBuild(handle, count, devices, notify, data);
  checkOptions(program, options, Options::Step::Compile, CL_INVALID_BUILD_OPTIONS);
  const bool isBuilt = runStep(program, notify, data, [&] {
    Code code = program.source ? Code{.units = {{*program.source, program.options}}} : program.code;
    code.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    program.module = load(code, program.source.has_value(), program.log);
    return code;
  });
  if (!isBuilt) decline(CL_BUILD_PROGRAM_FAILURE);
}

void compileProgram(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options,
                    cl_uint headerCount, const cl_program* headerPrograms, const char** headerNames,
                    Notify notify, void* data) {
  Program& program = *findForBuild(handle, count, devices, notify, data);
  Headers headers;
  listOf(headerCount, headerNames, "the list of names");
  for (cl_program header : listOf(headerCount, headerPrograms, "the list of headers")) {
    const char* name = headerNames[headers.size()];
    require(name, "a header's name");
    const std::optional<std::string>& text = Program::find(header)->source;
    if (!text) invalid(CL_INVALID_OPERATION, "the header ", name, " has no source");
    headers.emplace_back(name, *text);
  }
  if (!program.source) invalid(CL_INVALID_OPERATION, "the program has no source");
  checkOptions(program, options, Options::Step::Compile, CL_INVALID_COMPILER_OPTIONS);
  Unit unit{*program.source, program.options};
  const bool isCompiled = runStep(program, notify, data, [&] {
    compile(unit, headers, program.log);
    return Code{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, {unit}};
  });
  if (!isCompiled) decline(CL_COMPILE_PROGRAM_FAILURE);
}

Code gather(cl_uint count, const cl_program* inputs) {
  require(static_cast<const void*>(inputs), "the list of programs");
  Code code;
  for (cl_program input : listOf(count, inputs, "the list of programs")) {
    const Code& part = Program::find(input)->code;
    if (part.type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT && part.type != CL_PROGRAM_BINARY_TYPE_LIBRARY)
      invalid(CL_INVALID_OPERATION, "an input is neither a compiled object nor a library");
    code.units.insert(code.units.end(), part.units.begin(), part.units.end());
  }
  return code;
}

/// A link that fails still gives a program, which has the log.
cl_program link(cl_context context, cl_uint count, const cl_device_id* devices, const char* text,
                cl_uint inputCount, const cl_program* inputs, Notify notify, void* data, cl_int* status) {
  cl_program made = nullptr;
  const cl_int error = serve("clLinkProgram", [&] {
    const Ref<Program> program = makeProgram(context);
    program->isLinked = true;
    Device::checkList(count, devices);
    checkCallback(notify != nullptr, data);
    Code code = gather(inputCount, inputs);
    const bool isLibrary =
        checkOptions(*program, text, Options::Step::Link, CL_INVALID_LINKER_OPTIONS).createsLibrary;
    code.type = isLibrary ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    const bool isLinked = runStep(*program, notify, data, [&] {
      if (!isLibrary) program->module = load(code, false, program->log);
      return code;
    });
    made = program->publish();
    return isLinked ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE;
  });
  if (status) *status = error;
  return made;
}

std::string binaryOf(Program& program) {
  std::string seenBefore;
  for (Unit& unit : program.code.units) preprocess(unit, {}, seenBefore);
  return program.code.pack();
}

Info describeProgram(Program& program, cl_program_info name) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return scalar<cl_uint>(program.references());
    case CL_PROGRAM_CONTEXT: return scalar<cl_context>(program.context->handle());
    case CL_PROGRAM_NUM_DEVICES: return scalar<cl_uint>(1);
    case CL_PROGRAM_DEVICES: return scalar<cl_device_id>(Device::get().handle());
    case CL_PROGRAM_SOURCE: return text(program.source.value_or(""));
    case CL_PROGRAM_IL: return {};
    case CL_PROGRAM_BINARY_SIZES: return scalar<size_t>(binaryOf(program).size());
    case CL_PROGRAM_NUM_KERNELS: return scalar<size_t>(program.kernelNames().size());
    case CL_PROGRAM_KERNEL_NAMES: {
      std::string names;
      for (const std::string& kernel : program.kernelNames()) append(names, names.empty() ? "" : ";", kernel);
      return text(names);
    }
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return scalar<cl_bool>(CL_FALSE);
    default: unknownQuery();
  }
}

void getProgramInfo(cl_program handle, cl_program_info name, size_t room, void* value, size_t* size) {
  const Ref<Program> program = Program::find(handle);
  if (name != CL_PROGRAM_BINARIES) return describeProgram(*program, name).give(room, value, size);
  // Here the value is the program's own list of places for the binaries.
  char* place = value && room >= sizeof(char*) ? *static_cast<char**>(value) : nullptr;
  scalar<char*>(place).give(room, value, size);
  if (place) std::ranges::copy(binaryOf(*program), place);
}

size_t variableBytesOf(const Program& program) {
  size_t total = 0;
  if (!program.module) return total;
  for (const isel::Symbol& symbol : program.module->binary().image.symbols) {
    if (symbol.section == isel::SectionId::Data || symbol.section == isel::SectionId::Zeroed)
      total += symbol.size;
  }
  return total;
}

Info getBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name) {
  const Ref<Program> program = Program::find(handle);
  Device::find(device);
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return scalar<cl_build_status>(program->status);
    case CL_PROGRAM_BUILD_OPTIONS: return text(program->options);
    case CL_PROGRAM_BUILD_LOG: return text(program->log);
    case CL_PROGRAM_BINARY_TYPE: return scalar<cl_program_binary_type>(program->code.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return scalar<size_t>(variableBytesOf(*program));
    default: unknownQuery();
  }
}

}  // namespace

const std::vector<std::string>& Program::kernelNames() const {
  if (!module) invalid(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  return module->binary().symbols;
}

void addProgramCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clCreateProgramWithSource, createWithSource);
  LOCKSTEP_ENTRY(clCreateProgramWithBinary, createWithBinary);
  LOCKSTEP_ENTRY(clRetainProgram, Program::retainHandle);
  LOCKSTEP_ENTRY(clReleaseProgram, Program::releaseHandle);
  LOCKSTEP_ENTRY(clBuildProgram, build);
  LOCKSTEP_ENTRY(clCompileProgram, compileProgram);
  LOCKSTEP_ENTRY(clGetProgramInfo, getProgramInfo);
  LOCKSTEP_ENTRY(clGetProgramBuildInfo, getBuildInfo);
  table.clLinkProgram = link;
}

}  // namespace lockstep::sim::opencl
