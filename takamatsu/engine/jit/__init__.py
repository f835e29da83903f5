"""The code that uses the internals of numba and LLVM, which any new version of them may break."""
