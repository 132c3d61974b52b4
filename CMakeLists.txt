cmake_minimum_required(VERSION 3.25)
project(lockstep VERSION 0.1.0 DESCRIPTION "A JIT compiler for LLVM IR, with its own back end" LANGUAGES CXX)

option(LOCKSTEP_SIM "Build the simulators and the lockstep command" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_INSTALL "Build the shared libraries, and offer to install everything" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)
option(LOCKSTEP_SANITIZE "Build with AddressSanitizer and UBSan, and for libFuzzer (needs clang)" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# The static and the shared libraries are made of the same objects.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-ffunction-sections -fdata-sections)
# Designated initialisers rely on default member values throughout.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)

# Sets `variable` to the sources below the given folders.
function(lockstep_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Reading these takes a third of the time of a build. The linter reads each file without them.
set(lockstep_precompiled <algorithm> <array> <charconv> <chrono> <cmath> <cstring> <deque> <filesystem> <functional>
    <map> <memory> <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector>)

if(LOCKSTEP_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()
include(cmake/generated.cmake)
include(cmake/libraries.cmake)

find_package(Threads REQUIRED)
find_library(ASMJIT_LIBRARY asmjit REQUIRED)
lockstep_sources(jit_sources jit isel targets runtime)
add_library(lockstep_jit STATIC ${jit_sources} ${lockstep_generated})
lockstep_library(jit lockstep jit/include runtime/include)
foreach(library lockstep_jit lockstep_jit_shared)
  target_link_libraries(${library} PRIVATE ${ASMJIT_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
# Little time goes into these, and the shared library is to stay under 3 MB.
lockstep_sources(cold_sources runtime/api/c runtime/elf targets/x86/assembler targets/x86/lower)
set_source_files_properties(${cold_sources} jit/ir/linker.cpp jit/text/body_printer.cpp jit/text/printer.cpp
  targets/x86/finish/assembly.cpp targets/x86/finish/template.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os> SKIP_PRECOMPILE_HEADERS ON)
# A project in C alone links with a driver that leaves these out.
target_link_libraries(lockstep_jit INTERFACE "$<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++;m>")
set_source_files_properties(runtime/api/c/modules.cpp PROPERTIES
  COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

if(LOCKSTEP_SIM)
  add_subdirectory(sim)
  add_subdirectory(tools)
  include(cmake/gpu_runtimes.cmake)
  if(LOCKSTEP_TESTS)
    enable_testing()
    add_subdirectory(examples/embedding)
    add_subdirectory(tests)
  endif()
endif()
if(LOCKSTEP_INSTALL)
  include(cmake/install.cmake)
endif()
