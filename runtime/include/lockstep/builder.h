#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lockstep/error.h"

namespace lockstep {

/// Makes a module without text. Operations mean what LLVM's do, and make no poison by overflow unless
/// they are marked.
///
/// No call fails. The first mistake is kept, later calls do nothing, and `finish` or `Module::compile` gives
/// it. One thread uses a builder at a time.
class LOCKSTEP_API Builder {
 public:
  struct Type {
    enum class Kind : std::uint8_t { Void, Integer, Float, Pointer, Struct, Array };

    /// The sign matters only to the calling convention, which extends what is narrower than 32 bits.
    static constexpr Type integer(unsigned bits, bool isSigned = true) {
      return {Kind::Integer, isSigned, bits, 0};
    }
    /// Of 16, 32, 64, 80 or 128 bits.
    static constexpr Type floating(unsigned bits) { return {Kind::Float, false, bits, 0}; }
    [[nodiscard]] constexpr Type vector(unsigned count) const { return {kind, isSigned, bits, count}; }

    Kind kind;
    bool isSigned;
    unsigned bits;   ///< For a struct or array, a number that its builder knows it by.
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

  /// Handles, where 0 is none. Each belongs to the function that it was made in, but for constants: any
  /// function, and `initialize`, may use a number, the address of a function or global, or what `aggregate`
  /// and `offset` make of those.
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
  enum class Update : std::uint8_t { Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin };
  enum class Ordering : std::uint8_t { Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst };
  /// LLVM's linkages, attributes and flags.
  enum class Mark : std::uint8_t {
    Internal, External, Weak,                                                    // A function or global.
    ThreadLocal, Constant,                                                       // A global.
    InlineHint, AlwaysInline, NoInline, Cold, NoReturn, NoUnwind, ReturnsTwice,  // A function.
    NoAlias,                                                                     // A pointer parameter.
    Nsw, Nuw, Exact, Fast, Contract,                                             // An operation.
  };
  // clang-format on

  struct Case {
    std::int64_t number;
    Block target;
  };

  Builder();
  Builder(Builder&& other) noexcept;
  Builder& operator=(Builder&& other) noexcept;
  ~Builder();
  /// Another builder with the same contents, in which this one's handles and types are good too.
  [[nodiscard]] Builder copy() const;

  /// Adds a module of text or bitcode, such as helpers that clang compiled. This comes before all else, and
  /// several are linked. Their functions become internal, so only those that are used get compiled.
  void include(std::string_view code, std::string_view fileName = "<text>");
  /// The address of a function or global that is already there.
  Value find(std::string_view name);

  /// Fields are aligned as in C, unless packed. A function with several results returns a struct.
  Type structure(const std::vector<Type>& fields, bool isPacked = false);
  Type array(Type element, std::uint64_t count);

  /// The address of a function that comes from elsewhere, or that is defined later.
  Value declare(std::string_view name, Type result, const std::vector<Type>& parameters,
                bool isVariadic = false);
  /// Begins this function in its entry block, and gives its address. `enter` goes back to another.
  Value define(std::string_view name, Type result, const std::vector<Type>& parameters,
               bool isVariadic = false);
  Value parameter(unsigned position);
  void mark(Value subject, Mark mark);

  /// The address of a global that starts as zero, or as these bytes. A global without a name is private.
  Value global(std::string_view name, Type type);
  Value data(std::string_view name, std::string_view bytes, unsigned alignment, bool isConstant);
  /// The address of constant text with a zero at its end.
  Value string(std::string_view text);
  /// The address of a variable that comes from elsewhere.
  Value external(std::string_view name);
  /// Gives a global a constant of its type to start as. It may hold addresses, also the global's own.
  void initialize(Value global, Value constant);

  /// A vector has the number in every lane. A pointer has it as its address.
  Value integer(Type type, std::int64_t number);
  Value real(Type type, double number);
  Value zero(Type type);
  /// An array of `kI8`.
  Value bytes(std::string_view bytes);
  /// The `kI64` distance between two elements of this type.
  Value sizeOf(Type type);
  /// A struct, array or vector of all its members.
  Value aggregate(Type type, const std::vector<Value>& members);
  Value member(Value aggregate, unsigned position);
  Value withMember(Value aggregate, unsigned position, Value member);

  /// A local that can be assigned again, and starts as zero. It lives in a register where it can.
  Variable variable(Type type);
  Value get(Variable variable);
  void set(Variable variable, Value value);
  /// The address of so many bytes of the function's frame.
  Value allocate(std::uint64_t bytes, unsigned alignment);
  /// The same for one of a type. With a count, each execution takes more of the stack.
  Value allocate(Type type, Value count = {});

  Value binary(Operation operation, Value left, Value right);
  /// Of an integer or a float.
  Value negate(Value value);
  Value compare(Predicate predicate, Value left, Value right);
  Value convert(Conversion conversion, Value value, Type to);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value extract(Value vector, Value lane);
  Value insert(Value vector, Value element, Value lane);
  /// Picks lanes, which count through both vectors. -1 is a lane that does not matter.
  Value shuffle(Value first, Value second, const std::vector<int>& lanes);

  /// `base` plus `bytes`, or plus a signed `index` times `stride` bytes.
  Value offset(Value base, std::int64_t bytes);
  Value element(Value base, Value index, std::uint64_t stride);
  /// The address of an element in an array of `type`, or of a field in a struct.
  Value element(Value base, Value index, Type type);
  Value field(Value base, Type structure, unsigned position);
  /// An alignment of 0 is the type's own.
  Value load(Type type, Value address, unsigned alignment = 0);
  void store(Value value, Value address, unsigned alignment = 0);
  Value loadVolatile(Type type, Value address, unsigned alignment = 0);
  void storeVolatile(Value value, Value address, unsigned alignment = 0);

  /// An atomic access must be aligned to its size.
  Value loadAtomic(Type type, Value address, Ordering ordering);
  void storeAtomic(Value value, Value address, Ordering ordering);
  /// Gives the old value.
  Value updateAtomic(Update update, Value address, Value value, Ordering ordering);
  /// Gives a struct of the old value and a `kBool` that is true if it was replaced.
  Value compareExchange(Value address, Value expected, Value desired, Ordering ordering);
  void fence(Ordering ordering);

  /// Calls what `declare`, `define` or `find` gave.
  Value call(Value function, const std::vector<Value>& arguments);
  /// Calls any pointer. Arguments narrower than 32 bits are passed with zeros above them.
  Value callPointer(Value pointer, Type result, const std::vector<Value>& arguments);
  /// An LLVM intrinsic without `llvm.`, such as `ctpop`, `sqrt` or `memcpy`. One that also gives an
  /// overflow flag puts it in `flag`, unless `result` is a struct of both.
  Value intrinsic(std::string_view name, Type result, const std::vector<Value>& arguments,
                  Value* flag = nullptr);
  /// Inline assembly in LLVM's spelling, with side effects. Several outputs are a struct.
  Value assembly(std::string_view text, std::string_view constraints, Type result,
                 const std::vector<Value>& arguments);
  /// Takes the next argument from a list that the intrinsic `va_start` began.
  Value nextArgument(Value list, Type type);

  /// As `call` and `callPointer`, but an exception goes to a block that starts with `landingPad`.
  Value invoke(Value function, const std::vector<Value>& arguments, Block onThrow);
  Value invokePointer(Value pointer, Type result, const std::vector<Value>& arguments, Block onThrow);
  /// Gives a struct of the exception's address and a `kI32`, which is the intrinsic `eh.typeid.for` of the
  /// catch that matched. A catch is the address of a `std::type_info`, or null for all.
  Value landingPad(const std::vector<Value>& catches, bool cleansUp = false);
  /// Gives the current function this personality routine, in place of C++'s `__gxx_personality_v0`.
  void personality(Value function);

  /// A new block. What is made after `enter` goes into it, and one of the calls from `jump` to `unreachable`
  /// ends it. What follows that is dead, and dead code needs no end.
  Block block();
  /// The block may belong to any function, which becomes the current one.
  void enter(Block block);
  Block currentBlock();
  void jump(Block target);
  void branch(Value condition, Block ifTrue, Block ifFalse);
  /// The same, where the condition is nearly always `expected`.
  void branch(Value condition, Block ifTrue, Block ifFalse, bool expected);
  void choose(Value subject, const std::vector<Case>& cases, Block otherwise);
  void ret(Value result = {});
  /// Returns what a function or pointer with the current function's signature gives, and takes no stack for
  /// it.
  void tailCall(Value callee, const std::vector<Value>& arguments);
  /// Goes on unwinding with what `landingPad` gave.
  void resume(Value exception);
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
