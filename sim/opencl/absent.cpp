// The calls of what Lockstep lacks. Each gives the error that the specification has for a device without it.
#include "sim/opencl/context.h"

namespace lockstep::sim::opencl {
namespace {

template <CallName kName, cl_int kError, class Function>
struct Absent;

template <CallName kName, cl_int kError, class Result, class... Arguments>
struct Absent<kName, kError, Result (*)(Arguments...)> {
  static Result call([[maybe_unused]] Arguments... arguments) {
    serve(kName.characters, []() -> cl_int { lack(kError); });
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* status = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...))) *status = kError;
      return nullptr;
    } else {
      return kError;
    }
  }
};

void getImageFormats(cl_context context, cl_mem_flags /*flags*/, cl_mem_object_type /*type*/, cl_uint room,
                     cl_image_format* formats, cl_uint* count) {
  Context::find(context);
  if (formats && room == 0) invalid(CL_INVALID_VALUE, "there is no room for an answer");
  if (count) *count = 0;
}

}  // namespace

void addAbsentCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clGetSupportedImageFormats, getImageFormats);
#define ABSENT(name, error) table.name = Absent<#name, CL_INVALID_##error, decltype(table.name)>::call
  ABSENT(clCreateImage, OPERATION);
  ABSENT(clCreateImage2D, OPERATION);
  ABSENT(clCreateImage3D, OPERATION);
  ABSENT(clCreateImageWithProperties, OPERATION);
  ABSENT(clGetImageInfo, MEM_OBJECT);
  ABSENT(clEnqueueReadImage, OPERATION);
  ABSENT(clEnqueueWriteImage, OPERATION);
  ABSENT(clEnqueueCopyImage, OPERATION);
  ABSENT(clEnqueueCopyImageToBuffer, OPERATION);
  ABSENT(clEnqueueCopyBufferToImage, OPERATION);
  ABSENT(clEnqueueFillImage, OPERATION);
  ABSENT(clEnqueueMapImage, OPERATION);
  ABSENT(clCreateSampler, OPERATION);
  ABSENT(clCreateSamplerWithProperties, OPERATION);
  ABSENT(clRetainSampler, SAMPLER);
  ABSENT(clReleaseSampler, SAMPLER);
  ABSENT(clGetSamplerInfo, SAMPLER);

  ABSENT(clCreatePipe, OPERATION);
  ABSENT(clGetPipeInfo, MEM_OBJECT);
  ABSENT(clSetDefaultDeviceCommandQueue, OPERATION);
  ABSENT(clSetCommandQueueProperty, OPERATION);
  ABSENT(clCreateSubDevices, VALUE);
  ABSENT(clCreateSubDevicesEXT, VALUE);
  ABSENT(clEnqueueNativeKernel, OPERATION);
  ABSENT(clCreateProgramWithBuiltInKernels, VALUE);
  ABSENT(clCreateProgramWithIL, OPERATION);
  ABSENT(clSetProgramSpecializationConstant, OPERATION);
  ABSENT(clSetProgramReleaseCallback, OPERATION);

  ABSENT(clGetGLContextInfoKHR, OPERATION);
  ABSENT(clCreateFromGLBuffer, CONTEXT);
  ABSENT(clCreateFromGLTexture, CONTEXT);
  ABSENT(clCreateFromGLTexture2D, CONTEXT);
  ABSENT(clCreateFromGLTexture3D, CONTEXT);
  ABSENT(clCreateFromGLRenderbuffer, CONTEXT);
  ABSENT(clCreateEventFromGLsyncKHR, CONTEXT);
  ABSENT(clGetGLObjectInfo, GL_OBJECT);
  ABSENT(clGetGLTextureInfo, GL_OBJECT);
  ABSENT(clEnqueueAcquireGLObjects, CONTEXT);
  ABSENT(clEnqueueReleaseGLObjects, CONTEXT);
  ABSENT(clCreateFromEGLImageKHR, OPERATION);
  ABSENT(clCreateEventFromEGLSyncKHR, OPERATION);
  ABSENT(clEnqueueAcquireEGLObjectsKHR, OPERATION);
  ABSENT(clEnqueueReleaseEGLObjectsKHR, OPERATION);
#undef ABSENT
}

}  // namespace lockstep::sim::opencl
