# The GPU's benchmarks, which need no peers. Without NEARCELL_CUDA they compile, and then refuse.
function(nearcell_cuda_bench name)
  add_executable(${name} ${ARGN} ../support.c ${PROJECT_SOURCE_DIR}/tests/cuda/mirror.c)
  target_include_directories(${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE nearcell::nearcell_static m)
  if(NEARCELL_CUDA)
    target_compile_definitions(${name} PRIVATE TESTS_ON_GPU)
    target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  endif()
endfunction()

nearcell_cuda_bench(nearcell_bench_cuda search.c clouds.c)
nearcell_cuda_bench(nearcell_bench_cuda_heat heat.c)
target_include_directories(nearcell_bench_cuda_heat PRIVATE ${PROJECT_SOURCE_DIR}/src)
