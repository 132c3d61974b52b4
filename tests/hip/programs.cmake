# The HIP programs that the tests run. They are linked with Debian's runtime, as a user's would be.
set(hip_folder ${CMAKE_CURRENT_BINARY_DIR}/hip)
set(hip_gpus gfx803)
list(TRANSFORM hip_gpus PREPEND --offload-arch=)

function(hip_program name source)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/hip/programs/${source})
  add_custom_command(OUTPUT ${hip_folder}/${name} DEPENDS ${path} hip/programs/scenarios.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${hip_folder}
    COMMAND clang++-19 -std=c++17 -O2 -w --rocm-path=/usr --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode
            ${path} -o ${hip_folder}/${name} ${ARGN})
  target_sources(hip_tests PRIVATE ${hip_folder}/${name})
endfunction()

hip_program(calls calls.hip ${hip_gpus} --hip-link)
hip_program(faults faults.hip ${hip_gpus} --hip-link -gline-tables-only)
hip_program(libraries libraries.hip ${hip_gpus} --hip-link -lrocrand)
hip_program(plugin.so plugin.hip ${hip_gpus} --hip-link -shared -fPIC --offload-compress)
hip_program(plugin.hsaco plugin.hip ${hip_gpus} --cuda-device-only)
add_dependencies(hip_tests lockstep gpu_runtimes)
