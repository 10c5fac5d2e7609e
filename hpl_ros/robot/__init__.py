"""The robot: its task, model, simulator, manoeuvre, gain spaces, screening and supervision."""
