"""`league`: standings that are kept up to date as entrants change."""
