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

add_custom_target(generated DEPENDS ${lockstep_generated})
