// Each format lists its fields once, for a Writer or a Reader. A word is an instruction only if encoding what
// was read gives it back, which checks the fixed fields and all bits that have no field.
#include "targets/r600/instruction.h"

namespace lockstep::targets::r600 {
namespace {

constexpr u32 kLdsInstruction = 0x11;

struct Writer {
  template <class Field>
  void operator()(unsigned first, unsigned count, const Field& field) {
    words[first / 64] |= (static_cast<u64>(field) & lowMask(count)) << first % 64;
  }
  void fixed(unsigned first, unsigned count, u32 value) { (*this)(first, count, value); }

  FetchWords words{};
};

struct Reader {
  template <class Field>
  void operator()(unsigned first, unsigned count, Field& field) const {
    field = static_cast<Field>(words[first / 64] >> first % 64 & lowMask(count));
  }
  void fixed(unsigned first, unsigned count, u32 value) {
    u32 found = 0;
    (*this)(first, count, found);
    matches = matches && found == value;
  }

  FetchWords words;
  bool matches = true;
};

template <class Codec>
void fields(Codec& field, Alu& inst) {
  const AluRow& row = rowOf(inst.opcode);
  constexpr std::array<unsigned, 3> kSourceBits{0, 13, 32};
  for (unsigned i = 0; i < row.sources; ++i) {
    field(kSourceBits[i], 9, inst.sources[i].select);
    field(kSourceBits[i] + 9, 1, inst.sources[i].relative);
    field(kSourceBits[i] + 10, 2, inst.sources[i].channel);
    if (row.format != AluRow::Format::Lds) field(kSourceBits[i] + 12, 1, inst.negate[i]);
    if (row.format == AluRow::Format::Op2) field(32 + i, 1, inst.absolute[i]);
  }
  field(29, 2, inst.predication);
  field(31, 1, inst.last);
  field(50, 3, inst.swizzle);
  if (row.format == AluRow::Format::Lds) {
    field.fixed(45, 5, kLdsInstruction);
    field.fixed(53, 6, row.code);
    inst.writes = false;
    return;
  }
  field(53, 7, inst.result.select);
  field(60, 1, inst.result.relative);
  field(61, 2, inst.result.channel);
  field(63, 1, inst.clamp);
  if (row.format == AluRow::Format::Op3) return field.fixed(45, 5, row.code);
  field(34, 1, inst.updatesMask);
  field(35, 1, inst.updatesPredicate);
  field(36, 1, inst.writes);
  field(37, 2, inst.omod);
  field.fixed(39, 11, row.code);
}

template <class Codec>
void fields(Codec& field, Control& inst) {
  const ControlRow& row = rowOf(inst.op);
  field.fixed(63, 1, 1);  // Wait for the instructions before.
  if (row.format == ControlRow::Format::Bundles) {
    field(0, 22, inst.address);
    for (unsigned i = 0; i < 2; ++i) {
      field(22 + 4 * i, 4, inst.locks[i].buffer);
      field(30 + 2 * i, 2, inst.locks[i].lines);
      field(34 + 8 * i, 8, inst.locks[i].firstLine);
    }
    field(50, 7, inst.count);
    return field.fixed(58, 4, row.code);
  }
  field(53, 1, inst.endsProgram);
  if (row.format == ControlRow::Format::Store) {
    field.fixed(4, 6, row.code & 0xff);
    field.fixed(13, 2, 1);  // Indexed.
    field(15, 7, inst.dataGpr);
    field(23, 7, inst.indexGpr);
    field(44, 4, inst.channelMask);
    field(62, 1, inst.asksAck);
    return field.fixed(54, 8, row.code >> 8);
  }
  field(0, 24, inst.address);
  field(32, 3, inst.pops);
  field(42, 6, inst.count);
  field.fixed(54, 8, row.code);
}

template <class Codec>
void fields(Codec& field, Fetch& inst) {
  const FetchRow& row = rowOf(inst.op);
  field.fixed(5, 2, 2);  // No base vertex is added.
  field(8, 8, inst.buffer);
  field(16, 7, inst.address.select);
  field(24, 2, inst.address.channel);
  field.fixed(26, 6, row.bytes);
  field(32, 7, inst.gpr);
  for (unsigned channel = 0; channel < kChannels; ++channel) field(41 + 3 * channel, 3, inst.words[channel]);
  field.fixed(54, 6, row.code);
  field.fixed(60, 2, 1);  // Integers.
  field(64, 16, inst.offset);
  field.fixed(83, 1, 1);  // A mega-fetch.
}

template <class Instruction>
FetchWords write(Instruction inst) {
  Writer writer;
  fields(writer, inst);
  return writer.words;
}

template <class Instruction, class Op>
std::optional<Instruction> read(const FetchWords& words, std::size_t rowCount) {
  for (std::size_t row = 0; row < rowCount; ++row) {
    Instruction inst{static_cast<Op>(row)};
    Reader reader{words};
    fields(reader, inst);
    if (reader.matches && write(inst) == words) return inst;
  }
  return std::nullopt;
}

}  // namespace

u64 encode(const Alu& inst) { return write(inst)[0]; }
u64 encode(const Control& inst) { return write(inst)[0]; }
FetchWords encode(const Fetch& inst) { return write(inst); }

std::optional<Alu> decodeAlu(u64 word) { return read<Alu, Opcode>({word}, std::size(kAluRows)); }
std::optional<Control> decodeControl(u64 word) {
  return read<Control, ControlOp>({word}, std::size(kControlRows));
}
std::optional<Fetch> decodeFetch(const FetchWords& words) {
  return read<Fetch, FetchOp>(words, std::size(kFetchRows));
}

}  // namespace lockstep::targets::r600
