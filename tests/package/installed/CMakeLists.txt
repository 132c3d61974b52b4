# Part of Lockstep's own build, and also a project that finds an installed Lockstep.
cmake_minimum_required(VERSION 3.25)
project(installed LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(lockstep 0.1 REQUIRED COMPONENTS sim)
endif()

foreach(library sim sim_shared)
  add_executable(two_launches_${library} two_launches.cpp)
  target_link_libraries(two_launches_${library} PRIVATE lockstep::${library})
endforeach()
