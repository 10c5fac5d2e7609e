"""The example of a `ros` trial: a simulated mobile robot, and a node that steers it."""
