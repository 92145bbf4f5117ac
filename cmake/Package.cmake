# What CPack makes of the installed tree: a tarball and a .deb. tools/package chooses the folders that Debian searches.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME gpusig-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Filters, spectrograms and video, with SciPy's results, on an NVIDIA GPU or the
CPU. This holds the command, the library, its headers and a GStreamer plugin.")
set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_SOURCE_DIR}/build")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The gpusig authors")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gstreamer1.0-tools)

# What dlopen() loads, which dpkg-shlibdeps cannot see. The toolkit's packages are in NVIDIA's repository.
set(CPACK_GPUSIG_LOADED "libarchive13t64 | libarchive13" "libopenblas0 | libblas3")
if(GPUSIG_HAVE_CUDA)
  set(toolkit ${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR})
  list(APPEND CPACK_GPUSIG_LOADED libcufft-${toolkit} libcublas-${toolkit} cuda-nvrtc-${toolkit})
endif()

set(control ${PROJECT_BINARY_DIR}/control)
get_target_property(soversion gpusig SOVERSION)
file(WRITE ${control}/shlibs "libgpusig ${soversion} gpusig (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_GPUSIG_LIBDIR ${CMAKE_INSTALL_LIBDIR})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/FinishDeb.cmake)
include(CPack)
