pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile>=1.1)

file(GLOB sources CONFIGURE_DEPENDS *.c audio/*.c)
target_sources(gpusig_objects PRIVATE ${sources})
target_link_libraries(gpusig_objects PUBLIC PkgConfig::SNDFILE)

add_subdirectory(array)
add_subdirectory(instrument)
add_subdirectory(table)

# Lets the compiler turn the quantisers' comparisons into vector selects. It changes no result.
set_source_files_properties(pcm.c TARGET_DIRECTORY gpusig_objects PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

pkg_check_modules(FFMPEG IMPORTED_TARGET libavformat>=59.27 libavcodec>=59.37 libavutil>=57.28 libswresample>=4.7)
if(FFMPEG_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS ffmpeg/*.c)
  add_library(gpusig_ffmpeg MODULE ${sources})
  target_include_directories(gpusig_ffmpeg PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                                                   ${PROJECT_SOURCE_DIR})
  target_compile_definitions(gpusig_ffmpeg PRIVATE GPUSIG_VERSION="${PROJECT_VERSION}")
  target_link_libraries(gpusig_ffmpeg PRIVATE PkgConfig::FFMPEG Threads::Threads m ${CMAKE_DL_LIBS})
  set_target_properties(gpusig_ffmpeg PROPERTIES PREFIX "" OUTPUT_NAME ffmpeg
                                                 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpusig)
  add_dependencies(gpusig gpusig_ffmpeg)
  install(TARGETS gpusig_ffmpeg LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpusig)
else()
  message(STATUS "No FFmpeg 5.1 or later: gpusig will not read M4A or videos")
endif()
