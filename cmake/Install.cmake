# What gets installed: under pip the Python package's native files, otherwise the library for C and C++.

if(SKBUILD)
  install(PROGRAMS "${CUFERRY_LIBRARY}" DESTINATION cuferry)
  install(FILES "${CUFERRY_NOTICES}" DESTINATION "${SKBUILD_METADATA_DIR}/licenses")
  set_target_properties(cuferry-info PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS cuferry-info DESTINATION cuferry)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(WIN32)
  install(PROGRAMS "${CUFERRY_LIBRARY}" DESTINATION "${CMAKE_INSTALL_BINDIR}")
  install(FILES "${CUFERRY_IMPORT_LIBRARY}" "${CUFERRY_DEF}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
else()
  install(PROGRAMS "${CUFERRY_LIBRARY}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  install(FILES "${CMAKE_BINARY_DIR}/lib/libcuferry.so" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES LICENSE "${CUFERRY_NOTICES}" DESTINATION "${CMAKE_INSTALL_DOCDIR}")

# $ORIGIN itself is for the copy that goes into the release wheel, beside the library.
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(cuferry-info PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")
install(TARGETS cuferry-info)

# Both descriptions find the installation from their own place in it, so it can be moved.
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/cuferry.pc.in" cuferry.pc @ONLY)
install(FILES "${CMAKE_BINARY_DIR}/cuferry.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/cuferry-config.cmake.in" cuferry-config.cmake
  INSTALL_DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/cuferry"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(cuferry-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_BINARY_DIR}/cuferry-config.cmake" "${CMAKE_BINARY_DIR}/cuferry-config-version.cmake"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/cuferry")
