"""NumPy's products and LAPACK's solvers, against sums that use no BLAS."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np

random = np.random.default_rng(1)


def check_product(a, b):
    """Small integers make every sum exact."""
    assert np.array_equal(a @ b, a.astype(np.int64) @ b.astype(np.int64)), (a.shape, a.strides, b.shape, b.strides)


def check_solvers(dtype):
    a = random.standard_normal((300, 300)).astype(dtype)
    x = random.standard_normal(300).astype(dtype)
    q, r = np.linalg.qr(a)
    u, s, vt = np.linalg.svd(a)
    tolerance = len(a) * np.finfo(dtype).eps * s[0]
    assert np.abs(np.einsum("ij,jk", q, r) - a).max() < tolerance
    assert np.abs(np.einsum("ij,jk", u * s, vt) - a).max() < tolerance
    solution = np.linalg.solve(a, x)
    assert np.abs(np.einsum("ij,j", a, solution) - x).max() < tolerance * np.abs(solution).max()


for dtype in np.float32, np.float64:
    for m, n, k in [(2, 3, 4), (33, 65, 17), (300, 200, 500)]:
        a, b = (random.integers(-8, 9, shape).astype(dtype) for shape in [(m, k), (k, n)])
        pairs = [(a, b), (b.T, a.T), (np.asfortranarray(a), b), (a[::2, 1:], b[1:, 1:]), (np.stack([a, -a]), b)]
        pairs += [(a, b[:, 0]), (a[0], b), (a, b[::-1, 0])]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check_product, *zip(*pairs, strict=True)))
    check_solvers(dtype)

child = multiprocessing.get_context("fork").Process(target=check_product, args=(a, b), daemon=True)
child.start()
child.join(60)
assert child.exitcode == 0
