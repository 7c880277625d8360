# Install rules: the libraries, headers and command, with files for find_package and pkg-config.
include(CMakePackageConfigHelpers)

set(targets nearcell nearcell_static)
set(pc_names nearcell)
set(headers core.h grid.h heat.h search.h)
if(NEARCELL_IO)
  list(APPEND targets nearcell_io nearcell_io_static)
  list(APPEND pc_names nearcell-io)
  list(APPEND headers io.h)
  set_target_properties(nearcell_io PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS nearcell_command)
endif()
install(TARGETS ${targets} EXPORT nearcell)
list(TRANSFORM headers PREPEND include/nearcell/)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nearcell)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nearcell)
install(EXPORT nearcell NAMESPACE nearcell:: FILE nearcell-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(nearcell-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/nearcell-config.cmake ${PROJECT_BINARY_DIR}/nearcell-config-version.cmake
        DESTINATION ${package_dir})

# The .pc files find the prefix from their own place, since it is chosen only at install time.
foreach(kind LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH pc_to_${kind} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${kind}})
endforeach()
foreach(name ${pc_names})
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
