"""Tables in; terminal text, charts and pages out. Nothing here computes a statistic."""
