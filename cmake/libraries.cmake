include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:-z,pack-relative-relocs,--fatal-warnings linker_packs_relocations)

# Gives the static library `lockstep_NAME` its installed names, and a shared twin made of the same objects.
function(lockstep_library name file_name)
  set(static lockstep_${name})
  set(shared lockstep_${name}_shared)
  add_library(${shared} SHARED $<TARGET_OBJECTS:${static}> ${PROJECT_SOURCE_DIR}/cmake/shared/asmjit_stderr.cpp)
  target_precompile_headers(${static} PRIVATE ${lockstep_precompiled})
  add_library(lockstep::${name} ALIAS ${static})
  add_library(lockstep::${name}_shared ALIAS ${shared})
  set_target_properties(${static} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${file_name})
  set_target_properties(${shared} PROPERTIES EXPORT_NAME ${name}_shared OUTPUT_NAME ${file_name}
                        VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH $ORIGIN)
  if(NOT LOCKSTEP_INSTALL)
    set_target_properties(${shared} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  # The library stays loaded, since threads and fork keep handlers in it.
  target_link_options(${shared} PRIVATE LINKER:--gc-sections,--exclude-libs,ALL,--wrap=stderr,-z,nodelete
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/shared/exports.map)
  if(linker_packs_relocations)
    target_link_options(${shared} PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
  # clang leaves the sanitizers' routines to the program.
  if(NOT LOCKSTEP_SANITIZE)
    target_link_options(${shared} PRIVATE LINKER:-z,defs)
  endif()
  foreach(library ${static} ${shared})
    target_compile_features(${library} PUBLIC cxx_std_20)
    foreach(folder ${ARGN})
      target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/${folder}>)
    endforeach()
  endforeach()
endfunction()
