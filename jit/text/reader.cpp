// The outline of a module's text, in which types and metadata are only noted until something uses them. Also
// the entry points, which hand bitcode to its own reader.

#include "jit/text/reader.h"

#include <algorithm>

#include "jit/bitcode/bitstream.h"
#include "jit/bitcode/reader.h"
#include "jit/ir/attributes.h"
#include "jit/ir/data_layout.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/body_reader.h"
#include "jit/text/near_misses.h"
#include "jit/text/prepare.h"

namespace lockstep::text {
namespace {

using namespace ir;

constexpr std::size_t kMaxShortBodyBytes = 4096;

class ModuleReader final : public read::ModuleReader {
 public:
  ModuleReader(std::string_view text, Module& module, ReadOptions options)
      : read::ModuleReader(module),
        lex_(prepared(text, module.fileName, copy_), module.fileName),
        lines_(options.keepsLines ? std::make_unique<LineReader>(lex_.text(), module, options.debugNodes)
                                  : nullptr) {}

  bool isShort(GlobalId id) const override {
    return sources_[module_.globals[id].function].text.size() <= kMaxShortBodyBytes;
  }

 private:
  void readOutline() override;
  void parseBody(Function& function) override;
  BlockId findBlock(const Function& target, const read::Uses::BlockAddress& use) override;
  [[noreturn]] void failAt(GlobalId id, std::string cause) override {
    lex_.fail(id < globalPlaces_.size() ? globalPlaces_[id] : lex_.place(), std::move(cause));
  }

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
  void readFunction();
  void readParameters(Function& function, BodySource& source);
  void readFunctionProperties(Global& global, const Token& name, FunctionAttributes& attributes,
                              BodySource& source);
  void readGroupSizes();

  std::string copy_;
  Lexer lex_;
  bool isFilledOutside_ =
      false;  // The host may write this variable first, so its initialiser is no constant.
  std::unique_ptr<LineReader> lines_;
  Globals globals_{uses_};
  TypeReader types_{lex_, module_};
  Builder builder_{module_.constants};
  ValueReader constants_{lex_, types_, globals_, module_, builder_, nullptr};
  AttributeReader attributes_{lex_, types_, constants_, module_, details_};
  BodyReader bodies_{lex_, types_, attributes_, globals_, module_, details_, lines_.get()};
  GlobalId scanned_ = kNone;  // The function whose blocks' names `bodies_` knows.

  std::vector<Place> globalPlaces_;
  std::vector<BodySource> sources_;  // For each function.
  std::vector<std::pair<GlobalId, u64>> groupUses_;
  std::vector<std::pair<u32, Place>> groupSizes_;  // A function, and its `!reqd_work_group_size`.
  std::vector<std::tuple<u32, MetadataKind, Place>>
      attachments_;  // A function, and other metadata of its own.
  std::map<std::string, std::string_view, std::less<>> unusualComdats_;  // The kinds other than `any`.
};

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
  endConstantsOfGlobal();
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
  uses_.current = module_.globals.size();
  const bool isAlias = global.kind == Global::Kind::Alias;
  // An alias of an expression leaves out the type.
  const Type type = isAlias && !isExpression(lex_.kind()) ? types_.readAny() : global.valueType;
  const Place start = lex_.place();
  if (global.unsupported.empty()) {
    global.unsupported = read::refusalOf([&] {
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
      if (std::string refusal = read::refusalOfCollector(lex_.string()); !refusal.empty())
        attributes.refusal = std::move(refusal);
    } else if (lex_.at(Tok::Qualifier)) {
      global.hasLocalUnnamedAddress = lex_.token().text == "local_unnamed_addr";
      lex_.advance();
    } else if (!readPlacement(global, name) && !attributes_.readForFunction(attributes, global.defined)) {
      return;
    }
  }
}

void ModuleReader::readOutline() {
  for (lex_.advance(); !lex_.at(Tok::End);) readStatement();
  types_.readUnusedDefinitions();
  for (const auto& [id, group] : groupUses_) {
    if (const FunctionAttributes* attributes = attributes_.group(group)) addAttributes(id, *attributes);
  }
  for (Global& global : module_.globals) {
    const auto kind = unusualComdats_.find(global.comdat);
    if (kind != unusualComdats_.end()) setComdatKind(global, kind->second);
  }
  attributes_.readModuleFlags();
  readGroupSizes();
  for (const auto& [function, kind, place] : attachments_) {
    lex_.seek(place);
    module_.functions[function].attachments.push_back({kNoValue, kind, attributes_.readNode()});
  }
  for (const auto& [from, to] : mergeUnmangledNames()) globals_.names.redirect(from, to);
  globals_.allDeclared = true;
  uses_.isUsed.resize(module_.globals.size());
  for (const auto& [value, name] : globals_.earlyUses)
    module_.constants[value].imm = globals_.use(name, lex_);
  finishOutline();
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

void ModuleReader::parseBody(Function& function) {
  scanned_ = kNone;
  attributes_.takeRefusal();
  bodies_.read(function, sources_[module_.globals[function.global].function], verifier_);
}

BlockId ModuleReader::findBlock(const Function& target, const read::Uses::BlockAddress& use) {
  // Blocks' names are not kept, so each function that is named here is read once more.
  if (std::exchange(scanned_, target.global) != target.global) {
    attributes_.takeRefusal();
    bodies_.scan(target, sources_[module_.globals[target.global].function]);
  }
  const Token& name = globals_.blockNames[use.block];
  const BlockId block = bodies_.findBlock(name);
  if (block == kNone)
    lex_.fail(name.place, cat("'@", module_.nameOf(target), "' has no block '%", name.text, '\''));
  if (block == 0) lex_.fail(name.place, "the entry block has no address");
  return block;
}

std::unique_ptr<read::ModuleReader> readerFor(std::string_view bytes, Module& module, ReadOptions options) {
  if (bytes.size() > kMaxFileBytes) throwError(tooLarge(module.fileName));
  if (bitcode::isBitcode(bytes)) return bitcode::makeReader(bytes, module, options);
  return std::make_unique<ModuleReader>(bytes, module, options);
}

Module moduleNamed(std::string_view fileName) {
  Module module;
  module.fileName = fileName;
  return module;
}

class KeptReader final : public LazyReader {
 public:
  KeptReader(std::string_view text, std::string_view fileName, ReadOptions options)
      : module_(moduleNamed(fileName)), text_(text), reader_(readerFor(text_, module_, options)) {
    reader_->read(true);
  }

  Module& module() override { return module_; }
  bool isShort(GlobalId id) const override { return reader_->isShort(id); }
  std::optional<Error> readBody(GlobalId id) override {
    if (const auto known = errors_.find(id); known != errors_.end()) return known->second;
    try {
      reader_->readLate(module_.functions[module_.globals[id].function]);
      return std::nullopt;
    } catch (const Failure& failure) {
      return errors_.emplace(id, withNearMiss(failure.error, text_)).first->second;
    }
  }

 private:
  Module module_;
  std::string text_;
  std::unique_ptr<read::ModuleReader> reader_;
  std::map<GlobalId, Error> errors_;
};

}  // namespace

Result<Module> readModule(std::string_view text, std::string_view fileName, ReadOptions options) {
  try {
    Module module = moduleNamed(fileName);
    readerFor(text, module, options)->read(false);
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
