// Compiles the definitions that the roots reach, drops those that failed with all that use them, and lays the
// rest end to end. Threads only fill in definitions, each on its own; whatever has an order happens on the
// calling thread, so the image is the same for any number of them.
#include "isel/compile.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <set>
#include <unordered_map>

#include "isel/gpu/kernel_arguments.h"
#include "isel/gpu/local_memory.h"
#include "isel/image/layout.h"
#include "isel/pipeline.h"
#include "jit/ir/attributes.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

/// About a millisecond of work, which repays starting a thread.
constexpr std::size_t kInstructionsPerThread = 1000;

struct Definition {
  ir::GlobalId id;
  std::optional<Emission> function;
  Variable variable;
  SectionPlan::Choice section;
  std::optional<Error> error;
  std::vector<u32> users;
};

/// By global: whether it is a function that needs no code unless other code refers to it.
std::vector<bool> findOptional(const ir::Module& module, const Target& target,
                               const CompileOptions& options) {
  const auto isForInlining = [&](const ir::Function& function) {
    return module.globals[function.global].isLocal() && !function.attrs.has(ir::Attr::NoInline) &&
           (function.attrs.has(ir::Attr::AlwaysInline) || target.environment.runsInWaves);
  };
  std::vector<bool> found(module.globals.size());
  if (options.optimises) {
    for (const ir::Function& function : module.functions) {
      const ir::Global& global = module.globals[function.global];
      const bool isLinkOnce =
          global.linkage == ir::Linkage::LinkOnce || global.linkage == ir::Linkage::LinkOnceOdr;
      found[function.global] = (global.isLocal() || (isLinkOnce && !options.keepsLinkOnce)) &&
                               global.section.empty() &&
                               (global.comdat.empty() || global.comdat == global.name);
    }
    // A linker takes a group whole, so it must be whole.
    for (const ir::Global& member : module.globals) {
      if (member.comdat.empty() || member.comdat == member.name) continue;
      if (const ir::GlobalId leader = module.find(member.comdat); leader != kNone) found[leader] = false;
    }
  } else if (std::ranges::any_of(module.functions, isForInlining)) {
    for (const ir::Function& user : module.functions) {
      for (const ir::Inst& inst : user.insts) {
        if (inst.op == ir::Op::Global && inst.imm != user.global &&
            module.globals[inst.imm].function != kNone)
          found[inst.imm] = isForInlining(module.functionOf(inst.imm));
      }
    }
  }
  for (const ir::Function& function : module.functions) {
    if (function.callConv == ir::CallConv::Kernel) found[function.global] = false;
  }
  // Among these are the members of llvm.used.
  for (const ir::Inst& inst : module.constants.insts) {
    if (inst.op == ir::Op::Global) found[inst.imm] = false;
  }
  return found;
}

class ImageBuilder {
 public:
  // A GPU's object reaches its own definitions directly, as an image for memory does.
  ImageBuilder(const ir::Module& module, const Target& target, const CompileOptions& options)
      : module_(module),
        globals_(module,
                 target.environment.usesSystemLinker() ? target.environment.linking : ir::Linking::InMemory),
        target_(target),
        options_(options),
        plan_(globals_, target),
        own_(module, machineOf(target), {.verifies = options.verify}),
        optimiser_(!options.optimises  ? nullptr
                   : options.optimiser ? options.optimiser
                                       : &own_),
        pipeline_(globals_, target, options, optimiser_) {}

  Image build() {
    for (const ir::GlobalId root : options_.roots) require(root);
    const std::vector<bool> isOptional =
        options_.roots.empty() ? findOptional(module_, target_, options_) : std::vector<bool>();
    for (ir::GlobalId id = 0; options_.roots.empty() && id < module_.globals.size(); ++id) {
      if (module_.globals[id].linkage == ir::Linkage::AvailableExternally || isOptional[id]) continue;
      const std::string& name = module_.globals[id].name;
      if (!name.starts_with("llvm.") || name == "llvm.global_ctors" || name == "llvm.global_dtors")
        require(id);
    }
    for (u32 first = 0; first < definitions_.size();) {
      const u32 end = definitions_.size();
      defineAll(first, end);
      for (; first < end; ++first) {
        chooseSection(definitions_[first]);
        noteUses(first);
      }
    }
    if (target_.environment.launchesKernels) completeKernels();
    spreadErrors();

    return layOut();
  }

 private:
  /// Any other definition only names a place in one of these. In memory, an ifunc has code of its own.
  bool isPlaced(const ir::Global& global) const {
    if (global.kind == ir::Global::Kind::Alias)
      return global.isIfunc && !target_.environment.usesSystemLinker();
    return global.bound == ir::Global::Bound::None;
  }

  Image layOut() {
    ImageLayout layout(globals_, target_, plan_, options_.assembly);
    const auto place = [&](Definition& definition) {
      if (definition.function) {
        layout.placeFunction(*definition.function, definition.section);
        definition.function.reset();
      } else {
        layout.placeVariable(definition.id, definition.variable, definition.section);
      }
    };
    std::map<std::pair<std::string_view, ir::GlobalId>, Definition*> together;
    for (Definition& definition : definitions_) {
      if (definition.error) {
        layout.refuse(definition.id, *definition.error, leavesGap(definition.id));
      } else if (plan_.keepsTogether(definition.id)) {
        together[{globals_[definition.id].section, definition.id}] = &definition;
      } else if (isPlaced(globals_[definition.id])) {
        place(definition);
      }
    }
    for (const auto& [order, definition] : together) place(*definition);
    for (const Definition& definition : definitions_) {
      if (definition.error || isPlaced(globals_[definition.id])) continue;
      if (globals_[definition.id].kind == ir::Global::Kind::Alias) {
        layout.placeAlias(definition.id, definition.variable);
      } else {
        layout.placeBound(definition.id, definition.variable);
      }
    }
    Image image = layout.finish();
    if (target_.environment.hasLaunchRecords) {
      image.kernelAbi = loaderAbiOf(kernelAbiOf(module_));
      image.codeObjectVersion = codeObjectVersionOf(module_);
    }
    return image;
  }

  /// The index of the definition of `id`, or kNone if the image will have none.
  u32 require(ir::GlobalId id) {
    if (id == Reference::kOwnPool || !globals_.isDefined(id)) return kNone;
    if (options_.isElsewhere && options_.isElsewhere(globals_, globals_.canonical(id))) return kNone;
    const auto [entry, isNew] = indices_.try_emplace(globals_.canonical(id), definitions_.size());
    if (isNew) definitions_.push_back({entry->first});
    return entry->second;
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
    for (u32 i = first; i < end && optimiser_; ++i) {
      const ir::GlobalId id = definitions_[i].id;
      if (!library::contains(id) && globals_[id].kind == ir::Global::Kind::Function &&
          !unoptimised_.contains(id))
        optimiser_->prepare(id);
    }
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
      if (i == others_.size())
        others_.push_back(std::make_unique<Pipeline>(globals_, target_, options_, optimiser_));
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
      if (global.isIfunc && !target_.environment.hasIfuncs) unsupported("ifunc");
      const auto startCode = [&]() -> Emission& {
        return definition.function.emplace(Emission{globals_, definition.id, options_.assembly,
                                                    options_.showEncoding, target_.format.comment});
      };
      if (global.kind == ir::Global::Kind::Function) {
        Emission& emission = startCode();
        options_.makeStandIn ? options_.makeStandIn(emission) : pipeline.compile(definition.id, emission);
        if (global.alignLog2 != ir::kNaturalAlign)
          emission.code.alignment = std::max(emission.code.alignment, u64{1} << global.alignLog2);
      } else {
        if (target_.environment.launchesKernels) checkGpuVariable(globals_, definition.id);
        definition.variable =
            layOutVariable(globals_, definition.id, pipeline.layoutFor(definition.id), target_);
        if (global.isIfunc && isPlaced(global))
          pipeline.compileIfunc(definition.variable.piece.references[0].global, startCode());
      }
    } catch (Failure& failure) {
      refuse(definition, std::move(failure.error));
    }
  }

  void chooseSection(Definition& definition) {
    const ir::Global& global = globals_[definition.id];
    if (definition.error || !isPlaced(global)) return;
    try {
      const Variable& variable = definition.variable;
      definition.section =
          plan_.choose(definition.id, definition.function ? SectionId::Text : variable.section,
                       !variable.piece.references.empty());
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
    for (const Fragment& fragment : definition.function->fragments) noteUses(user, fragment.piece);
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
    if (!options_.isAvailable || globals_[id].linkage == ir::Linkage::ExternWeak || leavesGap(id) ||
        globals_.isDefined(id))
      return true;
    const auto [entry, isNew] = available_.try_emplace(id);
    if (isNew) entry->second = options_.isAvailable(globals_.symbolName(id));
    return entry->second;
  }

  void completeKernels() {
    std::vector<Emission*> functions;
    for (Definition& definition : definitions_) {
      if (definition.function && !definition.error) functions.push_back(&*definition.function);
    }
    const std::vector<CallNeeds> needs = sumCallNeeds(functions);
    for (std::size_t i = 0; i < functions.size(); ++i) {
      try {
        if (auto& kernel = functions[i]->kernel) target_.provideFor(*kernel, needs[i]);
      } catch (Failure& failure) {
        refuse(definitions_[indices_.at(functions[i]->function)], std::move(failure.error));
      }
    }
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
        if (error || (leavesGap(failed.id) && isPlaced(globals_[definitions_[user].id]))) continue;
        error = failed.error;
        if (error && next < origins) append(error->cause, ", in @", globals_[failed.id].name);
        work.push_back(user);
      }
    }
  }

  const ir::Module& module_;
  Globals globals_;
  const Target& target_;
  const CompileOptions& options_;
  SectionPlan plan_;
  opt::Optimiser own_;
  opt::Optimiser* optimiser_;
  Pipeline pipeline_;
  std::vector<std::unique_ptr<Pipeline>> others_;  // One for each further thread.
  std::set<ir::GlobalId> unoptimised_{options_.unoptimised.begin(), options_.unoptimised.end()};
  std::unordered_map<ir::GlobalId, bool> available_;
  std::deque<Definition> definitions_;
  std::unordered_map<ir::GlobalId, u32> indices_;
};

}  // namespace

Error Refusal::describe() const {
  Error described = error;
  described.cause = cat(
      '@', name,
      error.kind == Error::Kind::Unsupported ? " is unsupported: " : " cannot be compiled: ", error.cause);
  return described;
}

opt::Machine machineOf(const Target& target) {
  const Environment& environment = target.environment;
  return {target.legality, environment.runsInWaves, environment.usesSystemLinker(),
          environment.usesSystemLinker() && environment.linking == ir::Linking::Pic};
}

Image compile(const ir::Module& module, const Target& target, const CompileOptions& options) {
  return ImageBuilder(module, target, options).build();
}

}  // namespace lockstep::isel
