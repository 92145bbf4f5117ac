cmake_minimum_required(VERSION 3.22)
project(gpusig VERSION 0.1.0 DESCRIPTION "GPU signal processing in C" LANGUAGES C CXX)

include(GNUInstallDirs)
include(cmake/Options.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Each folder adds its sources and dependencies to these objects. Tests of internals link them directly.
add_library(gpusig_objects OBJECT)
target_include_directories(gpusig_objects PUBLIC include src .)
target_link_libraries(gpusig_objects PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

add_library(gpusig SHARED)
add_library(gpusig::gpusig ALIAS gpusig)
target_link_libraries(gpusig PRIVATE gpusig_objects)
target_include_directories(gpusig PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(gpusig PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/gpusig.map" LINKER:--as-needed)
target_link_options(gpusig PRIVATE LINKER:-z,nodelete) # FFTW keeps pointers into a library that gpusig brings in
set_target_properties(gpusig PROPERTIES SOVERSION 0 LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/gpusig.map)
if(NOT SKBUILD) # a wheel has no links, and would hold a copy for each name
  set_target_properties(gpusig PROPERTIES VERSION ${PROJECT_VERSION})
endif()

add_subdirectory(util)
add_subdirectory(kernels)
add_subdirectory(src/core)
add_subdirectory(src/signal)
add_subdirectory(src/io)
add_subdirectory(src/pipeline)
add_subdirectory(tools/gpusig)
add_subdirectory(plugins/gstreamer)
if(GPUSIG_PYTHON)
  add_subdirectory(python)
endif()

# A dependency's prefix, such as conda's, may also hold GNU libiconv, whose header then hides the C library's.
find_library(ICONV_LIBRARY iconv PATHS ${SNDFILE_LIBRARY_DIRS} ${FFTW_LIBRARY_DIRS} NO_DEFAULT_PATH)
if(ICONV_LIBRARY)
  target_link_libraries(gpusig_objects PUBLIC ${ICONV_LIBRARY})
endif()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Package.cmake)
endif()

if(GPUSIG_TESTS)
  enable_testing()
  add_subdirectory(samples)
  add_subdirectory(tests)
endif()
if(GPUSIG_TESTS OR GPUSIG_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
