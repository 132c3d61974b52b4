# Sources that the build writes, under generated/.
set(lockstep_generated)

# Each routine library becomes a string literal.
file(GLOB libraries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} jit/library/*.ll)
foreach(library ${libraries})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
  file(READ ${library} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${library}.inc CONTENT "R\"ll(@text@)ll\"\n" @ONLY)
endforeach()

add_custom_target(generated DEPENDS ${lockstep_generated})
