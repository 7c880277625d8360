find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp REQUIRED)

add_executable(nearcell_bench matrix/timer.c matrix/nanoflann.cpp support.c)
target_include_directories(nearcell_bench PRIVATE .)
target_include_directories(nearcell_bench SYSTEM PRIVATE ${NANOFLANN_INCLUDE_DIR})
target_link_libraries(nearcell_bench PRIVATE nearcell::nearcell_static OpenMP::OpenMP_CXX)

add_executable(nearcell_bench_heat heat_solver.c support.c)
target_link_libraries(nearcell_bench_heat PRIVATE nearcell::io_static m)
target_include_directories(nearcell_bench_heat PRIVATE ${PROJECT_SOURCE_DIR}/src)

if(NEARCELL_MPI)
  foreach(name mpi mpi_heat)
    add_executable(nearcell_bench_${name} ${name}.c support.c)
    target_include_directories(nearcell_bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(nearcell_bench_${name} PRIVATE nearcell::mpi_static m)
  endforeach()
endif()

add_subdirectory(cuda)
