#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "targets/gpu_semantics.h"

/// Evergreen's three kinds of instruction. A program is a list of control instructions, some of which run a
/// clause of ALU bundles or of fetches. Addresses count 64-bit words from the program's start.
namespace lockstep::targets::r600 {

enum class Opcode : u8 {
#define ALU(name, ...) name,
#define LDS(name, ...) name,
#include "targets/r600/instructions.def"
};
enum class ControlOp : u8 {
#define CONTROL(name, ...) name,
#define RAT(name, ...) name,
#include "targets/r600/instructions.def"
};
enum class FetchOp : u8 {
#define FETCH(name, ...) name,
#include "targets/r600/instructions.def"
};

// The opcodes that do not reach memory, with the values that they have above. A switch over one of these
// without a `default` stops compiling when it gains a row.
enum class ArithmeticOp : u8 {
#define ALU(name, ...) name = static_cast<u8>(Opcode::name),
#include "targets/r600/instructions.def"
};
enum class FlowControlOp : u8 {
#define CONTROL(name, ...) name = static_cast<u8>(ControlOp::name),
#include "targets/r600/instructions.def"
};

struct AluRow {
  enum class Format : u8 { Op2, Op3, Lds };
  enum class Units : u8 { Any, Vector, Trans };

  /// Whether it leaves a result in the local memory's output queue.
  bool fillsQueue() const { return access.returns == MemoryAccess::Returns::Always; }

  std::string_view mnemonic;
  Format format;
  u16 code;
  u8 sources;
  Units units;
  FlowRule flow;
  MemoryAccess access;
};

struct ControlRow {
  enum class Format : u8 { Plain, Fetches, Loop, Branch, Bundles, Store };

  /// Whether it leaves the old value in the return buffer.
  bool fillsReturnBuffer() const { return access.returns == MemoryAccess::Returns::Always; }

  std::string_view mnemonic;
  Format format;
  u16 code;
  MemoryAccess access;
};

struct FetchRow {
  std::string_view mnemonic;
  u8 code;
  u8 bytes;
};

inline constexpr auto kAluRows = [] {
  using namespace access_column;
  return std::to_array<AluRow>({
#define ALU(name, format, code, sources, units, ...) \
  {#name, AluRow::Format::format, code, sources, AluRow::Units::units, {.flow = Flow::__VA_ARGS__}},
#define LDS(name, code, sources, access) \
  {#name, AluRow::Format::Lds, code, sources, AluRow::Units::Vector, {}, access},
#include "targets/r600/instructions.def"
  });
}();
inline constexpr auto kControlRows = [] {
  using namespace access_column;
  return std::to_array<ControlRow>({
#define CONTROL(name, spelling, format, code) {spelling, ControlRow::Format::format, code},
#define RAT(name, spelling, code, access) {spelling, ControlRow::Format::Store, code, access},
#include "targets/r600/instructions.def"
  });
}();
inline constexpr FetchRow kFetchRows[] = {
#define FETCH(name, code, bytes) {#name, code, bytes},
#include "targets/r600/instructions.def"
};

constexpr const AluRow& rowOf(Opcode opcode) { return kAluRows[static_cast<u8>(opcode)]; }
constexpr const ControlRow& rowOf(ControlOp op) { return kControlRows[static_cast<u8>(op)]; }
constexpr const FetchRow& rowOf(FetchOp op) { return kFetchRows[static_cast<u8>(op)]; }

inline constexpr unsigned kChannels = 4;
inline constexpr unsigned kGprs = 128;
inline constexpr unsigned kMaxClauseWords = 128;
inline constexpr unsigned kMaxClauseFetches = 16;

/// What a source can select, besides the registers below `kGprs`.
enum Select : u8 {
  kCache0 = 128,  ///< The 32 constants of the clause's first lock.
  kCache1 = 160,
  kCacheEnd = 192,
  kQueuePop = 221,
  kWaveId = 231,
  kZero = 248,
  kFloatOne,
  kOne,
  kMinusOne,
  kFloatHalf,
  kLiteral,
  kPreviousVector,
  kPreviousScalar,
};

struct Source {
  bool isGpr() const { return select < kGprs; }
  bool isCached() const { return select >= kCache0 && select < kCacheEnd; }
  bool operator==(const Source&) const = default;

  u16 select = 0;
  u8 channel = 0;
  bool relative = false;  ///< The address register is added to the register's number.
};

enum class Predication : u8 { Off, WhereZero = 2, WhereOne };
enum class OutputScale : u8 { One, Two, Four, Half };

struct Alu {
  Opcode opcode = Opcode::MOV;
  Source result;
  std::array<Source, 3> sources{};
  bool writes = true;
  bool updatesMask = false;
  bool updatesPredicate = false;
  Predication predication = Predication::Off;
  u8 swizzle = 0;     ///< In which cycle each source is read.
  bool last = false;  ///< In its bundle.
  std::array<bool, 3> negate{};
  std::array<bool, 3> absolute{};  ///< Only with fewer than three sources, as is `omod`.
  OutputScale omod = OutputScale::One;
  bool clamp = false;
};

enum Buffer : u8 { kGlobalBuffer = 1, kTextBuffer, kArgumentBuffer, kReturnBuffer = 160 };
inline constexpr u8 kMasked = 7;

struct Fetch {
  FetchOp op = FetchOp::VTX_READ_32;
  u8 gpr = 0;
  /// For each channel of `gpr`, which word of the data it takes.
  std::array<u8, kChannels> words{kMasked, kMasked, kMasked, kMasked};
  Source address;
  u16 offset = 0;
  u8 buffer = kGlobalBuffer;
};

/// Makes lines of 16 constants visible to a clause.
struct CacheLock {
  u8 lines = 0;
  u8 buffer = 0;
  u8 firstLine = 0;
};

struct Control {
  ControlOp op = ControlOp::Nop;
  u32 address = 0;
  u8 count = 0;  ///< Of a clause's words or fetches, less one.
  u8 pops = 0;
  bool endsProgram = false;
  std::array<CacheLock, 2> locks{};
  u8 dataGpr = 0;
  u8 indexGpr = 0;  ///< Its first channel counts 32-bit words.
  u8 channelMask = 0;
  bool asksAck = false;  ///< So that WAIT_ACK waits for this store.
};

using FetchWords = std::array<u64, 2>;

u64 encode(const Alu& inst);
u64 encode(const Control& inst);
FetchWords encode(const Fetch& inst);

/// These give nothing for an unknown instruction, or one that sets a field which is not modelled.
std::optional<Alu> decodeAlu(u64 word);
std::optional<Control> decodeControl(u64 word);
std::optional<Fetch> decodeFetch(const FetchWords& words);

/// These append the instruction as llc prints it.
void print(std::string& out, const Alu& inst);
void print(std::string& out, const Control& inst);
void print(std::string& out, const Fetch& inst);
void printLiteral(std::string& out, u32 bits);

/// The registers of `.AMDGPU.config`.
inline constexpr u32 kResourcesRegister = 0x288d4;  ///< The register count, and from bit 8 the stack's size.
inline constexpr u32 kShaderControlRegister = 0x2880c;
inline constexpr u32 kLocalWordsRegister = 0x288e8;
/// No register has this address. Lockstep's objects give the size of a work-item's frame with it.
inline constexpr u32 kFrameBytesRegister = 0x10;
inline constexpr u32 kLocalBytes = 32768;
/// The first word of this constant buffer is the global address of the work-items' frames.
inline constexpr u8 kFrameBuffer = 1;

}  // namespace lockstep::targets::r600
