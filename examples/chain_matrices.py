"""Write the matrices of config/chain.yaml: python examples/chain_matrices.py config

Fifty masses lie in a row between two walls. Springs join each to its neighbours and, more weakly,
to the ground. The state is every position, then every velocity; input i is a force on mass i.
"""

import sys
from pathlib import Path

import numpy as np

MASSES = 50
MASS = 1.0  # kg
SPRING = 100.0  # N/m
GROUND_SPRING = 10.0  # N/m
DAMPER = 0.1  # N s/m

one = np.eye(MASSES)
stiffness = SPRING * (2 * one - np.eye(MASSES, k=1) - np.eye(MASSES, k=-1)) + GROUND_SPRING * one
a = np.block([[0 * one, one], [-stiffness / MASS, -DAMPER / MASS * one]])
b = np.vstack([0 * one, one / MASS])

for name, matrix in (("a", a), ("b", b)):
    # Adding zero turns -0 into 0.
    np.savetxt(Path(sys.argv[1], f"chain_{name}.csv"), matrix + 0.0, fmt="%g", delimiter=",")
