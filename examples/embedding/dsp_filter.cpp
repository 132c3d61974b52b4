// A four-tap Q15 filter, written with MIPS DSP intrinsics, runs natively and on two emulated MIPS processors.
#include <lockstep/jit.h>
#include <lockstep/sim.h>

#include <cmath>
#include <iostream>

namespace {

constexpr const char* kFilter = R"(
define void @filter(ptr %in, ptr %taps, ptr %out, i32 %count) {
entry:
  %first = load <2 x i16>, ptr %taps, align 2
  %later = getelementptr i16, ptr %taps, i32 2
  %second = load <2 x i16>, ptr %later, align 2
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %near = getelementptr i16, ptr %in, i32 %i
  %far = getelementptr i16, ptr %near, i32 2
  %a = load <2 x i16>, ptr %near, align 2
  %b = load <2 x i16>, ptr %far, align 2
  %half = call i64 @llvm.mips.dpaq.s.w.ph(i64 0, <2 x i16> %a, <2 x i16> %first)
  %sum = call i64 @llvm.mips.dpaq.s.w.ph(i64 %half, <2 x i16> %b, <2 x i16> %second)
  %clipped = call i32 @llvm.mips.extr.s.h(i64 %sum, i32 16)
  %sample = trunc i32 %clipped to i16
  %to = getelementptr i16, ptr %out, i32 %i
  store i16 %sample, ptr %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
})";

template <class T>
T orThrow(lockstep::Result<T> result) {
  if (!result) throw std::runtime_error(result.error().toString());
  return *std::move(result);
}

}  // namespace

int main() try {
  using Samples = std::vector<std::int16_t>;
  constexpr int kCount = 1000;
  // The gain is above one, so the loudest samples clip.
  const Samples taps{6000, 14000, 14000, 6000};
  Samples in(kCount + 3);
  for (int i = 0; i < kCount + 3; ++i) in[i] = static_cast<std::int16_t>(32 * i * std::sin(i / 8.0));

  Samples native(kCount);
  const lockstep::Module module = orThrow(lockstep::Module::compile(kFilter));
  orThrow(module.function<void(const void*, const void*, void*, int)>("filter"))(in.data(), taps.data(),
                                                                                 native.data(), kCount);

  const lockstep::sim::Program program = orThrow(lockstep::sim::Program::read(kFilter));
  for (const char* target : {"mipsel+dsp", "mips+dspr2"}) {
    Samples emulated(kCount);
    const lockstep::sim::Reply reply = orThrow(program.call(target, "filter", {in, taps, emulated, kCount}));
    if (!reply || emulated != native) throw std::runtime_error(target + (" differs. " + reply.detail));
    std::cout << "x86-64 and " << target << " agree on " << kCount << " samples; the last is "
              << emulated.back() << '\n';
  }
  return 0;
} catch (const std::exception& exception) {
  std::cerr << exception.what() << '\n';
  return 1;
}
