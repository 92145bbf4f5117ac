# The library and the command each link their own copy, which is not exported.
add_library(gpusig_util STATIC json_text.c text_stream.c utf8.c)
target_include_directories(gpusig_util PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpusig_util PUBLIC PkgConfig::JANSSON)
target_link_libraries(gpusig_objects PUBLIC gpusig_util)
