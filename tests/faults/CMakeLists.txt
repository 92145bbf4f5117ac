# The product's own objects, linked again with each function that SOURCES have a wrapper for sent to that wrapper.
function(wrap_calls target)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(source ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    string(REGEX MATCHALL "(WRAP\\(|__wrap_)[a-z0-9_]+" names "${text}")
    list(TRANSFORM names REPLACE "^(WRAP\\(|__wrap_)" "LINKER:--wrap=")
    target_link_options(${target} PRIVATE ${names} LINKER:--as-needed)
  endforeach()
endfunction()

set(folder ${PROJECT_BINARY_DIR}/faults)

add_executable(faults.command fault.c $<TARGET_OBJECTS:gpusig_command> $<TARGET_OBJECTS:gpusig_verbs>)
wrap_calls(faults.command wrap_memory.c wrap_files.c wrap_json.c wrap_main.c)
pkg_check_modules(PLOT REQUIRED IMPORTED_TARGET cairo cairo-ft fontconfig libpng zlib)
target_link_libraries(faults.command PRIVATE gpusig_objects PkgConfig::PLOT)
set_target_properties(faults.command PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} ENABLE_EXPORTS ON)

if(TARGET gpusig_ffmpeg)
  pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil libswresample)
  add_library(faults.ffmpeg MODULE $<TARGET_OBJECTS:gpusig_ffmpeg>)
  wrap_calls(faults.ffmpeg wrap_memory.c wrap_ffmpeg.c)
  target_link_libraries(faults.ffmpeg PRIVATE PkgConfig::FFMPEG Threads::Threads m ${CMAKE_DL_LIBS})
  # The library looks for it under the folder of the file that holds its own code.
  set_target_properties(faults.ffmpeg PROPERTIES PREFIX "" OUTPUT_NAME ffmpeg LIBRARY_OUTPUT_DIRECTORY ${folder}/gpusig)
  add_dependencies(faults.command faults.ffmpeg)
endif()

target_sources(faults.functions PRIVATE fault.c)
wrap_calls(faults.functions wrap_memory.c)
