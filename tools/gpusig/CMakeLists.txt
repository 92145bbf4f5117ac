pkg_check_modules(PLOT REQUIRED IMPORTED_TARGET cairo cairo-ft fontconfig libpng zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(main|manual/[^/]*)\\.c$")
add_library(gpusig_verbs OBJECT ${sources})
target_include_directories(gpusig_verbs PUBLIC .)
target_link_libraries(gpusig_verbs PUBLIC gpusig gpusig_util PkgConfig::PLOT Threads::Threads m)

add_executable(gpusig_command main.c)
target_link_libraries(gpusig_command PRIVATE gpusig_verbs)
target_link_options(gpusig_command PRIVATE LINKER:--as-needed)

# The command finds the library in the build folder, and wherever its prefix is moved to. One path serves both,
# since CMake pads a path that it will rewrite with an empty entry, which makes the loader search the current folder.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gpusig_command PROPERTIES OUTPUT_NAME gpusig BUILD_WITH_INSTALL_RPATH ON
                                                INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/../lib")
install(TARGETS gpusig_command)

if(NOT SKBUILD AND NOT CMAKE_CROSSCOMPILING) # a wheel has no share/, and writing the manual runs a program
  add_subdirectory(manual)
endif()
