target_sources(mpislice PRIVATE
  apart.c check.c copy.c copy_loops.c copy_members.c copy_round.c copy_runs.c count.c element.c
  lock.c members.c overlap.c problem.c processor.c row_index.c rows.c run_list.c same_list.c
  scratch.c sorted_runs.c tool.c twins.c wording.c)
