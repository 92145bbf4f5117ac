# Builds on its own, against an installed gpusig. Without nvcc, the plugin has only its function for the CPU.
cmake_minimum_required(VERSION 3.22)
project(softclip LANGUAGES C)
find_package(gpusig REQUIRED)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_compile_definitions(WITH_CUDA)
  set(kernels softclip.cu)
endif()

add_library(softclip MODULE softclip.c ${kernels})
target_link_libraries(softclip PRIVATE gpusig::gpusig m)
