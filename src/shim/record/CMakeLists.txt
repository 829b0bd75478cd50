target_sources(mpislice_shim PRIVATE
  definitions.c partial_progress.c posts.c recorder.c stream.c watchdog.c)
