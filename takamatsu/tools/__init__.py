"""One folder for each tool, with its logic, result type, page and command."""
