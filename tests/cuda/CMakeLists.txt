# The kernels as loops on the host. Linked ahead of the library, they take the place of its own.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cuda/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
nearcell_objects(nearcell_looped ${kernels})
# They share headers that are written in C.
target_compile_options(nearcell_looped PRIVATE -Wno-pedantic)

# Makes NAME_looped, and with NEARCELL_CUDA also NAME, which needs a GPU and so is not in CTest.
function(nearcell_cuda_test name)
  add_executable(${name}_looped ${ARGN} mirror.c $<TARGET_OBJECTS:nearcell_looped>)
  target_link_libraries(${name}_looped PRIVATE nearcell::nearcell_static m)
  if(NEARCELL_CUDA)
    add_executable(${name} ${ARGN} mirror.c)
    target_compile_definitions(${name} PRIVATE TESTS_ON_GPU)
    target_link_libraries(${name} PRIVATE nearcell::nearcell_static CUDA::cudart_static m)
  endif()
endfunction()

nearcell_cuda_test(cuda_compare compare.c ../oracle.c ../scenes.c ../features.c)
add_test(NAME cuda_compare COMMAND cuda_compare_looped 360 20000)
nearcell_cuda_test(cuda_calls calls.c)
add_test(NAME cuda_calls COMMAND cuda_calls_looped)

nearcell_cuda_test(cuda_heat heat.c ../heat_models.c)
add_test(NAME cuda_heat COMMAND cuda_heat_looped 8)
foreach(target cuda_heat_looped cuda_heat)
  if(TARGET ${target}) # they look into the solver
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  endif()
endforeach()

# The command too, for tests/heat/test_devices.py.
if(NEARCELL_IO AND NEARCELL_TESTS)
  get_target_property(command_sources nearcell_command SOURCES)
  list(TRANSFORM command_sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
  add_executable(nearcell_looped_command ${command_sources} $<TARGET_OBJECTS:nearcell_looped>)
  target_link_libraries(nearcell_looped_command PRIVATE nearcell::io_static)
endif()

# The Python package once more, with the loops for its GPU. tests/python/test_gpu.py runs it.
if(NEARCELL_PYTHON AND NEARCELL_TESTS)
  nearcell_package(nearcell_python_looped looped_xla.c $<TARGET_OBJECTS:nearcell_looped>)
  target_link_options(nearcell_python_looped PRIVATE LINKER:--wrap=xla_handler)
endif()
