# _gpusig.native: the public headers, through cffi.
# Without pip, use it with PYTHONPATH=python:BUILD/python.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/gpusig/*.h)
add_custom_command(OUTPUT native.c DEPENDS declare.py ${headers} VERBATIM
                   COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/declare.py ${CMAKE_C_COMPILER} native.c)

Python_add_library(gpusig_python MODULE ${CMAKE_CURRENT_BINARY_DIR}/native.c)
target_include_directories(gpusig_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(gpusig_python PRIVATE gpusig)
target_compile_options(gpusig_python PRIVATE -O1 -Wno-missing-prototypes -Wno-unused-parameter
                                             -Wno-missing-field-initializers)
set_target_properties(gpusig_python PROPERTIES OUTPUT_NAME native SUFFIX .abi3.so C_VISIBILITY_PRESET default
                                               LIBRARY_OUTPUT_DIRECTORY _gpusig INSTALL_RPATH $ORIGIN/lib)
if(SKBUILD)
  install(TARGETS gpusig_python DESTINATION .)
endif()
