# `cmake --install` gives the command, the library, its headers and find_package(smaug).
# `cpack` puts the same in a Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/smaug)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/smaug)

install(TARGETS smaug_cli)
install(TARGETS smaug_objects EXPORT smaug INCLUDES DESTINATION ${headers})
install(DIRECTORY core operators backends smaug ${SMAUG_GENERATED}/ DESTINATION ${headers}
        FILES_MATCHING PATTERN *.h REGEX "/smaug/(cli|python)$|/presets$" EXCLUDE)
install(DIRECTORY docs/ TYPE DOC)

install(EXPORT smaug NAMESPACE smaug:: FILE smaugTargets.cmake DESTINATION ${package})
write_basic_package_version_file(smaugConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/smaugConfig.cmake ${PROJECT_BINARY_DIR}/smaugConfigVersion.cmake
        DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The smaug project")
set(CPACK_PACKAGE_DESCRIPTION
    "Plans neural networks for scratchpad accelerators, and gives their outputs, cycles,\ntraffic and energy.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only programs that link the library need these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libboost-dev, libeigen3-dev, libfmt-dev, libonnx-dev, libprotobuf-dev, libtbb-dev, nlohmann-json3-dev")
include(CPack)
