// The properties that libFuzzer explores, on inputs that are the same in every run.
#include <gmock/gmock.h>

#include <random>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "sim/machine.h"
#include "tests/parsers/parsers.h"
#include "tools/fuzz/generator.h"

namespace lockstep::test {
namespace {

using Random = std::mt19937_64;

const Parser& parserNamed(std::string_view name) {
  return *std::ranges::find(parsers(), name, &Parser::name);
}

std::string damaged(std::string bytes, const std::string& other, Random& random) {
  for (u64 edits = 1 + random() % 3; edits != 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const std::size_t length = 1 + random() % 8;
    switch (random() % 8) {
      case 0: bytes.resize(at); break;
      case 1: bytes.erase(at, length); break;
      case 2: bytes.insert(at, other, random() % other.size(), length); break;
      case 3: bytes.replace(at, length, other, random() % other.size(), length); break;
      case 4: bytes[at] = static_cast<char>(random()); break;
      default: bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
    }
  }
  return bytes;
}

class Parsers : public testing::TestWithParam<const char*> {};

TEST_P(Parsers, AcceptTheirSeedsAndSurviveDamagedCopies) {
  const Parser& parser = parserNamed(GetParam());
  const std::vector<std::string> seeds = parser.seeds();
  for (std::size_t i = 0; i < seeds.size(); ++i) EXPECT_TRUE(parser.check(seeds[i])) << "seed " << i;

  constexpr unsigned kCopies = 4000;
  std::seed_seq seed{1};
  Random random(seed);
  unsigned accepted = 0;
  for (unsigned i = 0; i < kCopies; ++i) {
    const std::string bytes = damaged(seeds[i % seeds.size()], seeds[random() % seeds.size()], random);
    SCOPED_TRACE(i);
    accepted += parser.check(bytes) ? 1 : 0;
  }
  EXPECT_GT(accepted, kCopies / 100);
  EXPECT_LT(accepted, kCopies);
}

INSTANTIATE_TEST_SUITE_P(All, Parsers,
                         testing::Values("ir", "bitcode", "values", "objects", "numpy", "instructions",
                                         "assembly"),
                         [](const auto& info) { return info.param; });

TEST(Properties, PrintThenReadIsTheIdentity) {
  for (u64 seed = 100; seed < 600; ++seed) {
    const auto dialect = static_cast<fuzz::Dialect>(seed % (static_cast<u8>(fuzz::Dialect::R600) + 1));
    EXPECT_TRUE(parserNamed("ir").check(fuzz::generate("f", seed, dialect))) << seed;
  }
}

TEST(Properties, DecodeThenEncodeIsTheIdentity) {
  std::seed_seq seed{2};
  Random random(seed);
  for (std::size_t gpu = 0; gpu < std::size(kGpus); ++gpu) {
    // Sparse words get past the fields that must be zero.
    std::string code(1, static_cast<char>(gpu));
    for (unsigned i = 0; i < 800'000; ++i)
      code += static_cast<char>(i % 4 == 3 || random() % 2 == 0 ? random() : 0);
    EXPECT_TRUE(parserNamed("instructions").check(code)) << kGpus[gpu];
  }
}

TEST(Properties, RandomWordsNeverHarmASparcOrMipsMachine) {
  constexpr std::string_view kAnswer = "define void @f(ptr %p) { store i8 42, ptr %p  ret void }";
  std::seed_seq seed{3};
  Random random(seed);
  for (const char* name : {"sparc", "sparc+vis3", "sparcv9+vis3", "mipsel+dspr2", "mips+dspr2"}) {
    const targets::TargetSpec& target = *targets::find(name);
    const std::unique_ptr<sim::Machine> machine = *sim::openMachine(target);
    const isel::Image good = compiled(kAnswer, target);
    const u32 entry = std::ranges::find(good.symbols, "f", &isel::Symbol::name) - good.symbols.begin();
    const auto answer = [&](const isel::Image& image, std::chrono::milliseconds limit) {
      EXPECT_FALSE(machine->load(image));
      const u64 address = *machine->allocate(1, 8, 0);
      std::array<u8, 1> result{};
      if (machine->call(entry, address, 1, limit).kind == sim::Outcome::Kind::Returned)
        machine->read(address, result, 0);
      return result[0];
    };
    for (unsigned round = 0; round < 400; ++round) {
      isel::Image image = good;
      isel::Section& text = image[isel::SectionId::Text];
      std::string words;
      for (unsigned i = 0; i <= round % 4; ++i) {
        const auto word = static_cast<u32>(random());
        storeNumber(&*text.bytes.insert(text.bytes.begin(), 4, 0), word, 4, target.dataLayout().bigEndian());
        append(words, ' ', Hex{word});
      }
      text.size = text.bytes.size();
      answer(image, std::chrono::milliseconds(1));
      ASSERT_EQ(answer(good, std::chrono::seconds(20)), 42) << name << " after, last first," << words;
    }
  }
}

}  // namespace
}  // namespace lockstep::test
