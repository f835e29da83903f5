"""Each tool, such as `balance` or `play`, has a subpackage or a module here.

A subpackage holds the tool's logic, result type, page and command.
"""
