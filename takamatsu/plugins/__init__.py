"""Finding, loading, storing and hosting users' strategies, programs included."""
