"""BoTorch's PairwiseGP, kept up to date with a growing list of comparisons."""

import warnings
from contextlib import suppress
from copy import deepcopy

import numpy as np
import torch
from botorch.exceptions import ModelFittingError, OptimizationWarning
from botorch.fit import fit_gpytorch_mll
from botorch.models.pairwise_gp import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from botorch.models.transforms.input import Normalize
from botorch.models.utils.gpytorch_modules import get_covar_module_with_dim_scaled_prior

torch.set_num_threads(1)
# Checks of arguments change no result, and take time.
torch.distributions.Distribution.set_default_validate_args(False)
warnings.filterwarnings("ignore", module="botorch|gpytorch|linear_operator")
warnings.filterwarnings("ignore", category=OptimizationWarning)


def seed_globally(seed):
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (PairwiseGP draws from the global generator)


def first_kernel(box, scaled_prior):
    """Return PairwiseGP's own kernel, before any fit.

    `scaled_prior` replaces its Gamma prior on each length scale by the log-normal one of
    Hvarfner et al. (2024), whose median grows as sqrt(d).
    """
    kernel = PairwiseGP(box, torch.tensor([[0, 1]])).covar_module
    if scaled_prior:
        kernel.base_kernel = get_covar_module_with_dim_scaled_prior(box.shape[1]).double()
    return kernel


def fitted(points, comparisons, box, kernel=None):
    """Return the model of some comparisons, each of two rows of `points` with the winner first."""
    model = PairwiseGP(
        torch.tensor(np.array(points)),
        torch.tensor(comparisons),
        covar_module=deepcopy(kernel),
        input_transform=Normalize(d=box.shape[1], bounds=box),
    )
    with suppress(ModelFittingError):  # it then keeps its first hyperparameters
        fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model))
    return model.eval()


class Preferences:
    """A utility over points in a box, (2, d). `model` is None until there is a comparison."""

    def __init__(self, seed, box, scaled_prior=False):
        seed_globally(seed)
        self._box = torch.tensor(box)
        self._kernel = first_kernel(self._box, scaled_prior)
        self._compared = []
        self.model = None

    def add(self, comparisons):
        """Take some pairs of points, each with the winner first."""
        new = [pair for pair in comparisons if not np.allclose(*pair, rtol=0, atol=1e-4)]
        if not new:
            return
        self._compared += new
        points, rows = np.unique(np.vstack(self._compared), axis=0, return_inverse=True)
        self.model = fitted(points, rows.reshape(-1, 2), self._box, self._kernel)

    @torch.no_grad()
    def marginals(self, points):
        """Return the posterior mean and standard deviation of each row.

        This is `model.posterior`, without the covariance between thousands of rows.
        """
        model = self.model
        known, new = map(model.transform_inputs, (model.datapoints, torch.tensor(points)))
        cross, hessian = model.covar_module(known, new).to_dense(), model.likelihood_hess
        mean = torch.cholesky_solve(model.utility[:, None], model.covar_chol).T @ cross
        gain = torch.linalg.solve(hessian @ model.covar + torch.eye(len(known)), hessian)
        variance = model.covar_module.outputscale - (cross * (gain @ cross)).sum(dim=0)
        return mean.numpy().ravel(), variance.clamp(min=0).sqrt().numpy()
