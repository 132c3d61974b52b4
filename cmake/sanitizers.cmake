# One clang build serves both the tests under AddressSanitizer and UBSan, and libFuzzer.

# Compiled IR has no type signature before its entry, where the check of calls would look for one.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
set(CMAKE_CXX_FLAGS_RELEASE -O1)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-gline-tables-only;-D_GLIBCXX_ASSERTIONS>")
# The example in C loads the library, and so needs the sanitizers' C++ parts too.
add_link_options(${sanitizers} -fsanitize-link-c++-runtime -lstdc++)
# clang refuses a precompiled header in a file with other sanitizers than the header's.
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)

# Only the parsers and the wave interpreter tell libFuzzer where they went, since that slows them.
lockstep_sources(parsers jit/text jit/ir sim/objects targets/gcn/isa)
list(APPEND parsers sim/values/array_files.cpp sim/values/floats.cpp sim/compare/run_lines.cpp
     sim/values/parser.cpp sim/toolchains/llc/linking.cpp
     targets/r600/encoding.cpp targets/r600/syntax.cpp)
lockstep_sources(interpreter sim/wave)
function(lockstep_guide_fuzzer)
  set_property(SOURCE ${parsers} ${interpreter} DIRECTORY . sim APPEND PROPERTY COMPILE_OPTIONS
               -fsanitize=fuzzer-no-link)
  set_property(SOURCE ${interpreter} DIRECTORY sim APPEND PROPERTY COMPILE_OPTIONS
               -fno-sanitize-coverage=trace-cmp)
endfunction()
cmake_language(DEFER CALL lockstep_guide_fuzzer)
