find_package(PkgConfig REQUIRED)
pkg_check_modules(unicorn REQUIRED IMPORTED_TARGET unicorn)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET mpfr gmp gmpxx)

lockstep_sources(sources .)
add_library(lockstep_sim STATIC ${sources})
add_library(lockstep::sim ALIAS lockstep_sim)
target_link_libraries(lockstep_sim PUBLIC lockstep::jit PRIVATE PkgConfig::unicorn PkgConfig::gmp Threads::Threads)
