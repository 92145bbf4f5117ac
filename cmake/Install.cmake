# The library, its headers, and the files that let pkg-config and CMake find them under any prefix.

install(TARGETS gpusig EXPORT gpusig)
install(DIRECTORY include/gpusig TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE cmake/NOTICE TYPE DOC)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gpusig)
install(EXPORT gpusig NAMESPACE gpusig:: FILE gpusigConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(gpusigConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gpusigConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gpusig.pc.in gpusig.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gpusig.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
