# CPack runs this on the staged files. It gives the .deb its dependencies, and its documents Debian's names.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(stage ${CPACK_TEMPORARY_DIRECTORY})
set(libdir ${stage}/usr/${CPACK_GPUSIG_LIBDIR})
set(docdir ${stage}/usr/share/doc/gpusig)

file(READ ${docdir}/LICENSE licence)
file(READ ${docdir}/NOTICE notice)
file(WRITE ${docdir}/copyright "${licence}\n${notice}\nThe GPL and the LGPL are in /usr/share/common-licenses.\n")
file(REMOVE ${docdir}/LICENSE ${docdir}/NOTICE)
file(RENAME ${docdir}/CHANGELOG.md ${docdir}/changelog)
file(GLOB pages ${stage}/usr/share/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${docdir}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)

# CPack's own use of dpkg-shlibdeps would make FFmpeg and GStreamer, which only the modules link, into Depends.
# The tool needs a source package in its folder, and DEBIAN/ to tell the package's own libraries from others.
file(GLOB modules ${libdir}/gpusig/*.so ${libdir}/gstreamer-1.0/*.so)
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
file(MAKE_DIRECTORY ${stage}/DEBIAN)
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 -dDepends ${stage}/usr/bin/gpusig
                        ${libdir}/libgpusig.so.${CPACK_PACKAGE_VERSION} -dRecommends ${modules}
                WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY} OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${stage}/DEBIAN)

string(REGEX MATCH "Depends=([^\n]*)" _ "${found}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}")
string(REGEX MATCH "Recommends=([^\n]*)" _ "${found}")
set(recommends ${CMAKE_MATCH_1} ${CPACK_GPUSIG_LOADED})
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
