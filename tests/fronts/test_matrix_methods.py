"""pHd, directional regression, and methods written by an author as a basis or as a matrix."""

import numpy as np
import pytest
from scipy.linalg import eigh, sqrtm

from sparsegev import BasisMethod, Data, MatrixMethod, PluginError, Settings, Solution, SparseGEV


def normal(n, p, seed=0):
    return np.random.default_rng(seed).standard_normal((n, p))


def chosen(model):
    return model.get_support(indices=True).tolist()


def dense_phd(X, y, S):
    centred = X - X.mean(axis=0)
    e = y - y.mean() - centred @ np.linalg.lstsq(centred, y, rcond=None)[0]
    C = np.einsum("i,ij,ik->jk", e, centred, centred) / len(X)
    return C @ np.linalg.solve(S, C)


def dense_directional(X, y, S):
    """Half the mean of (2I - E[(z - z')(z - z')' | both slices])^2 over pairs of slices: the paper's definition."""
    root, p = sqrtm(S), X.shape[1]
    Z = np.linalg.solve(root, (X - X.mean(axis=0)).T).T
    slices, total = [Z[rows] for rows in np.split(np.argsort(y), 4)], 0
    for one in slices:
        for other in slices:
            differences = (one[:, None] - other).reshape(-1, p)
            A = 2 * np.eye(p) - differences.T @ differences / len(differences)
            total += A @ A / 32
    return root @ total @ root


@pytest.mark.parametrize(("method", "dense"), [("phd", dense_phd), ("directional", dense_directional)])
def test_with_every_variable_it_is_the_dense_method(method, dense):
    X = normal(200, 5) @ normal(5, 5, seed=1) + 3
    y, S = X[:, 0] * X[:, 1] + X[:, 2], np.cov(X.T, bias=True)
    values, vectors = eigh(dense(X, y, S), S)
    model = SparseGEV(method, 2, 5, n_slices=4).fit(X, y)
    assert model.eigenvalues_ == pytest.approx(values[:-3:-1])
    assert np.abs(model.components_) == pytest.approx(np.abs(vectors.T[:-3:-1]))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", ["phd", "directional"])
@pytest.mark.parametrize(("link", "k"), [(np.square, 2), (np.square, 5), (lambda u: 3 * np.cos(1.4 * u), 3)])
def test_defaults_find_a_symmetric_link(method, link, k, seed):
    X = normal(500, 301, seed)
    model = SparseGEV(method).fit(X[:, :300], link(X[:, :k].sum(axis=1) / np.sqrt(k)) + 0.2 * X[:, 300])
    assert (model.n_components_, chosen(model), model.signal_) == (1, list(range(k)), True)


def test_directional_regression_sees_a_line_and_a_square_together():
    X = normal(800, 200)
    model = SparseGEV("directional").fit(X, X[:, 0] + X[:, 1] + (X[:, 2] + X[:, 3]) ** 2)
    assert (model.n_components_, chosen(model)) == (2, [0, 1, 2, 3])


class Curvature(MatrixMethod):
    def matrix(self, Z, y):
        C = (Z.T * (y - y.mean())) @ Z / len(y)
        return C @ C


class SliceMeans(MatrixMethod):
    def matrix(self, Z, y):
        slices = self.slices(y)
        means = np.array([Z[slices == each].mean(axis=0) for each in slices])
        return means.T @ means / len(Z)


@pytest.mark.parametrize("tuning", ["auto", "cv"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_an_author_s_matrix_is_tuned_on_itself(unit, tuning):
    X = normal(600, 100)
    model = SparseGEV(Curvature, tuning=tuning).fit(X, unit * X[:, :5].sum(axis=1) ** 2)
    assert (chosen(model), model.signal_) == ([0, 1, 2, 3, 4], True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("method", "link"), [(Curvature, np.square), (SliceMeans, np.positive)])
def test_an_author_s_matrix_gets_no_spare_direction(method, link, seed):
    X = normal(300, 21, seed)
    y = link(X[:, :5].sum(axis=1)) + 0.5 * X[:, 20]
    assert SparseGEV(method).fit(X[:, :20], y).n_components_ == 1


def test_later_directions_leave_the_held_out_loss_of_the_first_alone():
    X = normal(300, 5)
    y = X[:, 0] * X[:, 1]
    design = Curvature(Data.of(X[:200], y[:200]), Settings(n_components=3))
    losses, solution = (
        design.validator(Data.of(X[200:], y[200:])),
        Solution.on_support(design.problem, range(5)),
    )
    assert losses(solution)[0] == pytest.approx(losses(solution.leading(1))[0])


@pytest.mark.parametrize("n", [60, 600])
def test_an_author_s_basis_is_tuned_on_itself(n):
    class Size(BasisMethod):
        def basis(self, y):
            return np.log(np.abs(y))

    # Columns 0 to 5 set the size of y, and column 9 its sign.
    X = normal(n, 31)
    y = np.sign(X[:, 9]) * np.exp(0.1 * (X[:, :6].sum(axis=1) + X[:, 30]))
    support = chosen(SparseGEV(Size).fit(X[:, :30], y))
    assert len(set(support) & set(range(6))) >= 4 and 9 not in support


def test_functions_that_keep_their_weights_still_show_a_second_direction():
    class Cumulative(BasisMethod):
        orthonormalize = False

        def basis(self, y):
            return y[:, None] <= np.quantile(y, np.arange(1, 32) / 32)

    X = normal(600, 101)
    model = SparseGEV(Cumulative).fit(
        X[:, :100], (X[:, 0] + X[:, 1]) / (0.5 + (1.5 + X[:, 2]) ** 2) + 0.2 * X[:, 100]
    )
    assert (model.n_components_, chosen(model)) == (2, [0, 1, 2])


def test_an_author_s_basis_gives_inverse_regression_on_its_span():
    class Powers(BasisMethod):
        def basis(self, y):
            return np.column_stack([y, 1e8 * y**2, y + 1, np.ones_like(y)])

    X = normal(100, 4)
    y = X[:, 0] + X[:, 1] ** 3
    functions = np.column_stack([np.ones(100), y, y**2])
    fitted = functions @ np.linalg.lstsq(functions, X, rcond=None)[0]
    values = eigh(np.cov(fitted.T), np.cov(X.T))[0]
    assert SparseGEV(Powers, 2, 4, shrinkage=0).fit(X, y).eigenvalues_ == pytest.approx(values[:-3:-1])


@pytest.mark.parametrize(
    ("base", "name", "function", "cause"),
    [
        (BasisMethod, "basis", lambda self, y: np.vstack([y, y]), r"shape \(2, 50\)"),
        (BasisMethod, "basis", lambda self, y: np.where(y > 0, y, np.nan), "finite"),
        (MatrixMethod, "matrix", lambda self, Z, y: Z @ Z.T, r"shape \(50, 50\)"),
        (MatrixMethod, "matrix", lambda self, Z, y: np.triu(Z.T @ Z), "not symmetric"),
    ],
)
def test_an_author_s_mistake_is_named(base, name, function, cause):
    X = normal(50, 4)
    with pytest.raises(PluginError, match=cause):
        SparseGEV(type("Mine", (base,), {name: function})).fit(X, X[:, 0])
