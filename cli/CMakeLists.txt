add_executable(nearcell_command main.c audit.c heat.c heat_summary.c options.c progress.c ranks.c
               search.c search_arguments.c search_box.c search_help.c search_inputs.c
               search_summary.c text.c)
set_target_properties(nearcell_command PROPERTIES OUTPUT_NAME nearcell)
target_link_libraries(nearcell_command PRIVATE nearcell::io_static)
if(NEARCELL_MPI)
  target_compile_definitions(nearcell_command PRIVATE NEARCELL_WITH_MPI)
  target_link_libraries(nearcell_command PRIVATE nearcell::mpi_static)
endif()
