"""`balance`: is the game fair, does skill pay, and how does it play?"""
