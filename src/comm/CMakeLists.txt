target_sources(mpislice PRIVATE
  alltoall.c bcast.c call.c collective.c communicator.c completion.c datatype.c exchanges.c face.c
  face_swap.c fence.c gap.c grid.c guard.c halo.c kept_faces.c kept_parts.c kept_plans.c
  kept_slices.c kept_tables.c message_length.c open_mpi.c open_plans.c operation.c parts.c
  patience.c plain_rows.c point_to_point.c receive.c reclaim.c reduce.c request.c request_list.c
  request_table.c route.c runtime.c scatter_gather.c send.c sendrecv.c shortcut.c small_blocks.c
  small_fence.c transfer.c trial.c tuning.c tuning_intel.c tuning_mpich.c tuning_zen3_zen4.c
  tuning_zen5.c type_cache.c wait_any.c whole_array.c wire.c)
