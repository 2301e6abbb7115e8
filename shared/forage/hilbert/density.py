"""The density operator of weighted unit vectors: rho = sum of w_i |u_i><u_i|."""

import numpy as np

from forage.vectors import Floats


def spectrum(overlaps: Floats, weights: Floats) -> Floats:
    """The eigenvalues of rho, largest first, from the vectors' overlaps <u_i|u_j>.

    rho = A^T A and the small matrix A A^T, whose entries are sqrt(w_i w_j) <u_i|u_j>, have the same non-zero
    eigenvalues, so rho itself is never built.
    """
    roots = np.sqrt(weights, dtype=np.float64)
    return np.linalg.eigvalsh(overlaps * np.outer(roots, roots))[::-1].astype(np.float32)


def entropy(eigenvalues: Floats) -> float:
    """Von Neumann's, -tr(rho log2 rho), in bits: 0 for one direction, log2(n) for n orthogonal ones."""
    held = eigenvalues[eigenvalues > 1e-7]
    return max(0.0, float(-(held * np.log2(held)).sum()))
