file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(gpusig_objects PRIVATE ${sources} charconv.cpp)
