lockstep_sources(sources fuzz)
add_library(lockstep_fuzz STATIC ${sources})
target_link_libraries(lockstep_fuzz PUBLIC lockstep::sim)

lockstep_sources(sources debug)
add_library(lockstep_debug STATIC ${sources})
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
target_link_libraries(lockstep_debug PUBLIC lockstep::sim PRIVATE PkgConfig::libedit)

lockstep_sources(sources cli report)
add_executable(lockstep ${sources} ${PROJECT_SOURCE_DIR}/sim/host/settings.cpp)
target_link_libraries(lockstep PRIVATE lockstep_fuzz lockstep_debug PkgConfig::libelf)
# Programs that `lockstep run` compiles find libm in the process.
target_link_options(lockstep PRIVATE LINKER:--no-as-needed -lm LINKER:--as-needed)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")
include(GNUInstallDirs)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lockstep)
set_source_files_properties(cli/launch/exec.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_GPU_FOLDER="${to_libraries}")
# CLI11 runs once, and takes far longer to optimise than to run.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# These only pass work on, so they are built for a short first build.
foreach(target lockstep_debug lockstep)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
foreach(target lockstep_fuzz lockstep_debug lockstep)
  target_precompile_headers(${target} PRIVATE ${lockstep_precompiled})
endforeach()
