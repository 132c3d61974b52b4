# The libraries that `lockstep exec` puts before the system's. They lie in one folder, which it finds from its
# own place.
include(GNUInstallDirs)
set(gpu_folder ${PROJECT_BINARY_DIR}/gpu)
set(gpu_install_folder ${CMAKE_INSTALL_LIBDIR}/lockstep)
add_custom_target(gpu_runtimes)

lockstep_sources(sources sim/host tools/exec)
add_library(lockstep_host OBJECT ${sources})
target_link_libraries(lockstep_host PUBLIC lockstep_debug)
target_compile_options(lockstep_host PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(lockstep_host PRIVATE ${lockstep_precompiled})

# A shared library of the given sources over sim/host. It exports what the version script `exports` lists.
function(lockstep_gpu_runtime name exports)
  add_library(${name} SHARED ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/shared/asmjit_stderr.cpp)
  target_link_libraries(${name} PRIVATE lockstep_host)
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_precompile_headers(${name} PRIVATE ${lockstep_precompiled})
  target_link_options(${name} PRIVATE LINKER:--gc-sections,--exclude-libs,ALL,--wrap=stderr,-z,nodelete,--as-needed
                      LINKER:--version-script=${exports} $<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:LINKER:-z,defs>)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${gpu_folder} LINK_DEPENDS ${exports})
  add_dependencies(gpu_runtimes ${name})
  if(LOCKSTEP_INSTALL)
    install(TARGETS ${name} LIBRARY DESTINATION ${gpu_install_folder})
  endif()
endfunction()

file(GLOB runtimes CONFIGURE_DEPENDS sim/*/CMakeLists.txt)
foreach(file ${runtimes})
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
