"""A trial on running nodes: setting their parameters, running, recording and stopping."""
