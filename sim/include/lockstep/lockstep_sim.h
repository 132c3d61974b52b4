/* The C API of the simulated GPUs. It mirrors lockstep/device.h, which says more of each call, and treats
 * errors and null handles as lockstep/lockstep.h does. Handles may be freed in any order. One thread at a
 * time uses a device and what belongs to it. */
#ifndef LOCKSTEP_LOCKSTEP_SIM_H
#define LOCKSTEP_LOCKSTEP_SIM_H

#include "lockstep/lockstep.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct lockstep_device lockstep_device;
typedef struct lockstep_buffer lockstep_buffer;
typedef struct lockstep_kernels lockstep_kernels;
typedef struct lockstep_launch lockstep_launch;

/* By its name on the command line, such as "gfx90a". */
lockstep_device* lockstep_device_open(const char* target, lockstep_error** error);
void lockstep_device_free(lockstep_device* device);

/* Buffers. Findings call one by `name`, which may be null. */

lockstep_buffer* lockstep_buffer_new(const lockstep_device* device, uint64_t size, const char* name,
                                     lockstep_error** error);
void lockstep_buffer_free(lockstep_buffer* buffer);
uint64_t lockstep_buffer_address(const lockstep_buffer* buffer);
uint64_t lockstep_buffer_size(const lockstep_buffer* buffer);
bool lockstep_buffer_write(const lockstep_buffer* buffer, uint64_t offset, const void* bytes, size_t size,
                           lockstep_error** error);
bool lockstep_buffer_read(const lockstep_buffer* buffer, uint64_t offset, void* bytes, size_t size,
                          lockstep_error** error);

/* Kernels: a module on a device. */

/* Reads the file `path`, or else `bytes` if that is not null; the ending of `path` then tells the language.
 * The flags are for clang, and end with a null. */
lockstep_kernels* lockstep_kernels_load(const lockstep_device* device, const char* path, const void* bytes,
                                        size_t size, const char* const* flags, bool checks,
                                        lockstep_error** error);
void lockstep_kernels_free(lockstep_kernels* kernels);
/* What these two give lasts as long as `kernels`. Past the last index it is null. */
const char* lockstep_kernels_log(const lockstep_kernels* kernels);
const char* lockstep_kernels_name(const lockstep_kernels* kernels, size_t kernel);
lockstep_buffer* lockstep_kernels_variable(const lockstep_kernels* kernels, const char* name,
                                           lockstep_error** error);

/* Launches. If a setter fails, running gives its error. */

typedef enum lockstep_parameter_kind {
  LOCKSTEP_VALUE,
  LOCKSTEP_GLOBAL_POINTER,
  LOCKSTEP_LOCAL_POINTER
} lockstep_parameter_kind;

/* A string is empty if it is unknown. */
typedef struct lockstep_parameter {
  lockstep_parameter_kind kind;
  uint32_t size;
  const char* name;
  const char* type;   /* As in the source. */
  const char* scalar; /* The number that it is or points to, as in IR. */
} lockstep_parameter;

typedef enum lockstep_ending { LOCKSTEP_RETURNED, LOCKSTEP_TRAP, LOCKSTEP_TIMEOUT } lockstep_ending;

lockstep_launch* lockstep_launch_new(const lockstep_kernels* kernels, const char* kernel,
                                     lockstep_error** error);
void lockstep_launch_free(lockstep_launch* launch);
/* It lasts as long as the launch. Null past the last, and for an object that does not list them. */
const lockstep_parameter* lockstep_launch_parameter(const lockstep_launch* launch, size_t index);
/* Each of these four adds the next argument. */
void lockstep_launch_pass_buffer(lockstep_launch* launch, const lockstep_buffer* buffer, uint64_t offset);
void lockstep_launch_pass_null(lockstep_launch* launch);
void lockstep_launch_pass_value(lockstep_launch* launch, const void* bytes, size_t size);
void lockstep_launch_pass_local(lockstep_launch* launch, uint64_t size);
void lockstep_launch_checks(lockstep_launch* launch, bool enabled);
void lockstep_launch_seed(lockstep_launch* launch, uint64_t seed);
void lockstep_launch_threads(lockstep_launch* launch, unsigned count);
void lockstep_launch_seconds(lockstep_launch* launch, double seconds);
void lockstep_launch_shared_bytes(lockstep_launch* launch, uint32_t size);
/* Each size has three numbers of work-items. A null `local` chooses one. False means that nothing ran. */
bool lockstep_launch_run(lockstep_launch* launch, const uint32_t* global, const uint32_t* local,
                         lockstep_error** error);

/* How the latest run went. Its strings last until the next, and are null past the last finding. */
lockstep_ending lockstep_launch_ending(const lockstep_launch* launch);
const char* lockstep_launch_detail(const lockstep_launch* launch);
/* As `lockstep launch --check` prints it, without and with `--json`. */
const char* lockstep_launch_finding(const lockstep_launch* launch, size_t finding);
const char* lockstep_launch_finding_json(const lockstep_launch* launch, size_t finding);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
