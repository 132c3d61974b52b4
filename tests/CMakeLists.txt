find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, so they are built for a quick compile.
add_compile_options(-O0)
# Programs and libraries can then share one precompiled header.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
# JIT code finds some of their functions by name.
set(CMAKE_CXX_VISIBILITY_PRESET default)
add_compile_definitions(LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LOCKSTEP_BINARY_DIR="${PROJECT_BINARY_DIR}")

lockstep_sources(sources support)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC lockstep_fuzz GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE ${lockstep_precompiled} <random> <sstream> <gmock/gmock.h>)

# One program for each folder that holds a *_test.cpp.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM tests REPLACE "/.*" "")
list(REMOVE_DUPLICATES tests)
foreach(folder ${tests})
  lockstep_sources(sources ${folder})
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support)
  target_precompile_headers(${folder}_tests REUSE_FROM test_support)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 900)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(lockstep_bench ${sources})
target_compile_options(lockstep_bench PRIVATE -O2)
target_link_libraries(lockstep_bench PRIVATE test_support)
add_dependencies(lockstep_bench lockstep)
add_dependencies(abi_tests lockstep)
add_dependencies(checks_tests lockstep)
add_dependencies(cli_tests lockstep)
add_dependencies(debug_tests lockstep)
target_link_libraries(debug_tests PRIVATE lockstep_debug)
add_dependencies(device_tests lockstep)
add_dependencies(fuzz_tests lockstep)
add_dependencies(kernels_tests lockstep)
add_dependencies(manual_tests lockstep checked_launch gpu_runtimes)
add_dependencies(opencl_tests lockstep gpu_runtimes)
add_dependencies(risc_tests lockstep)
add_dependencies(whole_tests lockstep)
add_dependencies(embed_tests lockstep lockstep_jit_shared lockstep_sim_shared exceptions_native threads_at_once)
target_compile_definitions(embed_tests PRIVATE LOCKSTEP_CMAKE="${CMAKE_COMMAND}" LOCKSTEP_CPACK="${CMAKE_CPACK_COMMAND}")

# Only a build with the sanitizers can link it.
add_executable(parser_fuzzer EXCLUDE_FROM_ALL libfuzzer/main.cpp parsers/parsers.cpp parsers/seeds.cpp)
target_compile_options(parser_fuzzer PRIVATE -O1)
target_link_options(parser_fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(parser_fuzzer PRIVATE test_support)

add_executable(exceptions_native programs/exceptions.cpp)
add_subdirectory(package)
add_subdirectory(package/installed)
add_executable(first_call bench/first_call/main.cpp)
target_link_libraries(first_call PRIVATE lockstep::jit_shared)
add_dependencies(lockstep_bench first_call)

lockstep_sources(sources piglit)
add_executable(lockstep_piglit ${sources})
target_link_libraries(lockstep_piglit PRIVATE test_support)
add_test(NAME Piglit.SampleWithLlcsCode COMMAND lockstep_piglit sample llc)
add_test(NAME Piglit.SampleWithLockstepsCode COMMAND lockstep_piglit sample lockstep)
add_test(NAME Piglit.SampleWithChecks COMMAND lockstep_piglit sample check)

# The benchmark's peer is the only program that links LLVM, and is built only on request.
set(llvm /usr/lib/llvm-19)
add_executable(lljit_peer EXCLUDE_FROM_ALL bench/lljit/main.cpp)
target_include_directories(lljit_peer PRIVATE ${llvm}/include)
target_link_directories(lljit_peer PRIVATE ${llvm}/lib)
target_link_libraries(lljit_peer PRIVATE LLVM-19)
