"""The thread count of the numerical libraries."""

import os


def use_one_thread() -> None:
    """Call before NumPy is imported.

    The matrices are small, so BLAS threads only slow them, and make sums depend on the core count.
    """
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
