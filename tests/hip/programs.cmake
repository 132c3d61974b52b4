# The HIP programs that the tests run. They are linked with Debian's runtime, as a user's would be.
set(hip_folder ${CMAKE_CURRENT_BINARY_DIR}/hip)
set(hip_gpus --offload-arch=gfx803 --offload-arch=gfx90a --offload-arch=gfx1030)

# Debian's device library predates gfx1100, and lacks only the file that gives its number.
set(hip_bitcode ${hip_folder}/bitcode)
file(GLOB files /usr/lib/x86_64-linux-gnu/amdgcn/bitcode/*.bc)
file(COPY ${files} DESTINATION ${hip_bitcode})
file(CONFIGURE OUTPUT ${hip_folder}/version.ll CONTENT "target triple = \"amdgcn-amd-amdhsa\"
@__oclc_ISA_version = linkonce_odr protected addrspace(4) constant i32 11000\n")
add_custom_command(OUTPUT ${hip_bitcode}/oclc_isa_version_1100.bc
  COMMAND llvm-as-19 ${hip_folder}/version.ll -o ${hip_bitcode}/oclc_isa_version_1100.bc)

function(hip_program name source)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/hip/programs/${source})
  add_custom_command(OUTPUT ${hip_folder}/${name} DEPENDS ${path} hip/programs/scenarios.h
    ${hip_bitcode}/oclc_isa_version_1100.bc
    COMMAND clang++-19 -std=c++17 -O2 -w --rocm-path=/usr --rocm-device-lib-path=${hip_bitcode}
            ${path} -o ${hip_folder}/${name} ${ARGN})
  target_sources(hip_tests PRIVATE ${hip_folder}/${name})
endfunction()

hip_program(libraries libraries.hip ${hip_gpus} --hip-link -lrocrand)
# Debian's libraries predate it too.
list(APPEND hip_gpus --offload-arch=gfx1100)
hip_program(calls calls.hip ${hip_gpus} --hip-link)
hip_program(faults faults.hip ${hip_gpus} --hip-link -gline-tables-only)
hip_program(plugin.so plugin.hip ${hip_gpus} --hip-link -shared -fPIC --offload-compress)
hip_program(plugin.hsaco plugin.hip ${hip_gpus} --cuda-device-only)
add_dependencies(hip_tests lockstep gpu_runtimes)
