# A project without C++ that links the static library. embed.c is copied in from the examples.
cmake_minimum_required(VERSION 3.20)
project(c_only LANGUAGES C)
find_package(lockstep 0.1 REQUIRED)
add_executable(embed embed.c)
target_link_libraries(embed PRIVATE lockstep::jit)
