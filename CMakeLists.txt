cmake_minimum_required(VERSION 3.25)
project(lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_SIM "Build the simulators and the lockstep command" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)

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

# Designated initialisers rely on default member values throughout.
add_compile_options(-ffunction-sections -fdata-sections)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)

# Sets `variable` to the sources below the given folders.
function(lockstep_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

include(cmake/generated.cmake)

find_package(Threads REQUIRED)
find_library(ASMJIT_LIBRARY asmjit REQUIRED)
lockstep_sources(jit_sources jit isel targets runtime)
add_library(lockstep_jit STATIC ${jit_sources} ${lockstep_generated})
add_library(lockstep::jit ALIAS lockstep_jit)
target_compile_features(lockstep_jit PUBLIC cxx_std_20)
target_include_directories(lockstep_jit PUBLIC jit/include runtime/include)
target_link_libraries(lockstep_jit PRIVATE ${ASMJIT_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

if(LOCKSTEP_SIM)
  add_subdirectory(sim)
  add_subdirectory(tools)
  if(LOCKSTEP_TESTS)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
