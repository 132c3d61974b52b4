#pragma once

#include <list>
#include <map>

#include "targets/x86/assembler/assembler.h"
#include "targets/x86/assembler/instruction_encoder.h"

namespace lockstep::targets::x86 {

/// One walk over the statements. A label that lies ahead has the value that the walk before gave it, and a
/// jump that was long stays long. So the layout settles after a few walks, and the last one's bytes are
/// right.
class AssemblerPass final : syntax::Scope {
 public:
  struct Labels {
    bool operator==(const Labels&) const = default;

    std::map<std::string_view, syntax::Expression> named;
    std::map<u64, std::vector<syntax::Expression>> numbered;
    std::vector<bool> longJumps;  ///< For each jump, in order.
  };

  /// The first pass has no `earlier` one. Labels point into `texts`, which gets what macros expand to.
  AssemblerPass(InstructionEncoder& encoder, std::list<std::string>& texts, const Labels* earlier,
                bool makesJumpsLong)
      : encoder_(encoder), texts_(texts), earlier_(earlier), makesJumpsLong_(makesJumpsLong) {}

  void run(std::span<const std::string_view> statements);
  /// Whether another pass would give the same.
  bool isSettled() const { return !looksAhead_ || (earlier_ != nullptr && *earlier_ == labels); }
  /// Only for a pass that has settled.
  std::vector<AssembledSection> finish();

  Labels labels;

 private:
  using Parser = syntax::Parser;
  using Expression = syntax::Expression;

  struct Repetition {
    std::size_t start;
    i64 count;
  };

  struct Macro {
    std::vector<std::pair<std::string_view, std::string>> parameters;  // With their values.
    std::span<const std::string_view> body;
  };

  // pass.cpp: labels and instructions.
  void walk(std::span<const std::string_view> statements);
  Expression valueOf(std::string_view name) override;
  Expression localLabel(u64 number, bool isForward) override;
  Expression here() const { return {static_cast<i64>(sections_[current_].bytes.size()), current_}; }
  void spend(u64 work);
  void statement(Parser& parser);
  void defineLabel(const Parser& parser, std::string_view name);
  void instruction(Parser& parser, std::string mnemonic);
  void branch(const Parser& parser, const syntax::Branch& forms, const Expression& target);
  void put(std::string_view bytes);
  /// Fills in `size` bytes that are there already. A relative value counts from `origin` in this section.
  void fill(const Parser& parser, u32 offset, u32 size, Expression value, std::optional<u32> origin,
            u32 relativeType);

  // directives.cpp
  void directive(Parser& parser, std::string_view name);
  bool dataDirective(Parser& parser, std::string_view name);
  bool sectionDirective(Parser& parser, std::string_view name);
  void enterSection(Parser& parser, std::string_view name);
  void align(Parser& parser, bool isLog2);
  void repeat(const Parser& parser, i64 count, u32 size, i64 value);

  // control.cpp: conditions, repetitions and macros.
  bool controlDirective(Parser& parser, std::string_view name);
  bool macroDirective(Parser& parser, std::string_view name);
  std::optional<bool> condition(Parser& parser, std::string_view name);
  /// Goes on after the directive that ends the open one, and returns what lies before that.
  std::span<const std::string_view> skipBlock(const Parser& parser, std::string_view closing);
  std::string macroArgument(Parser& parser);
  void invoke(Parser& parser, Macro macro);
  void expand(const Parser& parser, const Macro& macro);

  InstructionEncoder& encoder_;
  std::list<std::string>& texts_;
  const Labels* earlier_;
  bool makesJumpsLong_;
  bool looksAhead_ = false;
  bool isIntel_ = false;
  bool hasSkippedAlignment_ = false;
  std::optional<Parser> outOfRange_;

  std::span<const std::string_view> statements_;
  std::size_t next_ = 0;
  u64 work_ = 0;
  std::vector<Repetition> repetitions_;
  std::map<std::string_view, Macro> macros_;
  unsigned macroDepth_ = 0;
  u64 macroCount_ = 0;
  bool hasAlternateMacros_ = false;
  std::vector<AssembledSection> sections_ = std::vector<AssembledSection>(1);
  u32 current_ = 0;
  u32 previous_ = 0;
  std::vector<u32> pushed_;
  std::vector<std::pair<std::string_view, Parser>> exported_;
};

}  // namespace lockstep::targets::x86
