"""Row-level versions of statistics that no Python library offers. They share no code with the product."""

import numpy as np


def cr2(design, outcome, clusters, contrast):
    """Standard error and Bell-McCaffrey degrees of freedom, from the full hat matrix."""
    design, outcome, clusters = np.asarray(design, float), np.asarray(outcome, float), np.asarray(clusters)
    projector = np.linalg.pinv(design)
    annihilator = np.eye(len(design)) - design @ projector
    columns = []
    for cluster in np.unique(clusters):
        rows = clusters == cluster
        values, vectors = np.linalg.eigh(annihilator[np.ix_(rows, rows)])
        root = vectors @ np.diag([value**-0.5 if value > 1e-9 else 0 for value in values]) @ vectors.T
        columns.append(annihilator[:, rows] @ root @ (contrast @ projector)[rows])
    weights = np.array(columns)
    overlap = weights @ weights.T
    return np.linalg.norm(weights @ outcome), np.trace(overlap) ** 2 / (overlap**2).sum()


def wild_bootstrap_p(design, outcome, clusters, column, null, signs):
    """By refitting every draw. `signs` is draws by clusters."""

    def t(response):
        coefficients = np.linalg.lstsq(design, response, rcond=None)[0]
        influence = np.linalg.pinv(design)[column] * (response - design @ coefficients)
        return (coefficients[column] - null) / np.linalg.norm(np.bincount(clusters, influence))

    others, shifted = np.delete(design, column, axis=1), outcome - null * design[:, column]
    residual = shifted - others @ np.linalg.lstsq(others, shifted, rcond=None)[0]
    draws = np.array([t(outcome - residual + residual * sign[clusters]) for sign in signs])
    return (1 + (np.abs(draws) >= abs(t(outcome)) * (1 - 1e-9)).sum()) / (1 + len(signs))
