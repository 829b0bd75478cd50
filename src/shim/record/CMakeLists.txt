target_sources(mpislice_shim PRIVATE
  definitions.c posts.c recorder.c stream.c watchdog.c)
