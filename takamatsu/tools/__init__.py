"""Each tool has a folder here, with its logic, result type, page and command."""
