#include <algorithm>
#include <cctype>
#include <set>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/support/strings.h"
#include "tools/fuzz/draft.h"

namespace lockstep::fuzz {
namespace {

using ir::BlockId;
using ir::Function;
using ir::GlobalId;
using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

bool isNumber(Type type) { return type.isInt() || type.isFloat(); }

/// Takes the instruction out. What still uses it gets `substitute`, or zero.
void remove(Function& function, Value value, Value substitute = ir::kNoValue) {
  const Type type = function.typeOf(value);
  if (!type.isVoid())
    replaceUses(function, value, substitute != ir::kNoValue ? substitute : ir::Builder(function).zero(type));
  function[value] = {};
}

void endBlock(Function& function, BlockId block, const Inst& terminator,
              std::span<const BlockId> successors) {
  for (Inst& inst : function.insts) {
    if (inst.block == block && hasTrait(inst.op, ir::kTerminator)) inst = {};
  }
  ir::Builder builder(function);
  builder.setBlock(block);
  builder.terminate(terminator, successors);
}

void returnFrom(Function& function, BlockId block, Value result) {
  Inst ret{.op = Op::Ret};
  ir::Builder(function).setOperandList(ret, {&result, 1});
  endBlock(function, block, ret, {});
}

/// Makes the function return `value` as soon as it has it.
void returnEarly(Function& function, Value value) {
  const Inst chosen = function[value];
  function.resultType = chosen.type;
  function.resultAttributes = {};
  if (function.callConv == ir::CallConv::Kernel) function.callConv = ir::CallConv::C;
  for (u32 i = 1, end = function.insts.size(); i < end; ++i) {
    const Inst inst = function.insts[i];
    if (inst.op == Op::Ret) {
      returnFrom(function, inst.block, ir::Builder(function).zero(chosen.type));
    } else if (inst.block == chosen.block && i > index(value) && hasTrait(inst.op, ir::kEffect)) {
      remove(function, Value{i});
    }
  }
  returnFrom(function, chosen.block, value);
}

/// The new argument is the first value that the instruction had.
void makeParameter(Draft& draft, Value value, const Oracle& judge) {
  Function& function = draft.functionOf(draft.entry);
  const Type type = function.typeOf(value);
  if (draft.arguments) {
    Draft probe = draft;
    returnEarly(probe.functionOf(draft.entry), value);
    const std::optional<std::string> had = judge.resultOf(print(std::move(probe)).specimen);
    draft.arguments->push_back(had.value_or("0"));
  }
  std::string name;
  for (u32 i = 0; name.empty() || std::ranges::count(function.params, name, &ir::Parameter::name) != 0; ++i)
    name = cat('x', i);
  remove(function, value, addParameter(function, type, {}, std::move(name)));
}

void dropParameter(Draft& draft, GlobalId id, Value value) {
  Function& function = draft.functionOf(id);
  const auto param = std::ranges::find(function.params, value, &ir::Parameter::value);
  const std::ptrdiff_t position = param - function.params.begin();
  function.params.erase(param);
  remove(function, value);
  if (id == draft.entry && draft.arguments) draft.arguments->erase(draft.arguments->begin() + position);
  for (Function& caller : draft.module.functions) {
    for (Inst& call : caller.insts) {
      if (call.op != Op::Call || std::ssize(caller.arguments(call)) <= position) continue;
      std::vector operands(caller.operands(call).begin(), caller.operands(call).end());
      if (caller[operands[0]].op != Op::Global || caller[operands[0]].imm != id) continue;
      operands.erase(operands.begin() + 1 + position);
      ir::Builder(caller).setOperandList(call, operands);
      call.flags &= ~ir::kHasAttributes;
      --call.imm;
    }
  }
}

/// Keeps a cast valid after its types have changed.
void mendCast(Function& function, Value value) {
  Inst& cast = function[value];
  const Type from = function.typeOf(cast.args[0]);
  if (from == cast.type) return remove(function, value, cast.args[0]);
  if (cast.op <= Op::SExt && (cast.op == Op::Trunc) != (from.bits() > cast.type.bits()))
    cast = {.op = cast.op == Op::Trunc ? Op::ZExt : Op::Trunc,
            .type = cast.type,
            .args = cast.args,
            .block = cast.block};
}

/// Changes the types of all values. The arguments may no longer fit, and invented ones then take over.
void retype(Draft& draft, const std::function<Type(Type)>& change) {
  ir::TypeTable& types = draft.module.types;
  const auto changed = [&](Type type) {
    if (type.kind() != Type::Kind::Struct || types[type].count != 2)
      return isNumber(type) ? change(type) : type;
    std::vector<Type> pair = types[type].members;
    for (Type& member : pair) member = isNumber(member) ? change(member) : member;
    return types.structure(std::move(pair), types[type].packed);
  };
  for (Function& function : draft.module.functions) {
    function.resultType = changed(function.resultType);
    for (ir::Parameter& param : function.params) param.type = changed(param.type);
    for (Inst& inst : function.insts) {
      const Type type = changed(inst.type);
      if (type == inst.type) continue;
      if (inst.op == Op::Shuffle && type.lanes() != inst.type.lanes()) {
        const std::span mask(function.laneLists.data() + inst.imm, type.lanes());
        for (i32& lane : mask) lane %= static_cast<i32>(2 * type.lanes());
      } else if (inst.op == Op::Aggregate && type.lanes() != inst.type.lanes()) {
        inst = Inst(function[function.operands(inst)[0]]);
      }
      if (inst.op == Op::Const || inst.op == Op::WideConst) {
        inst.setConstant(
            signExtend(inst.op == Op::Const ? inst.constant() : function.words(inst)[0], type.bits()));
        inst.op = Op::Const;
      }
      inst.type = type;
    }
    for (u32 i = 1; i < function.insts.size(); ++i) {
      if (function.insts[i].op >= Op::Trunc && function.insts[i].op <= Op::Bitcast)
        mendCast(function, Value{i});
    }
  }
}

class Proposals {
 public:
  Proposals(const Draft& draft, const Oracle& judge) : draft_(draft), judge_(judge) {}

  std::vector<Edit> run() {
    for (const Function& function : draft_.module.functions) {
      if (!function.hasBody()) continue;
      forFunction(function);
      for (const Value value : function.order) forInstruction(function, value);
    }
    forTypes();
    return std::move(edits_);
  }

 private:
  /// The edit happens only while the instruction is there.
  void add(const Function& function, Value value, std::function<void(Draft&, Function&)> edit) {
    edits_.emplace_back([id = function.global, value, edit = std::move(edit)](Draft& draft) {
      if (draft.functionOf(id)[value].block != kNone) edit(draft, draft.functionOf(id));
    });
  }

  void forFunction(const Function& function) {
    const GlobalId id = function.global;
    edits_.emplace_back([id](Draft& draft) {
      if (std::exchange(draft.entry, id) != id) draft.arguments.reset();
      draft.module.globals[id].linkage = ir::Linkage::External;
      Function& plain = draft.functionOf(id);
      plain.resultAttributes = {};
      for (ir::Parameter& param : plain.params) param.attributes = {};
    });
    for (const ir::AttributeSet::Entry& entry : function.attrs.entries()) {
      if (!isHint(entry.attribute)) continue;
      edits_.emplace_back([id, hint = entry.attribute](Draft& draft) {
        draft.functionOf(id).attrs.remove(hint);
        if (hint == ir::Attr::OptNone) draft.functionOf(id).attrs.remove(ir::Attr::NoInline);
      });
    }
    // Remove long runs of instructions first, so that a long function shrinks fast.
    for (std::size_t length = function.order.size() / 2; length >= 8; length /= 2) {
      for (std::size_t start = 0; start + length <= function.order.size(); start += length) {
        edits_.emplace_back([id, run = std::vector(&function.order[start],
                                                   function.order.data() + start + length)](Draft& draft) {
          Function& edited = draft.functionOf(id);
          for (const Value value : run) {
            if (!hasTrait(edited[value].op, ir::kTerminator | ir::kPinned)) remove(edited, value);
          }
        });
      }
    }
  }

  void forInstruction(const Function& function, Value value) {
    const Inst& inst = function[value];
    const GlobalId id = function.global;
    if (isNumber(inst.type)) types_.insert(inst.type);
    if (inst.op == Op::Param)
      return add(function, value, [=](Draft& draft, Function&) { dropParameter(draft, id, value); });
    if (hasTrait(inst.op, ir::kTerminator)) return forTerminator(function, value);

    add(function, value, [=](Draft&, Function& edited) { remove(edited, value); });
    if (id == draft_.entry && isNumber(inst.type)) {
      add(function, value, [=](Draft&, Function& edited) { returnEarly(edited, value); });
      add(function, value, [=, &judge = judge_](Draft& draft, Function&) {
        if (draft.entry == id) makeParameter(draft, value, judge);
      });
    }
    if (inst.flags != 0 && inst.op < Op::Call)
      add(function, value, [=](Draft&, Function& edited) { edited[value].flags = 0; });
    const std::span<const Value> operands = function.operands(inst);
    for (std::size_t i = 0; i < operands.size(); ++i) forOperand(function, value, i);
    if (inst.type.isVoid() || id == draft_.entry) return;
    for (const ir::Parameter& param : function.params) {
      if (param.type != inst.type) continue;
      add(function, value,
          [value, given = param.value](Draft&, Function& edited) { remove(edited, value, given); });
    }
  }

  void forOperand(const Function& function, Value value, std::size_t position) {
    const Inst& operand = function[function.operands(function[value])[position]];
    const auto change = [&](std::function<void(Function&, Value)> edit) {
      add(function, value, [=, edit = std::move(edit)](Draft&, Function& edited) {
        const std::span<const Value> now = edited.operands(edited[value]);
        if (position < now.size()) edit(edited, now[position]);
      });
    };
    if (operand.type == function.typeOf(value))
      change([=](Function& edited, Value given) { remove(edited, value, given); });
    if (operand.block != kNone || !operand.type.isInt()) return;
    if (operand.op == Op::Const && (operand.constant() == 0 || operand.constant() == 1)) return;
    for (const i64 number : {0, 1}) {
      change([=](Function& edited, Value given) {
        const Value simple = ir::Builder(edited).constant(edited.typeOf(given), number);
        edited.operands(edited[value])[position] = simple;
      });
    }
  }

  void forTerminator(const Function& function, Value value) {
    const BlockId block = function[value].block;
    const std::set targets(function.successors(block).begin(), function.successors(block).end());
    if (function[value].op == Op::Br) return;
    for (const BlockId target : targets)
      add(function, value,
          [=](Draft&, Function& edited) { endBlock(edited, block, {.op = Op::Br}, {&target, 1}); });
  }

  void forTypes() {
    std::set<unsigned> widths;
    std::set<unsigned> lengths;
    for (const Type type : types_) {
      if (type.isInt() && type.bits() != 1 && type.bits() != 32) widths.insert(type.bits());
      if (type.isVector()) lengths.insert(type.lanes());
    }
    const auto add = [&](std::function<Type(Type)> change) {
      edits_.emplace_back([change = std::move(change)](Draft& draft) { retype(draft, change); });
    };
    for (const unsigned from : widths) {
      for (const unsigned to : {32, 64, 8, 128})
        add([=](Type type) { return type.isInt() && type.bits() == from ? type.withIntBits(to) : type; });
    }
    for (const unsigned from : lengths) {
      for (const unsigned to : {0U, std::min(2U, from), from / 2})
        add([=](Type type) { return type.isVector() && type.lanes() == from ? type.withLanes(to) : type; });
    }
  }

  const Draft& draft_;
  const Oracle& judge_;
  std::set<Type> types_;
  std::vector<Edit> edits_;
};

/// Puts `change(number)` for the numbers from `first` to before `end`, leaving lengths and offsets alone.
/// Gives how many numbers there are.
std::size_t changeNumbers(std::string& text, std::size_t first, std::size_t end,
                          std::string (*change)(const std::string&)) {
  constexpr std::string_view kSeparators = "<>[]{}, ";
  std::string result;
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t stop = std::clamp(text.find_first_of(kSeparators, at), at + 1, text.size());
    const bool isSeparator = kSeparators.find(text[at]) != std::string_view::npos;
    const std::string word = text.substr(at, isSeparator ? 1 : stop - at);
    const bool isValue = (word[0] == '-' || std::isdigit(static_cast<unsigned char>(word[0])) != 0) &&
                         !result.ends_with("; ") && !result.ends_with(']');
    result +=
        isValue && count >= first && count < end ? change(word) + (word.ends_with(';') ? ";" : "") : word;
    count += isValue ? 1 : 0;
    at += word.size();
  }
  text = std::move(result);
  return count;
}

}  // namespace

std::vector<Edit> codeEdits(const Draft& draft, const Oracle& judge) { return Proposals(draft, judge).run(); }

std::vector<Edit> inputEdits(const Arguments& arguments) {
  constexpr std::size_t kMostPieces = 8;
  using Text = const std::string&;
  constexpr std::array<std::string (*)(Text), 4> kChanges = {
      [](Text) { return std::string("0"); }, [](Text) { return std::string("1"); },
      [](Text) { return std::string("-1"); },
      [](Text number) { return number.substr(0, (number.size() + 1) / 2); }};
  std::vector<Edit> edits;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto add = [&](std::function<void(std::string&)> change) {
      edits.emplace_back([i, change = std::move(change)](Draft& draft) {
        if (draft.arguments) change((*draft.arguments)[i]);
      });
    };
    std::string text = arguments[i];
    const std::size_t count = changeNumbers(text, 0, 0, kChanges[0]);
    for (std::size_t length = count; length != 0 && length * kMostPieces >= count;
         length = length == 1 ? 0 : (length + 1) / 2) {
      for (std::size_t first = 0; first < count; first += length) {
        for (const auto change : std::span(kChanges).first(length == 1 ? kChanges.size() : 1))
          add([=](std::string& argument) { changeNumbers(argument, first, first + length, change); });
      }
    }
    add([](std::string& buffer) {
      const std::size_t middle = buffer.find(',', buffer.size() / 2);
      if (buffer.ends_with(']') && middle != std::string::npos) buffer = cat(buffer.substr(0, middle), ']');
    });
  }
  return edits;
}

}  // namespace lockstep::fuzz
