target_sources(mpislice PRIVATE
  check.c copy.c count.c element.c lock.c overlap.c problem.c rows.c scratch.c tool.c wording.c)
