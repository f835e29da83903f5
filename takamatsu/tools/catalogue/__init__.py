"""`strategies` lists the strategies, and `new` starts one from a template."""
