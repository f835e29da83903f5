"""The rules of play as compiled kernels. Rule numbers are those of docs/rules.md."""
