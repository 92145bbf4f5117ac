target_sources(gpusig_objects PRIVATE format.c params.c status.c text.c)
target_compile_definitions(gpusig_objects PRIVATE GPUSIG_VERSION="${PROJECT_VERSION}")
