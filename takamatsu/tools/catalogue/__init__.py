"""`strategies` and `new`: listing strategies, and starting one from a template."""
