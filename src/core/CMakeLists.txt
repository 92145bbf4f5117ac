pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET GLOBAL fftw3 fftw3f)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c array/*.c cpu/*.c)
target_sources(gpusig_objects PRIVATE ${sources})
target_compile_definitions(gpusig_objects PRIVATE GPUSIG_VERSION="${PROJECT_VERSION}")
target_include_directories(gpusig_objects SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})
target_link_libraries(gpusig_objects PUBLIC PkgConfig::FFTW)

if(GPUSIG_HAVE_CUDA)
  target_sources(gpusig_objects PRIVATE cuda/backend.c cuda/blas.c cuda/devices.c cuda/fft.c cuda/program.c cuda/library.c)
  target_include_directories(gpusig_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(gpusig_objects PRIVATE GPUSIG_CUDA_LIBRARY_DIR="${GPUSIG_CUDA_LIBRARY_DIR}"
                                                    GPUSIG_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
  target_link_libraries(gpusig_objects PUBLIC CUDA::cudart_static)
else()
  target_sources(gpusig_objects PRIVATE cuda/absent.c)
endif()
