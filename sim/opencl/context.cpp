#include "sim/opencl/context.h"

#include <set>

#include "sim/opencl/platform.h"

namespace lockstep::sim::opencl {
namespace {

Ref<Context> makeContext(const cl_context_properties* properties, Context::Notify notify, void* data) {
  auto context = std::make_shared<Context>();
  context->properties = propertiesOf(properties);
  std::set<cl_context_properties> seen;
  for (std::size_t i = 0; i + 1 < context->properties.size(); i += 2) {
    const cl_context_properties name = properties[i];
    if (!seen.insert(name).second)
      invalid(CL_INVALID_PROPERTY, "the property ", Hex{u64(name)}, " is given twice");
    if (name == CL_CONTEXT_PLATFORM) {
      Platform::find(std::bit_cast<cl_platform_id>(properties[i + 1]));
    } else if (name == CL_GL_CONTEXT_KHR) {
      lack(CL_INVALID_PROPERTY, "sharing with OpenGL");
    } else if (name != CL_CONTEXT_INTEROP_USER_SYNC) {
      invalid(CL_INVALID_PROPERTY, Hex{u64(name)}, " is no property of a context");
    }
  }
  checkCallback(notify != nullptr, data);
  context->notify = notify;
  context->notifyData = data;
  return context;
}

cl_context createContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                         Context::Notify notify, void* data) {
  const Ref<Context> context = makeContext(properties, notify, data);
  require(static_cast<const void*>(devices), "the list of devices");
  Device::checkList(count, devices);
  return context->publish();
}

cl_context createContextFromType(const cl_context_properties* properties, cl_device_type types,
                                 Context::Notify notify, void* data) {
  const Ref<Context> context = makeContext(properties, notify, data);
  Device::checkType(types);
  Device::get();
  return context->publish();
}

Info getContextInfo(cl_context handle, cl_context_info name) {
  const Ref<Context> context = Context::find(handle);
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return scalar<cl_uint>(context->references());
    case CL_CONTEXT_NUM_DEVICES: return scalar<cl_uint>(1);
    case CL_CONTEXT_DEVICES: return scalar<cl_device_id>(Device::get().handle());
    case CL_CONTEXT_PROPERTIES: return array(context->properties);
    default: unknownQuery();
  }
}

}  // namespace

void addContextCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clCreateContext, createContext);
  LOCKSTEP_ENTRY(clCreateContextFromType, createContextFromType);
  LOCKSTEP_ENTRY(clRetainContext, Context::retainHandle);
  LOCKSTEP_ENTRY(clReleaseContext, Context::releaseHandle);
  LOCKSTEP_ENTRY(clSetContextDestructorCallback, Context::setDestructor);
  LOCKSTEP_ENTRY(clGetContextInfo, getContextInfo);
}

}  // namespace lockstep::sim::opencl
