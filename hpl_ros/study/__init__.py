"""The tuning loop, as a plain state machine, and the folder that stores it."""
