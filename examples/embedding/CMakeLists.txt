# Part of Lockstep's own build, and also a project that finds an installed Lockstep.
cmake_minimum_required(VERSION 3.25)
project(lockstep_examples LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(lockstep 0.1 REQUIRED COMPONENTS sim)
endif()

add_executable(embed ../embed.c)
target_link_libraries(embed PRIVATE lockstep::jit_shared)

add_executable(query_filter query_filter.cpp)
target_link_libraries(query_filter PRIVATE lockstep::jit)

add_executable(dsp_filter dsp_filter.cpp)
target_link_libraries(dsp_filter PRIVATE lockstep::sim_shared)

add_executable(checked_launch checked_launch.cpp)
target_link_libraries(checked_launch PRIVATE lockstep::sim_shared)

find_package(GTest REQUIRED)
add_executable(agreement agreement.cpp)
target_link_libraries(agreement PRIVATE lockstep::sim GTest::gtest_main)
