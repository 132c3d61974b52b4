#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "runtime/api/c/handles.h"
#include "runtime/api/c/type_text.h"

using namespace lockstep;
using namespace lockstep::c_api;
using Block = Builder::Block;
using Type = Builder::Type;
using Value = Builder::Value;

namespace {

/// The enumerator at the position of `name` among the words.
template <class Enum>
Enum named(const char* name, std::initializer_list<std::string_view> words, const char* what) {
  const auto* found = std::ranges::find(words, given(name, what));
  if (found == words.end()) badInput('\'', name, "' is not ", what);
  return static_cast<Enum>(found - words.begin());
}

Builder::Ordering orderingNamed(const char* name) {
  return named<Builder::Ordering>(
      name, {"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}, "an ordering");
}

std::string_view bytesOf(const void* bytes, size_t size) {
  return {static_cast<const char*>(given(bytes, "the data")), size};
}

std::vector<Value> valuesOf(const lockstep_value* values, size_t count) {
  std::vector<Value> list(count);
  if (count != 0)
    std::transform(given(values, "the list"), values + count, list.begin(), [](u64 v) { return Value{v}; });
  return list;
}

template <class Work>
u64 build(lockstep_builder* handle, const Work& work) {
  return keeping(handle, [&] { return static_cast<u64>(work(handle->builder)); });
}

template <class Work>
void perform(lockstep_builder* handle, const Work& work) {
  keeping(handle, [&] { work(handle->builder); });
}

Value addFunction(Builder& builder, const char* name, const char* signature, bool defines) {
  bool isVariadic = false;
  const std::vector<Type> types = signatureNamed(builder, signature, isVariadic);
  const std::vector parameters(types.begin() + 1, types.end());
  return defines ? builder.define(given(name, "the name"), types[0], parameters, isVariadic)
                 : builder.declare(given(name, "the name"), types[0], parameters, isVariadic);
}

}  // namespace

lockstep_builder* lockstep_builder_new() {
  return reporting(nullptr, [] { return new lockstep_builder; });
}

lockstep_builder* lockstep_builder_copy(const lockstep_builder* builder) {
  return reporting(nullptr, [&] {
    return new lockstep_builder{given(builder, "the builder")->builder.copy(), builder->error};
  });
}

void lockstep_builder_free(lockstep_builder* builder) { delete builder; }

const char* lockstep_builder_text(lockstep_builder* builder, lockstep_error** error) {
  return reporting(error, [&] {
    if (const std::optional<Error>& kept = given(builder, "the builder")->error) throwError(*kept);
    return (builder->text = orThrow(builder->builder.text())).c_str();
  });
}

void lockstep_build_include(lockstep_builder* builder, const void* code, size_t size, const char* file_name) {
  perform(builder, [&](Builder& b) { b.include(bytesOf(code, size), file_name ? file_name : "<text>"); });
}

lockstep_value lockstep_build_find(lockstep_builder* builder, const char* name) {
  return build(builder, [&](Builder& b) { return b.find(given(name, "the name")); });
}

void lockstep_build_at(lockstep_builder* builder, const char* file, unsigned line) {
  perform(builder, [&](Builder& b) { b.at(given(file, "the file"), line); });
}

lockstep_value lockstep_build_declare(lockstep_builder* builder, const char* name, const char* signature) {
  return build(builder, [&](Builder& b) { return addFunction(b, name, signature, false); });
}

lockstep_value lockstep_build_define(lockstep_builder* builder, const char* name, const char* signature) {
  return build(builder, [&](Builder& b) { return addFunction(b, name, signature, true); });
}

lockstep_value lockstep_build_parameter(lockstep_builder* builder, unsigned position) {
  return build(builder, [&](Builder& b) { return b.parameter(position); });
}

void lockstep_build_mark(lockstep_builder* builder, lockstep_value subject, const char* mark) {
  perform(builder, [&](Builder& b) {
    b.mark(Value{subject},
           named<Builder::Mark>(mark,
                                {"internal", "external", "weak", "thread_local", "constant", "inlinehint",
                                 "alwaysinline", "noinline", "cold", "noreturn", "nounwind", "returns_twice",
                                 "noalias", "nsw", "nuw", "exact", "fast", "contract"},
                                "a mark"));
  });
}

lockstep_value lockstep_build_global(lockstep_builder* builder, const char* name, const char* type) {
  return build(builder, [&](Builder& b) { return b.global(name ? name : "", typeNamed(b, type)); });
}

lockstep_value lockstep_build_data(lockstep_builder* builder, const char* name, const void* bytes,
                                   size_t size, unsigned alignment, bool is_constant) {
  return build(builder, [&](Builder& b) {
    return b.data(name ? name : "", bytesOf(bytes, size), alignment, is_constant);
  });
}

lockstep_value lockstep_build_string(lockstep_builder* builder, const char* text) {
  return build(builder, [&](Builder& b) { return b.string(given(text, "the text")); });
}

lockstep_value lockstep_build_external(lockstep_builder* builder, const char* name) {
  return build(builder, [&](Builder& b) { return b.external(given(name, "the name")); });
}

void lockstep_build_initialize(lockstep_builder* builder, lockstep_value global, lockstep_value constant) {
  perform(builder, [&](Builder& b) { b.initialize(Value{global}, Value{constant}); });
}

lockstep_value lockstep_build_integer(lockstep_builder* builder, const char* type, int64_t number) {
  return build(builder, [&](Builder& b) { return b.integer(typeNamed(b, type), number); });
}

lockstep_value lockstep_build_real(lockstep_builder* builder, const char* type, double number) {
  return build(builder, [&](Builder& b) { return b.real(typeNamed(b, type), number); });
}

lockstep_value lockstep_build_zero(lockstep_builder* builder, const char* type) {
  return build(builder, [&](Builder& b) { return b.zero(typeNamed(b, type)); });
}

lockstep_value lockstep_build_bytes(lockstep_builder* builder, const void* bytes, size_t size) {
  return build(builder, [&](Builder& b) { return b.bytes(bytesOf(bytes, size)); });
}

lockstep_value lockstep_build_size_of(lockstep_builder* builder, const char* type) {
  return build(builder, [&](Builder& b) { return b.sizeOf(typeNamed(b, type)); });
}

lockstep_value lockstep_build_aggregate(lockstep_builder* builder, const char* type,
                                        const lockstep_value* members, size_t count) {
  return build(builder,
               [&](Builder& b) { return b.aggregate(typeNamed(b, type), valuesOf(members, count)); });
}

lockstep_value lockstep_build_member(lockstep_builder* builder, lockstep_value aggregate, unsigned position) {
  return build(builder, [&](Builder& b) { return b.member(Value{aggregate}, position); });
}

lockstep_value lockstep_build_with_member(lockstep_builder* builder, lockstep_value aggregate,
                                          unsigned position, lockstep_value member) {
  return build(builder, [&](Builder& b) { return b.withMember(Value{aggregate}, position, Value{member}); });
}

lockstep_variable lockstep_build_variable(lockstep_builder* builder, const char* type) {
  return build(builder, [&](Builder& b) { return b.variable(typeNamed(b, type)); });
}

lockstep_value lockstep_build_get(lockstep_builder* builder, lockstep_variable variable) {
  return build(builder, [&](Builder& b) { return b.get(Builder::Variable{variable}); });
}

void lockstep_build_set(lockstep_builder* builder, lockstep_variable variable, lockstep_value value) {
  perform(builder, [&](Builder& b) { b.set(Builder::Variable{variable}, Value{value}); });
}

lockstep_value lockstep_build_allocate(lockstep_builder* builder, uint64_t bytes, unsigned alignment) {
  return build(builder, [&](Builder& b) { return b.allocate(bytes, alignment); });
}

lockstep_value lockstep_build_allocate_typed(lockstep_builder* builder, const char* type,
                                             lockstep_value count) {
  return build(builder, [&](Builder& b) { return b.allocate(typeNamed(b, type), Value{count}); });
}

lockstep_value lockstep_build_binary(lockstep_builder* builder, const char* operation, lockstep_value left,
                                     lockstep_value right) {
  return build(builder, [&](Builder& b) {
    return b.binary(
        named<Builder::Operation>(operation,
                                  {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr",
                                   "and", "or", "xor", "fadd", "fsub", "fmul", "fdiv", "frem"},
                                  "an operation"),
        Value{left}, Value{right});
  });
}

lockstep_value lockstep_build_negate(lockstep_builder* builder, lockstep_value value) {
  return build(builder, [&](Builder& b) { return b.negate(Value{value}); });
}

lockstep_value lockstep_build_compare(lockstep_builder* builder, const char* predicate, lockstep_value left,
                                      lockstep_value right) {
  return build(builder, [&](Builder& b) {
    return b.compare(
        named<Builder::Predicate>(predicate, {"eq",   "ne",   "ult",  "uge",  "ugt",  "ule",  "slt",  "sge",
                                              "sgt",  "sle",  "foeq", "fogt", "foge", "folt", "fole", "fone",
                                              "ford", "funo", "fueq", "fugt", "fuge", "fult", "fule", "fune"},
                                  "a predicate"),
        Value{left}, Value{right});
  });
}

lockstep_value lockstep_build_convert(lockstep_builder* builder, const char* conversion, lockstep_value value,
                                      const char* type) {
  return build(builder, [&](Builder& b) {
    return b.convert(
        named<Builder::Conversion>(conversion,
                                   {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp",
                                    "sitofp", "ptrtoint", "inttoptr", "bitcast"},
                                   "a conversion"),
        Value{value}, typeNamed(b, type));
  });
}

lockstep_value lockstep_build_select(lockstep_builder* builder, lockstep_value condition,
                                     lockstep_value if_true, lockstep_value if_false) {
  return build(builder,
               [&](Builder& b) { return b.select(Value{condition}, Value{if_true}, Value{if_false}); });
}

lockstep_value lockstep_build_extract(lockstep_builder* builder, lockstep_value vector, lockstep_value lane) {
  return build(builder, [&](Builder& b) { return b.extract(Value{vector}, Value{lane}); });
}

lockstep_value lockstep_build_insert(lockstep_builder* builder, lockstep_value vector, lockstep_value element,
                                     lockstep_value lane) {
  return build(builder, [&](Builder& b) { return b.insert(Value{vector}, Value{element}, Value{lane}); });
}

lockstep_value lockstep_build_shuffle(lockstep_builder* builder, lockstep_value first, lockstep_value second,
                                      const int* lanes, size_t count) {
  return build(builder, [&](Builder& b) {
    return b.shuffle(Value{first}, Value{second}, {given(lanes, "the list"), lanes + count});
  });
}

lockstep_value lockstep_build_offset(lockstep_builder* builder, lockstep_value base, int64_t bytes) {
  return build(builder, [&](Builder& b) { return b.offset(Value{base}, bytes); });
}

lockstep_value lockstep_build_element(lockstep_builder* builder, lockstep_value base, lockstep_value index,
                                      uint64_t stride) {
  return build(builder, [&](Builder& b) { return b.element(Value{base}, Value{index}, stride); });
}

lockstep_value lockstep_build_element_typed(lockstep_builder* builder, lockstep_value base,
                                            lockstep_value index, const char* type) {
  return build(builder, [&](Builder& b) { return b.element(Value{base}, Value{index}, typeNamed(b, type)); });
}

lockstep_value lockstep_build_field(lockstep_builder* builder, lockstep_value base, const char* structure,
                                    unsigned position) {
  return build(builder, [&](Builder& b) { return b.field(Value{base}, typeNamed(b, structure), position); });
}

lockstep_value lockstep_build_load(lockstep_builder* builder, const char* type, lockstep_value address,
                                   unsigned alignment) {
  return build(builder, [&](Builder& b) { return b.load(typeNamed(b, type), Value{address}, alignment); });
}

void lockstep_build_store(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                          unsigned alignment) {
  perform(builder, [&](Builder& b) { b.store(Value{value}, Value{address}, alignment); });
}

lockstep_value lockstep_build_load_volatile(lockstep_builder* builder, const char* type,
                                            lockstep_value address, unsigned alignment) {
  return build(builder,
               [&](Builder& b) { return b.loadVolatile(typeNamed(b, type), Value{address}, alignment); });
}

void lockstep_build_store_volatile(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                                   unsigned alignment) {
  perform(builder, [&](Builder& b) { b.storeVolatile(Value{value}, Value{address}, alignment); });
}

lockstep_value lockstep_build_load_atomic(lockstep_builder* builder, const char* type, lockstep_value address,
                                          const char* ordering) {
  return build(builder, [&](Builder& b) {
    return b.loadAtomic(typeNamed(b, type), Value{address}, orderingNamed(ordering));
  });
}

void lockstep_build_store_atomic(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                                 const char* ordering) {
  perform(builder, [&](Builder& b) { b.storeAtomic(Value{value}, Value{address}, orderingNamed(ordering)); });
}

lockstep_value lockstep_build_update_atomic(lockstep_builder* builder, const char* update,
                                            lockstep_value address, lockstep_value value,
                                            const char* ordering) {
  return build(builder, [&](Builder& b) {
    return b.updateAtomic(named<Builder::Update>(update,
                                                 {"xchg", "add", "sub", "and", "nand", "or", "xor", "max",
                                                  "min", "umax", "umin", "fadd", "fsub", "fmax", "fmin"},
                                                 "an atomic operation"),
                          Value{address}, Value{value}, orderingNamed(ordering));
  });
}

lockstep_value lockstep_build_compare_exchange(lockstep_builder* builder, lockstep_value address,
                                               lockstep_value expected, lockstep_value desired,
                                               const char* ordering) {
  return build(builder, [&](Builder& b) {
    return b.compareExchange(Value{address}, Value{expected}, Value{desired}, orderingNamed(ordering));
  });
}

void lockstep_build_fence(lockstep_builder* builder, const char* ordering) {
  perform(builder, [&](Builder& b) { b.fence(orderingNamed(ordering)); });
}

lockstep_value lockstep_build_call(lockstep_builder* builder, lockstep_value function,
                                   const lockstep_value* arguments, size_t count) {
  return build(builder, [&](Builder& b) { return b.call(Value{function}, valuesOf(arguments, count)); });
}

lockstep_value lockstep_build_call_pointer(lockstep_builder* builder, lockstep_value pointer,
                                           const char* result, const lockstep_value* arguments,
                                           size_t count) {
  return build(builder, [&](Builder& b) {
    return b.callPointer(Value{pointer}, typeNamed(b, result), valuesOf(arguments, count));
  });
}

lockstep_value lockstep_build_intrinsic(lockstep_builder* builder, const char* name, const char* result,
                                        const lockstep_value* arguments, size_t count, lockstep_value* flag) {
  return build(builder, [&](Builder& b) {
    Value overflow{};
    const Value value =
        b.intrinsic(given(name, "the name"), typeNamed(b, result), valuesOf(arguments, count), &overflow);
    if (flag) *flag = static_cast<u64>(overflow);
    return value;
  });
}

lockstep_value lockstep_build_assembly(lockstep_builder* builder, const char* text, const char* constraints,
                                       const char* result, const lockstep_value* arguments, size_t count) {
  return build(builder, [&](Builder& b) {
    return b.assembly(given(text, "the text"), given(constraints, "the constraints"), typeNamed(b, result),
                      valuesOf(arguments, count));
  });
}

lockstep_value lockstep_build_next_argument(lockstep_builder* builder, lockstep_value list,
                                            const char* type) {
  return build(builder, [&](Builder& b) { return b.nextArgument(Value{list}, typeNamed(b, type)); });
}

lockstep_value lockstep_build_invoke(lockstep_builder* builder, lockstep_value function,
                                     const lockstep_value* arguments, size_t count, lockstep_block on_throw) {
  return build(builder, [&](Builder& b) {
    return b.invoke(Value{function}, valuesOf(arguments, count), Block{on_throw});
  });
}

lockstep_value lockstep_build_invoke_pointer(lockstep_builder* builder, lockstep_value pointer,
                                             const char* result, const lockstep_value* arguments,
                                             size_t count, lockstep_block on_throw) {
  return build(builder, [&](Builder& b) {
    return b.invokePointer(Value{pointer}, typeNamed(b, result), valuesOf(arguments, count), Block{on_throw});
  });
}

lockstep_value lockstep_build_landing_pad(lockstep_builder* builder, const lockstep_value* catches,
                                          size_t count, bool cleans_up) {
  return build(builder, [&](Builder& b) { return b.landingPad(valuesOf(catches, count), cleans_up); });
}

void lockstep_build_personality(lockstep_builder* builder, lockstep_value function) {
  perform(builder, [&](Builder& b) { b.personality(Value{function}); });
}

lockstep_block lockstep_build_block(lockstep_builder* builder) {
  return build(builder, [&](Builder& b) { return b.block(); });
}

void lockstep_build_enter(lockstep_builder* builder, lockstep_block block) {
  perform(builder, [&](Builder& b) { b.enter(Block{block}); });
}

lockstep_block lockstep_build_current_block(lockstep_builder* builder) {
  return build(builder, [&](Builder& b) { return b.currentBlock(); });
}

void lockstep_build_jump(lockstep_builder* builder, lockstep_block target) {
  perform(builder, [&](Builder& b) { b.jump(Block{target}); });
}

void lockstep_build_branch(lockstep_builder* builder, lockstep_value condition, lockstep_block if_true,
                           lockstep_block if_false) {
  perform(builder, [&](Builder& b) { b.branch(Value{condition}, Block{if_true}, Block{if_false}); });
}

void lockstep_build_branch_expecting(lockstep_builder* builder, lockstep_value condition,
                                     lockstep_block if_true, lockstep_block if_false, bool expected) {
  perform(builder,
          [&](Builder& b) { b.branch(Value{condition}, Block{if_true}, Block{if_false}, expected); });
}

void lockstep_build_choose(lockstep_builder* builder, lockstep_value subject, const int64_t* numbers,
                           const lockstep_block* targets, size_t count, lockstep_block otherwise) {
  perform(builder, [&](Builder& b) {
    std::vector<Builder::Case> cases(count);
    for (size_t i = 0; i < count; ++i)
      cases[i] = {given(numbers, "the list")[i], Block{given(targets, "the list")[i]}};
    b.choose(Value{subject}, cases, Block{otherwise});
  });
}

void lockstep_build_ret(lockstep_builder* builder, lockstep_value result) {
  perform(builder, [&](Builder& b) { b.ret(Value{result}); });
}

void lockstep_build_tail_call(lockstep_builder* builder, lockstep_value callee,
                              const lockstep_value* arguments, size_t count) {
  perform(builder, [&](Builder& b) { b.tailCall(Value{callee}, valuesOf(arguments, count)); });
}

void lockstep_build_resume(lockstep_builder* builder, lockstep_value exception) {
  perform(builder, [&](Builder& b) { b.resume(Value{exception}); });
}

void lockstep_build_unreachable(lockstep_builder* builder) {
  perform(builder, [&](Builder& b) { b.unreachable(); });
}
