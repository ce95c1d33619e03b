"""Arithmetic in Z_q[X] / (X^256 + 1), as FIPS 203 and 204 define it."""

from functools import cache

from ..params import DSA_Q, FALCON_Q, KEM_Q, N

Poly = list[int]

PSI = 7  # of order 2048 modulo 12289

# Each modulus's root of unity, in the standards where they have one, and the layers of its NTT.
_ROOTS = {KEM_Q: (17, 7), DSA_Q: (1753, 8), FALCON_Q: (PSI**4, 8)}


def reverse_bits(value: int, width: int) -> int:
    return int(f"{value:0{width}b}"[::-1], 2)


@cache
def zetas(q: int) -> tuple[int, ...]:
    """The twiddles in bit-reversed order. Layer n of the NTT uses entries 2^n to 2^(n+1) - 1."""
    root, layers = _ROOTS[q]
    return tuple(pow(root, reverse_bits(index, layers), q) for index in range(1 << layers))


def gamma(pair: int) -> int:
    """ML-KEM multiplies coefficients 2 * pair and 2 * pair + 1 modulo X^2 - gamma."""
    zeta = zetas(KEM_Q)[N // 4 + pair // 2]
    return KEM_Q - zeta if pair % 2 else zeta


def twist_factor(index: int, back: bool) -> int:
    return pow(PSI, -index if back else index, FALCON_Q)


def _butterflies(index: int) -> list[tuple[int, int]]:
    """The pairs of coefficients that twiddle `index` joins."""
    span = N >> index.bit_length()
    start = 2 * span * index - N
    return [(low, low + span) for low in range(start, start + span)]


def ntt(poly: Poly, q: int) -> Poly:
    """FIPS 203 algorithm 9; FIPS 204 algorithm 41."""
    f = list(poly)
    for index, zeta in list(enumerate(zetas(q)))[1:]:
        for low, high in _butterflies(index):
            t = zeta * f[high]
            f[low], f[high] = (f[low] + t) % q, (f[low] - t) % q
    return f


def intt(poly: Poly, q: int) -> Poly:
    """FIPS 203 algorithm 10; FIPS 204 algorithm 42."""
    f = list(poly)
    for index, zeta in list(enumerate(zetas(q)))[:0:-1]:
        inverse = pow(zeta, -1, q)
        for low, high in _butterflies(index):
            f[low], f[high] = (f[low] + f[high]) % q, (f[low] - f[high]) * inverse % q
    scale = pow(len(zetas(q)), -1, q)
    return [x * scale % q for x in f]


def basemul(a: Poly, b: Poly) -> Poly:
    """FIPS 203 algorithm 11."""
    product = []
    for i in range(0, N, 2):
        product.append((a[i] * b[i] + a[i + 1] * b[i + 1] * gamma(i // 2)) % KEM_Q)
        product.append((a[i] * b[i + 1] + a[i + 1] * b[i]) % KEM_Q)
    return product
