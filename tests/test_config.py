import re

import pytest

from pqc_hw import Accelerator, Config, ConfigError, LeftOutWarning

from .built_in import DSA_Q, KEM_Q


def test_the_defaults_are_the_fast_profile():
    assert Config() == Config.profile("fast")


@pytest.mark.parametrize("name", ["huge", None, ["fast"]])
def test_unknown_profile(name):
    with pytest.raises(ConfigError, match=r"unknown profile .*fast, asic, compact, small, tiny"):
        Config.profile(name)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"radix": 8}, "radix must be one of 1, 2, 4, 16, not 8"),
        ({"radix": 16.0}, "radix must be one of 1, 2, 4, 16, not 16.0"),
        ({"slots": 3}, "slots must be from 4 to 128, not 3"),
        ({"slots": "8"}, "slots must be from 4 to 128, not '8'"),
        ({"slots": 6}, "slots (6) must be a multiple of slot_groups (4)"),
        ({"slot_groups": True}, "slot_groups must be one of 1, 2, 4, not True"),
        ({"overlap": 1}, "overlap must be one of False, True, not 1"),
        ({"window_bytes": 12289}, "in steps of 8, not 12289"),
        ({"queue_depth": 500}, "queue_depth must be one of 0, 16,"),
        ({"keccak": "fast"}, "keccak must be one of 'round',"),
        ({"radix": 4}, "filter_lanes (8) cannot exceed radix (4)"),
        ({"radix": 2, "filter_lanes": 2}, "codec_lanes (4) cannot exceed radix (2)"),
        ({"algorithms": "ML-KEM-512"}, "algorithms must be a list of names"),
        ({"algorithms": ["RSA"]}, "algorithms: unknown algorithm 'RSA'"),
        ({"algorithms": ["SHA3-256"]}, "at least one parameter set other than a hash"),
        ({"queue_depth": 0}, "queue_depth 0 needs radix 1"),
        ({"radix": 1, "filter_lanes": 1, "codec_lanes": 1}, "radix 1 needs overlap = False"),
        ({"operations": "verify"}, "operations must be a list of any of keygen, encaps,"),
        ({"operations": ["verify"], "algorithms": ["ML-KEM-512"]}, "leaves none for ML-KEM-512"),
        ({"operations": []}, "operations leaves none for ML-KEM-512"),
    ],
)
def test_an_impossible_config_names_the_field(fields, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        Config(**fields)


def test_a_window_too_small_for_a_scheme():
    with pytest.raises(ConfigError, match=r"ML-KEM-512 needs window_bytes of at least \d+"):
        Accelerator(config=Config(window_bytes=1024), backend="model")


def test_the_spelling_and_order_of_algorithms_do_not_matter():
    config = Config(algorithms=["mldsa44", "ml_kem_768", "ML-DSA-44"])
    assert config.algorithms == ("ML-KEM-768", "ML-DSA-44")
    assert {config} == {Config(algorithms=config.algorithms)}


@pytest.mark.parametrize(
    ("algorithms", "moduli", "width"),
    [
        (["ML-KEM-512"], (KEM_Q,), 12),
        (["ML-DSA-44"], (DSA_Q,), 23),
        (["ML-DSA-44", "ML-KEM-512"], (KEM_Q, DSA_Q), 23),
        (["Falcon-512", "SLH-DSA-SHAKE-128s"], (12289,), 14),
        (["SLH-DSA-SHAKE-128s"], (), 0),
    ],
)
def test_the_algorithms_decide_the_datapath(algorithms, moduli, width):
    config = Config(algorithms=algorithms)
    assert (config.instructions.primes, config.instructions.width) == (moduli, width)


@pytest.mark.parametrize(
    ("fields", "families", "refused"),
    [
        ({"keccak": "lane-serial"}, {"Falcon"}, "SLH-DSA-SHAKE-128s"),
        ({"radix": 2, "filter_lanes": 2, "codec_lanes": 2}, {"SLH-DSA"}, "Falcon-512"),
        ({"operations": ["keygen"]}, {"SLH-DSA"}, "Falcon-512"),
    ],
)
def test_all_algorithms_means_all_that_the_core_can_run(fields, families, refused):
    with pytest.warns(
        LeftOutWarning, match=f"leaves out {refused}, .*: (radix|operations) "
    ) as told:
        config = Config(**fields)
    assert told[0].filename == __file__
    assert {each.family for each in config.schemes} == {"ML-KEM", "ML-DSA"} | families
    with Accelerator(config=Config(**fields, algorithms=["ML-KEM-512"]), backend="model") as hw:
        with pytest.raises(ConfigError, match=f"leaves out {refused}: (radix|operations) "):
            hw.scheme(refused)
    with pytest.raises(ConfigError, match=f"for {refused}, which is in algorithms"):
        Config(**fields, algorithms=["ML-KEM-512", refused])
