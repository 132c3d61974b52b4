/* Lockstep's C API. It mirrors lockstep/jit.h and lockstep/builder.h, which say more of each call.
 *
 * A call that can fail returns null and, if `error` is not null, puts there an error for the caller to free.
 * Handles may be null, as after a failed call: freeing one does nothing, and using one is an error. */
#ifndef LOCKSTEP_LOCKSTEP_H
#define LOCKSTEP_LOCKSTEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C. */

typedef struct lockstep_error lockstep_error;
typedef struct lockstep_options lockstep_options;
typedef struct lockstep_module lockstep_module;
typedef struct lockstep_builder lockstep_builder;

/* Such as "0.1.0". */
const char* lockstep_version(void);

/* Errors */

typedef enum lockstep_kind {
  LOCKSTEP_BAD_INPUT,
  LOCKSTEP_UNSUPPORTED,
  LOCKSTEP_SYSTEM,
  LOCKSTEP_INTERNAL
} lockstep_kind;

lockstep_kind lockstep_error_kind(const lockstep_error* error);
/* "file:line:column: error: cause", with the source line. It lasts as long as the error. */
const char* lockstep_error_message(const lockstep_error* error);
/* Both count from 1, and are 0 where there is no place. */
unsigned lockstep_error_line(const lockstep_error* error);
unsigned lockstep_error_column(const lockstep_error* error);
void lockstep_error_free(lockstep_error* error);

/* Options. If a setter fails, compiling with those options gives its error. */

/* Any function. Cast it to its own type before a call. */
typedef void (*lockstep_function)(void);
typedef void* (*lockstep_resolver)(void* context, const char* name);
typedef void (*lockstep_error_handler)(void* context, const lockstep_error* error);

lockstep_options* lockstep_options_new(void);
void lockstep_options_free(lockstep_options* options);
void lockstep_options_file_name(lockstep_options* options, const char* name);
void lockstep_options_target(lockstep_options* options, const char* name);
void lockstep_options_threads(lockstep_options* options, unsigned count);
void lockstep_options_optimise(lockstep_options* options, bool enabled);
void lockstep_options_define_function(lockstep_options* options, const char* name,
                                      lockstep_function function);
void lockstep_options_define_data(lockstep_options* options, const char* name, void* address);
void lockstep_options_link(lockstep_options* options, const lockstep_module* module);
void lockstep_options_resolver(lockstep_options* options, lockstep_resolver resolve, void* context);
void lockstep_options_process_symbols(lockstep_options* options, bool enabled);
void lockstep_options_lazy(lockstep_options* options, bool enabled);
void lockstep_options_on_lazy_error(lockstep_options* options, lockstep_error_handler handler, void* context);
void lockstep_options_debugger(lockstep_options* options, bool enabled);
void lockstep_options_profiler(lockstep_options* options, bool enabled);

/* Modules. Null options are the defaults. */

lockstep_module* lockstep_compile(const char* text, size_t size, const lockstep_options* options,
                                  lockstep_error** error);
lockstep_module* lockstep_compile_built(lockstep_builder* builder, const lockstep_options* options,
                                        lockstep_error** error);
void lockstep_module_free(lockstep_module* module);
/* `signature`, such as "i32 (ptr, i64)", must be the function's type. Null checks nothing. */
lockstep_function lockstep_module_function(const lockstep_module* module, const char* name,
                                           const char* signature, lockstep_error** error);
void* lockstep_module_address(const lockstep_module* module, const char* name, lockstep_error** error);
/* Whether the function and all that it can reach can run. If not, `error` says why. */
bool lockstep_module_supports(const lockstep_module* module, const char* name, lockstep_error** error);
/* The error of the first call that a lazy module could not compile, or null. */
lockstep_error* lockstep_module_lazy_error(const lockstep_module* module);

/* The builder. Types and operations are named as in LLVM IR: "i32", "double", "ptr", "<4 x float>", "void";
 * "add", "slt", "zext". A float predicate starts with f, as in "folt", and "u8" is an i8 that calls pass
 * without a sign. A mistake is kept until lockstep_compile_built or lockstep_builder_text. */

typedef uint64_t lockstep_value;
typedef uint64_t lockstep_block;
typedef uint64_t lockstep_variable;

lockstep_builder* lockstep_builder_new(void);
void lockstep_builder_free(lockstep_builder* builder);
/* The module as LLVM IR. It lasts until this is called again or the builder is freed. */
const char* lockstep_builder_text(lockstep_builder* builder, lockstep_error** error);
void lockstep_build_at(lockstep_builder* builder, const char* file, unsigned line);

/* A signature is as in "i32 (ptr, ...)". */
lockstep_value lockstep_build_declare(lockstep_builder* builder, const char* name, const char* signature);
lockstep_value lockstep_build_define(lockstep_builder* builder, const char* name, const char* signature);
lockstep_value lockstep_build_parameter(lockstep_builder* builder, unsigned position);
lockstep_value lockstep_build_global(lockstep_builder* builder, const char* name, const char* type);
lockstep_value lockstep_build_data(lockstep_builder* builder, const char* name, const void* bytes,
                                   size_t size, unsigned alignment, bool is_constant);
lockstep_value lockstep_build_string(lockstep_builder* builder, const char* text);
lockstep_value lockstep_build_external(lockstep_builder* builder, const char* name);

lockstep_value lockstep_build_integer(lockstep_builder* builder, const char* type, int64_t number);
lockstep_value lockstep_build_real(lockstep_builder* builder, const char* type, double number);
lockstep_variable lockstep_build_variable(lockstep_builder* builder, const char* type);
lockstep_value lockstep_build_get(lockstep_builder* builder, lockstep_variable variable);
void lockstep_build_set(lockstep_builder* builder, lockstep_variable variable, lockstep_value value);
lockstep_value lockstep_build_allocate(lockstep_builder* builder, uint64_t bytes, unsigned alignment);

lockstep_value lockstep_build_binary(lockstep_builder* builder, const char* operation, lockstep_value left,
                                     lockstep_value right);
lockstep_value lockstep_build_negate(lockstep_builder* builder, lockstep_value value);
lockstep_value lockstep_build_compare(lockstep_builder* builder, const char* predicate, lockstep_value left,
                                      lockstep_value right);
lockstep_value lockstep_build_convert(lockstep_builder* builder, const char* conversion, lockstep_value value,
                                      const char* type);
lockstep_value lockstep_build_select(lockstep_builder* builder, lockstep_value condition,
                                     lockstep_value if_true, lockstep_value if_false);
lockstep_value lockstep_build_extract(lockstep_builder* builder, lockstep_value vector, lockstep_value lane);
lockstep_value lockstep_build_insert(lockstep_builder* builder, lockstep_value vector, lockstep_value element,
                                     lockstep_value lane);

lockstep_value lockstep_build_offset(lockstep_builder* builder, lockstep_value base, int64_t bytes);
lockstep_value lockstep_build_element(lockstep_builder* builder, lockstep_value base, lockstep_value index,
                                      uint64_t stride);
lockstep_value lockstep_build_load(lockstep_builder* builder, const char* type, lockstep_value address,
                                   unsigned alignment);
void lockstep_build_store(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                          unsigned alignment);

lockstep_value lockstep_build_call(lockstep_builder* builder, lockstep_value function,
                                   const lockstep_value* arguments, size_t count);
lockstep_value lockstep_build_call_pointer(lockstep_builder* builder, lockstep_value pointer,
                                           const char* result, const lockstep_value* arguments, size_t count);
lockstep_value lockstep_build_intrinsic(lockstep_builder* builder, const char* name, const char* result,
                                        const lockstep_value* arguments, size_t count, lockstep_value* flag);

lockstep_block lockstep_build_block(lockstep_builder* builder);
void lockstep_build_enter(lockstep_builder* builder, lockstep_block block);
void lockstep_build_jump(lockstep_builder* builder, lockstep_block target);
void lockstep_build_branch(lockstep_builder* builder, lockstep_value condition, lockstep_block if_true,
                           lockstep_block if_false);
void lockstep_build_choose(lockstep_builder* builder, lockstep_value subject, const int64_t* numbers,
                           const lockstep_block* targets, size_t count, lockstep_block otherwise);
/* 0 returns nothing. */
void lockstep_build_ret(lockstep_builder* builder, lockstep_value result);
void lockstep_build_unreachable(lockstep_builder* builder);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
