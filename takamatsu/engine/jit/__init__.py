"""All that knows the insides of numba or LLVM. A new version of either can break only this."""
