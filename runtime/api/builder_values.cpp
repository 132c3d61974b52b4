// The builder's constants, and its operations on values.
#include <algorithm>
#include <cstring>

#include "runtime/api/builder_state.h"

namespace lockstep {
namespace {

using ir::Op;

static_assert(static_cast<u8>(Op::FRem) - static_cast<u8>(Op::Add) ==
              static_cast<u8>(Builder::Operation::FRem) + 1);
static_assert(static_cast<u8>(Op::IntToPtr) - static_cast<u8>(Op::Trunc) ==
              static_cast<u8>(Builder::Conversion::IntToPtr));

template <class Float>
std::array<u64, 2> bitsOf(double number) {
  const auto rounded = static_cast<Float>(number);
  std::array<u64, 2> words{};
  std::memcpy(words.data(), &rounded, sizeof rounded);
  return words;
}

ir::Type memberType(const ir::TypeTable& types, ir::Type type, u64 position) {
  if (!type.isAggregate() || position >= types[type].count)
    badInput(types.spell(type), " has no member ", position);
  return types[type].member(position);
}

}  // namespace

Builder::Value Builder::integer(Type type, std::int64_t number) {
  return state_->makeConstant([&](ir::Builder& b) {
    const ir::Type made = state_->typeOf(type);
    if (!made.isInt() && !made.isPointer())
      badInput("an integer cannot have the type ", state_->module.types.spell(made));
    return made.isPointer() && number != 0
               ? b.unary(Op::IntToPtr, made, b.constant(made.withIntBits(64), number))
               : b.constant(made, number);
  });
}

Builder::Value Builder::real(Type type, double number) {
  return state_->makeConstant([&](ir::Builder& b) {
    if (type.kind != Type::Kind::Float) badInput("a real number needs a float's type");
    const ir::Type made = state_->typeOf(type);
    const std::array words = type.bits == 16   ? bitsOf<_Float16>(number)
                             : type.bits == 32 ? bitsOf<float>(number)
                             : type.bits == 64 ? bitsOf<double>(number)
                             : type.bits == 80 ? bitsOf<long double>(number)
                                               : bitsOf<__float128>(number);
    if (type.bits <= 64) return b.constant(made, words[0]);
    const ir::Value scalar = b.wideConstant(made.element(), words);
    return made.isVector() ? b.constantAggregate(made, std::vector(made.lanes(), scalar)) : scalar;
  });
}

Builder::Value Builder::zero(Type type) {
  return state_->makeConstant([&](ir::Builder& b) { return b.zero(state_->typeOf(type)); });
}

Builder::Value Builder::bytes(std::string_view bytes) {
  return state_->makeConstant(
      [&](ir::Builder& b) { return b.bytes(state_->module.types.array(ir::kI8, bytes.size()), bytes); });
}

// The address of element 1 from null, which holds on every target.
Builder::Value Builder::sizeOf(Type type) {
  return state_->makeConstant([&](ir::Builder& b) {
    const std::array path{b.zero(ir::kPtr), b.constant(ir::kI32, 1)};
    return b.unary(Op::PtrToInt, ir::kI64, b.gep(ir::kPtr, state_->typeOf(type), path));
  });
}

Builder::Value Builder::aggregate(Type type, const std::vector<Value>& members) {
  const auto check = [&](const ir::Body& body, std::span<const ir::Value> given) {
    const ir::TypeTable& types = state_->module.types;
    const ir::Type whole = state_->typeOf(type);
    if (!whole.isVector() && !whole.isAggregate()) badInput(types.spell(whole), " has no members");
    if (const u64 count = whole.isVector() ? whole.lanes() : types[whole].count; count != given.size())
      badInput(types.spell(whole), " has ", count, " members, but ", given.size(), " are given");
    for (std::size_t i = 0; i < given.size(); ++i) {
      const ir::Type wanted = whole.isVector() ? whole.element() : types[whole].member(i);
      if (body.typeOf(given[i]) != wanted)
        badInput("member ", i, " is ", types.spell(wanted), ", not ", types.spell(body.typeOf(given[i])));
    }
    return whole;
  };
  if (std::ranges::all_of(members, [&](Value member) { return state_->isConstant(member); })) {
    return state_->makeConstant([&](ir::Builder& b) {
      std::vector<ir::Value> given(members.size());
      std::ranges::transform(members, given.begin(),
                             [&](Value it) { return state_->constantIn(b.body(), it); });
      return b.constantAggregate(check(b.body(), given), given);
    });
  }
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands(members);
    ir::Value whole = b.poison(check(b.body(), given));
    for (u32 i = 0; i < given.size(); ++i) {
      whole = type.lanes != 0 ? b.insertElement(whole, given[i], b.constant(ir::kI32, i))
                              : b.insertValue(whole, given[i], i);
    }
    return whole;
  });
}

Builder::Value Builder::member(Value aggregate, unsigned position) {
  return state_->make([&](ir::Builder& b) {
    const ir::Value whole = state_->operand(aggregate);
    return b.extractValue(memberType(state_->module.types, b.body().typeOf(whole), position), whole,
                          position);
  });
}

Builder::Value Builder::withMember(Value aggregate, unsigned position, Value member) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({aggregate, member});
    return b.insertValue(given[0], given[1], position);
  });
}

Builder::Value Builder::binary(Operation operation, Value left, Value right) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({left, right});
    const u8 number = State::numberOf(operation, Operation::FRem) + (operation >= Operation::FAdd ? 1 : 0);
    return b.binary(static_cast<Op>(static_cast<u8>(Op::Add) + number), given[0], given[1]);
  });
}

Builder::Value Builder::negate(Value value) {
  return state_->make([&](ir::Builder& b) {
    const ir::Value given = state_->operand(value);
    const ir::Type type = b.body().typeOf(given);
    return type.isFloat() ? b.unary(Op::FNeg, type, given) : b.binary(Op::Sub, b.zero(type), given);
  });
}

Builder::Value Builder::compare(Predicate predicate, Value left, Value right) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({left, right});
    const bool isFloat = predicate >= Predicate::FOeq;
    const u8 number = State::numberOf(predicate, Predicate::FUne);
    return b.append({.op = isFloat ? Op::FCmp : Op::ICmp,
                     .aux = static_cast<u8>(isFloat ? number - static_cast<u8>(Predicate::FOeq) + 1 : number),
                     .type = b.body().typeOf(given[0]).withElement(ir::kI1),
                     .args = {given[0], given[1]}});
  });
}

Builder::Value Builder::convert(Conversion conversion, Value value, Type to) {
  return state_->make([&](ir::Builder& b) {
    const u8 number = State::numberOf(conversion, Conversion::Bitcast);
    const Op op = conversion == Conversion::Bitcast ? Op::Bitcast
                                                    : static_cast<Op>(static_cast<u8>(Op::Trunc) + number);
    return b.unary(op, state_->typeOf(to), state_->operand(value));
  });
}

Builder::Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({condition, ifTrue, ifFalse});
    return b.select(given[0], given[1], given[2]);
  });
}

Builder::Value Builder::extract(Value vector, Value lane) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({vector, lane});
    return b.extractElement(given[0], given[1]);
  });
}

Builder::Value Builder::insert(Value vector, Value element, Value lane) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({vector, element, lane});
    return b.insertElement(given[0], given[1], given[2]);
  });
}

Builder::Value Builder::shuffle(Value first, Value second, const std::vector<int>& lanes) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({first, second});
    if (const ir::Type type = b.body().typeOf(given[0]); !type.isVector())
      badInput("shuffle needs vectors, not ", state_->module.types.spell(type));
    if (lanes.empty() || lanes.size() > ir::kMaxVectorLanes)
      badInput("a vector has 1 to ", ir::kMaxVectorLanes, " lanes");
    return b.shuffle(given[0], given[1], lanes);
  });
}

}  // namespace lockstep
