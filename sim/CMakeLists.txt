find_package(PkgConfig REQUIRED)
# The installed package asks for the same list.
set(sim_modules unicorn mpfr gmp gmpxx libelf libdw msgpack libzstd)
pkg_check_modules(lockstep_sim_needs REQUIRED IMPORTED_TARGET ${sim_modules})

lockstep_sources(sources .)
# These go into the libraries that `lockstep exec` gives to programs.
list(FILTER sources EXCLUDE REGEX "/sim/(./)?(host|hip|opencl)/")
add_library(lockstep_sim STATIC ${sources})
lockstep_library(sim lockstep-sim include)
target_link_libraries(lockstep_sim PUBLIC lockstep::jit PRIVATE PkgConfig::lockstep_sim_needs Threads::Threads)
# The shared JIT library exports only its API, so this one holds the back ends itself.
target_link_libraries(lockstep_sim_shared PRIVATE lockstep::jit PkgConfig::lockstep_sim_needs
                      INTERFACE lockstep::jit_shared)

# It only writes findings down, and takes far longer to optimise than to run.
set_source_files_properties(device/finding_json.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# The wave interpreter's loops over lanes must vectorise, and must round where the GPU does.
lockstep_sources(wave_sources wave)
set_source_files_properties(${wave_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-ftree-vectorize;-ffp-contract=off;-fno-math-errno;-fno-trapping-math")
