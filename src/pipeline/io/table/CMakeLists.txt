pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(gpusig_objects PRIVATE ${sources} charconv.cpp)
target_link_libraries(gpusig_objects PUBLIC PkgConfig::ZLIB)

# GCC would move a span as one vector, and such a load waits for the two stores that made it.
set_source_files_properties(${sources} TARGET_DIRECTORY gpusig_objects PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
