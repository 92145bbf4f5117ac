pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)
pkg_check_modules(LIBZIP REQUIRED libzip>=1.7) # for its header; it is loaded on first use

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(gpusig_objects PRIVATE ${sources})
target_include_directories(gpusig_objects SYSTEM PRIVATE ${LIBZIP_INCLUDE_DIRS})
target_link_libraries(gpusig_objects PUBLIC PkgConfig::JANSSON)
