file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(gpusig_objects PRIVATE ${sources})
