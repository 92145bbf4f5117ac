file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS cpu/*.c)
target_sources(gpusig_objects PRIVATE ${cpu_sources})
set_source_files_properties(${cpu_sources} TARGET_DIRECTORY gpusig_objects
                            PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-fno-trapping-math")

if(GPUSIG_HAVE_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  target_sources(gpusig_objects PRIVATE ${cuda_sources})
endif()
