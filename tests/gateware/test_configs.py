"""Every valid Config elaborates."""

from dataclasses import replace

import pytest
from amaranth import Fragment
from amaranth.back import rtlil
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from pqc_hw import Accelerator
from pqc_hw.compiler.rom import build
from pqc_hw.config import CHOICES, OPERATIONS, SEQUENTIAL, Config
from pqc_hw.gateware.bus.shell import Shell
from pqc_hw.gateware.core import Core
from pqc_hw.gateware.export import Flattened
from pqc_hw.schemes.falcon.params import FalconParams
from pqc_hw.schemes.slh_dsa.params import SlhParams

from ..built_in import DSAS, KEMS, PROFILES, SCHEMES
from ..oracles import DILITHIUM, KYBER

FAMILIES = sorted({scheme.family for scheme in SCHEMES})


def among(choices):
    """Half are from the ends of a range."""
    return st.sampled_from([choices[0], choices[-1]]) | st.sampled_from(choices)


def some(choices, most=None):
    return st.lists(st.sampled_from(choices), min_size=1, max_size=most, unique=True)


@st.composite
def configs(draw, radixes=CHOICES["radix"], sets_per_family=None):
    """Built from the rules that docs/config.md states, so that a refusal is a failure too."""
    fields = {name: draw(among(choices)) for name, choices in CHOICES.items()}
    fields["radix"] = radix = draw(st.sampled_from(radixes))
    for name in "filter_lanes", "codec_lanes":
        fields[name] = min(fields[name], radix)
    if radix == 1:
        fields |= SEQUENTIAL
    else:
        fields["queue_depth"] = max(16, fields["queue_depth"])
    for name in "masking", "fault_resistance":
        fields[name] &= radix > 1 and fields["buffer_width"] == 64
    if fields["masking"]:
        fields |= {"entropy": True, "slots": max(64, fields["slots"])}
    fields["macs"] |= fields["entropy"]
    fields["slots"] -= fields["slots"] % fields["slot_groups"]

    lacking = {FalconParams.family} if radix < 4 else set()
    if radix == 1 or fields["keccak"] in ("sliced", "lane-serial"):
        lacking.add(SlhParams.family)
    lacking |= {"HQC", "LMS", "HSS", "XMSS"} if radix == 1 else set()
    lacking |= {SlhParams.family} if fields["fault_resistance"] else set()
    lacking |= {s.family for s in SCHEMES if not s.can_be_masked} if fields["masking"] else set()
    schemes, operations = [], draw(some(OPERATIONS, 2) | st.just(OPERATIONS))
    for family in draw(some([each for each in FAMILIES if each not in lacking])):
        schemes += draw(some([s for s in SCHEMES if s.family == family], sets_per_family))
        if not {*schemes[-1].operations} & {*operations}:
            operations = [*operations, draw(st.sampled_from(schemes[-1].operations))]
    needed = max(region.end for scheme in schemes for region in scheme.window.values())
    fields["window_bytes"] = max(fields["window_bytes"], needed)
    # Falcon needs its signer if it does nothing else, and now and then it gets it anyway.
    fields["units"] = ["falcon_signer"] * ("verify" not in operations or draw(st.booleans()))
    return Config(**fields, algorithms=[s.name for s in schemes], operations=operations)


def examples(count):
    """Shrinking would elaborate hundreds more."""
    phases = [Phase.explicit, Phase.generate]
    return settings(max_examples=count, phases=phases, suppress_health_check=list(HealthCheck))


def test_ml_kem_beside_falcon():
    """The sampler's coefficients are then narrower than the core's."""
    Fragment.get(Core(replace(PROFILES["compact"], algorithms=["ML-KEM-768", "Falcon-512"])), None)


@pytest.mark.parametrize(
    ("name", "operation"), [(s.name, each) for s in (KEMS[0], DSAS[0]) for each in s.operations]
)
def test_one_operation_and_no_queue(name, operation):
    """Such a core lacks all that this one program does not use."""
    config = replace(PROFILES["tiny"], algorithms=[name], operations=[operation], queue_depth=0)
    Fragment.get(Core(config), None)


@pytest.mark.slow
@pytest.mark.parametrize("name", [KEMS[0].name, DSAS[0].name])
def test_a_core_that_only_makes_keys(name):
    config = replace(PROFILES["tiny"], algorithms=[name], operations=["keygen"], queue_depth=0)
    with Accelerator(config=config, backend="verilator", progress=False) as hw:
        if name in KYBER:
            assert hw.ml_kem(name).keygen(bytes(64)) == KYBER[name].key_derive(bytes(64))
        else:
            assert hw.ml_dsa(name).keygen(bytes(32)) == DILITHIUM[name].key_derive(bytes(32))


@examples(4)
@given(configs(radixes=(1, 2, 4), sets_per_family=1))
def test_small_configs_elaborate(config):
    Fragment.get(Core(config), None)


@pytest.mark.slow
@examples(80)
@given(configs())
def test_every_config_has_a_rom(config):
    assert build(config).memory.end <= 1 << 16


@pytest.mark.slow
@examples(20)
@given(configs())
def test_every_config_gives_a_netlist(config):
    assert "module \\top" in rtlil.convert(Flattened(Shell(Core(config))), emit_src=False)
