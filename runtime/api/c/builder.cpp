#include <algorithm>
#include <charconv>
#include <span>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "runtime/api/builder_state.h"
#include "runtime/api/c/handles.h"

using namespace lockstep;
using namespace lockstep::c_api;
using Block = Builder::Block;
using Type = Builder::Type;
using Value = Builder::Value;

namespace {

/// Reads types as LLVM spells them.
class TypeText {
 public:
  explicit TypeText(const char* text) : whole_(given(text, "a type")), rest_(whole_) {}

  Type only() {
    const Type type = read();
    require(accept("") && rest_.empty());
    return type;
  }

  /// The result comes first.
  std::vector<Type> signature(bool& isVariadic) {
    std::vector types{read()};
    require(accept("("));
    for (bool more = !accept(")"); more; more = !accept(")")) {
      require(!isVariadic && (types.size() == 1 || accept(",")));
      isVariadic = accept("...");
      if (!isVariadic) types.push_back(read());
    }
    require(accept("") && rest_.empty());
    return types;
  }

 private:
  void require(bool holds) const {
    if (!holds) badInput('\'', whole_, "' is not a type that the builder knows");
  }

  bool accept(std::string_view word) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    const bool isThere = rest_.starts_with(word);
    if (isThere) rest_.remove_prefix(word.size());
    return isThere;
  }

  unsigned number() {
    unsigned value = 0;
    accept("");
    rest_ = {std::from_chars(rest_.begin(), rest_.end(), value).ptr, rest_.end()};
    require(value != 0);
    return value;
  }

  Type readScalar() {
    if (accept("void")) return Builder::kVoid;
    if (accept("float")) return Builder::kF32;
    if (accept("double")) return Builder::kF64;
    if (accept("ptr")) return Builder::kPointer;
    const bool isSigned = accept("i");
    require(isSigned || accept("u"));
    return Type::integer(number(), isSigned);
  }

  Type read() {
    if (!accept("<")) return readScalar();
    const unsigned lanes = number();
    require(accept("x"));
    const Type element = readScalar();
    require(accept(">"));
    return element.vector(lanes);
  }

  std::string_view whole_;
  std::string_view rest_;
};

Type typeNamed(const char* text) { return TypeText(text).only(); }

/// The enumerator at the position of `name` among the words.
template <class Enum>
Enum named(const char* name, std::initializer_list<std::string_view> words, const char* what) {
  const auto* found = std::ranges::find(words, given(name, what));
  if (found == words.end()) badInput('\'', name, "' is not ", what);
  return static_cast<Enum>(found - words.begin());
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
  const std::vector<Type> types = TypeText(signature).signature(isVariadic);
  const std::vector parameters(types.begin() + 1, types.end());
  if (defines && isVariadic) badInput("the builder cannot define a variadic function");
  return defines ? builder.define(given(name, "the name"), types[0], parameters)
                 : builder.declare(given(name, "the name"), types[0], parameters, isVariadic);
}

}  // namespace

lockstep_builder* lockstep_builder_new() {
  return reporting(nullptr, [] { return new lockstep_builder; });
}

void lockstep_builder_free(lockstep_builder* builder) { delete builder; }

const char* lockstep_builder_text(lockstep_builder* builder, lockstep_error** error) {
  return reporting(error, [&] {
    if (const std::optional<Error>& kept = given(builder, "the builder")->error) throwError(*kept);
    return (builder->text = orThrow(builder->builder.text())).c_str();
  });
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

lockstep_value lockstep_build_global(lockstep_builder* builder, const char* name, const char* type) {
  return build(builder, [&](Builder& b) { return b.global(name ? name : "", typeNamed(type)); });
}

lockstep_value lockstep_build_data(lockstep_builder* builder, const char* name, const void* bytes,
                                   size_t size, unsigned alignment, bool is_constant) {
  return build(builder, [&](Builder& b) {
    return b.data(name ? name : "", {static_cast<const char*>(given(bytes, "the data")), size}, alignment,
                  is_constant);
  });
}

lockstep_value lockstep_build_string(lockstep_builder* builder, const char* text) {
  return build(builder, [&](Builder& b) { return b.string(given(text, "the text")); });
}

lockstep_value lockstep_build_external(lockstep_builder* builder, const char* name) {
  return build(builder, [&](Builder& b) { return b.external(given(name, "the name")); });
}

lockstep_value lockstep_build_integer(lockstep_builder* builder, const char* type, int64_t number) {
  return build(builder, [&](Builder& b) { return b.integer(typeNamed(type), number); });
}

lockstep_value lockstep_build_real(lockstep_builder* builder, const char* type, double number) {
  return build(builder, [&](Builder& b) { return b.real(typeNamed(type), number); });
}

lockstep_variable lockstep_build_variable(lockstep_builder* builder, const char* type) {
  return build(builder, [&](Builder& b) { return b.variable(typeNamed(type)); });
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
        Value{value}, typeNamed(type));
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

lockstep_value lockstep_build_offset(lockstep_builder* builder, lockstep_value base, int64_t bytes) {
  return build(builder, [&](Builder& b) { return b.offset(Value{base}, bytes); });
}

lockstep_value lockstep_build_element(lockstep_builder* builder, lockstep_value base, lockstep_value index,
                                      uint64_t stride) {
  return build(builder, [&](Builder& b) { return b.element(Value{base}, Value{index}, stride); });
}

lockstep_value lockstep_build_load(lockstep_builder* builder, const char* type, lockstep_value address,
                                   unsigned alignment) {
  return build(builder, [&](Builder& b) { return b.load(typeNamed(type), Value{address}, alignment); });
}

void lockstep_build_store(lockstep_builder* builder, lockstep_value value, lockstep_value address,
                          unsigned alignment) {
  perform(builder, [&](Builder& b) { b.store(Value{value}, Value{address}, alignment); });
}

lockstep_value lockstep_build_call(lockstep_builder* builder, lockstep_value function,
                                   const lockstep_value* arguments, size_t count) {
  return build(builder, [&](Builder& b) { return b.call(Value{function}, valuesOf(arguments, count)); });
}

lockstep_value lockstep_build_call_pointer(lockstep_builder* builder, lockstep_value pointer,
                                           const char* result, const lockstep_value* arguments,
                                           size_t count) {
  return build(builder, [&](Builder& b) {
    return b.callPointer(Value{pointer}, typeNamed(result), valuesOf(arguments, count));
  });
}

lockstep_value lockstep_build_intrinsic(lockstep_builder* builder, const char* name, const char* result,
                                        const lockstep_value* arguments, size_t count, lockstep_value* flag) {
  return build(builder, [&](Builder& b) {
    Value overflow{};
    const Value value =
        b.intrinsic(given(name, "the name"), typeNamed(result), valuesOf(arguments, count), &overflow);
    if (flag) *flag = static_cast<u64>(overflow);
    return value;
  });
}

lockstep_block lockstep_build_block(lockstep_builder* builder) {
  return build(builder, [&](Builder& b) { return b.block(); });
}

void lockstep_build_enter(lockstep_builder* builder, lockstep_block block) {
  perform(builder, [&](Builder& b) { b.enter(Block{block}); });
}

void lockstep_build_jump(lockstep_builder* builder, lockstep_block target) {
  perform(builder, [&](Builder& b) { b.jump(Block{target}); });
}

void lockstep_build_branch(lockstep_builder* builder, lockstep_value condition, lockstep_block if_true,
                           lockstep_block if_false) {
  perform(builder, [&](Builder& b) { b.branch(Value{condition}, Block{if_true}, Block{if_false}); });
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

void lockstep_build_unreachable(lockstep_builder* builder) {
  perform(builder, [&](Builder& b) { b.unreachable(); });
}
