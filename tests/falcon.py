"""Falcon's encodings as text of 0 and 1, and signatures made to order."""

import hashlib
import struct
from math import isqrt

Q = 12289
BOUNDS = {512: 34_034_726, 1024: 70_265_242}


def to_bits(data):
    return "".join(f"{octet:08b}" for octet in data)


def to_bytes(bits):
    """With zeros to fill the last byte."""
    return bytes(int(bits[n : n + 8].ljust(8, "0"), 2) for n in range(0, len(bits), 8))


def compress(values):
    return "".join(f"{x < 0:d}{abs(x) % 128:07b}{'0' * (abs(x) // 128)}1" for x in values)


def public_key(h):
    return bytes([len(h).bit_length() - 1]) + to_bytes("".join(f"{x:014b}" for x in h))


def signature(n, nonce, bits):
    return bytes([0x30 | n.bit_length() - 1]) + nonce + to_bytes(bits)


def hash_to_point(data, n):
    candidates = struct.unpack(f">{2 * n}H", hashlib.shake_256(data).digest(4 * n))
    return [x % Q for x in candidates if x < 5 * Q][:n]


def made_to_order(n, message, norm, rng, degree=5, size=-2047):
    """A key, a nonce and an s2 with this squared norm. The key is solved for, from s1 and s2.

    s2 is `size` X^`degree`, so that dividing by it is a rotation.
    """
    s1 = [rng.randint(-100, 100) for _ in range(n - 20)]
    while len(s1) < n:
        rest = norm - size**2 - sum(x * x for x in s1)
        s1.append(rng.choice([1, -1]) * min(isqrt(rest), Q // 2))
    assert size**2 + sum(x * x for x in s1) == norm
    rng.shuffle(s1)
    nonce = rng.randbytes(40)
    c = hash_to_point(nonce + message, n)
    product = [(a - b) * pow(size, -1, Q) for a, b in zip(c, s1, strict=True)]
    h = [x % Q for x in product[degree:] + [-x for x in product[:degree]]]
    return h, nonce, [size * (index == degree) for index in range(n)]
