#pragma once

#include "sim/wave/check/markers.h"

namespace lockstep::sim::wave::check {

/// The shadows that go into a memory instruction, and those that come out.
struct Transfer {
  u64 instruction = 0;
  ShadowRow address;
  std::array<const ShadowRow*, 4> data{};  ///< By word. Null is plain.
  std::array<ShadowRow, 4> loaded;
  bool isIndexed = false;   ///< Its address is not fixed in the instruction.
  bool returns = false;     ///< An atomic whose result is wanted.
  bool isCoherent = false;  ///< A load that bypasses the cache, as atomic ones do.
};

/// The same for a load of the scalar unit.
struct UniformTransfer {
  Shadow address;
  Mask lanes = 0;
  std::array<Shadow, 16> loaded;
};

/// Checks each access for its bounds and for races, and moves shadows between registers and memory.
class MemoryChecks {
 public:
  MemoryChecks(const Dispatch& dispatch, Log& log);

  void startGroup();
  /// All work-items have passed a barrier for that memory.
  void separate(bool isLocal) { races_.separate(isLocal); }
  void openBarrier();
  void finishWave() { markers_.finishWave(); }
  /// The running wave's lanes have exchanged values, and so may have told each other of an atomic's result.
  void shuffle() { races_.meetInWave(log_.wave); }
  /// The running wave has waited for all its stores to global memory.
  void drain() {
    if (races_.model() == Races::Model::MachineCode) races_.drain(log_.wave);
  }

  /// Announces an access of the coming step. The result is valid until `endStep`.
  Transfer& expect();
  UniformTransfer& expectUniform();
  void endStep();

  Mask admit(Memory& memory, const Access& access, const Intent& intent);
  bool admitUniform(u64 address, u32 bytes);
  /// The same for private memory that is kept in registers, a word in each from the first. See `Bounds`.
  bool admitIndex(u32 index, Use use, unsigned lane, u32 firstOther) {
    return bounds_.admitIndex(index, use, lane, firstOther);
  }
  bool watchesForOverruns() const {
    return objects_.described(false).size() > 1 || objects_.described(true).size() > 1;
  }
  u32 describedWords() const { return bounds_.describedWords(); }
  /// The value and the shadow of a word of the arguments.
  std::pair<u32, Shadow> argumentAt(u64 address);

  /// A hash of what the wave's private memory holds.
  u64 privateDigest(u32 wave) const { return privateDigests_[wave]; }
  /// How often other memory has changed, and how many lanes have accessed it.
  u64 changes() const { return changes_; }
  u64 work() const { return work_; }
  u64 firstTouches() const { return races_.firstTouches(); }
  std::optional<VariablePlace> placeOf(u64 descriptor, u32 wave, u32 lane, u32 depth) const;
  bool hasContiguousFrames() const { return hasContiguousFrames_; }
  bool isUnset(Memory& memory, u64 address);
  std::vector<UsedRange> footprint();
  std::span<const u64> seedLoads() const { return seedLoads_; }

 private:
  struct Load {
    u64 instruction = 0;
    Row addresses;
  };

  Shadow shadowAt(const Place& place, u32 skipped, u32 bytes, u32 whole, unsigned lane);
  void load(const Place& place, const Access& access, bool isSigned, unsigned lane, Transfer& transfer);
  void store(const Place& place, const Access& access, const Intent& intent, unsigned lane,
             const Transfer& transfer);
  void update(const Place& place, const Access& access, const Intent& intent, unsigned lane,
              Transfer& transfer);
  void updateUnset(const Place& place, const Access& access, const Intent& intent, unsigned lane,
                   Transfer& transfer);
  void noteChange(const Object& holder, u64 at, u8 value);
  void checkStored(const Place& place, const Access& access, unsigned lane, const Transfer& transfer);
  /// `data` is what a write stores. For an atomic, it is null unless the result is used.
  void touch(const Place& place, u32 bytes, Touch::Kind kind, unsigned lane, const Row* data);
  void touchQualified(const Place& place, const Access& access, const Intent& intent, unsigned lane,
                      const Marker& qualifier);
  void synchroniseInMachineCode(const Access& access, Use use);
  void reportRace(const Place& place, u32 skipped, Touch touch, Touch rival);
  void noteSeeds(const Access& access, const Intent& intent);

  Log& log_;
  Memory& global_;
  const Grid& grid_;

  Objects objects_;
  Bounds bounds_;
  Races races_;
  Markers markers_;
  const Access* access_ = nullptr;  ///< The running one, unless it is uniform.
  bool hasUpdated_ = false;
  bool hasContiguousFrames_ = false;

  std::array<Transfer, 5> transfers_;
  std::size_t expected_ = 0;
  std::size_t next_ = 0;
  std::optional<UniformTransfer> uniform_;

  std::vector<std::pair<const u8*, u8>> updatedBytes_;
  std::vector<u64> privateDigests_;
  u64 changes_ = 0;
  u64 work_ = 0;
  std::vector<std::array<Load, 4>> recentLoads_;  ///< By wave.
  std::vector<u32> loadCounts_;
  std::vector<u64> seedLoads_;
};

}  // namespace lockstep::sim::wave::check
