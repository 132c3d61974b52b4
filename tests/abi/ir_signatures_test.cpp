// Signatures that C cannot spell, with one half of the program compiled by llc and the other by Lockstep.
#include <random>

#include "jit/support/strings.h"
#include "tests/abi/levels.h"

namespace lockstep::test {
namespace {

struct Leaf {
  std::string of(std::string_view lane) const {
    return lanes == 0 ? cat(lane) : cat('<', lanes, " x ", lane, '>');
  }
  std::string type() const { return of(element); }
  bool isInteger() const { return element[0] == 'i'; }

  std::string element;
  unsigned lanes = 0;  ///< 0 for a scalar.
  std::string attribute;
};

struct Signature {
  std::string convention;
  std::vector<Leaf> params;
  std::vector<Leaf> results;  ///< Several are a struct.
};

/// One half of a program. It defines each function, and calls the other half's.
class Half {
 public:
  Half(std::string self, std::string peer, const std::string& attributes)
      : self_(std::move(self)), peer_(std::move(peer)) {
    text_ = cat("target triple = \"x86_64-linux-gnu\"\nattributes #0 = { nounwind ", attributes,
                " }\ndeclare void @expect(i32, i32)\n");
  }

  void add(const Signature& signature) {
    const unsigned number = count_++;
    const std::size_t resultCount = signature.results.size();
    std::string result;
    for (const Leaf& leaf : signature.results) append(result, result.empty() ? "" : ", ", leaf.type());
    if (resultCount > 1) result = cat('{', result, '}');
    const std::string start = cat(signature.convention, ' ', result, " @");
    const auto seedOf = [&](std::size_t position) { return 100 * number + position; };

    std::string params;
    for (std::size_t i = 0; i < signature.params.size(); ++i)
      append(params, i == 0 ? "" : ", ", signature.params[i].type(), ' ', signature.params[i].attribute,
             " %a", i);
    append(text_, "declare ", start, peer_, number, '(', params, ")\n");
    append(text_, "define ", start, self_, number, '(', params, ") #0 {\n");
    for (std::size_t i = 0; i < signature.params.size(); ++i)
      check(signature.params[i], cat("%a", i), seedOf(i));
    std::string whole = "poison";
    for (std::size_t i = 0; i < resultCount; ++i) {
      const std::string part = make(signature.results[i], cat("%r", i), seedOf(50 + i));
      whole = resultCount == 1 ? part
                               : let(cat("insertvalue ", result, ' ', whole, ", ",
                                         signature.results[i].type(), ' ', part, ", ", i));
    }
    append(text_, "ret ", result, ' ', whole, "\n}\n");

    append(text_, "define internal void @call", number, "() noinline #0 {\n");
    for (std::size_t i = 0; i < signature.params.size(); ++i)
      make(signature.params[i], cat("%a", i), seedOf(i));
    whole = let(cat("call ", start, peer_, number, '(', params, ')'));
    for (std::size_t i = 0; i < resultCount; ++i) {
      check(signature.results[i],
            resultCount == 1 ? whole : let(cat("extractvalue ", result, ' ', whole, ", ", i)),
            seedOf(50 + i));
    }
    append(text_, "ret void\n}\n");
    append(calls_, "call void @call", number, "()\n");
  }

  std::string text() const { return cat(text_, "define void @", self_, "() {\n", calls_, "ret void\n}\n"); }

 private:
  std::string let(const std::string& instruction) {
    append(text_, "%t", ++temporaries_, " = ", instruction, '\n');
    return cat("%t", temporaries_);
  }

  /// Defines `name` as the value that `seed` stands for.
  std::string make(const Leaf& leaf, const std::string& name, unsigned seed) {
    std::mt19937_64 random(seed);
    const bool isFloat = !leaf.isInteger() && leaf.element != "ptr";
    std::string lanes;
    for (unsigned i = 0; i < std::max(leaf.lanes, 1U); ++i) {
      const auto number = static_cast<i64>(random());
      append(lanes, i == 0 ? "" : ", ", "i200 ", isFloat ? number % 2000 : number);
    }
    const std::string source = leaf.lanes == 0 ? lanes : cat(leaf.of("i200"), " <", lanes, '>');
    const std::string words = let(cat("trunc ", source, " to ", leaf.of(isFloat ? "i32" : "i199")));
    append(text_, name, " = ",
           isFloat            ? "sitofp "
           : leaf.isInteger() ? "trunc "
                              : "inttoptr ",
           leaf.of(isFloat ? "i32" : "i199"), ' ', words, " to ", leaf.type(), '\n');
    return name;
  }

  void check(const Leaf& leaf, const std::string& value, unsigned seed) {
    const std::string expected = make(leaf, cat("%e", seed), seed);
    const bool isFloat = !leaf.isInteger() && leaf.element != "ptr";
    std::string holds = let(cat(isFloat ? "fcmp oeq " : "icmp eq ", leaf.type(), ' ', value, ", ", expected));
    if (leaf.lanes != 0) holds = let(cat("call i1 @llvm.vector.reduce.and(", leaf.of("i1"), ' ', holds, ')'));
    // The callee may count on the extension.
    if (leaf.attribute.ends_with("ext")) {
      const auto widened = [&](const std::string& narrow) {
        return let(cat(leaf.attribute[0], "ext ", leaf.type(), ' ', narrow, " to i64"));
      };
      const std::string wide = let(cat("mul i64 ", widened(value), ", 3"));
      append(text_, "call void @expect(i32 ",
             let(cat("zext i1 ",
                     let(cat("icmp eq i64 ", wide, ", ", let(cat("mul i64 ", widened(expected), ", 3")))),
                     " to i32")),
             ", i32 ", seed, ")\n");
    }
    const std::string word = let(cat("zext i1 ", holds, " to i32"));
    append(text_, "call void @expect(i32 ", word, ", i32 ", seed, ")\n");
  }

  std::string self_;
  std::string peer_;
  std::string text_;
  std::string calls_;
  unsigned count_ = 0;
  unsigned temporaries_ = 0;
};

std::vector<Signature> signatures(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  const Leaf word{"i64"};
  const Leaf real{"double"};
  std::vector<Signature> all;
  std::vector<Leaf> leaves;
  for (const char* element :
       {"i1", "i4", "i8", "i16", "i24", "i32", "i64", "ptr", "half", "float", "double"}) {
    for (const unsigned lanes : {1U, 2U, 3U, 4U, pick(std::array{5U, 6U, 7U}), 8U,
                                 pick(std::array{9U, 12U, 15U}), 16U, pick(std::array{17U, 32U, 32U, 64U})}) {
      const Leaf vector{element, lanes};
      all.push_back({"", {vector, word, real, vector}, {vector}});
      if (lanes <= 8) leaves.push_back(vector);
    }
  }
  for (const char* element : {"i128", "fp128", "x86_fp80"}) {
    for (const unsigned lanes : {1, 2}) all.push_back({"", {{element, lanes}, real}, {{element, lanes}}});
  }
  all.push_back({"", {{"i1", 64}, {"i1", 32}, {"i4", 64}}, {{"i1", 64}}});

  // Results that run out of registers, and arguments that do.
  const std::vector<Leaf> scalars = {{"i1"},    {"i8"}, word, {"half"},  {"float"},
                                     {"float"}, real,   real, {"fp128"}, {"x86_fp80"}};
  for (int i = 0; i < 60; ++i) {
    Signature signature{i % 3 == 0 ? "fastcc" : ""};
    const auto any = [&] { return random() % 3 == 0 ? pick(leaves) : pick(scalars); };
    for (unsigned count = 1 + random() % 5; count > 0; --count) signature.results.push_back(any());
    for (unsigned count = random() % 20; count > 0; --count) {
      const Leaf extended{pick(std::array{"i1", "i8", "i16", "i19", "i40"}), 0,
                          pick(std::array{"signext", "zeroext"})};
      signature.params.push_back(random() % 6 == 0   ? extended
                                 : random() % 9 == 0 ? Leaf{"i64", 0, "inreg"}
                                                     : any());
    }
    // Only last, since llc 19 leaves r9 unused once an i128 has gone to the stack, against the ABI.
    if (i % 2 == 0) signature.params.push_back({"i128"});
    // It also overwrites a coldcc result in any other register with what the caller had there.
    if (i % 6 == 1) signature = {"coldcc", signature.params, {word}};
    all.push_back(signature);
  }
  return all;
}

constexpr std::string_view kMain = R"(#include <stdio.h>
int intact, broken;
void left(void), right(void);
void expect(int holds, int seed) {
  ++*(holds ? &intact : &broken);
  if (!holds) printf("wrong: value %d of function %d\n", seed % 100, seed / 100);
}
int main(void) {
  left();
  right();
  printf("%d intact, %d broken\n", intact, broken);
})";

class IrSignatures : public AtLevel {};

TEST_P(IrSignatures, AgreeWithLlcInBothDirections) {
  SCOPED_TRACE(cat("seed ", seed()));
  const std::string attributes = cat(R"("target-cpu"=")", GetParam().processor, '"');
  const auto write = [&](const std::string& self, const std::string& peer) {
    Half half(self, peer, attributes);
    for (const Signature& signature : signatures(seed())) half.add(signature);
    return folder_.write(self + ".ll", half.text());
  };
  const std::string left = write("left", "right");
  const std::string right = folder_.path("right.o");
  outputOf({"llc-19", "-O1", "-relocation-model=pic", "-filetype=obj", write("right", "left"), "-o", right});
  const std::string ours = folder_.path("left.o");
  for (const std::string& target : GetParam().targets()) {
    outputOf({kLockstep, "compile", left, "-t", target, "-o", ours});
    EXPECT_THAT(linkAndRun({ours, right, folder_.write("main.c", kMain)}),
                testing::MatchesRegex("[1-9][0-9]+ intact, 0 broken\n"))
        << target;
  }
}

INSTANTIATE_TEST_SUITE_P(Abi, IrSignatures, testing::ValuesIn(levels()), testing::PrintToStringParamName());

}  // namespace
}  // namespace lockstep::test
