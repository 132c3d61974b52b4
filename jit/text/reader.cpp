// Reading takes two passes. The first makes the module's outline: it reads variables and signatures, and only
// notes where types, metadata and function bodies are. The second reads the bodies, each on its own.

#include "jit/text/reader.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/data_layout.h"
#include "jit/ir/kernel_abi.h"
#include "jit/ir/module_assembly.h"
#include "jit/ir/sections.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"
#include "jit/text/near_misses.h"
#include "jit/text/prepare.h"
#include "jit/text/spelling.h"
#include "jit/upgrade/kernels.h"

namespace lockstep::text {
namespace {

using namespace ir;

constexpr std::size_t kMaxShortBodyBytes = 4096;

/// Runs `read`, and gives the reason if it meets something unsupported.
template <class Read>
std::string refusalOf(const Read& read) {
  try {
    read();
    return {};
  } catch (Failure& failure) {
    if (failure.error.kind != Error::Kind::Unsupported) throw;
    return std::move(failure.error.cause);
  }
}

class ModuleReader {
 public:
  ModuleReader(std::string_view text, Module& module, ReadOptions options)
      : module_(module),
        lex_(text, module.fileName),
        lines_(options.keepsLines ? std::make_unique<LineReader>(text, module, options.debugNodes)
                                  : nullptr) {}

  /// With `isLazy`, reads only the bodies that may be inlined or copied into their users.
  void read(bool isLazy) {
    for (lex_.advance(); !lex_.at(Tok::End);) readStatement();
    finishOutline();
    for (Function& function : module_.functions) {
      const bool isCopy = module_.globals[function.global].linkage == Linkage::AvailableExternally;
      if (!isLazy || isCopy || function.attrs.has(Attr::AlwaysInline) ||
          function.callConv == CallConv::Kernel)
        readBody(function);
    }
    resolveBlockAddresses();
    if (globals_.hasUnmarkedKernels && !isLazy) upgrade::markKernels(module_, globals_.used);
  }

  std::size_t textSizeOf(GlobalId id) const { return sources_[module_.globals[id].function].text.size(); }

  void readLate(Function& function) {
    globals_.blockAddresses.clear();
    readBody(function);
    resolveBlockAddresses();
  }

 private:
  void readStatement();
  void readTarget();
  void skipAssignment();
  void readComdat();
  void readAssembly();
  /// Whether the linkage is written, and says that the definition is elsewhere.
  bool readQualifiers(Global& global);
  void add(Global global, const Token& name);
  void readVariableOrAlias();
  void readInitializer(Global& global);
  bool readPlacement(Global& global, const Token& name);
  void readVariableProperties(Global& global, const Token& name, FunctionAttributes& attributes);
  void addAttributes(GlobalId id, const FunctionAttributes& attributes);
  void readFunction();
  void readParameters(Function& function, BodySource& source);
  void readFunctionProperties(Global& global, const Token& name, FunctionAttributes& attributes,
                              BodySource& source);
  void finishOutline();
  void readGroupSizes();
  void mergeUnmangledNames();
  void readBody(Function& function);
  void resolveBlockAddresses();
  /// Makes a definition that was read unsupported after all.
  void withdraw(GlobalId id, std::string reason);

  Module& module_;
  Lexer lex_;
  bool isFilledOutside_ =
      false;  // The host may write this variable first, so its initialiser is no constant.
  std::unique_ptr<LineReader> lines_;
  Globals globals_;
  TypeReader types_{lex_, module_};
  Builder builder_{module_.constants};
  ValueReader constants_{lex_, types_, globals_, module_, builder_, nullptr};
  AttributeReader attributes_{lex_, types_, constants_, module_};
  BodyReader bodies_{lex_, types_, attributes_, globals_, module_, lines_.get()};
  Verifier verifier_{module_};

  std::vector<Place> globalPlaces_;
  std::vector<std::size_t> constantEnds_;  // For each global, how many constants there were after it.
  std::vector<BodySource> sources_;        // For each function.
  std::vector<std::pair<GlobalId, u64>> groupUses_;
  std::vector<std::pair<u32, Place>> groupSizes_;  // A function, and its `!reqd_work_group_size`.
  std::vector<std::tuple<u32, MetadataKind, Place>>
      attachments_;  // A function, and other metadata of its own.
  std::map<std::string, std::string_view, std::less<>> unusualComdats_;  // The kinds other than `any`.
};

void ModuleReader::addAttributes(GlobalId id, const FunctionAttributes& attributes) {
  Global& global = module_.globals[id];
  if (global.defined && global.unsupported.empty()) global.unsupported = attributes.refusal;
  if (attributes.alignLog2 != kNaturalAlign) global.alignLog2 = attributes.alignLog2;
  if (global.function != kNone) module_.functions[global.function].attrs.add(attributes.set);
  if (global.section.empty() && global.defined)
    global.section = sectionByPragma(module_, global, attributes.set);
}

void ModuleReader::readStatement() {
  switch (lex_.kind()) {
    case Tok::Define:
    case Tok::Declare: return readFunction();
    case Tok::Global: return readVariableOrAlias();
    case Tok::Local: return types_.noteDefinition();
    case Tok::Metadata:
      if (lines_) lines_->noteNode(lex_.token().number, lex_.restOfLine());
      return attributes_.noteMetadata();
    case Tok::Attributes: return attributes_.readGroup();
    case Tok::Target: return readTarget();
    case Tok::UseListOrder: return skipUseListOrder(lex_);
    case Tok::SourceFilename:
    case Tok::Summary: return skipAssignment();
    case Tok::Comdat: return readComdat();
    case Tok::Module: return readAssembly();
    default: lex_.expected("a definition or declaration");
  }
}

void ModuleReader::skipAssignment() {
  const Tok kind = lex_.kind();
  lex_.advance();
  lex_.expect(Tok::Equal, "'='");
  if (kind == Tok::SourceFilename) return lex_.expect(Tok::String, "a string");
  lex_.expect(Tok::Label, "a summary entry");
  if (!lex_.accept(Tok::Integer)) lex_.skipParentheses();
}

void ModuleReader::readComdat() {
  const std::string_view name = lex_.token().text;
  lex_.advance();
  lex_.expect(Tok::Equal, "'='");
  if (!lex_.atWord("comdat")) lex_.expected("'comdat'");
  lex_.advance();
  if (!lex_.atWord("any")) unusualComdats_.emplace(name, lex_.token().text);
  lex_.expect(Tok::Word, "a comdat's kind");
}

void ModuleReader::readAssembly() {
  if (module_.assemblyLine == 0) module_.assemblyLine = lex_.lineOf(lex_.place());
  lex_.advance();
  lex_.expect(Tok::Asm, "'asm'");
  append(module_.assembly, lex_.string(), '\n');
}

void ModuleReader::readTarget() {
  lex_.advance();
  const bool isTriple = lex_.atWord("triple");
  if (!isTriple && !lex_.atWord("datalayout")) lex_.expected("'triple' or 'datalayout'");
  lex_.advance();
  lex_.expect(Tok::Equal, "'='");
  const Place place = lex_.place();
  (isTriple ? module_.triple : module_.dataLayout) = lex_.string();
  if (!isTriple && !DataLayout::parse(module_.dataLayout)) lex_.fail(place, "this data layout is malformed");
}

bool ModuleReader::readQualifiers(Global& global) {
  bool elsewhere = false;
  for (isFilledOutside_ = false;;) {
    if (lex_.at(Tok::Linkage)) {
      global.linkage = static_cast<Linkage>(lex_.take());
      elsewhere = global.linkage == Linkage::External || global.linkage == Linkage::ExternWeak;
    } else if (lex_.accept(Tok::ThreadLocal)) {
      global.threadLocal = true;
      if (!lex_.accept(Tok::LParen)) continue;
      global.tlsModel = lex_.atWord("localexec")      ? TlsModel::LocalExec
                        : lex_.atWord("initialexec")  ? TlsModel::InitialExec
                        : lex_.atWord("localdynamic") ? TlsModel::LocalDynamic
                                                      : TlsModel::GeneralDynamic;
      lex_.expect(Tok::Word, "a model such as 'initialexec'");
      lex_.expect(Tok::RParen, "')'");
    } else if (lex_.at(Tok::Visibility)) {
      global.visibility = static_cast<Visibility>(lex_.take());
    } else if (lex_.at(Tok::AddrSpace)) {
      global.addressSpace = types_.readAddressSpace();
    } else if (lex_.at(Tok::Qualifier)) {
      global.dsoLocal |= lex_.token().text == "dso_local";
      isFilledOutside_ |= lex_.token().text == "externally_initialized";
      lex_.advance();
    } else {
      return elsewhere;
    }
  }
}

void ModuleReader::add(Global global, const Token& name) {
  const GlobalId id = module_.globals.size();
  if (const GlobalId first = globals_.names.insert(name.text, id); first != id) {
    lex_.fail(name.place, cat("'@", name.text, "' already appears on line ", module_.globals[first].line));
  }
  global.name = name.text;
  module_.addGlobal(std::move(global));
  globalPlaces_.push_back(name.place);
  constantEnds_.push_back(module_.constants.insts.size());
}

void ModuleReader::readVariableOrAlias() {
  const Token name = lex_.token();
  Global global{.line = lex_.lineOf(name.place)};
  lex_.advance();
  lex_.expect(Tok::Equal, "'='");
  global.defined = !readQualifiers(global);
  if (lex_.at(Tok::Alias)) {
    global.kind = Global::Kind::Alias;
    global.defined = true;
    global.isIfunc = lex_.atWord("ifunc");
    lex_.advance();
    FunctionShape ignored;
    types_.readAny(&ignored);
    lex_.comma();
  } else {
    lex_.require(Tok::Variable, "'global', 'constant' or 'alias'");
    global.constant = lex_.take() != 0 && !isFilledOutside_;
    const Place place = lex_.place();
    global.valueType = types_.readAny();
    if (global.valueType.isVoid()) lex_.fail(place, "a variable cannot have type void");
    global.unsupported = types_.refusal(global.valueType);
  }
  if (global.defined) readInitializer(global);
  FunctionAttributes attributes;
  readVariableProperties(global, name, attributes);
  add(std::move(global), name);
  addAttributes(module_.globals.size() - 1, attributes);
}

void ModuleReader::readInitializer(Global& global) {
  globals_.current = module_.globals.size();
  const bool isAlias = global.kind == Global::Kind::Alias;
  // An alias of an expression leaves out the type.
  const Type type = isAlias && !isExpression(lex_.kind()) ? types_.readAny() : global.valueType;
  const Place start = lex_.place();
  if (global.unsupported.empty()) {
    global.unsupported = refusalOf([&] {
      global.initializer =
          type.isVoid() ? constants_.readConstantExpression() : constants_.readConstant(type);
    });
  }
  if (!global.unsupported.empty()) {
    lex_.seek(start);
    constants_.skipConstant();
  }
  const Type pointer = type.isVoid() ? module_.constants.typeOf(global.initializer) : type;
  if (isAlias && pointer.isPointer()) global.addressSpace = pointer.addressSpace();
}

bool ModuleReader::readPlacement(Global& global, const Token& name) {
  if (lex_.atWord("section")) {
    lex_.advance();
    global.section = lex_.string();
  } else if (lex_.atWord("partition")) {
    lex_.advance();
    lex_.string();
  } else if (lex_.atWord("comdat")) {
    lex_.advance();
    global.comdat = name.text;
    if (!lex_.accept(Tok::LParen)) return true;
    global.comdat = lex_.token().text;
    lex_.expect(Tok::Comdat, "a comdat's name");
    lex_.expect(Tok::RParen, "')'");
  } else {
    return false;
  }
  return true;
}

void ModuleReader::readVariableProperties(Global& global, const Token& name, FunctionAttributes& attributes) {
  while (lex_.accept(Tok::Comma)) {
    if (lex_.accept(Tok::Align)) {
      global.alignLog2 = attributes_.readAlignment();
    } else if (lex_.accept(Tok::Metadata)) {
      attributes_.skipMetadata();
    } else if (!readPlacement(global, name)) {
      const std::string_view word = lex_.token().text;
      lex_.expect(Tok::Word, "a property such as 'align'");
      if (!findAttribute(word, false)) attributes.refusal = cat("the property ", word);
      if (!lex_.accept(Tok::String)) lex_.skipParentheses();
    }
  }
  for (;;) {
    if (lex_.at(Tok::AttributeGroup)) {
      groupUses_.emplace_back(module_.globals.size(), lex_.take());
    } else if (!attributes_.readForFunction(attributes, false)) {
      return;
    }
  }
}

void ModuleReader::readFunction() {
  Global global{.kind = Global::Kind::Function,
                .defined = lex_.at(Tok::Define),
                .function = static_cast<u32>(module_.functions.size()),
                .line = lex_.lineOf(lex_.place())};
  Function function;
  function.global = module_.globals.size();
  lex_.advance();
  while (lex_.accept(Tok::Metadata)) attributes_.skipMetadata();
  readQualifiers(global);
  function.callConv = attributes_.readCallConv();
  function.resultAttributes = attributes_.readForResult();
  function.resultType = types_.readAny();
  attributes_.refuse(types_.refusal(function.resultType));
  lex_.require(Tok::Global, "the function's name");
  const Token name = lex_.token();
  const bool isIntrinsic = name.text.starts_with("llvm.");
  if (isIntrinsic && global.defined) lex_.fail("names that start with 'llvm.' are kept for intrinsics");
  lex_.advance();

  BodySource source;
  readParameters(function, source);
  const std::size_t groupUseCount = groupUses_.size();
  FunctionAttributes attributes;
  readFunctionProperties(global, name, attributes, source);
  global.unsupported = attributes_.takeRefusal();
  if (isIntrinsic) return groupUses_.resize(groupUseCount);
  if (global.defined) {
    lex_.require(Tok::LBrace, "'{'");
    source.line = lines_ ? lex_.lineOf(lex_.place()) : 0;
    source.text = lex_.skipBody();
  }
  add(std::move(global), name);
  module_.functions.push_back(std::move(function));
  sources_.push_back(std::move(source));
  addAttributes(module_.globals.size() - 1, attributes);
}

void ModuleReader::readParameters(Function& function, BodySource& source) {
  lex_.expect(Tok::LParen, "'('");
  u64 nextNumber = 0;
  constexpr std::size_t kUsualCount = 4;
  function.params.reserve(kUsualCount);
  source.parameters.reserve(kUsualCount);
  for (bool more = !lex_.at(Tok::RParen); more; more = lex_.accept(Tok::Comma)) {
    function.variadic = lex_.accept(Tok::Ellipsis);
    if (function.variadic) break;
    Token name{.number = nextNumber, .place = lex_.place()};
    Parameter param{.type = types_.readAny()};
    if (param.type.isVoid()) lex_.fail(name.place, "a parameter cannot have type void");
    attributes_.refuse(types_.refusal(param.type));
    param.attributes = attributes_.read();
    if (lex_.at(Tok::Local)) {
      name = lex_.token();
      lex_.advance();
    }
    param.name = name.text.empty() ? cat(name.number) : std::string(name.text);
    if (name.number != kNoNumber) nextNumber = name.number + 1;
    function.params.push_back(std::move(param));
    source.parameters.push_back(name);
  }
  lex_.expect(Tok::RParen, function.variadic ? "')'" : "',' or ')'");
}

void ModuleReader::readFunctionProperties(Global& global, const Token& name, FunctionAttributes& attributes,
                                          BodySource& source) {
  for (;;) {
    if (lex_.at(Tok::AttributeGroup)) {
      groupUses_.emplace_back(module_.globals.size(), lex_.take());
    } else if (lex_.at(Tok::AddrSpace)) {
      global.addressSpace = types_.readAddressSpace();
    } else if (lex_.accept(Tok::Align)) {
      global.alignLog2 = attributes_.readAlignment();
    } else if (lex_.at(Tok::Personality) || lex_.at(Tok::PrefixData)) {
      if (lex_.at(Tok::PrefixData)) attributes_.refuse(cat(lex_.token().text, " data"));
      const bool isPersonality = lex_.at(Tok::Personality);
      lex_.advance();
      if (isPersonality) source.personality = lex_.place();
      types_.readAny();
      constants_.skipConstant();
    } else if (global.defined && lex_.at(Tok::Metadata)) {
      const std::string_view kind = lex_.token().text;
      lex_.advance();
      if (kind == "dbg") source.subprogram = lex_.token().number;
      if (kind == "reqd_work_group_size") groupSizes_.emplace_back(global.function, lex_.place());
      if (const std::optional<MetadataKind> kept = findMetadataKind(kind))
        attachments_.push_back({global.function, *kept, lex_.place()});
      attributes_.skipMetadata();
    } else if (lex_.atWord("gc")) {
      lex_.advance();
      // Other collectors read tables of frames. These have only their intrinsics, which are refused.
      const std::string collector = lex_.string();
      if (collector != "statepoint-example" && collector != "coreclr" && collector != "shadow-stack")
        attributes.refusal = cat("the garbage collector ", quote(collector));
    } else if (lex_.at(Tok::Qualifier)) {
      global.hasLocalUnnamedAddress = lex_.token().text == "local_unnamed_addr";
      lex_.advance();
    } else if (!readPlacement(global, name) && !attributes_.readForFunction(attributes, global.defined)) {
      return;
    }
  }
}

void ModuleReader::finishOutline() {
  types_.readUnusedDefinitions();
  for (const auto& [id, group] : groupUses_) {
    if (const FunctionAttributes* attributes = attributes_.group(group)) addAttributes(id, *attributes);
  }
  for (Global& global : module_.globals) {
    const auto kind = unusualComdats_.find(global.comdat);
    if (kind == unusualComdats_.end()) continue;
    // ELF has only the kinds `any` and `nodeduplicate`.
    if (kind->second != "nodeduplicate" && kind->second != "noduplicates" && global.unsupported.empty())
      global.unsupported = cat("a comdat of the kind ", kind->second);
    global.comdat.clear();
  }
  attributes_.readModuleFlags();
  readGroupSizes();
  for (const auto& [function, kind, place] : attachments_) {
    lex_.seek(place);
    module_.functions[function].attachments.push_back({kNoValue, kind, attributes_.readNode()});
  }
  mergeUnmangledNames();
  markSectionBounds(module_);
  if (const std::string_view statement = firstEffectiveStatement(module_); !statement.empty()) {
    // It may stand in for anything that the module uses, or run before it.
    const std::string reason = cat("module asm, such as ", quote(statement.substr(0, 40)));
    for (Global& global : module_.globals) {
      if (global.defined) global.unsupported = reason;
    }
  }
  globals_.allDeclared = true;
  globals_.used.resize(module_.globals.size());
  for (const auto& [value, name] : globals_.earlyUses)
    module_.constants[value].imm = globals_.use(name, lex_);

  if (std::optional<Complaint> complaint = verifier_.checkConstants()) {
    const std::size_t owner =
        std::ranges::upper_bound(constantEnds_, index(complaint->value)) - constantEnds_.begin();
    lex_.fail(owner < globalPlaces_.size() ? globalPlaces_[owner] : lex_.place(),
              std::move(complaint->cause));
  }
  for (GlobalId id = 0; id < module_.globals.size(); ++id) {
    if (std::optional<Complaint> complaint = verifier_.checkGlobal(id)) {
      lex_.fail(globalPlaces_[id], std::move(complaint->cause));
    }
  }
}

void ModuleReader::readGroupSizes() {
  for (const auto& [function, place] : groupSizes_) {
    lex_.seek(place);
    const std::vector<Token> sizes = attributes_.readEntries();
    const auto isSize = [](const Token& size) {
      return size.kind == Tok::Integer && fitsUnsigned(size.number, 32);
    };
    if (sizes.size() != 3 || !std::ranges::all_of(sizes, isSize))
      lex_.fail(place, "a work-group's size is three numbers");
    std::ranges::transform(sizes, module_.functions[function].requiredGroupSize.begin(), &Token::number);
  }
}

/// A leading \01 only keeps LLVM from decorating a name, which it never does for ELF.
void ModuleReader::mergeUnmangledNames() {
  for (GlobalId id = 0; id < module_.globals.size(); ++id) {
    if (!module_.globals[id].name.starts_with('\1')) continue;
    const std::string written = module_.globals[id].name;
    const std::string plain = written.substr(1);
    if (plain.empty() || plain.starts_with("llvm.")) continue;
    const GlobalId twin = module_.find(plain);
    if (twin == kNone) {
      module_.rename(id, plain);
    } else if (!module_.globals[id].defined) {
      globals_.names.assign(written, twin);
    } else if (module_.globals[twin].defined) {
      lex_.fail(globalPlaces_[id],
                cat("the symbol '", plain, "' is also defined on line ", module_.globals[twin].line));
    } else {
      globals_.names.assign(plain, id);
      module_.rename(twin, cat('\1', written));
      module_.rename(id, plain);
    }
  }
}

void ModuleReader::readBody(Function& function) {
  Global& global = module_.globals[function.global];
  if (!global.defined || !global.unsupported.empty() || function.hasBody()) return;
  global.unsupported = refusalOf([&] { bodies_.read(function, sources_[global.function], verifier_); });
  attributes_.takeRefusal();
}

void ModuleReader::resolveBlockAddresses() {
  std::vector<Globals::BlockAddressUse>& noted = globals_.blockAddresses;
  const auto instOf = [&](const Globals::BlockAddressUse& use) -> Inst& {
    const u32 function = module_.globals[use.user].function;
    return function == kNone ? module_.constants[use.value] : module_.functions[function][use.value];
  };
  // Reading a function that is named here may add more.
  for (std::size_t i = 0; i < noted.size(); ++i) {
    if (module_.globals[noted[i].user].unsupported.empty())
      readBody(module_.functions[module_.globals[instOf(noted[i]).imm].function]);
  }
  std::vector<Globals::BlockAddressUse> uses = std::move(noted);
  std::erase_if(uses, [&](const auto& use) { return !module_.globals[use.user].unsupported.empty(); });
  std::ranges::sort(uses, {}, [&](const auto& use) { return instOf(use).imm; });

  // Blocks' names are not kept, so each function that is named here is read once more.
  GlobalId scanned = kNone;
  std::multimap<GlobalId, GlobalId> users;
  std::vector<GlobalId> refused;
  for (const Globals::BlockAddressUse& use : uses) {
    Inst& inst = instOf(use);
    const Global& target = module_.globals[inst.imm];
    users.emplace(inst.imm, use.user);
    if (!target.unsupported.empty()) {
      refused.push_back(inst.imm);
      continue;
    }
    if (std::exchange(scanned, inst.imm) != inst.imm) {
      bodies_.scan(module_.functions[target.function], sources_[target.function]);
    }
    const BlockId block = bodies_.findBlock(use.block);
    if (block == kNone)
      lex_.fail(use.block.place, cat("'@", target.name, "' has no block '%", use.block.text, '\''));
    if (block == 0) lex_.fail(use.block.place, "the entry block has no address");
    inst.setConstant(block);
  }
  while (!refused.empty()) {
    const auto use = users.extract(refused.back());
    if (!use) {
      refused.pop_back();
      continue;
    }
    withdraw(use.mapped(),
             cat("the address of a block in @", module_.globals[use.key()].name, ", which is unsupported"));
    refused.push_back(use.mapped());
  }
}

void ModuleReader::withdraw(GlobalId id, std::string reason) {
  Global& global = module_.globals[id];
  if (global.unsupported.empty()) global.unsupported = std::move(reason);
  global.initializer = kNoValue;
  if (global.function == kNone) return;
  module_.functions[global.function].clear();
  for (Parameter& param : module_.functions[global.function].params) param.value = kNoValue;
}

Module moduleNamed(std::string_view fileName) {
  Module module;
  module.fileName = fileName;
  return module;
}

class KeptReader final : public LazyReader {
 public:
  KeptReader(std::string_view text, std::string_view fileName, ReadOptions options)
      : module_(moduleNamed(fileName)),
        text_(text),
        reader_(prepared(text_, fileName, copy_), module_, options) {
    reader_.read(true);
  }

  Module& module() override { return module_; }
  bool isShort(GlobalId id) const override { return reader_.textSizeOf(id) <= kMaxShortBodyBytes; }
  std::optional<Error> readBody(GlobalId id) override {
    if (const auto known = errors_.find(id); known != errors_.end()) return known->second;
    try {
      reader_.readLate(module_.functions[module_.globals[id].function]);
      return std::nullopt;
    } catch (const Failure& failure) {
      return errors_.emplace(id, withNearMiss(failure.error, text_)).first->second;
    }
  }

 private:
  Module module_;
  std::string text_;
  std::string copy_;
  ModuleReader reader_;
  std::map<GlobalId, Error> errors_;
};

}  // namespace

Result<Module> readModule(std::string_view text, std::string_view fileName, ReadOptions options) {
  try {
    std::string copy;
    Module module = moduleNamed(fileName);
    ModuleReader(prepared(text, fileName, copy), module, options).read(false);
    return module;
  } catch (Failure& failure) {
    return withNearMiss(std::move(failure.error), text);
  }
}

Result<std::unique_ptr<LazyReader>> LazyReader::open(std::string_view text, std::string_view fileName,
                                                     ReadOptions options) {
  try {
    return std::unique_ptr<LazyReader>(std::make_unique<KeptReader>(text, fileName, options));
  } catch (Failure& failure) {
    return withNearMiss(std::move(failure.error), text);
  }
}

}  // namespace lockstep::text
