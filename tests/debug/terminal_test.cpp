#include <gmock/gmock.h>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::debug {
namespace {

using testing::HasSubstr;

/// `lockstep debug` on a pseudo-terminal of its own.
class Terminal {
 public:
  Terminal(const test::TempDir& home, std::vector<std::string> words) {
    words.insert(words.begin(), {"env", "TERM=xterm", "XDG_STATE_HOME=" + home.path(""), "EDITRC=/dev/null",
                                 test::kLockstep, "debug"});
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
    const winsize size{24, 100, 0, 0};
    child_ = forkpty(&master_, nullptr, nullptr, &size);
    if (child_ != 0) return;
    execvp(argv[0], argv.data());
    _exit(127);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    if (child_ > 0 && kill(child_, SIGKILL) == 0) waitpid(child_, nullptr, 0);
    close(master_);
  }

  /// What appears up to and with `text`.
  std::string await(const std::string& text) {
    while (seen_.find(text) == std::string::npos) {
      if (!readMore()) throw std::runtime_error("waited in vain for '" + text + "' in: " + seen_);
    }
    const std::size_t end = seen_.find(text) + text.size();
    std::string taken = seen_.substr(0, end);
    seen_.erase(0, end);
    return taken;
  }

  void press(std::string_view keys) const {
    ASSERT_EQ(write(master_, keys.data(), keys.size()), keys.size());
  }

  /// Keys that arrive before the editor has the terminal would be edited by the kernel.
  std::string prompt() {
    std::string text = await("(lockstep) ");
    termios mode{};
    for (int tries = 0; tries < 5000 && tcgetattr(master_, &mode) == 0 && (mode.c_lflag & ICANON) != 0;
         ++tries)
      usleep(2000);
    return text;
  }

  /// The answer to a line.
  std::string type(const std::string& keys) {
    press(keys + '\r');
    await("\n");
    return prompt();
  }

  int exitStatus() {
    while (readMore()) {
    }
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

 private:
  bool readMore() {
    pollfd waiting{master_, POLLIN, 0};
    std::array<char, 4096> chunk{};
    const ssize_t count = poll(&waiting, 1, 60'000) == 1 ? read(master_, chunk.data(), chunk.size()) : 0;
    if (count > 0)
      std::ranges::remove_copy(chunk.data(), chunk.data() + count, std::back_inserter(seen_), '\r');
    return count > 0;
  }

  int master_ = -1;
  pid_t child_ = 0;
  std::string seen_;
};

TEST(Terminal, EditsRepeatsAndRemembersCommands) {
  const test::TempDir home;
  const std::string file = LOCKSTEP_SOURCE_DIR "/examples/debugging/pairs.cl";
  const std::vector<std::string> words{file,      "-f",  "pairs",       "--global",   "128",
                                       "--local", "128", "i32[5; 128]", "i32[0; 128]"};
  {
    Terminal terminal(home, words);
    EXPECT_THAT(terminal.prompt(), HasSubstr("pairs on tonga: 1 group of 2 waves"));
    EXPECT_THAT(terminal.type("tbr\t6 if gid == 63"), HasSubstr("pairs.cl:6\n"));
    EXPECT_THAT(terminal.type("r"), HasSubstr("[group 0, wave 0, lane 63, work-item 63]"));
    // Two keys to the left, a deletion, and Ctrl-A.
    EXPECT_THAT(terminal.type("gid + 900\33[D\33[D\177"
                              "1\1p "),
                HasSubstr("gid + 100 = 163 in lane 63"));
    terminal.type("lane 2");
    EXPECT_THAT(terminal.type("\33[A\33[A"), HasSubstr("gid + 100 = 102 in lane 2"));

    const std::string start = terminal.type("p $pc");
    terminal.type("si");
    terminal.type("");
    terminal.type("rsi");
    EXPECT_NE(terminal.type("p $pc"), start);
    terminal.type("rsi");
    EXPECT_EQ(terminal.type("p $pc"), start);

    terminal.press("garbage\3");
    EXPECT_THAT(terminal.prompt(), HasSubstr("Quit\n"));
    EXPECT_THAT(terminal.type("nonsense"), HasSubstr("error: there is no command 'nonsense'"));
    EXPECT_THAT(terminal.type("c"), HasSubstr("race"));
    terminal.type("p 6 * 7");
    terminal.press("\4");
    EXPECT_EQ(terminal.exitStatus(), 1);
  }
  Terminal terminal(home, words);
  terminal.prompt();
  EXPECT_THAT(terminal.type("\33[A"), HasSubstr("6 * 7 = 42"));
  terminal.press("q\r");
  EXPECT_EQ(terminal.exitStatus(), 0);
}

TEST(Terminal, CtrlCStopsARun) {
  const test::TempDir home;
  const std::string file = home.write("count.ll", R"(define amdgpu_kernel void @count(ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %old = atomicrmw add ptr addrspace(1) %p, i64 1 monotonic
  br label %loop
})");
  Terminal terminal(home, {file, "-f", "count", "--global", "1", "--local", "1", "--timeout", "0", "i64[0]"});
  terminal.prompt();
  terminal.type("tbreak 5 if p[0] == 3");
  terminal.type("run");
  terminal.press("c\r");
  terminal.await("\n");
  terminal.press("\3");
  EXPECT_THAT(terminal.prompt(), HasSubstr("Interrupted.\n[group 0, wave 0, lane 0, work-item 0] count at "));
  EXPECT_THAT(terminal.type("p p[0] >= 3"), HasSubstr("= 1\n"));
  terminal.press("quit\r");
  EXPECT_EQ(terminal.exitStatus(), 0);
}

}  // namespace
}  // namespace lockstep::debug
