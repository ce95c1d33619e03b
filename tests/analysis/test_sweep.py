from dataclasses import fields, replace

import pytest

from pqc_hw import Config, ConfigError, Error
from pqc_hw.analysis.sweep import configs as sweep
from pqc_hw.analysis.sweep.configs import Candidate, Skipped
from pqc_hw.analysis.sweep.workload import Operations
from pqc_hw.catalog import lookup

from ..built_in import PROFILES

FAST = Config()


def combine(*texts, base=FAST):
    return list(sweep.combine(base, sweep.parse(texts)))


def test_values_are_read_by_their_field():
    texts = ["radix=2, 4,2", "overlap=False", "algorithms=mldsa44+mlkem512", "ale-depth=3"]
    assert sweep.parse([*texts, "radix=16"]) == {
        "radix": [2, 4, 16],
        "overlap": [False],
        "algorithms": [("ML-KEM-512", "ML-DSA-44")],
        "ale_depth": [3],
    }


@pytest.mark.parametrize("config", PROFILES.values(), ids=PROFILES)
def test_every_field_can_be_swept(config):
    texts = (f"{each.name}={sweep.spell(getattr(config, each.name))}" for each in fields(Config))
    assert [each.config for each in combine(*texts)] == [config]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("radix", "expected FIELD=A,B"),
        ("slot=8", "unknown field 'slot'.*slots"),
        ("radix=4,3", "radix must be one of .*, not '3'"),
        ("radix=4,", "radix must be"),
        ("overlap=1", "overlap must be"),
        ("profile=huge", "unknown profile"),
        ("algorithms=RSA", "RSA"),
        ("algorithms=SHA3-256", "algorithms must be"),
        ("operations=sign+hash", "operations must be"),
    ],
)
def test_a_bad_field_or_value_is_named(text, message):
    with pytest.raises(Error, match=message):
        sweep.parse([text])


def test_an_invalid_combination_is_skipped_with_its_reason():
    assert combine("slots=6,8", "radix=16") == [
        Skipped("slots=6", "slots (6) must be a multiple of slot_groups (4)"),
        Candidate("slots=8", replace(FAST, slots=8)),
    ]


def test_lanes_follow_the_radix_unless_they_are_swept():
    assert combine("radix=2")[0].config == replace(FAST, radix=2, filter_lanes=2, codec_lanes=2)
    assert isinstance(combine("radix=2", "filter_lanes=8")[0], Skipped)


def test_a_profile_replaces_the_base_and_a_repeat_is_skipped():
    as_in_asic = "slots=8", "slot_groups=2", "ale_depth=3", "twiddles=packed"
    first, second = combine("profile=fast,asic", *as_in_asic)
    assert (first.config.clock_gating, second.config) == ("enable", PROFILES["asic"])
    same = (*as_in_asic, "clock_gating=cell", "algorithms=ML-KEM-512")
    assert combine("profile=fast,asic", *same)[1].reason.startswith("the same as profile=fast")


@pytest.mark.parametrize("base", PROFILES.values(), ids=PROFILES)
def test_the_default_sweep_surrounds_its_base(base):
    configs = [each.config for each in sweep.combine(base, sweep.neighbours(base))]
    assert base in configs
    assert 4 <= len(configs) <= 9


def test_all_configs_are_timed_on_the_same_operations():
    dsa = lookup("ML-DSA-44")
    signer, verifier = (
        Config(algorithms=(dsa.name,), operations=(name,)) for name in ("sign", "verify")
    )
    other = Config(algorithms=("ML-KEM-512",), operations=("encaps",))
    assert Operations.common(dsa, [FAST, verifier, other], None).operations == ("verify",)
    with pytest.raises(ConfigError, match="no operation of ML-DSA-44 in common"):
        Operations.common(dsa, [signer, verifier], None)
    with pytest.raises(ConfigError, match="no Config of the sweep has ML-DSA-44"):
        Operations.common(dsa, [other], None)
