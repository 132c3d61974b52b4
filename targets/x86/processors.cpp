#include "targets/x86/processors.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "jit/ir/attributes.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Attr;

enum Capability : u8 {
  kAvx = 1 << 0,
  kAvx512 = 1 << 1,
  kAvx512Vl = 1 << 2,
  kAvx512Bw = 1 << 3,
  kPrefersYmm = 1 << 4,
  kForbidsZmm = 1 << 5,
  kFoundation = kAvx | kAvx512,
  kServer = kFoundation | kAvx512Vl | kAvx512Bw,
};

/// Names are separated by spaces.
struct Meaning {
  std::string_view names;
  u8 capabilities;
};

/// Any other has only xmm registers.
constexpr Meaning kProcessors[] = {
    {"x86-64-v3 sandybridge corei7-avx core_2nd_gen_avx ivybridge core-avx-i core_3rd_gen_avx haswell "
     "core-avx2 core_4th_gen_avx core_4th_gen_avx_tsx broadwell core_5th_gen_avx core_5th_gen_avx_tsx "
     "skylake "
     "alderlake raptorlake meteorlake arrowlake arrowlake-s arrowlake_s lunarlake pantherlake wildcatlake "
     "gracemont sierraforest grandridge clearwaterforest btver2 bdver1 bdver2 bdver3 bdver4 znver1 znver2 "
     "znver3",
     kAvx},
    {"knl knm mic_avx512", kFoundation},
    {"znver4 znver5", kServer},
    {"x86-64-v4 skx skylake-avx512 skylake_avx512 cascadelake cooperlake cannonlake icelake-client "
     "icelake_client icelake-server icelake_server rocketlake tigerlake sapphirerapids emeraldrapids "
     "graniterapids graniterapids-d graniterapids_d diamondrapids novalake",
     kServer | kPrefersYmm},
};

/// What comes with a feature.
constexpr Meaning kAdded[] = {
    {"avx avx2 fma f16c fma4 xop vaes vpclmulqdq sha512 sm3 sm4 avxvnni avxvnniint8 avxvnniint16 avxifma "
     "avxneconvert",
     kAvx},
    {"avx512f avx512cd avx512dq avx512er avx512pf avx512ifma avx512vnni avx512vpopcntdq avx512vp2intersect",
     kFoundation},
    {"avx512vl", kFoundation | kAvx512Vl},
    {"avx512bw avx512vbmi avx512vbmi2 avx512bitalg avx512bf16", kFoundation | kAvx512Bw},
    {"avx512fp16 avx10.1 avx10.2 avx10.1-256 avx10.2-256 avx10.1-512 avx10.2-512", kServer},
    {"prefer-256-bit prefer-128-bit", kPrefersYmm},
};

/// What goes with one.
constexpr Meaning kRemoved[] = {
    {"sse sse2 sse3 ssse3 sse4.1 sse4.2 avx", kServer},
    {"avx2 fma f16c avx512f", kServer & ~kAvx},
    {"avx512vl", kAvx512Vl},
    {"avx512bw", kAvx512Bw},
    {"prefer-256-bit", kPrefersYmm},
};

template <class Visit>
void forEachWord(std::string_view text, char separator, Visit visit) {
  for (const auto word : std::views::split(text, separator))
    visit(std::string_view(word.begin(), word.end()));
}

u8 lookUp(std::span<const Meaning> table, std::string_view name) {
  u8 found = 0;
  for (const Meaning& row : table) {
    if (row.names.find(name) == std::string_view::npos) continue;
    forEachWord(row.names, ' ', [&](std::string_view word) { found |= word == name ? row.capabilities : 0; });
  }
  return found;
}

unsigned numberOr(std::string_view text, unsigned otherwise) {
  std::from_chars(text.begin(), text.end(), otherwise);
  return otherwise;
}

}  // namespace

VectorRegisters vectorRegistersOf(const ir::AttributeSet& attributes, bool targetHasAvx) {
  const std::string_view processor = attributes.value(Attr::TargetCpu);
  unsigned has = !processor.empty() ? lookUp(kProcessors, processor) : targetHasAvx ? kAvx : 0;
  if (attributes.has(Attr::TuneCpu))
    has = (has & ~kPrefersYmm) | (lookUp(kProcessors, attributes.value(Attr::TuneCpu)) & kPrefersYmm);
  forEachWord(attributes.value(Attr::TargetFeatures), ',', [&](std::string_view feature) {
    if (feature.size() < 2) return;
    const std::string_view name = feature.substr(1);
    const bool isOn = feature[0] == '+';
    has = isOn ? has | lookUp(kAdded, name) : has & ~lookUp(kRemoved, name);
    if (name == "evex512") has = isOn ? has & ~kForbidsZmm : has | kForbidsZmm;
  });

  const unsigned preferred =
      numberOr(attributes.value(Attr::PreferVectorWidth), (has & kPrefersYmm) != 0 ? 256 : 512);
  const unsigned required = numberOr(attributes.value(Attr::MinLegalVectorWidth), 512);
  const bool usesZmm = (has & (kAvx512 | kForbidsZmm)) == kAvx512 &&
                       ((has & kAvx512Vl) == 0 || preferred >= 512 || required > 256);
  return {usesZmm ? 512U : (has & kAvx) != 0 ? 256U : 128U, (has & kAvx512Bw) != 0};
}

}  // namespace lockstep::targets::x86
