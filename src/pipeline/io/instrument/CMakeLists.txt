file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(gpusig_objects PRIVATE ${sources})

# mseed_codec.c suits both libmseed 2 and libmseed 3, whose interfaces differ. With either, files are miniSEED 2.
pkg_check_modules(MSEED REQUIRED IMPORTED_TARGET GLOBAL mseed>=2.19)
target_link_libraries(gpusig_objects PUBLIC PkgConfig::MSEED)
