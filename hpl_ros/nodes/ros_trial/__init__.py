"""The nodes of a study whose trial sets the parameters of running nodes."""
