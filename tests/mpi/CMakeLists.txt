add_executable(test_mpi main.c balance.c failures.c heat.c pairs.c share.c
               ../heat_models.c ../features.c ../oracle.c ../scenes.c)
target_include_directories(test_mpi PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_mpi PRIVATE nearcell::mpi_static m)
target_link_options(test_mpi PRIVATE -Wl,--wrap=posix_memalign)

# One launch tests groups of 1, 2, 3 and 7 ranks.
add_test(NAME mpi COMMAND ${PROJECT_SOURCE_DIR}/scripts/mpirun 7 $<TARGET_FILE:test_mpi> 240)
set_tests_properties(mpi PROPERTIES TIMEOUT 600 PROCESSORS 2
                     ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE}")
