find_package(PkgConfig REQUIRED)
pkg_check_modules(unicorn REQUIRED IMPORTED_TARGET unicorn)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET mpfr gmp gmpxx)
pkg_check_modules(objects REQUIRED IMPORTED_TARGET libelf msgpack)

lockstep_sources(sources .)
add_library(lockstep_sim STATIC ${sources})
add_library(lockstep::sim ALIAS lockstep_sim)
target_link_libraries(lockstep_sim PUBLIC lockstep::jit PRIVATE PkgConfig::unicorn PkgConfig::gmp PkgConfig::objects
  Threads::Threads)

# The wave interpreter's loops over lanes must vectorise, and must round where the GPU does.
lockstep_sources(wave_sources wave)
set_source_files_properties(${wave_sources} PROPERTIES
  COMPILE_OPTIONS "-ftree-vectorize;-ffp-contract=off;-fno-math-errno;-fno-trapping-math")
