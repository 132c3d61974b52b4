#include "tests/support/random_flow.h"

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "jit/support/strings.h"

namespace lockstep::test {
namespace {

class FlowWriter {
 public:
  FlowWriter(unsigned seed, unsigned count)
      : seed_(seed), random_(seed), successors_(count), predecessors_(count) {
    // Each block is reached from an earlier one, and some get a second edge to anywhere.
    for (unsigned block = 1; block < count; ++block) {
      unsigned from = block - 1 - below(std::min(block, 3U));
      while (successors_[from].size() == 2) ++from;
      link(from, block);
    }
    for (unsigned block = 0; block + 1 < count; ++block) {
      for (unsigned wanted = below(8) == 0 ? 0 : 1 + below(2); successors_[block].size() < wanted;)
        link(block, below(3) == 0 ? 1 + below(count - 1) : block + 1 + below(count - 1 - block));
    }
  }

  std::string write() {
    std::string out = cat("define i32 @flow", seed_, "(i32 %a, i32 %b) {\n");
    for (unsigned block = 0; block < successors_.size(); ++block) writeBlock(out, block);
    return out + "}\n";
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  void link(unsigned from, unsigned to) {
    successors_[from].push_back(to);
    predecessors_[to].push_back(from);
  }

  bool reachesAvoiding(unsigned goal, unsigned avoided) const {
    std::set<unsigned> seen{avoided};
    for (std::vector<unsigned> work{0}; !work.empty();) {
      const unsigned block = work.back();
      work.pop_back();
      if (!seen.insert(block).second) continue;
      if (block == goal) return true;
      work.insert(work.end(), successors_[block].begin(), successors_[block].end());
    }
    return false;
  }

  unsigned someDominator(unsigned block) {
    for (;;) {
      if (const unsigned other = below(block + 1); !reachesAvoiding(block, other)) return other;
    }
  }

  void writePhi(std::string& out, unsigned block, std::string_view type, char name) {
    append(out, "  %", name, "in", block, " = phi ", type);
    for (std::size_t i = 0; i < predecessors_[block].size(); ++i)
      append(out, i == 0 ? " [%" : ", [%", name, predecessors_[block][i], ", %b", predecessors_[block][i],
             ']');
    out += '\n';
  }

  // h hashes the arguments and the path, n the path alone, and c is a condition on one of them.
  void writeBlock(std::string& out, unsigned b) {
    append(out, 'b', b, ":\n");
    if (b == 0) {
      out += "  %hin0 = xor i32 %a, %b\n  %nin0 = add i32 1, 2\n  %cin0 = icmp ult i32 %a, %b\n";
    } else {
      writePhi(out, b, "i32", 'h');
      writePhi(out, b, "i32", 'n');
      writePhi(out, b, "i1", 'c');
    }
    append(out, "  %s", b, " = select i1 %cin", someDominator(b), ", i32 %hin", someDominator(b),
           ", i32 %nin", someDominator(b), '\n');
    append(out, "  %m", b, " = mul i32 %hin", b, ", 1664524\n  %t", b, " = add i32 %m", b, ", %s", b, '\n');
    append(out, "  %h", b, " = add i32 %t", b, ", ", below(1U << 30), '\n');
    append(out, "  %k", b, " = mul i32 %nin", b, ", 22695477\n  %n", b, " = add i32 %k", b, ", ",
           below(1U << 30), '\n');
    append(out, "  %c", b, " = icmp slt i32 %", below(3) == 0 ? 'n' : 'h', b, ", 0\n");
    const std::vector<unsigned>& next = successors_[b];
    if (next.size() == 2) {
      append(out, "  br i1 %c", below(6) == 0 ? someDominator(b) : b, ", label %b", next[0], ", label %b",
             next[1], '\n');
    } else if (next.size() == 1) {
      append(out, "  br label %b", next[0], '\n');
    } else {
      out += below(8) == 0 && b + 1 < successors_.size() ? "  unreachable\n" : cat("  ret i32 %h", b, '\n');
    }
  }

  unsigned seed_;
  std::mt19937 random_;
  std::vector<std::vector<unsigned>> successors_;
  std::vector<std::vector<unsigned>> predecessors_;
};

}  // namespace

std::string randomFlow(unsigned seed, unsigned blocks) { return FlowWriter(seed, blocks).write(); }

}  // namespace lockstep::test
