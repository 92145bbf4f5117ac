# The library, the command and the Python extension each link their own copy, which is not exported.
add_library(gpusig_util STATIC text_stream.c)
target_include_directories(gpusig_util PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusig_objects PUBLIC gpusig_util)
