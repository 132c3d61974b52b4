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
typedef struct lockstep_outline lockstep_outline;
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
void lockstep_options_cache_folder(lockstep_options* options, const char* path);
void lockstep_options_cache_limit(lockstep_options* options, uint64_t bytes);
void lockstep_options_replaceable(lockstep_options* options, const char* name);
void lockstep_options_debugger(lockstep_options* options, bool enabled);
void lockstep_options_profiler(lockstep_options* options, bool enabled);

/* Modules. Null options are the defaults. */

typedef struct lockstep_symbol {
  const char* name;
  const char* type; /* As the IR spells it. */
  uint64_t size;    /* Of a variable. */
  bool is_function;
  bool is_constant;
  bool is_thread_local;
} lockstep_symbol;

/* `text` may also be bitcode. */
lockstep_module* lockstep_compile(const char* text, size_t size, const lockstep_options* options,
                                  lockstep_error** error);
lockstep_module* lockstep_compile_built(lockstep_builder* builder, const lockstep_options* options,
                                        lockstep_error** error);
void lockstep_module_free(lockstep_module* module);
/* `signature`, such as "i32 (ptr, i64)", must be the function's type. Null checks nothing. */
lockstep_function lockstep_module_function(const lockstep_module* module, const char* name,
                                           const char* signature, lockstep_error** error);
void* lockstep_module_address(const lockstep_module* module, const char* name, lockstep_error** error);
/* Gives where calls went before. `signature` is checked as above. */
lockstep_function lockstep_module_replace(const lockstep_module* module, const char* name,
                                          const char* signature, lockstep_function code,
                                          lockstep_error** error);
/* The exports in order of name, and then null. Each lasts as long as the module. */
const lockstep_symbol* lockstep_module_symbol(const lockstep_module* module, size_t index,
                                              lockstep_error** error);
/* Whether the function and all that it can reach can run. If not, `error` says why. */
bool lockstep_module_supports(const lockstep_module* module, const char* name, lockstep_error** error);
/* The error of the first call that a lazy module could not compile, or null. */
lockstep_error* lockstep_module_lazy_error(const lockstep_module* module);

/* Outlines, for a binding that converts another language's values. One thread uses an outline at a time. */

lockstep_outline* lockstep_outline_read(const char* text, size_t size, lockstep_error** error);
void lockstep_outline_free(lockstep_outline* outline);
/* The function's type, with what else a caller should know, as in "fastcc u8 (i32, const double*, ptr)". A
 * "u" is an integer without a sign. A pointer is "const" if nothing can be written through it, and names its
 * elements if the code shows them. The text lasts until the next call. */
const char* lockstep_outline_function(lockstep_outline* outline, const char* name, lockstep_error** error);

/* The builder. Types and operations are named as in LLVM IR: "i32", "double", "ptr", "<4 x float>", "{ i64,
 * [2 x ptr] }", "void"; "add", "slt", "zext", "seq_cst", "noinline". A float predicate starts with f, as in
 * "folt", and "u8" is an i8 that calls pass without a sign. A mistake is kept until lockstep_compile_built or
 * lockstep_builder_text. */

typedef uint64_t lockstep_value;
typedef uint64_t lockstep_block;
typedef uint64_t lockstep_variable;

lockstep_builder* lockstep_builder_new(void);
lockstep_builder* lockstep_builder_copy(const lockstep_builder* builder);
void lockstep_builder_free(lockstep_builder* builder);
/* Text or bitcode. Errors call it by `file_name`, which may be null. */
void lockstep_build_include(lockstep_builder* builder, const void* code, size_t size, const char* file_name);
lockstep_value lockstep_build_find(lockstep_builder* builder, const char* name);
/* The module as LLVM IR. It lasts until this is called again or the builder is freed. */
const char* lockstep_builder_text(lockstep_builder* builder, lockstep_error** error);
void lockstep_build_at(lockstep_builder* builder, const char* file, unsigned line);

/* A signature is as in "i32 (ptr, ...)". */
lockstep_value lockstep_build_declare(lockstep_builder* builder, const char* name, const char* signature);
lockstep_value lockstep_build_define(lockstep_builder* builder, const char* name, const char* signature);
lockstep_value lockstep_build_parameter(lockstep_builder* builder, unsigned position);
void lockstep_build_mark(lockstep_builder* builder, lockstep_value subject, const char* mark);
lockstep_value lockstep_build_global(lockstep_builder* builder, const char* name, const char* type);
lockstep_value lockstep_build_data(lockstep_builder* builder, const char* name, const void* bytes,
                                   size_t size, unsigned alignment, bool is_constant);
lockstep_value lockstep_build_string(lockstep_builder* builder, const char* text);
lockstep_value lockstep_build_external(lockstep_builder* builder, const char* name);
void lockstep_build_initialize(lockstep_builder* builder, lockstep_value global, lockstep_value constant);

lockstep_value lockstep_build_integer(lockstep_builder* builder, const char* type, int64_t number);
lockstep_value lockstep_build_real(lockstep_builder* builder, const char* type, double number);
lockstep_value lockstep_build_zero(lockstep_builder* builder, const char* type);
lockstep_value lockstep_build_bytes(lockstep_builder* builder, const void* bytes, size_t size);
lockstep_value lockstep_build_size_of(lockstep_builder* builder, const char* type);
lockstep_value lockstep_build_aggregate(lockstep_builder* builder, const char* type,
                                        const lockstep_value* members, size_t count);
lockstep_value lockstep_build_member(lockstep_builder* builder, lockstep_value aggregate, unsigned position);
lockstep_value lockstep_build_with_member(lockstep_builder* builder, lockstep_value aggregate,
                                          unsigned position, lockstep_value member);
lockstep_variable lockstep_build_variable(lockstep_builder* builder, const char* type);
lockstep_value lockstep_build_get(lockstep_builder* builder, lockstep_variable variable);
void lockstep_build_set(lockstep_builder* builder, lockstep_variable variable, lockstep_value value);
lockstep_value lockstep_build_allocate(lockstep_builder* builder, uint64_t bytes, unsigned alignment);
/* A count of 0 is none. */
lockstep_value lockstep_build_allocate_typed(lockstep_builder* builder, const char* type,
                                             lockstep_value count);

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
lockstep_value lockstep_build_shuffle(lockstep_builder* builder, lockstep_value first, lockstep_value second,
                                      const int* lanes, size_t count);

lockstep_value lockstep_build_offset(lockstep_builder* builder, lockstep_value base, int64_t bytes);
lockstep_value lockstep_build_element(lockstep_builder* builder, lockstep_value base, lockstep_value index,
                                      uint64_t stride);
lockstep_value lockstep_build_element_typed(lockstep_builder* builder, lockstep_value base,
                                            lockstep_value index, const char* type);
lockstep_value lockstep_build_field(lockstep_builder* builder, lockstep_value base, const char* structure,
                                    unsigned position);
lockstep_value lockstep_build_load(lockstep_builder* builder, const char* type, lockstep_value address,
                                   unsigned alignment);
void lockstep_build_store(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                          unsigned alignment);
lockstep_value lockstep_build_load_volatile(lockstep_builder* builder, const char* type,
                                            lockstep_value address, unsigned alignment);
void lockstep_build_store_volatile(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                                   unsigned alignment);

lockstep_value lockstep_build_load_atomic(lockstep_builder* builder, const char* type, lockstep_value address,
                                          const char* ordering);
void lockstep_build_store_atomic(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                                 const char* ordering);
lockstep_value lockstep_build_update_atomic(lockstep_builder* builder, const char* update,
                                            lockstep_value address, lockstep_value value,
                                            const char* ordering);
lockstep_value lockstep_build_compare_exchange(lockstep_builder* builder, lockstep_value address,
                                               lockstep_value expected, lockstep_value desired,
                                               const char* ordering);
void lockstep_build_fence(lockstep_builder* builder, const char* ordering);

lockstep_value lockstep_build_call(lockstep_builder* builder, lockstep_value function,
                                   const lockstep_value* arguments, size_t count);
lockstep_value lockstep_build_call_pointer(lockstep_builder* builder, lockstep_value pointer,
                                           const char* result, const lockstep_value* arguments, size_t count);
lockstep_value lockstep_build_intrinsic(lockstep_builder* builder, const char* name, const char* result,
                                        const lockstep_value* arguments, size_t count, lockstep_value* flag);
lockstep_value lockstep_build_assembly(lockstep_builder* builder, const char* text, const char* constraints,
                                       const char* result, const lockstep_value* arguments, size_t count);
lockstep_value lockstep_build_next_argument(lockstep_builder* builder, lockstep_value list, const char* type);

lockstep_value lockstep_build_invoke(lockstep_builder* builder, lockstep_value function,
                                     const lockstep_value* arguments, size_t count, lockstep_block on_throw);
lockstep_value lockstep_build_invoke_pointer(lockstep_builder* builder, lockstep_value pointer,
                                             const char* result, const lockstep_value* arguments,
                                             size_t count, lockstep_block on_throw);
lockstep_value lockstep_build_landing_pad(lockstep_builder* builder, const lockstep_value* catches,
                                          size_t count, bool cleans_up);
void lockstep_build_personality(lockstep_builder* builder, lockstep_value function);

lockstep_block lockstep_build_block(lockstep_builder* builder);
void lockstep_build_enter(lockstep_builder* builder, lockstep_block block);
lockstep_block lockstep_build_current_block(lockstep_builder* builder);
void lockstep_build_jump(lockstep_builder* builder, lockstep_block target);
void lockstep_build_branch(lockstep_builder* builder, lockstep_value condition, lockstep_block if_true,
                           lockstep_block if_false);
void lockstep_build_branch_expecting(lockstep_builder* builder, lockstep_value condition,
                                     lockstep_block if_true, lockstep_block if_false, bool expected);
void lockstep_build_choose(lockstep_builder* builder, lockstep_value subject, const int64_t* numbers,
                           const lockstep_block* targets, size_t count, lockstep_block otherwise);
/* 0 returns nothing. */
void lockstep_build_ret(lockstep_builder* builder, lockstep_value result);
void lockstep_build_tail_call(lockstep_builder* builder, lockstep_value callee,
                              const lockstep_value* arguments, size_t count);
void lockstep_build_resume(lockstep_builder* builder, lockstep_value exception);
void lockstep_build_unreachable(lockstep_builder* builder);

/* NOLINTEND(modernize-use-using, performance-enum-size) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
