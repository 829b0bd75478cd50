target_sources(mpislice_cli PRIVATE
  analysis.c check_buffering.c check_collectives.c check_messages.c comms.c cursor.c explain.c
  hangs.c matcher.c post.c recording.c replay.c scan.c signature.c table.c wait_graph.c)
target_link_libraries(mpislice_cli PUBLIC PkgConfig::MPS_XXHASH)
