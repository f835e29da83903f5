"""Playing many games: the schedule, the workers, their watchdog and the cluster."""
