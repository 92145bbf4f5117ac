file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
target_sources(gpusig_objects PRIVATE ${sources})
