"""The C driver on the simulated CPU. The checks themselves are in `programs`."""

import hashlib
import random
import re
import struct
from dataclasses import asdict

import pytest
from pqc_hw.firmware.c_text import symbol
from pqc_hw.soc import SimSoC, Simulation, add_pqc

from pqc_hw import Config
from pqc_hw.formats.acvp.document import read_vectors
from pqc_hw.params import N

from ..built_in import DSA_Q, DSAS, FALCONS, FILTERS, KEM_Q, KEMS, SLH_DSAS
from ..oracles import DILITHIUM, KYBER, schoolbook

PATTERN = bytes(range(256))
KEM, DSA = KYBER["ML-KEM-512"], DILITHIUM["ML-DSA-44"]


def nist_case(folder, scheme, label, names, **wanted):
    """The fields `names` of the shortest case with the `wanted` values, each as `label_name`."""
    prompts, results = (
        read_vectors(folder / f"{name}.json.gz").cases for name in ("prompt", "expectedResults")
    )
    wanted["parameterSet"] = scheme.name
    answers = {case.number: case.fields for case in results}
    cases = ({**answers[case.number], **case.fields} for case in prompts)
    matching = (case for case in cases if wanted.items() <= case.items())
    case = min(matching, key=lambda case: len(case.get("message", "")))
    return {f"{label}_{name}": bytes.fromhex(case[name]) for name in names.split()}


@pytest.mark.parametrize("scheme", KEMS, ids=lambda scheme: scheme.name)
def test_nist_vectors_of_ml_kem(run_c, vectors, scheme):
    keygen, use = (vectors / f"acvp/ML-KEM-{mode}-FIPS203" for mode in ("keyGen", "encapDecap"))
    data = nist_case(keygen, scheme, "keygen", "d z ek dk")
    data |= nist_case(use, scheme, "encaps", "ek m c k", function="encapsulation")
    data |= nist_case(use, scheme, "decaps", "dk c k", function="decapsulation")
    seed = data.pop("keygen_d") + data.pop("keygen_z")
    run_c("kem.c", SET=symbol(scheme), keygen_seed=seed, **data)


@pytest.mark.parametrize("scheme", DSAS, ids=lambda scheme: scheme.name)
def test_nist_vectors_of_ml_dsa(run_c, vectors, scheme):
    keygen, sign, verify = (
        vectors / f"acvp/ML-DSA-{mode}-FIPS204" for mode in ("keyGen", "sigGen", "sigVer")
    )
    signed = "message context signature"
    data = nist_case(keygen, scheme, "keygen", "seed pk sk")
    data |= nist_case(sign, scheme, "sign", f"sk rnd {signed}", preHash="pure", deterministic=False)
    for label, passed in (("valid", True), ("forged", False)):
        data |= nist_case(verify, scheme, label, f"pk {signed}", preHash="pure", testPassed=passed)
    run_c("dsa.c", SET=symbol(scheme), **data)


def test_slh_dsa_and_falcon(run_c, vectors):
    data = nist_case(vectors / "acvp/SLH-DSA-keyGen-FIPS205", SLH_DSAS[1], "fast", "pk sk")
    for label, scheme in (("small", SLH_DSAS[0]), ("falcon", FALCONS[0]), ("large", FALCONS[1])):
        data |= {f"{label}_{name}": value for name, value in asdict(scheme.samples[0]).items()}
    run_c("verifier.c", **data)


@pytest.mark.slow
def test_nist_vectors_of_slh_dsa_signing(run_c, vectors):
    where, names = (vectors / "acvp/SLH-DSA-sigGen-FIPS205", SLH_DSAS[1]), "sk message context"
    data = nist_case(*where, "fixed", f"{names} signature", preHash="pure", deterministic=True)
    names += " signature additionalRandomness"
    data |= nist_case(*where, "hedged", names, preHash="pure", deterministic=False)
    run_c("slh_sign.c", **data)


def check_buffers(run_c, **where):
    ek, _ = KEM.key_derive(PATTERN[:64])
    secret, ciphertext = KEM._encaps_internal(ek, bytes(32))
    messages = (PATTERN[n % 4 :][: 17 * n] for n in range(12))
    run_c(
        "buffers.c",
        pattern=PATTERN,
        ek=ek,
        secret=secret,
        ciphertext=ciphertext,
        LENGTH_STEP=17,
        digests=b"".join(hashlib.sha3_256(message).digest() for message in messages),
        squeezed=hashlib.shake_128().digest(341),
        **where,
    )


def test_any_alignment_fresh_caches_and_a_wiped_window(run_c):
    check_buffers(run_c)


def test_errors_have_codes_and_leave_the_core_usable(run_c):
    _, sk = DSA.key_derive(PATTERN[:32])
    run_c(
        "errors.c",
        pattern=PATTERN,
        empty_digest=hashlib.sha3_256().digest(),
        signature=DSA.sign(sk, b"", PATTERN[:255], deterministic=True),
    )


def test_a_key_leaves_as_it_is_made_and_a_signature_only_at_the_end(run_c):
    run_c("early.c", sk=DSA.key_derive(PATTERN[:32])[1])


def test_key_slots_and_kept_keys(run_c):
    (ek, _), (pk, sk) = KEM.key_derive(PATTERN[:64]), DSA.key_derive(PATTERN[:32])
    secret, ciphertext = KEM._encaps_internal(ek, PATTERN[:32])
    signature = DSA.sign(sk, b"abc", deterministic=True)
    answers = {"secret": secret, "ciphertext": ciphertext, "signature": signature}
    run_c("keys.c", seed=PATTERN[:64], ek=ek, pk=pk, **answers)


@pytest.mark.parametrize("program", ["damage.c", pytest.param("roots.c", marks=pytest.mark.slow)])
def test_damaged_keys_and_a_changing_message(run_c, vectors, program):
    slh = nist_case(vectors / "acvp/SLH-DSA-keyGen-FIPS205", SLH_DSAS[1], "slh", "sk")
    run_c(program, dk=KEM.key_derive(PATTERN[:64])[1], sk=DSA.key_derive(PATTERN[:32])[1], **slh)


@pytest.mark.slow
def test_a_zeroize_may_interrupt_a_call_anywhere(run_c):
    ek, dk = KEM.key_derive(PATTERN[:64])
    secret, ciphertext = KEM._encaps_internal(ek, PATTERN[:32])
    run_c("cancelled.c", dk=dk, secret=secret, ciphertext=ciphertext)


def test_interrupts_the_generator_and_pqclean(run_c):
    first = hashlib.shake_256(hashlib.shake_256(PATTERN[:32]).digest(32)).digest(96)
    second = hashlib.shake_256(first[:32]).digest(64)
    ek, _ = KEM.key_derive(first[32:])
    run_c(
        "interrupts.c",
        pattern=PATTERN,
        signature=DSA._sign_internal(DSA.key_derive(PATTERN[:32])[1], b"\0\0abc", PATTERN[:32]),
        generated_ek=ek,
        generated_secret=KEM._encaps_internal(ek, second[32:])[0],
    )


@pytest.mark.parametrize(("q", "form", "code"), [(KEM_Q, "u16", "H"), (DSA_Q, "u32", "I")])
def test_offloaded_functions(run_c, model, q, form, code):
    poly, rng, nonce = struct.Struct(f"<{N}{code}"), random.Random(q), 0x1203
    a, b = ([rng.randrange(q) for _ in range(N)] for _ in "ab")
    filters = [each.name for each in FILTERS if each.modulus == q]

    def sample(name):
        source = f""".input key, 32
            .output d, {poly.size}
            modulus {q}
            seed key, 32
            sample p0, {name}, r1
            pack p0, d, {form}"""
        return model.run(source, {"key": PATTERN[:32]}, argument=nonce)["d"]

    run_c(
        "offload.c",
        Q=f"PQC_Q_{q}",
        NONCE=nonce,
        a=poly.pack(*a),
        b=poly.pack(*b),
        sum=poly.pack(*((x + y) % q for x, y in zip(a, b, strict=True))),
        twice_the_product=poly.pack(*(2 * x % q for x in schoolbook(a, b, q))),
        seed=PATTERN[:32],
        samples=b"".join(map(sample, filters)),
        squeezed=hashlib.shake_128(poly.pack(*a)).digest(200),
        **{"EACH_SAMPLER(X)": " ".join(f"X(PQC_FILTER_{name.upper()})" for name in filters)},
    )


def test_a_message_of_one_mebibyte_takes_linear_time(run_c):
    _, sk = DSA.key_derive(PATTERN[:32])
    message = bytearray(1 << 20)
    for size in (1 << 18, 1 << 19, 1 << 20):
        message[size - 3 : size] = b"end"
    signature = DSA.sign(sk, bytes(message), deterministic=True)
    output = run_c("long_message.c", SIZE=len(message), sk=sk, signature=signature)
    print(output)
    times = re.findall(r"(\d+) bytes: (\d+) cycles", output)
    assert len(times) == 3
    for size, cycles in times:  # the rest is signing itself, whose attempts vary
        assert 0 < int(cycles) - 1.05 * int(size) / 4 < 60_000


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["minimal", "lite", "full"])
def test_other_cpus_with_two_cores(run_c, tmp_path, variant):
    small = {"radix": 2, "slots": 16, "filter_lanes": 1, "codec_lanes": 1}
    soc = SimSoC(cpu_variant=variant, integrated_rom_size=0x4000)
    add_pqc(soc, Config(**small, algorithms=("ML-KEM-512", "ML-KEM-768")))
    narrow = Config(**small, buffer_width=16, window_bytes=4096, algorithms=("ML-KEM-512",))
    add_pqc(soc, narrow, name="second")
    simulation = Simulation.build(soc, tmp_path / "soc")
    check_buffers(run_c, on=simulation)
    keys = {f"ek_{n}": KYBER[f"ML-KEM-{n}"].key_derive(PATTERN[:64])[0] for n in (512, 768)}
    run_c("two_cores.c", on=simulation, pattern=PATTERN, **keys)
