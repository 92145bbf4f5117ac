# fuzz_NAME.c is the libFuzzer target fuzz.NAME. Other builds of the tests only compile them.
file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz_*.c)
add_library(fuzz_support OBJECT mutator.c reading.c scratch.c)
target_link_libraries(fuzz_support PUBLIC gpusig_objects)
if(NOT GPUSIG_FUZZ)
  target_sources(fuzz_support PRIVATE ${targets})
  return()
endif()

foreach(source ${targets})
  string(REGEX REPLACE "fuzz_(.*)\\.c" "fuzz.\\1" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_support gpusig_objects)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer LINKER:--wrap=format_probe) # see reading.c
endforeach()

# The FFmpeg module is looked for beside the program, so only this target can load it.
set_target_properties(fuzz.y4m PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(fuzz.y4m gpusig_ffmpeg)

# The kernels parse nothing, and take minutes to compile with instrumentation.
file(GLOB_RECURSE kernels ${PROJECT_SOURCE_DIR}/kernels/cpu/*.c)
set_property(SOURCE ${kernels} TARGET_DIRECTORY gpusig_objects APPEND PROPERTY COMPILE_OPTIONS -O0 -fno-sanitize=all)
