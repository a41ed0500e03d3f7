# SPDX-License-Identifier: GPL-2.0
"""NumPy's loops, BLAS, LAPACK and FFT, and a forked worker."""
import hashlib
import multiprocessing

import numpy as np


def digest(seed):
    random = np.random.default_rng(seed)
    square = random.random((200, 200))
    line = random.random(1 << 16)
    picks = random.integers(0, line.size, line.size)
    results = (np.linalg.solve(square @ square.T + np.eye(200), square),
               np.fft.rfft(line), np.sort(line), np.exp(line[picks]))
    return hashlib.sha256(b"".join(each.tobytes() for each in results)).hexdigest()


print(digest(1))
with multiprocessing.Pool(1) as pool:
    print(*pool.map(digest, [2]))
