target_sources(mpislice_cli PRIVATE census.c channels.c command.c comparison.c delivery.c
  earliest.c print.c unmet.c)
