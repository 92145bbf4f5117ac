pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile>=1.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
pkg_check_modules(LIBARCHIVE REQUIRED libarchive>=3.4) # for its header; it is loaded on first use
# mseed/codec.c suits both libmseed 2 and libmseed 3, whose interfaces differ. With either, files are miniSEED 2.
pkg_check_modules(MSEED REQUIRED IMPORTED_TARGET GLOBAL mseed>=2.19)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c *.cpp)
list(FILTER sources EXCLUDE REGEX "^ffmpeg/module/")
target_sources(gpusig_objects PRIVATE ${sources})
target_include_directories(gpusig_objects SYSTEM PRIVATE ${LIBARCHIVE_INCLUDE_DIRS})
target_link_libraries(gpusig_objects PUBLIC PkgConfig::SNDFILE PkgConfig::JANSSON PkgConfig::MSEED PkgConfig::ZLIB)

# GCC would move a span as one vector, and such a load waits for the two stores that made it.
file(GLOB_RECURSE table CONFIGURE_DEPENDS table/*.c)
set_source_files_properties(${table} TARGET_DIRECTORY gpusig_objects PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

# Lets the compiler turn the quantisers' comparisons into vector selects. It changes no result.
set_source_files_properties(pcm.c TARGET_DIRECTORY gpusig_objects PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

pkg_check_modules(FFMPEG IMPORTED_TARGET libavformat>=59.27 libavcodec>=59.37 libavutil>=57.28 libswresample>=4.7)
if(FFMPEG_FOUND)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ffmpeg/module/*.c)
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
