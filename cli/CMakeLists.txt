add_executable(nearcell_command main.c arguments.c audit.c box.c heat.c help.c inputs.c neighbors.c
               options.c progress.c ranks.c summary.c)
set_target_properties(nearcell_command PROPERTIES OUTPUT_NAME nearcell)
target_link_libraries(nearcell_command PRIVATE nearcell::io_static)
if(NEARCELL_MPI)
  target_compile_definitions(nearcell_command PRIVATE NEARCELL_WITH_MPI)
  target_link_libraries(nearcell_command PRIVATE nearcell::mpi_static)
endif()
