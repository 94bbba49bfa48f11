# SPDX-License-Identifier: GPL-2.0-only
#
# What cmake --install and cpack give, from a stand-alone build.

# Sources stay compatible from release to release, but programs must be built again.
set_target_properties(
  themis PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                    INSTALL_RPATH_USE_LINK_PATH ON
)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(
  themis-sim themis-nccl PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON
)

install(TARGETS themis EXPORT themis)
install(TARGETS themis-sim themis-nccl)
install(FILES ${themis_headers} ${PROJECT_BINARY_DIR}/include/ns3/themis-module.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ns3
)
install(DIRECTORY examples/scenarios examples/workloads machines DESTINATION ${CMAKE_INSTALL_DATADIR}/themis)
install(FILES utils/uet.lua DESTINATION ${CMAKE_INSTALL_DATADIR}/themis)
install(FILES README.md LICENSE CITATION.cff DESTINATION ${CMAKE_INSTALL_DOCDIR})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(themisConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/themis)
install(EXPORT themis NAMESPACE themis:: FILE themisTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/themisConfig.cmake cmake/find-ns3.cmake ${PROJECT_BINARY_DIR}/themisConfigVersion.cmake
        DESTINATION ${package_folder}
)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The themis authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ns-3 module for collective communication in AI clusters")
set(CPACK_PACKAGE_DESCRIPTION "Simulates collectives and training steps, packet by packet.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For the figures, and for what ns-3's own CMake package refers to.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gnuplot-nox | gnuplot, fonts-dejavu-core, libns3-dev, ns3, libgsl-dev, libsqlite3-dev, libxml2-dev"
)
include(CPack)
