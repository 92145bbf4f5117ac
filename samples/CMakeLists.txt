# Builds with gpusig's tests, or on its own against an installed gpusig.
cmake_minimum_required(VERSION 3.22)
project(gpusig_samples LANGUAGES C)

if(NOT TARGET gpusig::gpusig)
  find_package(gpusig REQUIRED)
endif()

add_executable(sample_spectrogram spectrogram.c)
target_link_libraries(sample_spectrogram PRIVATE gpusig::gpusig m)

add_executable(sample_filter filter.c)
target_link_libraries(sample_filter PRIVATE gpusig::gpusig)

add_executable(sample_video video.c)
target_link_libraries(sample_video PRIVATE gpusig::gpusig)
