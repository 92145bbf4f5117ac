pkg_check_modules(GSTREAMER IMPORTED_TARGET GLOBAL gstreamer-base-1.0>=1.22 gstreamer-audio-1.0 gstreamer-video-1.0)
if(NOT GSTREAMER_FOUND)
  message(STATUS "No GStreamer 1.22 or later: the plugin will not be built")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gstgpusig MODULE ${sources})
target_include_directories(gstgpusig PRIVATE .)
target_compile_definitions(gstgpusig PRIVATE PACKAGE="gpusig" VERSION="${PROJECT_VERSION}")
target_compile_options(gstgpusig PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=) # GStreamer logs __FILE__
target_link_libraries(gstgpusig PRIVATE gpusig PkgConfig::GSTREAMER m)
set_target_properties(gstgpusig PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gstreamer-1.0
                                           BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
install(TARGETS gstgpusig LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)

pkg_get_variable(searched gstreamer-1.0 pluginsdir)
install(CODE "
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE folder)
  cmake_path(APPEND folder \"${CMAKE_INSTALL_LIBDIR}\" gstreamer-1.0)
  if(NOT folder STREQUAL \"${searched}\")
    message(STATUS \"For GStreamer to find the plugin: export GST_PLUGIN_PATH=\${folder}\")
  endif()")
