// Compiles the definitions that the roots reach, drops those that failed with all that use them, and lays the
// rest end to end. Threads only fill in definitions, each on its own; whatever has an order happens on the
// calling thread, so the image is the same for any number of them.
#include "isel/compile.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <unordered_map>

#include "isel/data.h"
#include "isel/pipeline.h"
#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

constexpr std::string_view kSectionDirectives[] = {"\t.text\n", "\t.section .rodata\n", "\t.data\n",
                                                   "\t.section .bss\n"};

/// About a millisecond of work, which repays starting a thread.
constexpr std::size_t kInstructionsPerThread = 1000;

struct Definition {
  ir::GlobalId id;
  std::optional<Emission> function;
  Variable variable;
  std::optional<Error> error;
  std::vector<u32> users;
};

class ImageBuilder {
 public:
  ImageBuilder(const ir::Module& module, const Target& target, const CompileOptions& options)
      : module_(module),
        globals_(module),
        target_(target),
        options_(options),
        pipeline_(globals_, target, options) {}

  Image build() {
    for (const ir::GlobalId root : options_.roots) require(root);
    for (ir::GlobalId id = 0; options_.roots.empty() && id < module_.globals.size(); ++id) {
      if (module_.globals[id].linkage == ir::Linkage::AvailableExternally) continue;
      if (!module_.globals[id].name.starts_with("llvm.") || hooksOf(id)) require(id);
    }
    for (u32 first = 0; first < definitions_.size();) {
      const u32 end = definitions_.size();
      defineAll(first, end);
      for (; first < end; ++first) noteUses(first);
    }
    spreadErrors();

    if (options_.assembly) image_.assembly = target_.format.preamble;
    for (Definition& definition : definitions_) {
      if (definition.error) {
        if (leavesGap(definition.id))
          image_.symbols[symbolFor(definition.id)].refusal = image_.refusals.size();
        image_.refusals.push_back({globals_.symbolName(definition.id), *definition.error});
      } else if (definition.function) {
        placeFunction(*definition.function);
        definition.function.reset();
      } else if (Hooks* hooks = hooksOf(definition.id)) {
        placeHooks(definition, *hooks);
      } else if (globals_[definition.id].kind == ir::Global::Kind::Variable) {
        place(definition.id, definition.variable);
      }
    }
    for (const Definition& definition : definitions_) {
      if (!definition.error && globals_[definition.id].kind == ir::Global::Kind::Alias)
        placeAlias(definition);
    }
    if (options_.assembly) image_.assembly += "\t.section .note.GNU-stack,\"\",@progbits\n";
    return std::move(image_);
  }

 private:
  /// The index of the definition of `id`, or kNone if the image will have none.
  u32 require(ir::GlobalId id) {
    if (id == Reference::kOwnPool || !globals_.isDefined(id)) return kNone;
    const auto [entry, isNew] = indices_.try_emplace(globals_.canonical(id), definitions_.size());
    if (isNew) definitions_.push_back({entry->first});
    return entry->second;
  }

  Hooks* hooksOf(ir::GlobalId id) {
    for (Hooks* hooks : {&image_.constructors, &image_.destructors}) {
      if (globals_[id].name == hooks->global) return hooks;
    }
    return nullptr;
  }

  /// Whether the users of `id` are kept if it is missing.
  bool leavesGap(ir::GlobalId id) const {
    return options_.keepsCallers && globals_[id].kind == ir::Global::Kind::Function;
  }

  std::size_t sizeOf(const Definition* definition) const {
    const bool isFunction = globals_[definition->id].kind == ir::Global::Kind::Function;
    return isFunction ? globals_.functionOf(definition->id).insts.size() : 0;
  }

  void defineAll(u32 first, u32 end) {
    std::vector<Definition*> queue;
    std::size_t total = 0;
    for (u32 i = first; i < end; ++i) total += sizeOf(queue.emplace_back(&definitions_[i]));
    const std::size_t threads = std::min<std::size_t>(
        {options_.printAfter.empty() ? options_.threads : 1, queue.size(), total / kInstructionsPerThread});
    // The largest go first, so that the threads finish together.
    if (threads > 1) std::ranges::sort(queue, std::greater(), [&](const Definition* d) { return sizeOf(d); });

    std::atomic<std::size_t> next = 0;
    const auto work = [&](Pipeline* pipeline) {
      for (std::size_t i = next++; i < queue.size(); i = next++) define(*queue[i], *pipeline);
    };
    std::vector<std::future<void>> running;
    for (std::size_t i = 0; i + 1 < threads; ++i) {
      if (i == others_.size()) others_.push_back(std::make_unique<Pipeline>(globals_, target_, options_));
      // Deferred if the system refuses a thread; the queue is then empty when its turn comes.
      running.push_back(std::async(std::launch::async | std::launch::deferred, work, others_[i].get()));
    }
    work(&pipeline_);
    for (std::future<void>& thread : running) thread.get();
  }

  void define(Definition& definition, Pipeline& pipeline) const {
    const ir::Global& global = globals_[definition.id];
    try {
      if (!global.unsupported.empty()) unsupported(global.unsupported);
      if (global.kind == ir::Global::Kind::Function) {
        pipeline.compile(definition.id, definition.function.emplace(
                                            Emission{globals_, definition.id, options_.assembly,
                                                     options_.showEncoding, target_.format.comment}));
      } else {
        definition.variable =
            layOutVariable(globals_, definition.id, pipeline.layoutFor(definition.id), target_);
      }
    } catch (Failure& failure) {
      refuse(definition, std::move(failure.error));
    }
  }

  void refuse(Definition& definition, Error error) const {
    error.file = module_.fileName;
    error.line = globals_[definition.id].line;
    error.column = error.line != 0 ? 1 : 0;
    definition.error = std::move(error);
  }

  void noteUses(u32 user) {
    const Definition& definition = definitions_[user];
    if (!definition.function) return noteUses(user, definition.variable.piece);
    noteUses(user, definition.function->code);
    noteUses(user, definition.function->pool);
  }

  void noteUses(u32 user, const Piece& piece) {
    for (const Reference& reference : piece.references) {
      if (definitions_[user].error) return;
      if (const u32 used = require(reference.global); used != kNone) {
        definitions_[used].users.push_back(user);
      } else if (reference.global != Reference::kOwnPool && !mayImport(reference.global)) {
        refuse(definitions_[user],
               {Error::Kind::BadInput, cat("nothing defines @", globals_.symbolName(reference.global))});
      }
    }
  }

  bool mayImport(ir::GlobalId id) {
    if (!options_.isAvailable || globals_[id].linkage == ir::Linkage::ExternWeak || leavesGap(id))
      return true;
    const auto [entry, isNew] = available_.try_emplace(id);
    if (isNew) entry->second = options_.isAvailable(globals_.symbolName(id));
    return entry->second;
  }

  void spreadErrors() {
    std::vector<u32> work;
    for (u32 i = 0; i < definitions_.size(); ++i) {
      if (definitions_[i].error) work.push_back(i);
    }
    const std::size_t origins = work.size();
    for (std::size_t next = 0; next < work.size(); ++next) {
      const Definition& failed = definitions_[work[next]];
      for (const u32 user : failed.users) {
        std::optional<Error>& error = definitions_[user].error;
        const bool isAlias = globals_[definitions_[user].id].kind == ir::Global::Kind::Alias;
        if (error || (leavesGap(failed.id) && !isAlias)) continue;
        error = failed.error;
        if (error && next < origins) append(error->cause, ", in @", globals_[failed.id].name);
        work.push_back(user);
      }
    }
  }

  u32 symbolFor(ir::GlobalId id) {
    const auto [entry, isNew] = symbols_.try_emplace(globals_.canonical(id), image_.symbols.size());
    if (!isNew) return entry->second;
    const ir::Global& global = globals_[entry->first];
    const bool isWeak = global.linkage == ir::Linkage::Weak || global.linkage == ir::Linkage::ExternWeak;
    const bool isCopy = global.linkage == ir::Linkage::AvailableExternally && globals_.isDefined(id);
    const Symbol::Binding binding = global.isLocal() || isCopy ? Symbol::Binding::Local
                                    : isWeak                   ? Symbol::Binding::Weak
                                                               : Symbol::Binding::Global;
    image_.symbols.push_back({.name = globals_.symbolName(entry->first),
                              .binding = binding,
                              .isFunction = global.kind == ir::Global::Kind::Function});
    return entry->second;
  }

  /// Appends `piece` to a section as the symbol with this index. References to the own pool go to `pool`.
  void appendPiece(u32 symbolIndex, SectionId id, const Piece& piece, u64 size, u32 pool = kNone) {
    Section& section = image_[id];
    const u64 start = alignUp(section.size, piece.alignment);
    const std::vector<u8>& padding = target_.format.padding;
    while (id != SectionId::Zeroed && section.bytes.size() < start) {
      section.bytes.push_back(id == SectionId::Text ? padding[section.bytes.size() % padding.size()] : 0);
    }
    section.bytes.insert(section.bytes.end(), piece.bytes.begin(), piece.bytes.end());
    section.size = start + size;
    section.alignment = std::max(section.alignment, piece.alignment);
    for (const Reference& reference : piece.references) {
      const u32 symbol = reference.global == Reference::kOwnPool ? pool : symbolFor(reference.global);
      section.relocations.push_back({start + reference.offset, reference.type, symbol, reference.addend});
    }
    Symbol& symbol = image_.symbols[symbolIndex];
    symbol.section = id;
    symbol.offset = start;
    symbol.size = size;
    if (options_.assembly)
      append(image_.assembly, '\n', kSectionDirectives[static_cast<u8>(id)], "\t.p2align ",
             floorLog2(piece.alignment), '\n');
  }

  void printBinding(const Symbol& symbol, const std::string& name) {
    if (symbol.binding != Symbol::Binding::Local)
      append(image_.assembly, symbol.binding == Symbol::Binding::Weak ? "\t.weak " : "\t.globl ", name, '\n');
  }

  void printSymbol(ir::GlobalId id, std::string_view content) {
    const Symbol& symbol = image_.symbols[symbolFor(id)];
    const std::string name = globals_.assemblyName(id);
    printBinding(symbol, name);
    append(image_.assembly, "\t.type ", name, symbol.isFunction ? ",@function\n" : ",@object\n", name, ":");
    // As llc does, since tests of its output look for a function by this comment.
    if (symbol.isFunction) append(image_.assembly, '\t', target_.format.comment, " @", name);
    append(image_.assembly, '\n', content);
    append(image_.assembly, "\t.size ", name, ", .-", name, '\n');
  }

  void placeFunction(const Emission& function) {
    u32 pool = kNone;
    if (!function.pool.bytes.empty()) {
      pool = image_.symbols.size();
      image_.symbols.push_back(
          {.name = function.spell({.kind = Operand::Kind::Pool}), .binding = Symbol::Binding::Local});
      appendPiece(pool, function.pool.references.empty() ? SectionId::ReadOnly : SectionId::Data,
                  function.pool, function.pool.bytes.size());
      if (options_.assembly)
        printData(image_.assembly += cat(image_.symbols[pool].name, ":\n"), function.pool, globals_,
                  target_.format);
    }
    const u32 symbol = symbolFor(function.function);
    appendPiece(symbol, SectionId::Text, function.code, function.code.bytes.size(), pool);
    if (function.kernel) {
      image_.symbols[symbol].kernel = image_.kernels.size();
      image_.kernels.push_back(*function.kernel);
    }
    if (options_.assembly) printSymbol(function.function, function.text);
    if (options_.assembly && function.kernel) printConfig(*function.kernel);
  }

  void printConfig(const KernelInfo& kernel) {
    image_.assembly += "\t.section .AMDGPU.config,\"\",@progbits\n";
    for (const auto& [address, value] : kernel.config)
      append(image_.assembly, "\t.long ", Hex{address}, ", ", Hex{value}, '\n');
  }

  void place(ir::GlobalId id, const Variable& variable) {
    appendPiece(symbolFor(id), variable.section, variable.piece, variable.size);
    if (!options_.assembly) return;
    std::string content = variable.section == SectionId::Zeroed ? cat("\t.zero ", variable.size, '\n') : "";
    printData(content, variable.piece, globals_, target_.format);
    printSymbol(id, content);
  }

  /// Each element of the list is a priority, a function and perhaps more.
  void placeHooks(const Definition& list, Hooks& hooks) {
    const ir::Type type = globals_[list.id].valueType;
    const Piece& piece = list.variable.piece;
    if (!type.isAggregate() || piece.references.empty()) return;
    const u64 stride = pipeline_.layoutFor(list.id).allocSize(module_.types[type].member(0));
    const unsigned word = target_.format.is64Bit ? 8 : 4;
    for (const Reference& reference : piece.references) {
      if (stride == 0 || reference.offset % stride != word) continue;
      const u32 priority =
          loadNumber(&piece.bytes[reference.offset - word], 4, target_.traits.layout.bigEndian());
      hooks.entries.insert(std::ranges::upper_bound(hooks.entries, priority, {}, &Hooks::Entry::priority),
                           {priority, symbolFor(reference.global)});
      if (!options_.assembly) continue;
      append(image_.assembly, "\n\t.section ", hooks.section(priority), ",\"aw\"\n\t.p2align ",
             floorLog2(word), "\n\t.", word, "byte ", globals_.assemblyName(reference.global), '\n');
    }
  }

  /// An alias was laid out like a pointer to its target.
  void placeAlias(const Definition& alias) {
    const Reference& reference = alias.variable.piece.references[0];
    const Symbol target = image_.symbols[symbolFor(reference.global)];
    Symbol& symbol = image_.symbols[symbolFor(alias.id)];
    symbol.section = target.section;
    symbol.offset = target.offset + reference.addend;
    symbol.isFunction = target.isFunction;
    if (!options_.assembly) return;
    printBinding(symbol, globals_.assemblyName(alias.id));
    append(image_.assembly, "\t.set ", globals_.assemblyName(alias.id), ", ",
           globals_.assemblyName(reference.global), '+', reference.addend, '\n');
  }

  const ir::Module& module_;
  Globals globals_;
  const Target& target_;
  const CompileOptions& options_;
  Pipeline pipeline_;
  std::vector<std::unique_ptr<Pipeline>> others_;  // One for each further thread.
  std::unordered_map<ir::GlobalId, bool> available_;
  std::deque<Definition> definitions_;
  std::unordered_map<ir::GlobalId, u32> indices_;
  std::unordered_map<ir::GlobalId, u32> symbols_;
  Image image_;
};

}  // namespace

std::string Hooks::section(u32 priority) const {
  return priority == kDefaultPriority ? std::string(sectionStem) : cat(sectionStem, '.', priority);
}

Error Refusal::describe() const {
  Error described = error;
  described.cause = cat(
      '@', name,
      error.kind == Error::Kind::Unsupported ? " is unsupported: " : " cannot be compiled: ", error.cause);
  return described;
}

Image compile(const ir::Module& module, const Target& target, const CompileOptions& options) {
  return ImageBuilder(module, target, options).build();
}

}  // namespace lockstep::isel
