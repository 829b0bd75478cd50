target_sources(mpislice_shim PRIVATE
  data_hash.c definitions.c posts.c recorder.c stream.c watchdog.c)
