"""`play --web`: a small server around `study.evening`. The page only draws."""
