// Every DSP intrinsic, with DSPControl before and after: the portable code, the instruction and the
// reference.

#include <random>

#include "jit/ir/intrinsics.h"
#include "sim/compare/check.h"
#include "tests/risc/common.h"

namespace lockstep::test {
namespace {

constexpr std::size_t kInputs = 10'000;

/// The operands are replaced by the result, and the control by its new value. Both machines are
/// little-endian.
struct Record {
  bool operator==(const Record&) const = default;

  u64 sum;
  u32 a, b, control, immediate;
};

std::vector<ir::IntrinsicInfo> dspIntrinsics() {
  std::vector<ir::IntrinsicInfo> found;
  for (unsigned i = 0; i < ir::intrinsicCount(); ++i) {
    const ir::IntrinsicInfo& intrinsic = info(static_cast<ir::Intrinsic>(i));
    if ((intrinsic.traits & ir::kDsp) != 0) found.push_back(intrinsic);
  }
  return found;
}

std::string typeOf(char letter) {
  return letter == 'q'   ? "<4 x i8>"
         : letter == 'h' ? "<2 x i16>"
         : letter == 'd' ? "i64"
         : letter == 'v' ? "void"
         : letter == 'p' ? "ptr"
                         : "i32";
}

/// A block that applies the intrinsic and returns. `last` replaces the last operand, if it is given.
std::string applying(const ir::IntrinsicInfo& intrinsic, const std::string& label, const std::string& last) {
  std::string arguments;
  char word = 'a';
  for (std::size_t i = 2; i < intrinsic.signature.size(); ++i) {
    const char letter = intrinsic.signature[i];
    const std::string operand = letter == 'd'                   ? "%sum"
                                : letter == 'p'                 ? "@bytes"
                                : intrinsic.signature[2] == 'p' ? "%offset"
                                                                : cat('%', word++, '.', letter);
    append(arguments, i == 2 ? "" : ", ", typeOf(letter), ' ',
           i + 1 == intrinsic.signature.size() && !last.empty() ? last : operand);
  }
  const char result = intrinsic.signature[0];
  const std::string name = cat('%', label, '.');
  std::string text = cat(label, ":\n", result == 'v' ? "" : name + "r = ", "call ", typeOf(result), " @llvm.",
                         intrinsic.spelling, '(', arguments, ")\n");
  if (result == 'v') return text + "ret i64 0\n";
  if (result == 'd') return cat(text, "ret i64 ", name, "r\n");
  return cat(text, name, "w = bitcast ", typeOf(result), ' ', name, "r to i32\n", name, "d = zext i32 ", name,
             "w to i64\nret i64 ", name, "d\n");
}

/// `@NAME` takes a record's fields, and gives the result and the control.
std::string functionFor(const ir::IntrinsicInfo& intrinsic) {
  const std::string_view name = intrinsic.spelling;
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const bool needsImmediate = intrinsic.signature.ends_with("www") || name.ends_with("dsp");
  const unsigned immediates = name.ends_with("dsp") || has("shilo")                        ? 64
                              : needsImmediate || has(".sh") || has(".ext") || has("repl") ? 32
                                                                                           : 0;
  std::string parameters;
  for (const char letter : intrinsic.signature.substr(2))
    append(parameters, parameters.empty() ? "" : ", ", typeOf(letter));
  std::string text = name.ends_with("dsp") ? ""
                                           : cat("declare ", typeOf(intrinsic.signature[0]), " @llvm.", name,
                                                 '(', parameters, ")\n");
  append(text, "define internal i64 @apply.", name,
         "(i64 %sum, i32 %a.w, i32 %b.w, i32 %immediate) {\n%offset = and i32 %a.w, 4\n");
  for (const char* word : {"%a.", "%b."}) {
    for (const char letter : {'q', 'h'})
      append(text, word, letter, " = bitcast i32 ", word, "w to ", typeOf(letter), '\n');
  }
  append(text, "%choice = and i32 %immediate, ",
         immediates == 0 ? 0 : (needsImmediate ? 1 : 2) * immediates - 1,
         "\nswitch i32 %choice, label %other [");
  for (unsigned i = 0; i < immediates; ++i) append(text, " i32 ", i, ", label %by", i);
  text += " ]\n" + applying(intrinsic, "other", needsImmediate ? "0" : "");
  for (unsigned i = 0; i < immediates; ++i) text += applying(intrinsic, cat("by", i), cat(i));
  return cat(text, "}\ndefine { i64, i32 } @", name,
             R"((i64 %sum, i32 %a, i32 %b, i32 %control, i32 %immediate) {
  call void @llvm.mips.wrdsp(i32 %control, i32 63)
  %result = call i64 @apply.)",
             name, R"((i64 %sum, i32 %a, i32 %b, i32 %immediate)
  %after = call i32 @llvm.mips.rddsp(i32 63)
  %half = insertvalue { i64, i32 } poison, i64 %result, 0
  %both = insertvalue { i64, i32 } %half, i32 %after, 1
  ret { i64, i32 } %both
}
)");
}

std::string everyFunction() {
  std::string text = R"(@bytes = constant [8 x i8] c"\81\92\A3\04\15\26\B7\C8", align 4
declare void @llvm.mips.wrdsp(i32, i32)
declare i32 @llvm.mips.rddsp(i32)
)";
  for (const ir::IntrinsicInfo& intrinsic : dspIntrinsics()) text += functionFor(intrinsic);
  return text;
}

std::string loopOver(std::string_view name) {
  return cat("define void @all.", name, R"((ptr %records) {
  br label %next
next:
  %i = phi i32 [ 0, %0 ], [ %further, %next ]
  %place = getelementptr { i64, [4 x i32] }, ptr %records, i32 %i
  %record = load { i64, [4 x i32] }, ptr %place
  %sum = extractvalue { i64, [4 x i32] } %record, 0
  %a = extractvalue { i64, [4 x i32] } %record, 1, 0
  %b = extractvalue { i64, [4 x i32] } %record, 1, 1
  %control = extractvalue { i64, [4 x i32] } %record, 1, 2
  %immediate = extractvalue { i64, [4 x i32] } %record, 1, 3
  %both = call { i64, i32 } @)",
             name, R"((i64 %sum, i32 %a, i32 %b, i32 %control, i32 %immediate)
  store { i64, i32 } %both, ptr %place
  %further = add i32 %i, 1
  %more = icmp ult i32 %further, )",
             kInputs, "\n  br i1 %more, label %next, label %end\nend:\n  ret void\n}\n");
}

/// Half of the lanes, of whatever width, lie at a boundary.
std::vector<Record> someRecords() {
  std::mt19937_64 random(1);
  const auto number = [&](unsigned bits) {
    const unsigned lane = std::min(8U << random() % 4, bits);
    u64 value = 0;
    for (unsigned at = 0; at < bits; at += lane) {
      const u64 top = u64{1} << (lane - 1);
      const u64 near[] = {0, 1, top - 1, top, top, top + 1, ~u64{0}, u64{1} << random() % lane};
      value |= ((random() % 3 != 0 ? near[random() % std::size(near)] : random()) & lowMask(lane)) << at;
    }
    return value;
  };
  std::vector<Record> records(kInputs);
  for (Record& record : records) {
    // The overflow flags stay set, so they mostly start clear.
    const u32 control = random() & (random() % 4 != 0 ? ~0xff0000U : ~0U);
    const u64 sum = random() % 4 == 0 ? signExtend(number(32), 32) : number(64);
    record = {sum, static_cast<u32>(number(32)), static_cast<u32>(number(32)), control,
              static_cast<u32>(random())};
  }
  return records;
}

class Runner {
 public:
  Runner(const std::string& text, const char* target, bool underQemu)
      : image_(isel::compile(readText(text), **targets::createBackend(*targets::find(target)))),
        machine_(*(underQemu ? sim::openMachineWithQemu : sim::openMachine)(*targets::find(target))) {
    if (const std::optional<Error> error = machine_->load(image_)) throw std::runtime_error(error->cause);
    buffer_ = *machine_->allocate(kInputs * sizeof(Record), 8, 0);
  }

  std::vector<Record> run(std::string_view name, std::vector<Record> records) const {
    const std::span bytes(reinterpret_cast<u8*>(records.data()), records.size() * sizeof(Record));
    machine_->write(buffer_, bytes, 0);
    const u32 symbol =
        std::ranges::find(image_.symbols, cat("all.", name), &isel::Symbol::name) - image_.symbols.begin();
    EXPECT_EQ(machine_->call(symbol, buffer_, 1, std::chrono::minutes(1)).detail, "");
    machine_->read(buffer_, bytes, 0);
    return records;
  }

 private:
  isel::Image image_;
  std::unique_ptr<sim::Machine> machine_;
  u64 buffer_ = 0;
};

TEST(Dsp, PortableCodeAgreesWithTheInstructions) {
  std::string text = everyFunction();
  for (const ir::IntrinsicInfo& intrinsic : dspIntrinsics()) text += loopOver(intrinsic.spelling);
  const std::vector<Record> inputs = someRecords();
  const Runner native(text, "x86-64+sse4.1", false);
  const Runner emulated[] = {
      {text, "mipsel+dspr2", false}, {text, "mipsel+dspr2", true}, {text, "mipsel+dsp", true}};
  for (const ir::IntrinsicInfo& intrinsic : dspIntrinsics()) {
    const std::vector<Record> portable = native.run(intrinsic.spelling, inputs);
    for (const Runner& runner : emulated) {
      const std::vector<Record> real = runner.run(intrinsic.spelling, inputs);
      const std::size_t at = std::ranges::mismatch(portable, real).in1 - portable.begin();
      if (at == kInputs) continue;
      const Record& input = inputs[at];
      ADD_FAILURE() << intrinsic.spelling << " on machine " << &runner - emulated << std::hex << ": "
                    << input.sum << ' ' << input.a << ' ' << input.b << ' ' << input.control << ' '
                    << input.immediate << " gives " << real[at].sum << ' ' << real[at].a << ", not "
                    << portable[at].sum << ' ' << portable[at].a;
    }
  }
}

TEST(Dsp, InstructionsAgreeWithTheReference) {
  const std::string text = everyFunction();
  const compare::Source source{text, readText(text)};
  const compare::Report report =
      compare::check({&source, 1}, {.inputs = compare::CheckOptions::Inputs::Invented,
                                    .targets = {targets::find("mips+dspr2")},
                                    .inputCount = 100});
  EXPECT_GE(report.verdicts.size(), dspIntrinsics().size());
  for (const compare::Verdict& verdict : report.verdicts) {
    // With DSPControl clear, its field is empty.
    if (source.module.globals[verdict.function].name == "apply.mips.insv") continue;
    EXPECT_EQ(spelling(verdict.kind), "ok")
        << source.module.globals[verdict.function].name << ": " << verdict.detail << ' ' << verdict.actual;
  }
}

std::string assemblyOf(const std::string& text) {
  return compileText(text, *targets::find("mipsel+dspr2")).assembly;
}

TEST(Dsp, IsSelectedFromPlainIr) {
  const std::string assembly = assemblyOf(readFile(LOCKSTEP_SOURCE_DIR "/tests/risc/language.ll"));
  for (const char* mnemonic :
       {"addu.qb", "addu_s.qb", "subu.qb", "shra.qb", "cmpu.lt.qb", "pick.qb", "replv.ph", "mul.ph",
        "subq_s.ph", "cmp.eq.ph", "pick.ph", "addq_s.w", "msub", "lwx"}) {
    EXPECT_THAT(assembly, testing::HasSubstr(cat('\t', mnemonic, ' ')));
  }
}

TEST(Dsp, LeavesAloneTheFlagsThatAModuleReads) {
  const std::string text = R"(
declare i64 @llvm.mips.dpaq.s.w.ph(i64, <2 x i16>, <2 x i16>)
declare i32 @llvm.mips.extr.w(i64, i32)
define i32 @f(<2 x i16> %a, <2 x i16> %b) {
  %c = add <2 x i16> %a, %b
  %first = call i64 @llvm.mips.dpaq.s.w.ph(i64 0, <2 x i16> %a, <2 x i16> %b)
  %second = call i64 @llvm.mips.dpaq.s.w.ph(i64 1, <2 x i16> %a, <2 x i16> %c)
  %x = call i32 @llvm.mips.extr.w(i64 %first, i32 1)
  %y = call i32 @llvm.mips.extr.w(i64 %second, i32 1)
  %r = add i32 %x, %y
  ret i32 %r
}
)";
  const std::string reader =
      "declare i32 @llvm.mips.rddsp(i32)\ndefine i32 @g() {\n%r = call i32 @llvm.mips.rddsp(i32 8)\nret i32 "
      "%r\n}";
  for (const char* freedom : {"addq.ph", "dpaq_s.w.ph $ac1"}) {
    EXPECT_THAT(assemblyOf(text), testing::HasSubstr(freedom));
    EXPECT_THAT(assemblyOf(text + reader), testing::Not(testing::HasSubstr(freedom)));
  }
}

}  // namespace
}  // namespace lockstep::test
