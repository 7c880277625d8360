find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB sources CONFIGURE_DEPENDS extension/*.c)
add_library(nearcell_extension OBJECT ${sources})
target_compile_definitions(nearcell_extension PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_link_libraries(nearcell_extension PUBLIC Python::Module nearcell::nearcell_static Threads::Threads)

# For STL files and checkpoints. The module must not come to need the libraries that it never calls.
if(NEARCELL_IO)
  target_link_libraries(nearcell_extension PUBLIC nearcell_io_static)
  target_compile_definitions(nearcell_extension PRIVATE NEARCELL_WITH_IO)
  target_link_options(nearcell_extension INTERFACE
                      $<IF:$<PLATFORM_ID:Darwin>,LINKER:-dead_strip_dylibs,LINKER:--as-needed>)
endif()

# XLA's header comes with jaxlib. Without it, everything but nearcell.jax works.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import importlib.util as u; print(u.find_spec('jaxlib').submodule_search_locations[0])"
  OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS ${jaxlib}/include/xla/ffi/api/c_api.h)
  target_include_directories(nearcell_extension SYSTEM PUBLIC ${jaxlib}/include)
  target_compile_definitions(nearcell_extension PUBLIC NEARCELL_WITH_XLA)
endif()

# Lays the package out in the current build folder, from which tests can import it. Any further
# sources are linked ahead of the library.
function(nearcell_package name)
  set(from ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/nearcell)
  set(to ${CMAKE_CURRENT_BINARY_DIR}/nearcell)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE nearcell_extension)
  set_target_properties(${name} PROPERTIES
    PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${to})
  if(NOT SKBUILD)
    file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${from} ${from}/*.py)
    file(MAKE_DIRECTORY ${to})
    foreach(module ${modules})
      file(CREATE_LINK ${from}/${module} ${to}/${module} SYMBOLIC)
    endforeach()
  endif()
endfunction()

nearcell_package(nearcell_python)

if(SKBUILD)
  add_custom_target(nearcell_wheel)
  add_dependencies(nearcell_wheel nearcell_python)
  install(TARGETS nearcell_python DESTINATION nearcell)
  if(NEARCELL_IO)
    add_dependencies(nearcell_wheel nearcell_command)
    install(TARGETS nearcell_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
endif()
