// The manual against the product: its commands, its links and its flags.
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::vector<std::string> pages() {
  std::vector<std::string> found{"README.md", "CHANGELOG.md"};
  for (const fs::directory_entry& page : fs::recursive_directory_iterator(LOCKSTEP_SOURCE_DIR "/docs")) {
    if (page.is_regular_file()) found.push_back(page.path().lexically_relative(LOCKSTEP_SOURCE_DIR));
  }
  std::ranges::sort(found);
  return found;
}

struct Example {
  std::string command;
  std::string input;  ///< What is typed at the debugger's prompt.
  std::string output;
};

/// In a `console` block, a command follows `$ `, and then comes what it prints.
std::vector<Example> examplesIn(const std::string& page) {
  std::vector<Example> examples;
  std::istringstream lines(page);
  bool inBlock = false;
  bool continues = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inBlock = line == "```console";
    } else if (inBlock && (continues || line.starts_with("$ "))) {
      (continues ? examples.back() : examples.emplace_back()).command +=
          line.substr(continues ? 0 : 2) + '\n';
      continues = line.ends_with('\\');
    } else if (inBlock) {
      examples.back().output += line + '\n';
      if (line.starts_with("(lockstep) ")) examples.back().input += line.substr(line.find(' ')) + '\n';
    }
  }
  return examples;
}

/// `...` in the pattern stands for any text. A line of it alone may stand for no line.
bool matches(std::string_view text, std::string_view pattern) {
  const std::size_t gap = pattern.find("...");
  if (gap == std::string_view::npos) return text == pattern;
  if (!text.starts_with(pattern.substr(0, gap))) return false;
  const bool isLine = (gap == 0 || pattern[gap - 1] == '\n') && pattern[gap + 3] == '\n';
  for (std::size_t rest = gap; rest <= text.size(); ++rest) {
    if (matches(text.substr(rest), pattern.substr(gap + (isLine ? 4 : 3)))) return true;
  }
  return false;
}

class Page : public testing::TestWithParam<std::string> {
 protected:
  const fs::path path_ = fs::path(LOCKSTEP_SOURCE_DIR) / GetParam();
  const std::string text_ = readFile(path_);
};

TEST_P(Page, CommandsPrintWhatItShows) {
  const TempDir folder;
  fs::create_directory_symlink(LOCKSTEP_SOURCE_DIR "/examples", folder.path("examples"));
  for (const Example& example : examplesIn(text_)) {
    const ProgramResult result =
        runProgram({"bash", "-c", "cd \"$0\"; PATH=$1:$PATH; exec 2>&1; " + example.command, folder.path(""),
                    LOCKSTEP_BINARY_DIR},
                   example.input);
    EXPECT_TRUE(matches(result.out, example.output)) << example.command << result.out;
  }
}

std::set<std::string> anchorsOf(const fs::path& page) {
  std::set<std::string> anchors;
  std::istringstream lines(readFile(page));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(c) != 0 || c == ' ' || c == '-') anchor += c == ' ' ? '-' : std::tolower(c);
    }
    anchors.insert(anchor);
  }
  return anchors;
}

TEST_P(Page, LinksLeadSomewhere) {
  for (std::size_t at = text_.find("]("); at != std::string::npos; at = text_.find("](", at + 1)) {
    const std::string link = text_.substr(at + 2, text_.find(')', at) - at - 2);
    const std::size_t mark = link.find('#');
    const fs::path file = mark == 0 ? path_ : path_.parent_path() / link.substr(0, mark);
    EXPECT_TRUE(fs::exists(file)) << link;
    EXPECT_TRUE(mark == std::string::npos || anchorsOf(file).contains(link.substr(mark + 1))) << link;
  }
}

INSTANTIATE_TEST_SUITE_P(Manual, Page, testing::ValuesIn(pages()));

TEST(ManPage, FormatsCleanlyAndHasEachFlag) {
  const ProgramResult formatted = runProgram({"groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"},
                                             outputOf({kLockstep, "manual"}));
  EXPECT_EQ(formatted.err, "");
  EXPECT_THAT(formatted.out, AllOf(HasSubstr("lockstep reduce"), HasSubstr("--engine unicorn|qemu"),
                                   HasSubstr("--schedule-seed VALUE"), HasSubstr("mips+dspr2")));
}

TEST(Completion, OffersCommandsFlagsAndTargets) {
  const auto offers = [](const std::string& words) {
    return runProgram({"bash"},
                      outputOf({kLockstep, "completion", "bash"}) + "COMP_WORDS=(lockstep " + words +
                          R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lockstep; echo "${COMPREPLY[@]}")")
        .out;
  };
  EXPECT_EQ(offers("re"), "reduce report\n");
  EXPECT_EQ(offers("diff a.ll --ll"), "--llc --llc-args --llc-timeout\n");
  EXPECT_EQ(offers("run -t t"), "tahiti tonga\n");
  EXPECT_EQ(offers("diff -t sparc,g"), "sparc,gpu\n");
  EXPECT_EQ(offers("run --engine ''"), "unicorn qemu\n");
  EXPECT_EQ(offers("run a"), "\n");
}

}  // namespace
}  // namespace lockstep::test
