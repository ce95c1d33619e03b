"""Cases for `bench.py`: NIST's if they are here, and else those of independent implementations."""

import gzip
import hashlib
import json
from pathlib import Path

from ..oracles import DILITHIUM, KYBER, flip

VECTORS = Path(__file__).resolve().parents[3] / "shared" / "vectors" / "acvp"


def _nist(folder, **wanted):
    """The tests of the groups with the `wanted` fields, each with its expected results."""
    prompt, results = (
        json.loads(gzip.decompress((VECTORS / folder / f"{name}.json.gz").read_bytes()))
        for name in ("prompt", "expectedResults")
    )
    expected = {test["tcId"]: test for group in results["testGroups"] for test in group["tests"]}
    return [
        test | expected[test["tcId"]]
        for group in prompt["testGroups"]
        if wanted.items() <= group.items()
        for test in group["tests"]
    ]


def _shortest(tests):
    return min(tests, key=lambda test: len(test["message"]))


def _case(algorithm, operation, test, inputs=(), outputs=(), message=None, emitted=None):
    """`inputs` and `outputs` give, for each region of the window, the names of its parts."""

    def text(names):
        parts = (test[name] for name in (names or "").split())
        return "".join(part.hex() if isinstance(part, bytes) else part.lower() for part in parts)

    return {
        "name": f"{algorithm} {operation.lower()} (tcId {test.get('tcId')})",
        "algorithm": algorithm.replace("-", "_"),
        "operation": operation,
        "inputs": {region: text(names) for region, names in dict(inputs).items()},
        "outputs": {region: text(names) for region, names in dict(outputs).items()},
        "message": text(message),
        "emitted": text(emitted),
        "valid": test.get("testPassed"),
    }


def shake():
    """A short message and an output that crosses a block's end. Both stop in mid-word."""
    if VECTORS.is_dir():
        tests = _nist("SHAKE-256-FIPS202", testType="AFT")
        odd = (t for t in tests if all(t[n] % 32 in (8, 16, 24) for n in ("len", "outLen")))
        long = (test for test in odd if test["outLen"] > 8 * 136)
        test = min(long, key=lambda test: test["len"] + test["outLen"])
    else:
        test = {"msg": bytes(range(65)), "md": hashlib.shake_256(bytes(range(65))).digest(139)}
    return _case("SHAKE256", "RUN", test, message="msg", emitted="md")


def kem(name):
    """Key generation, encapsulation and decapsulation."""
    if VECTORS.is_dir():
        keygen = _nist("ML-KEM-keyGen-FIPS203", parameterSet=name)[0]
        encaps, decaps = (
            _nist("ML-KEM-encapDecap-FIPS203", parameterSet=name, function=function)[0]
            for function in ("encapsulation", "decapsulation")
        )
    else:
        test = {"d": b"d" * 32, "z": b"z" * 32, "m": b"m" * 32}
        test["ek"], test["dk"] = KYBER[name].key_derive(test["d"] + test["z"])
        test["k"], test["c"] = KYBER[name]._encaps_internal(test["ek"], test["m"])
        keygen = encaps = decaps = test
    sent = {"secret": "k", "ciphertext": "c"}
    return [
        _case(name, "KEYGEN", keygen, {"seed": "d z"}, {"public": "ek", "private": "dk"}),
        _case(name, "ENCAPS", encaps, {"public": "ek", "randomness": "m"}, sent),
        _case(name, "DECAPS", decaps, {"private": "dk", "ciphertext": "c"}, {"secret": "k"}),
    ]


def dsa(name):
    """Key generation, signing, and the verification of a good and of a bad signature."""
    if VECTORS.is_dir():
        group = {"parameterSet": name, "signatureInterface": "internal", "externalMu": False}
        keygen = _nist("ML-DSA-keyGen-FIPS204", parameterSet=name)[0]
        sign = _shortest(_nist("ML-DSA-sigGen-FIPS204", deterministic=False, **group))
        tests = _nist("ML-DSA-sigVer-FIPS204", **group)
        verify = [_shortest(t for t in tests if t["testPassed"] is good) for good in (True, False)]
    else:
        keygen = sign = test = {"seed": b"s" * 32, "rnd": b"r" * 32, "message": b"a message"}
        test["pk"], test["sk"] = DILITHIUM[name].key_derive(test["seed"])
        test["signature"] = DILITHIUM[name]._sign_internal(test["sk"], test["message"], test["rnd"])
        forged = {"message": flip(test["message"], 0), "testPassed": False}
        verify = [test | {"testPassed": True}, test | forged]
    signed = {"signature": "signature"}
    return [
        _case(name, "KEYGEN", keygen, {"seed": "seed"}, {"public": "pk", "private": "sk"}),
        _case(name, "SIGN", sign, {"private": "sk", "randomness": "rnd"}, signed, "message"),
        *(
            _case(name, "VERIFY", each, {"public": "pk", **signed}, (), "message")
            for each in verify
        ),
    ]
