"""Is the game fair, does skill pay, and how does it play?"""
