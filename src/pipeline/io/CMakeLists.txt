file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(gpusig_objects PRIVATE ${sources})

# Lets the compiler turn the quantisers' comparisons into vector selects. It changes no result.
set_source_files_properties(pcm.c TARGET_DIRECTORY gpusig_objects PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
