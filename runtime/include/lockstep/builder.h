#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/error.h"

namespace lockstep {

/// Makes a module without text. Operations mean what LLVM's do, and never make poison by overflow.
///
/// No call fails. The first mistake is kept, later calls do nothing, and `finish` or `Module::compile` gives
/// it. One thread uses a builder at a time.
class LOCKSTEP_API Builder {
 public:
  struct Type {
    enum class Kind : std::uint8_t { Void, Integer, Float, Pointer };

    /// The sign matters only to the calling convention, which extends what is narrower than 32 bits.
    static constexpr Type integer(unsigned bits, bool isSigned = true) {
      return {Kind::Integer, isSigned, bits, 0};
    }
    [[nodiscard]] constexpr Type vector(unsigned count) const { return {kind, isSigned, bits, count}; }

    Kind kind;
    bool isSigned;
    unsigned bits;
    unsigned lanes;  ///< 0 for a scalar.
  };
  static constexpr Type kVoid{Type::Kind::Void, false, 0, 0};
  static constexpr Type kBool{Type::Kind::Integer, false, 1, 0};
  static constexpr Type kI8{Type::Kind::Integer, true, 8, 0};
  static constexpr Type kU8{Type::Kind::Integer, false, 8, 0};
  static constexpr Type kI16{Type::Kind::Integer, true, 16, 0};
  static constexpr Type kU16{Type::Kind::Integer, false, 16, 0};
  static constexpr Type kI32{Type::Kind::Integer, true, 32, 0};
  static constexpr Type kI64{Type::Kind::Integer, true, 64, 0};
  static constexpr Type kF32{Type::Kind::Float, false, 32, 0};
  static constexpr Type kF64{Type::Kind::Float, false, 64, 0};
  static constexpr Type kPointer{Type::Kind::Pointer, false, 0, 0};

  /// Handles, where 0 is none. Each belongs to the function that it was made in, but for the address of a
  /// function or of a global, which any function may use.
  enum class Value : std::uint64_t {};
  enum class Block : std::uint64_t {};
  enum class Variable : std::uint64_t {};

  // clang-format off
  enum class Operation : std::uint8_t {
    Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, FAdd, FSub, FMul, FDiv, FRem };
  /// For floats, the `O` forms are false and the `U` forms true if either side is a NaN.
  enum class Predicate : std::uint8_t {
    Eq, Ne, Ult, Uge, Ugt, Ule, Slt, Sge, Sgt, Sle,
    FOeq, FOgt, FOge, FOlt, FOle, FOne, FOrd, FUno, FUeq, FUgt, FUge, FUlt, FUle, FUne };
  enum class Conversion : std::uint8_t {
    Trunc, ZExt, SExt, FPTrunc, FPExt, FPToUI, FPToSI, UIToFP, SIToFP, PtrToInt, IntToPtr, Bitcast };
  // clang-format on

  struct Case {
    std::int64_t number;
    Block target;
  };

  Builder();
  Builder(Builder&& other) noexcept;
  Builder& operator=(Builder&& other) noexcept;
  ~Builder();

  /// The address of a function that comes from elsewhere, or that is defined later.
  Value declare(std::string_view name, Type result, const std::vector<Type>& parameters,
                bool isVariadic = false);
  /// Ends the current function, begins this one in its entry block, and gives its address.
  Value define(std::string_view name, Type result, const std::vector<Type>& parameters);
  Value parameter(unsigned position);

  /// The address of a global that starts as zero, or as these bytes. A global without a name is private.
  Value global(std::string_view name, Type type);
  Value data(std::string_view name, std::string_view bytes, unsigned alignment, bool isConstant);
  /// The address of constant text with a zero at its end.
  Value string(std::string_view text);
  /// The address of a variable that comes from elsewhere.
  Value external(std::string_view name);

  /// A vector has the number in every lane. A pointer has it as its address.
  Value integer(Type type, std::int64_t number);
  Value real(Type type, double number);

  /// A local that can be assigned again, and starts as zero. It lives in a register where it can.
  Variable variable(Type type);
  Value get(Variable variable);
  void set(Variable variable, Value value);
  /// The address of so many bytes of the function's frame.
  Value allocate(std::uint64_t bytes, unsigned alignment);

  Value binary(Operation operation, Value left, Value right);
  /// Of an integer or a float.
  Value negate(Value value);
  Value compare(Predicate predicate, Value left, Value right);
  Value convert(Conversion conversion, Value value, Type to);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value extract(Value vector, Value lane);
  Value insert(Value vector, Value element, Value lane);

  /// `base` plus `bytes`, or plus a signed `index` times `stride` bytes.
  Value offset(Value base, std::int64_t bytes);
  Value element(Value base, Value index, std::uint64_t stride);
  /// An alignment of 0 is the type's own.
  Value load(Type type, Value address, unsigned alignment = 0);
  void store(Value value, Value address, unsigned alignment = 0);

  /// Calls what `declare` or `define` gave.
  Value call(Value function, const std::vector<Value>& arguments);
  /// Calls any pointer. Arguments narrower than 32 bits are passed with zeros above them.
  Value callPointer(Value pointer, Type result, const std::vector<Value>& arguments);
  /// An LLVM intrinsic without `llvm.`, such as `ctpop`, `sqrt` or `memcpy`. One that also gives an
  /// overflow flag puts it in `flag`.
  Value intrinsic(std::string_view name, Type result, const std::vector<Value>& arguments,
                  Value* flag = nullptr);

  /// A new block. What is made after `enter` goes into it, and one of the five calls below ends it.
  Block block();
  void enter(Block block);
  void jump(Block target);
  void branch(Value condition, Block ifTrue, Block ifFalse);
  void choose(Value subject, const std::vector<Case>& cases, Block otherwise);
  void ret(Value result = {});
  void unreachable();

  /// Gives what is made from now on a place in the front end's source, for errors and the debugger.
  void at(std::string_view file, unsigned line);

  /// Checks all that was made, and gives the first mistake.
  [[nodiscard]] std::optional<Error> finish();
  /// The module as LLVM IR.
  Result<std::string> text();

 private:
  friend class Module;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep
