"""`league` keeps standings up to date as entrants change."""
