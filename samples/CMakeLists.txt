# Builds with gpusig's tests, or on its own against an installed gpusig.
cmake_minimum_required(VERSION 3.22)
project(gpusig_samples LANGUAGES C)

if(NOT TARGET gpusig::gpusig)
  find_package(gpusig REQUIRED)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(sample_${name} ${source})
  target_link_libraries(sample_${name} PRIVATE gpusig::gpusig m)
endforeach()
