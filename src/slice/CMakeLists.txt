target_sources(mpislice PRIVATE tool.c)
