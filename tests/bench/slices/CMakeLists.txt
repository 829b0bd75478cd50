# Built on request, by run.py. The lint step compiles them too.
mpislice_test_program(bench_slices EXCLUDE_FROM_ALL
  main.c race.c region.c by_hand.c transfer.c transfer_slices.c scatter.c halo.c all_to_all.c
  drawn_shapes.c habits.c everyday.c table_halo.c mesh.c transpose.c particles.c)
target_link_libraries(bench_slices PRIVATE m)
# gcc takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
target_compile_options(bench_slices PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
mpislice_test_program(bench_planning EXCLUDE_FROM_ALL planning.c)
mpislice_test_program(bench_memory EXCLUDE_FROM_ALL memory.c race.c)
if(MPISLICE_HAS_BOOST)
  target_sources(bench_slices PRIVATE transfer_boost.cpp)
  target_compile_definitions(bench_slices PRIVATE WITH_BOOST)
  target_link_libraries(bench_slices PRIVATE mpislice::boost)
endif()
