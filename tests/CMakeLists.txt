set(property_sources properties.c oracle.c scenes.c features.c)
add_executable(properties ${property_sources})
target_link_libraries(properties PRIVATE nearcell::nearcell_static m)

add_executable(heat_properties heat_properties.c)
target_link_libraries(heat_properties PRIVATE nearcell::nearcell_static m)

if(CMAKE_CROSSCOMPILING)
  add_test(NAME properties_neon COMMAND properties 180 neon)
  add_test(NAME heat_properties_neon COMMAND heat_properties 24 neon)
  return()
endif()
add_test(NAME properties COMMAND properties 840)
add_test(NAME heat_properties COMMAND heat_properties 120)

add_subdirectory(cuda)

if(NEARCELL_X86_64)
  # The AVX-512 code on any x86 CPU: SIMDe stands in for the instructions.
  find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
  nearcell_objects(nearcell_emulated ../src/heat/batch.c ../src/heat/product.c
                   ../src/search/kernels.c ../src/base/cpu.c)
  target_compile_definitions(nearcell_emulated PRIVATE NCELL_FOR_AVX512 NCELL_EMULATE_AVX512)
  # SIMDe subtracts with signed integers where the instruction wraps.
  target_compile_options(nearcell_emulated PRIVATE -Wno-psabi -fwrapv)
  # Debian's SIMDe redefines types that Clang's own intrinsics declare.
  target_compile_definitions(nearcell_emulated PRIVATE $<$<C_COMPILER_ID:Clang>:SIMDE_NO_NATIVE>)
  target_include_directories(nearcell_emulated SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
  # Its objects come first on the link line, so the archive's own are never pulled in.
  add_executable(properties_emulated ${property_sources} $<TARGET_OBJECTS:nearcell_emulated>)
  target_link_libraries(properties_emulated PRIVATE nearcell::nearcell_static m)
  add_test(NAME properties_avx512_emulated COMMAND properties_emulated 240 avx512)
  add_executable(heat_properties_emulated heat_properties.c $<TARGET_OBJECTS:nearcell_emulated>)
  target_link_libraries(heat_properties_emulated PRIVATE nearcell::nearcell_static m)
  add_test(NAME heat_properties_avx512_emulated COMMAND heat_properties_emulated 24 avx512)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
foreach(name contract grid handle heat memory)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE nearcell::nearcell_static PkgConfig::CMOCKA m)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
target_link_options(test_memory PRIVATE -Wl,--wrap=posix_memalign)
if(NEARCELL_IO)
  add_executable(test_checkpoint test_checkpoint.c)
  target_link_libraries(test_checkpoint PRIVATE nearcell::io_static PkgConfig::CMOCKA m)
  add_test(NAME checkpoint COMMAND test_checkpoint)
endif()
if(NEARCELL_MPI)
  add_subdirectory(mpi)
endif()
