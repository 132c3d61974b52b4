// The module's own block. One pass over it fills the tables, and notes where the bodies are. Globals then get
// their ids in the order that LLVM prints them, so that a module gives the same code as its text.

#include "jit/bitcode/reader.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "jit/bitcode/body_reader.h"
#include "jit/ir/data_layout.h"

namespace lockstep::bitcode {
namespace {

using namespace ir;

constexpr unsigned kOldestVersion = 14;
constexpr unsigned kNewestVersion = 22;
/// Bitcode is about a fifth as long as its text.
constexpr u64 kMaxShortBodyBits = 8 * 800;

enum : u8 {
  kVersion = 1,
  kTriple = 2,
  kDataLayout = 3,
  kAssembly = 4,
  kSection = 5,
  kVariable = 7,
  kFunction = 8,
  kCollector = 11,
  kComdat = 12,
  kAlias = 14,
  kIfunc = 18,
};

/// A global's operands after its name. A writer may leave out the later ones, which are then 0.
struct VariableFields {
  u64 type, flags, initializer, linkage, alignment, section, visibility, threadLocal, unnamedAddress,
      isFilledOutside, dllStorage, comdat, attributes, dsoLocal;
};
struct FunctionFields {
  u64 type, convention, isDeclaration, linkage, attributes, alignment, section, visibility, collector,
      unnamedAddress, prologue, dllStorage, comdat, prefix, personality, dsoLocal, addressSpace;
};
struct AliasFields {
  u64 type, addressSpace, target, linkage, visibility, dllStorage, threadLocal, unnamedAddress, dsoLocal;
};

template <class Fields>
Fields takeFields(Record& record, std::size_t required) {
  std::array<u64, sizeof(Fields) / sizeof(u64)> fields{};
  std::ranges::copy(record.take(std::clamp(record.remaining(), required, fields.size())), fields.begin());
  return std::bit_cast<Fields>(fields);
}

template <class T, std::size_t N>
T choose(const T (&choices)[N], u64 number, const char* what, const Record& record) {
  if (number >= N) record.fail(cat("no ", what, " has the number ", number));
  return choices[number];
}

void setLinkage(Global& global, u64 linkage, u64 visibility, u64 dsoLocal, const Record& record) {
  using enum Linkage;
  constexpr Linkage kLinkages[] = {External,
                                   Weak,
                                   Appending,
                                   Internal,
                                   LinkOnce,
                                   External,
                                   External,
                                   ExternWeak,
                                   Common,
                                   Private,
                                   WeakOdr,
                                   LinkOnceOdr,
                                   AvailableExternally,
                                   Private,
                                   Private,
                                   External,
                                   Weak,
                                   WeakOdr,
                                   LinkOnce,
                                   LinkOnceOdr};
  constexpr Visibility kVisibilities[] = {Visibility::Default, Visibility::Hidden, Visibility::Protected};
  global.linkage = choose(kLinkages, linkage, "linkage", record);
  if (!global.isLocal()) global.visibility = choose(kVisibilities, visibility, "visibility", record);
  // Text leaves `dso_local` out where the rest implies it.
  global.dsoLocal = dsoLocal != 0 && (global.isPreemptible() || global.linkage == ExternWeak);
}

void setThreadLocal(Global& global, u64 model, const Record& record) {
  using enum TlsModel;
  constexpr TlsModel kModels[] = {GeneralDynamic, GeneralDynamic, LocalDynamic, InitialExec, LocalExec};
  global.threadLocal = model != 0;
  global.tlsModel = choose(kModels, model, "thread-local model", record);
}

class ModuleReader final : public read::ModuleReader {
 public:
  ModuleReader(std::string_view bytes, Module& module, text::ReadOptions options)
      : read::ModuleReader(module), tables_(bytes, module, uses_, details_, options.keepsLines) {
    if (options.keepsLines)
      tables_.debug =
          std::make_unique<DebugInfo>(tables_.stream, tables_.metadata, module, options.debugNodes);
  }

  bool isShort(GlobalId id) const override {
    const Extent& extent = sources_[module_.globals[id].function].extent;
    return extent.end - extent.begin <= kMaxShortBodyBits;
  }

 private:
  /// A global or an intrinsic.
  struct Declared {
    u32 record;
    u32 slot;
    u64 initializer = 0;  // A value's number, from 1.
    const AttributeList* attributes = nullptr;
  };
  struct Comdat {
    std::string_view name;
    std::string_view kind;
  };

  void readOutline() override;
  void parseBody(Function& function) override;
  void completeSignature(Function& kernel) override;
  BlockId findBlock(const Function& target, const read::Uses::BlockAddress& use) override;
  [[noreturn]] void failAt(GlobalId id, std::string cause) override;
  /// Gives the errors of `work` their place.
  template <class Work>
  void placing(GlobalId inside, const Work& work);

  Extent findModule();
  void readModuleBlock(const Extent& extent);
  void readInner(const Extent& extent);
  void readRecord(Record& record);
  std::string_view takeName(Record& record);
  void addGlobals();
  void addVariable(Declared& declared, Record& record, std::string_view name);
  void addAlias(Declared& declared, Record& record, std::string_view name);
  void addFunction(Declared& declared, Record& record, std::string_view name);
  void setPlacement(Global& global, u64 alignment, u64 section, u64 comdat, const Record& record);
  void add(Global global, std::string_view name, const Declared& declared, const Record& record);
  void nameUnnamedGlobals();
  void readInitializers();

  Tables tables_;
  BodyReader bodies_{tables_, module_, uses_, details_};
  std::string producer_;
  std::string_view names_;
  std::vector<std::string> sections_;
  std::vector<std::string> collectors_;
  std::vector<Comdat> comdats_;
  StoredRecords records_;
  std::vector<Declared> declared_;  // In the order of the file.
  std::vector<Declared> globals_;   // By id.
  std::vector<Extent> bodyExtents_;
  std::size_t bodiesTaken_ = 0;
  std::vector<BodySource> sources_;  // For each function.
};

template <class Work>
void ModuleReader::placing(GlobalId inside, const Work& work) {
  try {
    work();
  } catch (Failure& failure) {
    Error& error = failure.error;
    if (error.kind == Error::Kind::Unsupported && inside != kNone) throw;
    error.file = module_.fileName;
    if (error.kind != Error::Kind::BadInput) throw;
    error.cause = cat("at byte ", std::exchange(failure.position, {}).value_or(0), " of the bitcode",
                      inside != kNone ? cat(", in @", module_.globals[inside].name) : "", ": ", error.cause);
    unsigned version = 0;
    const std::string_view number = std::string_view(producer_).substr(producer_.starts_with("LLVM") ? 4 : 0);
    std::from_chars(number.begin(), number.end(), version);
    if (version != 0 && (version < kOldestVersion || version > kNewestVersion)) {
      append(error.cause, "; it is from LLVM ", version, ", and Lockstep reads the bitcode of LLVM ",
             kOldestVersion, " to ", kNewestVersion, ", so convert it with llvm-dis");
    }
    throw;
  }
}

void ModuleReader::failAt(GlobalId id, std::string cause) {
  if (id >= globals_.size()) damaged(0, std::move(cause));
  records_[globals_[id].record].fail(std::move(cause));
}

void ModuleReader::parseBody(Function& function) {
  placing(function.global,
          [&] { bodies_.read(function, sources_[module_.globals[function.global].function], verifier_); });
}

void ModuleReader::completeSignature(Function& kernel) {
  placing(kernel.global, [&] {
    bodies_.readWithoutInstructions(kernel, sources_[module_.globals[kernel.global].function]);
  });
}

BlockId ModuleReader::findBlock(const Function& target, const read::Uses::BlockAddress& use) {
  placing(use.user, [&] {
    if (use.block == 0) failAt(use.user, "the entry block has no address");
    if (use.block >= target.blocks.size())
      failAt(use.user, cat("'@", module_.nameOf(target), "' has no block ", use.block));
  });
  return use.block;
}

void ModuleReader::readOutline() {
  placing(kNone, [&] {
    readModuleBlock(findModule());
    addGlobals();
    tables_.values.endModule();
    tables_.metadata.endModule();
    if (tables_.debug) tables_.debug->readModule();
    for (const auto& [from, to] : mergeUnmangledNames())
      tables_.values.slots[globals_[from].slot].payload = to;
    readInitializers();
    finishOutline();
  });
}

Extent ModuleReader::findModule() {
  constexpr u64 kString = 1;
  Extent module;
  for (const Extent& extent : tables_.stream.topLevel()) {
    if (extent.kind == BlockKind::Module && std::exchange(module, extent).exists())
      unsupported(
          "a bitcode file with several modules; join them with llvm-link, or part them with llvm-modextract");
    if (extent.kind == BlockKind::Info) tables_.stream.readInfo(extent);
    if (extent.kind != BlockKind::Identification && extent.kind != BlockKind::Strings) continue;
    for (Block block(tables_.stream, extent); block.nextRecord();) {
      if (block.record.code != kString) continue;
      if (extent.kind == BlockKind::Strings) {
        names_ = block.record.blob;
      } else {
        producer_ = block.record.takeString();
      }
    }
  }
  if (!module.exists()) damaged(32, "it holds no module");
  return module;
}

void ModuleReader::readModuleBlock(const Extent& extent) {
  Block block(tables_.stream, extent);
  for (Block::Entry entry{}; (entry = block.next()) != Block::Entry::End;) {
    if (entry == Block::Entry::Record) {
      readRecord(block.record);
    } else {
      readInner(block.inner);
    }
  }
}

void ModuleReader::readInner(const Extent& extent) {
  switch (extent.kind) {
    case BlockKind::Info: return tables_.stream.readInfo(extent);
    case BlockKind::Types: return tables_.types.read(extent);
    case BlockKind::AttributeGroups: return tables_.attributes.readGroups(extent);
    case BlockKind::AttributeLists: return tables_.attributes.readLists(extent);
    case BlockKind::Constants: return tables_.values.readConstants(extent);
    case BlockKind::Metadata: return tables_.metadata.read(extent);
    case BlockKind::MetadataKinds: return tables_.metadata.noteKinds(extent);
    case BlockKind::BundleTags: tables_.bundleTags.extent = extent; return;
    case BlockKind::SyncScopes: tables_.syncScopes.extent = extent; return;
    case BlockKind::Function: return bodyExtents_.push_back(extent);
    default: return;
  }
}

void ModuleReader::readRecord(Record& record) {
  constexpr std::string_view kComdatKinds[] = {"any",     "any",           "exactmatch",
                                               "largest", "nodeduplicate", "samesize"};
  switch (record.code) {
    case kVersion:
      if (record.take() != 2)
        record.fail("this version of the format is not the one that LLVM has written since 5.0");
      return;
    case kTriple: module_.triple = record.takeString(); return;
    case kDataLayout:
      module_.dataLayout = record.takeString();
      if (!DataLayout::parse(module_.dataLayout)) record.fail("this data layout is malformed");
      tables_.stackSpace = read::addressSpaceIn(module_.dataLayout, "A");
      return;
    case kAssembly:
      module_.assembly += record.takeString();
      if (!module_.assembly.ends_with('\n')) module_.assembly += '\n';
      return;
    case kSection: return sections_.push_back(record.takeString());
    case kCollector: return collectors_.push_back(record.takeString());
    case kComdat:
      return comdats_.push_back(
          {takeName(record), choose(kComdatKinds, record.take(), "kind of comdat", record)});
    case kVariable:
    case kFunction:
    case kAlias:
    case kIfunc:
      declared_.push_back({records_.add(record), static_cast<u32>(tables_.values.slots.size())});
      return tables_.values.slots.push_back({Slot::Kind::Global});
    default: return;
  }
}

std::string_view ModuleReader::takeName(Record& record) {
  const u64 offset = record.take();
  const u64 size = record.take();
  if (offset > names_.size() || size > names_.size() - offset)
    record.fail(names_.empty() ? "the table of names is missing; the file may be cut short"
                               : "a name lies outside the table of names");
  tables_.stream.spendBytes(size, record.place);
  return names_.substr(offset, size);
}

void ModuleReader::addGlobals() {
  module_.globals.reserve(declared_.size());
  module_.functions.reserve(
      std::ranges::count(declared_, kFunction, [&](const Declared& it) { return records_[it.record].code; }));
  for (const u64 code : {kVariable, kAlias, kIfunc, kFunction}) {
    for (Declared& declared : declared_) {
      Record record = records_[declared.record];
      if (record.code != code) continue;
      const std::string_view name = takeName(record);
      if (code == kVariable) {
        addVariable(declared, record, name);
      } else if (code == kFunction) {
        addFunction(declared, record, name);
      } else {
        addAlias(declared, record, name);
      }
    }
  }
  if (bodiesTaken_ < bodyExtents_.size())
    damaged(bodyExtents_[bodiesTaken_].begin, "this body belongs to no function");
  nameUnnamedGlobals();
  uses_.isUsed.resize(module_.globals.size());
}

void ModuleReader::setPlacement(Global& global, u64 alignment, u64 section, u64 comdat,
                                const Record& record) {
  global.alignLog2 = alignmentOf(alignment, record);
  if (section > sections_.size() || comdat > comdats_.size())
    record.fail("a global's section or comdat is not defined");
  if (section != 0) global.section = sections_[section - 1];
  if (comdat != 0) global.comdat = comdats_[comdat - 1].name;
  tables_.stream.spendBytes(global.section.size() + global.comdat.size(), record.place);
  if (comdat != 0 && comdats_[comdat - 1].kind != "any") setComdatKind(global, comdats_[comdat - 1].kind);
}

void ModuleReader::add(Global global, std::string_view name, const Declared& declared, const Record& record) {
  if (!name.empty() && module_.find(name) != kNone) record.fail(cat("'@", name, "' appears twice"));
  tables_.stream.spendBytes(global.unsupported.size(), record.place);
  global.name = name;
  const Type type = Type::pointer(global.addressSpace);
  tables_.values.slots[declared.slot] = {Slot::Kind::Global, type, module_.addGlobal(std::move(global))};
  globals_.push_back(declared);
}

void ModuleReader::nameUnnamedGlobals() {
  u64 number = 0;
  for (GlobalId id = 0; id < module_.globals.size(); ++id) {
    if (!module_.globals[id].name.empty()) continue;
    while (module_.find(cat(number)) != kNone) ++number;
    module_.rename(id, cat(number));
  }
}

void ModuleReader::addVariable(Declared& declared, Record& record, std::string_view name) {
  const auto fields = takeFields<VariableFields>(record, 6);
  Global global{.defined = fields.initializer != 0,
                .constant = (fields.flags & 1) != 0 && fields.isFilledOutside == 0,
                .addressSpace = Types::pointer(fields.flags >> 2, record).addressSpace(),
                .valueType = tables_.types.any(fields.type, record)};
  if (global.valueType.isVoid()) record.fail("a variable cannot have type void");
  global.unsupported = tables_.types.refusal(global.valueType);
  setLinkage(global, fields.linkage, fields.visibility, fields.dsoLocal, record);
  setThreadLocal(global, fields.threadLocal, record);
  setPlacement(global, fields.alignment, fields.section, fields.comdat, record);
  declared.initializer = fields.initializer;
  declared.attributes = &tables_.attributes.find(fields.attributes, record);
  add(std::move(global), name, declared, record);
}

void ModuleReader::addAlias(Declared& declared, Record& record, std::string_view name) {
  const auto fields = takeFields<AliasFields>(record, 4);
  Global global{.kind = Global::Kind::Alias,
                .defined = true,
                .addressSpace = Types::pointer(fields.addressSpace, record).addressSpace()};
  // An ifunc's record goes from its visibility straight to `dso_local`.
  global.isIfunc = record.code == kIfunc;
  setLinkage(global, fields.linkage, fields.visibility, global.isIfunc ? fields.dllStorage : fields.dsoLocal,
             record);
  if (!global.isIfunc) setThreadLocal(global, fields.threadLocal, record);
  declared.initializer = fields.target + 1;
  add(std::move(global), name, declared, record);
}

void ModuleReader::addFunction(Declared& declared, Record& record, std::string_view name) {
  constexpr u64 kLocalUnnamedAddress = 2;
  const auto fields = takeFields<FunctionFields>(record, 8);
  const Type pointer = Types::pointer(fields.addressSpace, record);
  if (name.starts_with(read::kIntrinsicPrefix)) {
    if (fields.isDeclaration == 0) record.fail("names that start with 'llvm.' are kept for intrinsics");
    tables_.values.slots[declared.slot] = {Slot::Kind::Intrinsic, pointer, tables_.values.intrinsics.size()};
    return tables_.values.intrinsics.push_back({name});
  }
  Global global{.kind = Global::Kind::Function,
                .defined = fields.isDeclaration == 0,
                .hasLocalUnnamedAddress = fields.unnamedAddress == kLocalUnnamedAddress,
                .addressSpace = pointer.addressSpace(),
                .function = static_cast<u32>(module_.functions.size())};
  const auto refuse = [&](std::string reason) {
    if (global.unsupported.empty()) global.unsupported = std::move(reason);
  };
  const Signature& signature = tables_.types.signature(fields.type, record);
  const AttributeList& attributes = tables_.attributes.find(fields.attributes, record);
  tables_.stream.spend(2 * signature.params.size(), record.place);

  Function& function = module_.functions.emplace_back();
  function.global = module_.globals.size();
  function.resultType = signature.result;
  function.variadic = signature.variadic;
  if (const std::optional<CallConv> known = read::findCallConv(fields.convention)) {
    function.callConv = *known;
  } else {
    refuse(read::refusalOfCallConv(fields.convention));
  }
  refuse(tables_.types.refusal(signature.result));
  function.params.reserve(signature.params.size());
  for (const Type type : signature.params) {
    if (global.unsupported.empty()) refuse(tables_.types.refusal(type));
    function.params.push_back({.type = type, .name = cat(function.params.size())});
  }
  for (const auto& [position, given] : attributes.values) {
    if (position > function.params.size()) break;
    (position == 0 ? function.resultAttributes : function.params[position - 1].attributes) = given;
  }
  refuse(attributes.refusal);
  if (fields.prefix != 0 || fields.prologue != 0)
    refuse(fields.prefix != 0 ? "prefix data" : "prologue data");
  if (fields.collector > collectors_.size()) record.fail("a function's garbage collector is not defined");
  if (fields.collector != 0 && global.defined)
    refuse(read::refusalOfCollector(collectors_[fields.collector - 1]));
  setLinkage(global, fields.linkage, fields.visibility, fields.dsoLocal, record);
  setPlacement(global, fields.alignment, fields.section, fields.comdat, record);

  if (global.defined && bodiesTaken_ == bodyExtents_.size())
    record.fail(cat("the body of '@", name, "' is missing"));
  sources_.push_back({global.defined ? bodyExtents_[bodiesTaken_++] : Extent(), fields.personality});
  declared.attributes = &attributes;
  add(std::move(global), name, declared, record);
}

void ModuleReader::readInitializers() {
  Builder constants(module_.constants);
  for (GlobalId id = 0; id < globals_.size(); ++id) {
    Global& global = module_.globals[id];
    const Declared& declared = globals_[id];
    const Record record = records_[declared.record];
    if (global.defined && global.function == kNone && global.unsupported.empty()) {
      uses_.current = id;
      global.unsupported = read::refusalOf([&] {
        global.initializer =
            tables_.values.copy(tables_.values.at(declared.initializer - 1, record), constants, record);
      });
    }
    endConstantsOfGlobal();
    if (declared.attributes) addAttributes(id, declared.attributes->function);
    tables_.stream.spendBytes(global.unsupported.size() + global.section.size(), record.place);
  }
}

}  // namespace

std::unique_ptr<read::ModuleReader> makeReader(std::string_view bytes, Module& module,
                                               text::ReadOptions options) {
  return std::make_unique<ModuleReader>(bytes, module, options);
}

}  // namespace lockstep::bitcode
