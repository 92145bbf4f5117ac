# Builds on its own, against an installed gpusig. Without nvcc, the plugin has only its function for the CPU.
cmake_minimum_required(VERSION 3.22)
project(softclip LANGUAGES C)
find_package(gpusig REQUIRED)

add_library(softclip MODULE softclip.c)
target_link_libraries(softclip PRIVATE gpusig::gpusig m)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  target_sources(softclip PRIVATE softclip.cu)
  target_compile_definitions(softclip PRIVATE WITH_CUDA)
endif()
