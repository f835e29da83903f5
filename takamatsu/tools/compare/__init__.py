"""`compare`: is one strategy stronger than another?"""
