"""`check`: does a strategy load, play legally and repeat its games?"""
