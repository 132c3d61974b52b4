lockstep_sources(sources .)
lockstep_gpu_runtime(lockstep-opencl ${CMAKE_CURRENT_SOURCE_DIR}/exports.map ${sources})
set_source_files_properties(platform.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

# The loader reads the library's name from this file, and finds it on the path that `lockstep exec` sets.
file(GENERATE OUTPUT ${gpu_folder}/lockstep.icd CONTENT "$<TARGET_FILE_NAME:lockstep-opencl>\n")
if(LOCKSTEP_INSTALL)
  install(FILES ${gpu_folder}/lockstep.icd DESTINATION ${gpu_install_folder})
endif()
