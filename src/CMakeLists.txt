# The core library. Its objects are compiled once, for both the static and the shared form.

function(nearcell_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  # A project that embeds nearcell and names no build type should still get a fast search.
  target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
  # Scratch memory holds integers in one pass and floats in the next.
  target_compile_options(${name} PRIVATE -fno-strict-aliasing)
endfunction()

# Makes the targets nearcell::<export> (shared) and nearcell::<export>_static.
function(nearcell_libraries name export)
  add_library(${name} SHARED ${ARGN})
  add_library(${name}_static STATIC ${ARGN})
  foreach(suffix "" _static)
    add_library(nearcell::${export}${suffix} ALIAS ${name}${suffix})
    set_target_properties(${name}${suffix} PROPERTIES
      OUTPUT_NAME ${name} EXPORT_NAME ${export}${suffix} VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_include_directories(${name}${suffix} PUBLIC
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  endforeach()
endfunction()

nearcell_objects(nearcell_common
  base/arena.c base/available.c base/cpu.c base/fringe.c base/memory.c base/parallel.c
  base/points.c base/version.c
  grid/bins.c grid/cells.c grid/grid.c grid/morton.c grid/radix.c grid/reorder.c grid/sort.c
  simd/tables.c
  search/audit.c search/box.c search/candidates.c search/count.c search/csr.c search/csr_measure.c
  search/handle.c search/list.c search/padded.c search/plan.c search/pool.c search/question.c
  search/row.c search/set.c search/shifts.c search/sort_row.c search/targets.c search/traverse.c
  search/visit.c search/walk.c
  search/columns/frame.c search/columns/ghosts.c search/columns/index.c search/columns/islands.c
  search/columns/strip.c search/columns/twins.c
  search/tree/borrow.c search/tree/forage.c search/tree/guess.c search/tree/leaves.c
  search/tree/lens.c search/tree/nearest.c search/tree/tree.c
  heat/geometry/bends.c heat/geometry/crossing.c heat/geometry/facets.c heat/geometry/joints.c
  heat/geometry/mesh_patches.c heat/geometry/patches.c heat/geometry/repeat.c heat/geometry/seal.c
  heat/geometry/shape.c heat/geometry/shells.c heat/geometry/slivers.c heat/geometry/solid.c
  heat/geometry/soup.c heat/geometry/trace.c
  heat/scene/advice.c heat/scene/check.c heat/scene/cloud.c heat/scene/fill.c heat/scene/lattice.c
  heat/scene/locate.c heat/scene/outline.c heat/scene/scene.c heat/scene/surface.c
  heat/scene/survey.c heat/scene/webs.c
  heat/links/balance.c heat/links/ports.c heat/links/fit.c heat/links/links.c
  heat/links/paths.c heat/links/probe.c heat/links/rates.c heat/links/sources.c
  heat/links/stencil.c heat/links/walls.c
  heat/solver/beam.c heat/solver/bridges.c heat/solver/chunks.c heat/solver/coarsen.c
  heat/solver/comb.c heat/solver/create.c heat/solver/curve.c heat/solver/engine.c
  heat/solver/exchange.c heat/solver/field.c heat/solver/flow.c heat/solver/intake.c
  heat/solver/law.c heat/solver/matrix.c heat/solver/mixer.c heat/solver/multigrid.c
  heat/solver/observe.c heat/solver/prepare.c heat/solver/read_fields.c heat/solver/read_probes.c
  heat/solver/restore.c heat/solver/rkl2.c heat/solver/steady.c heat/solver/step.c
  heat/solver/targets.c
  heat/ranks/coarse_ranks.c heat/ranks/components.c heat/ranks/scatter.c heat/ranks/seats.c
  heat/ranks/share.c heat/ranks/territory.c
  # The layout of heat for a GPU
  cuda/heat_plan.c cuda/heat_tiles.c)
target_link_libraries(nearcell_common PRIVATE OpenMP::OpenMP_C)
add_subdirectory(cuda)
set(objects $<TARGET_OBJECTS:nearcell_common> $<TARGET_OBJECTS:nearcell_device>)

# The hot loops, once for each instruction set. The compiler is asked what it targets, as that
# holds in a cross build too.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" NEARCELL_X86_64)
check_symbol_exists(__aarch64__ "" NEARCELL_AARCH64)
set(isas portable)
if(NEARCELL_X86_64)
  list(APPEND isas avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mbmi2)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512vl)
elseif(NEARCELL_AARCH64)
  list(APPEND isas neon)
endif()
foreach(isa ${isas})
  nearcell_objects(nearcell_${isa} heat/links/batch.c heat/solver/product.c search/kernels.c)
  string(TOUPPER ${isa} upper)
  target_compile_definitions(nearcell_${isa} PRIVATE NCELL_FOR_${upper})
  target_compile_options(nearcell_${isa} PRIVATE ${${isa}_flags})
  list(APPEND objects $<TARGET_OBJECTS:nearcell_${isa}>)
endforeach()

nearcell_libraries(nearcell nearcell ${objects})
foreach(target nearcell nearcell_static)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C Threads::Threads m)
  if(NEARCELL_CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static stdc++)
  endif()
endforeach()
