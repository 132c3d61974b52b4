# Part of Lockstep's own build, and also a project that fetches Lockstep from LOCKSTEP_URL.
cmake_minimum_required(VERSION 3.25)
project(fetching LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  include(FetchContent)
  FetchContent_Declare(lockstep GIT_REPOSITORY ${LOCKSTEP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(lockstep)
endif()

add_executable(threads_at_once threads_at_once.cpp)
target_link_libraries(threads_at_once PRIVATE lockstep::jit)
