#include "runtime/api/c/type_text.h"

#include <charconv>

#include "jit/ir/type.h"
#include "runtime/api/c/handles.h"

namespace lockstep::c_api {
namespace {

using Type = Builder::Type;

class TypeText {
 public:
  TypeText(Builder& builder, const char* text)
      : builder_(builder), whole_(given(text, "a type")), rest_(whole_) {}

  Type read(unsigned depth = 0) {
    require(depth <= ir::kMaxNesting);
    if (accept("{")) return builder_.structure(readList("}", depth + 1));
    if (accept("[")) {
      const u64 count = number<u64>();
      require(accept("x"));
      return before("]", builder_.array(read(depth + 1), count));
    }
    if (!accept("<")) return readScalar();
    if (accept("{")) return before(">", builder_.structure(readList("}", depth + 1), true));
    const auto lanes = number<unsigned>();
    require(lanes != 0 && accept("x"));
    return before(">", readScalar().vector(lanes));
  }

  std::vector<Type> readList(std::string_view end, unsigned depth, bool* isVariadic = nullptr) {
    std::vector<Type> types;
    if (accept(end)) return types;
    do {
      if (isVariadic && accept("...")) {
        *isVariadic = true;
        break;
      }
      types.push_back(read(depth));
    } while (accept(","));
    require(accept(end));
    return types;
  }

  void require(bool holds) const {
    if (!holds) badInput('\'', whole_, "' is not a type that the builder knows");
  }
  void requireEnd() { require(accept("") && rest_.empty()); }

  bool accept(std::string_view word) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    const bool isThere = rest_.starts_with(word);
    if (isThere) rest_.remove_prefix(word.size());
    return isThere;
  }

 private:
  Type before(std::string_view end, Type type) {
    require(accept(end));
    return type;
  }

  template <class Number>
  Number number() {
    Number value = 0;
    accept("");
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    require(error == std::errc());
    rest_ = {end, rest_.end()};
    return value;
  }

  Type readScalar() {
    constexpr std::pair<std::string_view, Type> kWords[] = {
        {"void", Builder::kVoid},      {"ptr", Builder::kPointer}, {"half", Type::floating(16)},
        {"float", Builder::kF32},      {"double", Builder::kF64},  {"x86_fp80", Type::floating(80)},
        {"fp128", Type::floating(128)}};
    for (const auto& [word, type] : kWords) {
      if (accept(word)) return type;
    }
    const bool isSigned = accept("i");
    require(isSigned || accept("u"));
    return Type::integer(number<unsigned>(), isSigned);
  }

  Builder& builder_;
  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

Type typeNamed(Builder& builder, const char* text) {
  TypeText reader(builder, text);
  const Type type = reader.read();
  reader.requireEnd();
  return type;
}

std::vector<Type> signatureNamed(Builder& builder, const char* text, bool& isVariadic) {
  TypeText reader(builder, text);
  const Type result = reader.read();
  reader.require(reader.accept("("));
  std::vector<Type> types = reader.readList(")", 0, &isVariadic);
  reader.requireEnd();
  types.insert(types.begin(), result);
  return types;
}

}  // namespace lockstep::c_api
