# One library does the work. Each of AMD's names is a small facade, which has that library's symbols and
# versions, and jumps to the real one.
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h REQUIRED)

lockstep_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/facade.cpp$")
lockstep_gpu_runtime(lockstep-hip ${CMAKE_CURRENT_SOURCE_DIR}/exports.map ${sources})
target_include_directories(lockstep-hip SYSTEM PRIVATE ${HIP_INCLUDE_DIR})
target_compile_definitions(lockstep-hip PRIVATE __HIP_PLATFORM_AMD__)

set(releases 5 6 7)
macro(hip_version version first)
  list(APPEND names ${ARGN})
  string(REPLACE ";" "; " listed "${ARGN}")
  foreach(release ${releases})
    if(release GREATER_EQUAL ${first})
      string(APPEND script${release} "${version} { global: ${listed}; local: *; };\n")
    endif()
  endforeach()
endmacro()
include(exports.cmake)
list(TRANSFORM names REPLACE ".+" "LOCKSTEP_HIP_CALL(\\0)\n")
string(JOIN "" calls ${names})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/sim/hip/calls.inc CONTENT "${calls}")

# `release` is the one whose behaviour it selects, or 0.
function(hip_facade file soname release script)
  set(target facade_${file})
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${file}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "${script}")
  add_library(${target} SHARED facade.cpp)
  target_compile_definitions(${target} PRIVATE LOCKSTEP_HIP_RELEASE=${release})
  target_link_libraries(${target} PRIVATE lockstep-hip)
  target_link_options(${target} PRIVATE LINKER:--gc-sections,-z,nodelete,-soname,${soname}
                      LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "" NO_SONAME ON
                        LIBRARY_OUTPUT_DIRECTORY ${gpu_folder} LINK_DEPENDS ${exports}
                        INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(gpu_runtimes ${target})
  if(LOCKSTEP_INSTALL)
    install(TARGETS ${target} LIBRARY DESTINATION ${gpu_install_folder})
  endif()
endfunction()

set(rtc_script "{ global: hiprtc*; local: *; };\n")
foreach(release ${releases})
  hip_facade(libamdhip64.so.${release} libamdhip64.so.${release} ${release} "${script${release}}")
  hip_facade(libhiprtc.so.${release} libhiprtc.so.${release} 0 "${rtc_script}")
endforeach()
# A program that is linked with these names asks for release 5, as Debian's headers need. One that opens them
# while it runs gets the newest.
hip_facade(libamdhip64.so libamdhip64.so.5 7 "${script7}")
hip_facade(libhiprtc.so libhiprtc.so.5 0 "${rtc_script}")
