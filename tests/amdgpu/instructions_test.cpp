// What compiled kernels seldom reach, in assembly. The expected values follow from AMD's manuals.
#include <gmock/gmock.h>

#include <functional>

#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction_set.h"
#include "tests/amdgpu/objects.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using Kind = sim::wave::Finding::Kind;

/// The body starts with the lane's number in v0 and a buffer's address in s[4:5]. The buffer holds 0x11223300
/// plus each word's index, v9 is the lane's offset in it, and v1 is stored there. A `;` separates
/// instructions.
LoadedObject::Run run(const std::string& gpu, u32 lanes, std::string body, bool checks,
                      const std::string& more = "") {
  const targets::gcn::InstructionSet& set = targets::gcn::instructionSetOf(*targets::find(gpu));
  std::ranges::replace(body, ';', '\n');
  const std::string text =
      cat(".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n",
          more.empty() ? "s_load_dwordx2 s[4:5], s[0:1], 0\ns_waitcnt 0\n"
                       : ".fill 64, 4, -1\ns_mov_b64 s[4:5], s[2:3]\n",
          "v_lshlrev_b32 v9, 2, v0\n", body,
          "\ns_nop 4\nglobal_store_dword v9, v1, s[4:5]\ns_endpgm\n.size k, .-k\n.rodata\n.p2align "
          "6\n.amdhsa_kernel k\n",
          ".amdhsa_next_free_vgpr 56\n.amdhsa_next_free_sgpr 32\n.amdhsa_user_sgpr_kernarg_segment_ptr "
          "1\n.amdhsa_kernarg_size 8\n",
          ".amdhsa_group_segment_fixed_size 1024\n.amdhsa_float_denorm_mode_32 3\n", more,
          set.hasOneRegisterFile ? ".amdhsa_accum_offset 40\n" : "",
          set.scratchBase == targets::gcn::ScratchBase::SetByHardware
              ? ".amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 32\n"
              : "",
          lanes == 32 ? ".amdhsa_wavefront_size32 1\n" : "", ".end_amdhsa_kernel\n");
  LoadedObject object({"llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=" + gpu, "-filetype=obj",
                       cat("-mattr=+wavefrontsize", lanes, set.hasHalfRegisters ? ",+real-true16" : "")},
                      text);
  Words32 buffer(lanes);
  for (u32 lane = 0; lane < lanes; ++lane) buffer[lane] = 0x11223300 + lane;
  return object.launch("k", lanes, {buffer}, checks);
}

struct Case {
  const char* gpu;
  u32 lanes;
  std::string body;
  std::function<u32(u32 lane)> expected;
};

std::function<u32(u32)> all(u32 value) {
  return [value](u32) { return value; };
}

void expectAll(std::initializer_list<Case> cases) {
  for (const Case& test : cases) {
    Words32 expected;
    for (u32 lane = 0; lane < test.lanes; ++lane) expected.push_back(test.expected(lane));
    for (const bool checks : {false, true}) {
      const LoadedObject::Run result = run(test.gpu, test.lanes, test.body, checks);
      EXPECT_EQ(result.result.outcome.detail, "") << test.body;
      EXPECT_EQ(result.buffers[0], expected) << test.gpu << ": " << test.body;
      EXPECT_TRUE(result.findings.empty()) << test.body << ": " << result.findings[0].message;
    }
  }
}

TEST(Instructions, KeepOrClearTheOtherHalfAsEachFamilyDoes) {
  expectAll({{"gfx900", 64, "v_mov_b32 v1, -1; v_add_u16 v1, 1, v0", [](u32 lane) { return lane + 1; }},
             {"gfx900", 64, "v_mov_b32 v1, -1; v_mad_u16 v1, v0, 2, 1",
              [](u32 lane) { return 0xffff0001 + 2 * lane; }},
             {"gfx900", 64, "v_mov_b32 v1, -1; v_mad_legacy_u16 v1, v0, 2, 1",
              [](u32 lane) { return 1 + 2 * lane; }},
             {"gfx1030", 32, "v_mov_b32 v1, -1; v_cvt_f16_f32 v1, 1.0", all(0xffff3c00)},
             {"gfx1100", 32, "v_mov_b32 v1, 0x40003c00; v_add_f16 v1.h, v1.l, v1.h", all(0x42003c00)},
             {"gfx1100", 32, "v_mov_b32 v1, 0x11112222; v_mov_b32 v2, 0x33334444; v_swap_b16 v1.h, v2.l",
              all(0x44442222)},
             {"gfx90a", 64, "v_mov_b32 v1, -1; global_load_ubyte_d16_hi v1, v9, s[4:5]; s_waitcnt 0",
              [](u32 lane) { return lane << 16 | 0xffff; }},
             {"gfx1201", 32,
              "v_mov_b32 v2, 0x12345678; ds_store_b16_d16_hi v9, v2; ds_load_u16 v1, v9; s_wait_dscnt 0",
              all(0x1234)}});
}

TEST(Instructions, ReadAllSourcesBeforeTheyWriteAny) {
  expectAll({{"gfx1100", 32,
              "v_mov_b32 v1, 5; v_mov_b32 v2, v0; v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1; "
              "v_lshl_add_u32 v1, v1, 8, v2",
              [](u32 lane) { return lane << 8 | 5; }},
             {"gfx900", 64, "v_mov_b32 v1, 0x10002; v_pk_add_u16 v1, v1, v1 op_sel:[1,1] op_sel_hi:[0,0]",
              all(0x40002)},
             {"gfx90a", 64,
              "v_mov_b32 v2, 1.0; v_mov_b32 v3, 4.0; v_pk_add_f32 v[2:3], v[2:3], v[2:3] op_sel:[1,1] "
              "op_sel_hi:[0,1] neg_hi:[1,0]; v_mov_b32 v1, v3",
              all(0x40400000)},
             {"gfx90a", 64,
              "v_mov_b32 v2, 1; v_mov_b32 v3, 2; v_pk_mov_b32 v[2:3], v[2:3], v[2:3] op_sel:[1,0]; "
              "v_lshl_add_u32 v1, v2, 4, v3",
              all(0x21)}});
}

TEST(Instructions, MoveValuesBetweenLanes) {
  expectAll({{"gfx1030", 32, "v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", [](u32 lane) { return lane ^ 7; }},
             {"gfx1030", 32, "v_mov_b32 v1, v0 row_xmask:5", [](u32 lane) { return lane ^ 5; }},
             {"gfx90a", 64, "v_mov_b32 v1, v0 row_newbcast:3", [](u32 lane) { return lane / 16 * 16 + 3; }},
             {"gfx1100", 32, "v_add3_u32_e64_dpp v1, v0, v0, 1 row_share:2",
              [](u32 lane) { return lane / 16 * 16 + 3 + lane; }},
             {"gfx1030", 64, "s_mov_b32 s6, 0x76543210; v_permlanex16_b32 v1, v0, s6, 0xfedcba98",
              [](u32 lane) { return lane ^ 16; }},
             {"gfx1100", 64, "v_permlane64_b32 v1, v0", [](u32 lane) { return lane ^ 32; }},
             {"gfx1100", 64, "v_mov_b32 v2, 160; ds_bpermute_b32 v1, v2, v0; s_waitcnt 0",
              [](u32 lane) { return lane / 32 * 32 + 8; }},
             {"gfx1201", 64, "v_mov_b32 v2, 160; ds_bpermute_b32 v1, v2, v0; s_wait_dscnt 0", all(40)},
             {"gfx1201", 32, "v_mov_b32 v2, 160; ds_bpermute_b32 v1, v2, v0; s_wait_dscnt 0", all(8)},
             {"gfx900", 64, "ds_swizzle_b32 v1, v0 offset:0xc020; s_waitcnt 0",
              [](u32 lane) { return (lane & 32) | (lane + 1) % 32; }}});
}

TEST(Instructions, UseOneWordOfEachMaskInANarrowWave) {
  expectAll(
      {{"gfx1030", 32,
        "s_mov_b32 vcc_hi, 7; v_cmp_gt_u32 vcc_lo, 4, v0; s_add_u32 s6, vcc_lo, vcc_hi; v_mov_b32 v1, s6",
        all(22)},
       {"gfx1030", 32,
        "s_mov_b32 vcc_hi, 7; s_mov_b32 vcc_lo, 0; v_mov_b32 v1, 1; s_cbranch_vccz 1; v_mov_b32 v1, 2",
        all(1)},
       {"gfx1100", 32,
        "s_mov_b32 vcc_lo, 9; v_cmpx_gt_u32 2, v0; s_add_u32 s6, exec_lo, vcc_lo; s_mov_b32 exec_lo, -1; "
        "v_mov_b32 v1, s6",
        all(12)},
       {"gfx1100", 32, "v_readlane_b32 s6, v0, 37; v_mov_b32 v1, s6", all(5)}});
}

TEST(Instructions, ConvertAndMultiplySmallNumbers) {
  expectAll(
      {{"gfx942", 64, "v_mov_b32 v1, 0; v_mov_b32 v2, 0x43700000; v_cvt_pk_fp8_f32 v1, v2, -1.0",
        all(0xc07f)},
       {"gfx1201", 32, "v_mov_b32 v1, 0; v_mov_b32 v2, 0x43e00000; v_cvt_pk_fp8_f32 v1.l, v2, -1.0",
        all(0xb87e)},
       {"gfx942", 64, "v_mov_b32 v1, 0; v_mov_b32 v2, 0x43e00000; v_cvt_pk_fp8_f32 v1, v2, 0 op_sel:[0,0,1]",
        all(0x800000)},
       {"gfx1201", 32, "v_mov_b32 v2, 0x7c00; v_cvt_f32_bf8_e64 v1, v2 byte_sel:1", all(0x7f800000)},
       {"gfx942", 64, "v_mov_b32 v2, 0x10000; v_cvt_f32_fp8_sdwa v1, v2 src0_sel:BYTE_2", all(0x3a800000)},
       {"gfx906", 64,
        "v_mov_b32 v2, 0x40003c00; v_fma_mix_f32 v1, v2, -v2, 0.5 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
        all(0xbfc00000)},
       {"gfx906", 64, "v_mov_b32 v2, 0x40003c00; v_dot2_f32_f16 v1, v2, v2, 1.0", all(0x40c00000)},
       {"gfx90a", 64, "v_mov_b32 v2, 0x3c00; v_mov_b32 v3, 1; v_dot2_f32_f16 v1, v2, v3, 0", all(0)},
       {"gfx1100", 32, "v_mov_b32 v2, 0x3c00; v_mov_b32 v3, 1; v_dot2_f32_f16 v1, v2, v3, 0",
        all(0x33800000)},
       {"gfx1100", 32, "v_mov_b32 v2, -1; v_dot4_i32_iu8 v1, v2, v2, 0 neg_lo:[1,0,0]", all(-1020)},
       {"gfx906", 64, "v_mov_b32 v2, -1; v_dot8_u32_u4 v1, v2, v2, -5 clamp", all(-1)},
       {"gfx1201", 32,
        "s_mov_b32 s6, 2.0; s_fmaak_f32 s6, s6, s6, 0x3f000000; v_s_sqrt_f32 s7, 4.0; s_add_f32 s6, s6, s7; "
        "v_mov_b32 v1, s6",
        all(0x40d00000)},
       {"gfx1201", 32, "v_mov_b32 v2, 0x7fc00000; v_maximum_f32 v1, 1.0, v2", all(0x7fc00000)},
       {"gfx1201", 32, "v_mov_b32 v2, 0x7fa00000; v_max_num_f32 v1, 1.0, v2", all(0x3f800000)},
       {"gfx900", 64,
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1; v_mov_b32 v2, 0x7bff; v_add_f16 v1, v2, v2",
        all(0x7bff)}});
}

TEST(Instructions, ScaleAQuotientWhoseExponentsAre96Apart) {
  expectAll({{"gfx1100", 32,
              "v_sub_nc_u32 v2, 47, v0; v_lshlrev_b32 v2, 23, v2; v_div_scale_f32 v3, vcc_lo, v2, 1.0, v2; "
              "v_mov_b32 v1, vcc_lo",
              all(0xffff0000)}});
}

TEST(Instructions, TakeOutputModifiersAsEachFamilyDoes) {
  constexpr const char* kDot = "v_mov_b32 v2, 0x40003c00; v_dot2_f32_f16 v1, v2, v2, 1.0 clamp";
  constexpr const char* kScaled = "v_add_f32 v1, 1.0, 2.0 mul:2";
  expectAll({{"gfx906", 64, kDot, all(0x40c00000)},
             {"gfx1100", 32, kDot, all(0x40c00000)},
             {"gfx1100", 32, kScaled, all(0x40400000)},
             {"gfx1201", 32, kScaled, all(0x40c00000)}});
}

/// Fills v[16:23] with A, v[24:31] with B and v[32:39] with C, runs the product, and keeps v32.
std::string productOf(u32 a, u32 b, u32 c, std::string_view product) {
  std::string body;
  for (u32 i = 0; i < 24; ++i) append(body, "v_mov_b32 v", 16 + i, ", ", i < 8 ? a : i < 16 ? b : c, ';');
  return cat(body, product, "; s_nop 15; v_mov_b32 v1, v32");
}

TEST(Instructions, SumFourProductsOfBytesOnOneGrid) {
  // 2^16 - 2^16 + 2^-9 + 2^-9, where the grid is 2^-8.
  constexpr u32 kA = 0x0101f878;
  constexpr u32 kB = 0x38387878;
  constexpr u32 kOnes = 0x38383838;
  expectAll({{"gfx1201", 32, productOf(kA, kB, 0, "v_dot4_f32_fp8_fp8 v32, v16, v24, v32"), all(0)},
             {"gfx1201", 32,
              productOf(kA, kB, 0, "v_wmma_f32_16x16x16_fp8_fp8 v[32:39], v[16:17], v[24:25], 0"), all(0)},
             {"gfx1201", 32, productOf(0x7c, 0, 0, "v_dot4_f32_bf8_bf8 v32, v16, v24, v32"), all(0xffc00a3d)},
             {"gfx1201", 64,
              productOf(kOnes, kOnes, 0x40000000,
                        "v_wmma_f32_16x16x16_fp8_fp8 v[32:35], v16, v24, v[32:35] neg_lo:[0,0,1]"),
              all(0x41900000)}});
}

TEST(Instructions, SaturateAfterEachStepOfAProduct) {
  const std::string clampOverflows = "s_setreg_imm32_b32 hwreg(1, 23, 1), 1; s_nop 1;";
  expectAll(
      {{"gfx1100", 32,
        productOf(0xffff0101, 0x01010101, INT32_MAX,
                  "v_wmma_i32_16x16x16_iu8 v[32:39], v[16:19], v[24:27], v[32:39] neg_lo:[1,1,0] clamp"),
        all(INT32_MAX - 2)},
       {"gfx1201", 32,
        productOf(0x01010101, 0x01010101, INT32_MAX,
                  "v_cmp_gt_u32 vcc_lo, 16, v0; v_cndmask_b32 v16, -1, v16, vcc_lo; v_mov_b32 v17, v16; "
                  "v_wmma_i32_16x16x16_iu8 v[32:39], v[16:17], v[24:25], v[32:39] neg_lo:[1,1,0] clamp"),
        all(INT32_MAX - 8)},
       {"gfx1201", 32,
        productOf(0x7bff7bff, 0x3c003c00, 0,
                  clampOverflows + "v_wmma_f16_16x16x16_f16 v[32:35], v[16:19], v[24:27], 0"),
        all(0x7bff7bff)},
       {"gfx942", 64,
        productOf(1, 1, INT32_MAX,
                  clampOverflows + "v_mfma_i32_16x16x32_i8 v[32:35], v[16:17], v[24:25], v[32:35]"),
        all(INT32_MAX)}});
}

TEST(Instructions, NegateASparseProductsBByTheElementOfA) {
  // The low halves of A are ones, and meet high halves of B.
  expectAll({{"gfx1201", 32,
              productOf(0x3c00, 0x3c003c00, 0,
                        "v_mov_b32 v2, 0x9999; v_swmmac_f32_16x16x32_f16 v[32:39], v[16:19], v[24:31], v2 "
                        "neg_lo:[0,1,0]"),
              all(0xc1000000)}});
}

TEST(Instructions, ReachEachKindOfMemory) {
  expectAll(
      {{"gfx1100", 32,
        "v_mov_b32 v2, 0x44332211; v_mov_b32 v3, v0; scratch_store_b64 off, v[2:3], off offset:4; "
        "scratch_load_b32 v1, off, off offset:5; s_waitcnt 0",
        [](u32 lane) { return lane << 24 | 0x443322; }},
       {"gfx942", 64,
        "s_mov_b32 m0, 256; s_nop 0; global_load_lds_dword v9, s[4:5]; s_waitcnt 0; ds_read_b32 v1, v9 "
        "offset:256; s_waitcnt 0",
        [](u32 lane) { return 0x11223300 + lane; }},
       {"gfx1201", 32,
        "s_load_i8 s6, s[4:5], 6; s_wait_kmcnt 0; s_barrier_signal -1; s_barrier_wait -1; v_mov_b32 v1, s6",
        all(0x22)},
       {"gfx1100", 32,
        "s_mov_b32 s6, 10; s_mov_b32 s7, 0x31004000; buffer_load_b32 v1, v9, s[4:7], 0 offen; s_waitcnt 0",
        [](u32 lane) { return lane < 2 ? 0x11223300 + lane : 0; }},
       {"gfx1030", 32,
        "v_mov_b32 v2, 0x11223310; global_atomic_csub v3, v9, v2, s[4:5] glc; global_load_dword v1, v9, "
        "s[4:5]; s_waitcnt 0",
        [](u32 lane) { return lane < 16 ? 0 : lane - 16; }},
       {"gfx1100", 32,
        "v_mov_b32 v2, 7; ds_store_b32 v9, v0; ds_cmpstore_b32 v9, v9, v2; ds_load_b32 v1, v9; s_waitcnt 0",
        [](u32 lane) { return lane == 7 ? 28 : lane; }},
       {"gfx900", 64,
        "v_mov_b32 v2, 3; ds_write_b32 v9, v2; s_mov_b32 m0, 8; s_barrier; ds_append v3; s_barrier; "
        "ds_read_b32 v1, v9; s_waitcnt 0; v_add_u32 v1, v1, v3",
        [](u32 lane) { return lane == 2 ? 70 : 6; }},
       {"gfx90a", 64,
        "global_load_dword a3, v9, s[4:5]; s_waitcnt 0; v_accvgpr_mov_b32 a4, a3; v_accvgpr_read_b32 v1, a4",
        [](u32 lane) { return 0x11223300 + lane; }},
       {"gfx900", 64,
        "v_mov_b32 v4, 9; s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v1, v2; s_set_gpr_idx_off", all(9)}});
}

TEST(Kernels, StartWithPreloadedArgumentsAfterTheirPrologue) {
  const LoadedObject::Run result =
      run("gfx942", 64, "v_mov_b32 v1, 4", true, ".amdhsa_user_sgpr_kernarg_preload_length 2\n");
  EXPECT_EQ(result.result.outcome.detail, "");
  EXPECT_EQ(result.buffers[0], Words32(64, 4));
}

TEST(Kernels, ListTheApproximateInstructionsThatRan) {
  const char* body =
      "v_rcp_f32 v1, 2.0; v_rcp_f32 v1, v1; v_dot2_f32_f16 v1, v0, v0, v1; s_branch 1; v_exp_f32 v1, v1";
  EXPECT_EQ(run("gfx1030", 32, body, false).result.approximations,
            (sim::Approximations{{"v_dot2_f32_f16", 1}, {"v_rcp_f32", 2}}));
  EXPECT_EQ(run("gfx1100", 32, body, false).result.approximations, (sim::Approximations{{"v_rcp_f32", 2}}));
}

TEST(Kernels, AreRefusedByTheNameOfAMissingGpu) {
  const auto load = [] {
    LoadedObject({"llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx950", "-filetype=obj"}, "");
  };
  EXPECT_THAT(load, testing::ThrowsMessage<std::runtime_error>(HasSubstr("it is for gfx950")));
}

TEST(Kernels, TrapBeyondTheirAccumulatorsAndAtAnUnknownInstruction) {
  EXPECT_THAT(run("gfx90a", 64, "v_accvgpr_read_b32 v1, a16", false).result.outcome.detail,
              HasSubstr("a16 in a kernel that asked for 16"));
  EXPECT_THAT(run("gfx1100", 32, "v_pipeflush", false).result.outcome.detail,
              AllOf(HasSubstr("unknown instruction [0x0,0x36,0x0,0x7e"), HasSubstr("k+0x10")));
}

struct Fault {
  const char* gpu;
  u32 lanes;
  const char* body;
  Kind kind;
  const char* message;
};

TEST(Checks, KnowEachFamilysCountersAndHazards) {
  const Fault faults[] = {
      {"gfx900", 64, "global_load_dword v2, v9, s[4:5]; v_mov_b32 v1, v2", Kind::MissingWait, "vmcnt(0)"},
      // From RDNA on, a store does not push a load out of the counter.
      {"gfx1030", 32,
       "global_load_dword v2, v9, s[4:5]; global_store_dword v9, v0, s[4:5]; s_waitcnt vmcnt(1); v_mov_b32 "
       "v1, v2",
       Kind::MissingWait, "vmcnt(0)"},
      {"gfx1100", 32,
       "ds_store_b32 v9, v0; ds_load_b32 v2, v9; s_waitcnt vmcnt(0); v_dual_mov_b32 v1, v0 :: v_dual_mov_b32 "
       "v4, v2",
       Kind::MissingWait, "lgkmcnt(0)"},
      {"gfx1201", 32, "s_load_b32 s6, s[4:5], 0; s_wait_dscnt 0; v_mov_b32 v1, s6", Kind::MissingWait,
       "s_wait_kmcnt 0"},
      {"gfx90a", 64, "v_mfma_f32_4x4x1f32 v[4:7], v0, v0, 0; s_nop 3; v_mov_b32 v1, v4", Kind::Hazard,
       "needs 5 wait states, and has 4"},
      {"gfx90a", 64, "v_mov_b32 v1, 0; v_mfma_f32_4x4x1f32 v[4:7], v1, v0, 0", Kind::Hazard,
       "needs 2 wait states"},
      {"gfx942", 64, "v_rcp_f32 v2, 1.0; v_mov_b32 v1, v2", Kind::Hazard, "needs 1 wait state"},
      {"gfx1201", 32,
       "v_wmma_i32_16x16x16_iu4 v[16:23], v0, v0, 0; v_wmma_i32_16x16x16_iu4 v[24:31], v16, v0, 0; v_mov_b32 "
       "v1, 0",
       Kind::Hazard, "after a matrix product"},
      {"gfx1100", 32, "v_mov_b16 v2.l, 1; v_pk_add_u16 v3, v2, v2; v_mov_b32 v1, 0; v_cmpx_eq_u16 0, v3.h",
       Kind::Uninitialized, ""},
      {"gfx90a", 64, "v_mfma_f32_4x4x1f32 v[4:7], v0, v20, 0; s_nop 7; v_mov_b32 v1, 0; v_cmpx_eq_u32 0, v5",
       Kind::Uninitialized, ""}};
  for (const Fault& fault : faults) {
    const std::vector<sim::wave::Finding> findings = run(fault.gpu, fault.lanes, fault.body, true).findings;
    ASSERT_FALSE(findings.empty()) << fault.body;
    EXPECT_EQ(findings[0].kind, fault.kind) << fault.body;
    EXPECT_THAT(findings[0].message, HasSubstr(fault.message)) << fault.body;
  }
}

TEST(Checks, AllowWhatEachFamilyAllows) {
  expectAll(
      {{"gfx900", 64,
        "global_load_dword v2, v9, s[4:5]; global_store_dword v9, v0, s[4:5]; s_waitcnt vmcnt(1); v_and_b32 "
        "v1, 0, v2",
        all(0)},
       {"gfx1030", 32, "v_mov_b32 v2, v0; v_mov_b32 v1, v2 row_mirror", [](u32 lane) { return lane ^ 15; }},
       {"gfx1100", 32, "v_mov_b16 v2.l, 1; v_pk_add_u16 v3, v2, v2; v_cvt_u32_u16 v1, v3.l", all(2)}});
}

}  // namespace
}  // namespace lockstep::test
