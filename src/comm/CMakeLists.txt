target_sources(mpislice PRIVATE
  call.c communicator.c datatype.c point_to_point.c receive.c request.c request_table.c route.c
  runtime.c type_cache.c wire.c)
