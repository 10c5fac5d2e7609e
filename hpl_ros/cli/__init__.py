"""The `hpl` command: argument parsing and printing only."""
