pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)

# tests/LAYER/test_NAME.c is the test LAYER.NAME. It may use the library's internals.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${tests})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1.\\2" name ${source})
  add_executable(${name} ${source} ${support})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE gpusig_objects PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()
target_sources(plugins.register PRIVATE plugins/operators.c)

# The FFmpeg module is looked for beside the program that holds the library's code.
if(TARGET gpusig_ffmpeg)
  set_target_properties(pipeline.transcode PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  add_dependencies(pipeline.transcode gpusig_ffmpeg)
else()
  set_tests_properties(pipeline.transcode PROPERTIES DISABLED ON)
endif()

# It is preloaded into programs that have no sanitizer.
add_library(fork_server MODULE support/preload/fork_server.c)
target_compile_options(fork_server PRIVATE -fno-sanitize=all)
target_link_options(fork_server PRIVATE -fno-sanitize=all)
target_link_libraries(fork_server PRIVATE ${CMAKE_DL_LIBS})

# tests/gstreamer/check_NAME.c is the test gstreamer.NAME. It loads the plugin, and sees only the public API.
if(TARGET gstgpusig)
  pkg_check_modules(GSTCHECK REQUIRED IMPORTED_TARGET gstreamer-check-1.0)
  file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gstreamer/check_*.c)
  foreach(source ${tests})
    string(REGEX REPLACE ".*/check_(.*)\\.c" "gstreamer.\\1" name ${source})
    add_executable(${name} ${source} gstreamer/rig.c)
    target_link_libraries(${name} PRIVATE gpusig PkgConfig::CMOCKA PkgConfig::GSTCHECK PkgConfig::GSTREAMER m)
    add_dependencies(${name} gstgpusig)
    add_test(NAME ${name} COMMAND ${name})
    # GLib has no frame pointers, and a suppression must see past it.
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
                         "LSAN_OPTIONS=fast_unwind_on_malloc=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp'")
  endforeach()
endif()

add_subdirectory(faults)

if(TARGET CUDA::cupti)
  add_library(census MODULE gpu/census.c)
  target_link_libraries(census PRIVATE CUDA::cupti Threads::Threads)
endif()
