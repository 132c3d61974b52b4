# Sources that the build writes, under generated/.
set(lockstep_generated)

# Each routine library becomes a string literal.
file(GLOB libraries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} jit/library/*.ll sim/cpu/guest/*.ll
     sim/toolchains/*.cl sim/toolchains/llc/*.ll)
foreach(library ${libraries})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
  file(READ ${library} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${library}.inc CONTENT "R\"ll(@text@)ll\"\n" @ONLY)
endforeach()

# Each file of rules becomes a matcher.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB definitions CONFIGURE_DEPENDS jit/ir/*.def)
file(GLOB_RECURSE rule_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} jit/*.rules targets/*.rules)
foreach(rules ${rule_files})
  set(matcher ${PROJECT_BINARY_DIR}/generated/${rules}.inc)
  add_custom_command(
    OUTPUT ${matcher}
    COMMAND Python3::Interpreter scripts/rulegen.py ${rules} ${matcher}
    DEPENDS scripts/rulegen.py ${rules} ${definitions}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  list(APPEND lockstep_generated ${matcher})
endforeach()

# The cache of compiled code tells versions apart by the compiler's sources.
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} jit/* isel/* targets/* runtime/*
     scripts/rulegen.py)
list(JOIN compiler_sources "\n" lines)
set(digest ${PROJECT_BINARY_DIR}/generated/runtime/source_digest)
file(CONFIGURE OUTPUT ${digest}.txt CONTENT "@lines@" @ONLY)
add_custom_command(
  OUTPUT ${digest}.inc
  COMMAND ${CMAKE_COMMAND} -DLIST=${digest}.txt -DOUTPUT=${digest}.inc -P cmake/source_digest.cmake
  DEPENDS ${digest}.txt ${compiler_sources}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
list(APPEND lockstep_generated ${digest}.inc)

add_custom_target(generated DEPENDS ${lockstep_generated})
