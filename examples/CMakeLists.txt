foreach(name cells crystal density fin fixed_capacity galaxy moving_heat neighbors)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE nearcell::nearcell m)
endforeach()
