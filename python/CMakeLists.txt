find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
add_library(nearcell_python MODULE ${sources})
set_target_properties(nearcell_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nearcell)
target_compile_definitions(nearcell_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_link_libraries(nearcell_python PRIVATE Python::Module nearcell::nearcell_static)

# For STL files and checkpoints. The module must not come to need the libraries that it never calls.
if(NEARCELL_IO)
  target_link_libraries(nearcell_python PRIVATE nearcell_io_static)
  target_compile_definitions(nearcell_python PRIVATE NEARCELL_WITH_IO)
  target_link_options(nearcell_python PRIVATE
                      $<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip_dylibs,LINKER:--as-needed>)
endif()

# XLA's header comes with jaxlib. Without it, everything but nearcell.jax works.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import importlib.util as u; print(u.find_spec('jaxlib').submodule_search_locations[0])"
  OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS ${jaxlib}/include/xla/ffi/api/c_api.h)
  target_include_directories(nearcell_python SYSTEM PRIVATE ${jaxlib}/include)
  target_compile_definitions(nearcell_python PRIVATE NEARCELL_WITH_XLA)
endif()

if(SKBUILD)
  add_custom_target(nearcell_wheel)
  add_dependencies(nearcell_wheel nearcell_python)
  install(TARGETS nearcell_python DESTINATION nearcell)
  if(NEARCELL_IO)
    add_dependencies(nearcell_wheel nearcell_command)
    install(TARGETS nearcell_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
else()
  # So that the tests can import the package from the build tree.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} nearcell/*.py)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nearcell)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
endif()
