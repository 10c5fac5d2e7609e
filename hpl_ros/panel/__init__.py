"""The windows that people look at."""
