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


class Preferences:
    """A utility over points. `model` is None until there is a comparison.

    Args:
        box: (2, d) the corners of the inputs.
        scaled_prior: replaces the model's own Gamma prior on each length scale by the log-normal
            one of Hvarfner et al. (2024), whose median grows as sqrt(d).
    """

    def __init__(self, seed, box, scaled_prior=False):
        torch.manual_seed(seed)
        np.random.seed(seed)  # noqa: NPY002 (PairwiseGP draws from the global generator)
        self._box = torch.tensor(box)
        self._first_kernel = PairwiseGP(self._box, torch.tensor([[0, 1]])).covar_module
        if scaled_prior:
            scaled = get_covar_module_with_dim_scaled_prior(box.shape[1])
            self._first_kernel.base_kernel = scaled.double()
        self._compared = []
        self.model = None

    def add(self, comparisons):
        """Take some pairs of points, each with the winner first."""
        new = [pair for pair in comparisons if not np.allclose(*pair, rtol=0, atol=1e-4)]
        if not new:
            return
        self._compared += new
        points, rows = np.unique(np.vstack(self._compared), axis=0, return_inverse=True)
        self.model = model = PairwiseGP(
            torch.tensor(points),
            torch.tensor(rows.reshape(-1, 2)),
            covar_module=deepcopy(self._first_kernel),
            input_transform=Normalize(d=points.shape[1], bounds=self._box),
        )
        with suppress(ModelFittingError):  # it then keeps its first hyperparameters
            fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model))
        model.eval()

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
