"""`demo`."""

from argparse import Namespace
from collections.abc import Iterator

from ..analysis import bench
from ..config import Config
from ..driver.accelerator import Accelerator
from ..errors import ConfigError, DeviceError
from ..params import DSAS, KEMS, KemParams, Scheme
from .activity import Activity
from .options import Commands, add_command, connect, core_name, known_config
from .report import cost, print_results
from .status import SUCCESS

# Amaranth's simulator has time for one signing attempt, and with ML-DSA-44 these take one.
SEED = bytes(32)
MESSAGE = b"Hello, Bob."

_SIGNING_NOTE = """
The published total for {total.algorithm} is {published.cycles:,} ({published.source}). This run's
{total.cycles:,.0f} does not compare with it: the key and the message are fixed, to keep the
signing short, and the average signature takes four or five attempts. With
Verilator (see `pqc-hw doctor`), the demo measures that average."""


def register(commands: Commands) -> None:
    add_command(commands, "demo", demo)


def demo(args: Namespace) -> int:
    """Watch a key exchange and a signature run on simulated gateware."""
    if config := known_config(args):
        _schemes(config)
    print(f"Starting the processor ({core_name(args)}).")
    with connect(args) as (hw, activity):
        schemes = _schemes(hw.config)
        shown = [_show(hw, scheme) for scheme in schemes]
        if hw.backend == "verilator":
            _compare_means(hw, schemes, activity)
    if hw.backend == "pysim":
        _compare_single_runs(shown)
    return SUCCESS


def _schemes(config: Config) -> list[Scheme]:
    """The smallest whole one of each family."""
    built = [each for each in config.schemes if set(each.operations) <= set(config.operations)]
    if not built:
        raise ConfigError(
            f"the demo needs all of a scheme's operations, and this core has only "
            f"{', '.join(config.operations)}; `pqc-hw bench` and `pqc-hw acvp` can run those"
        )
    smallest = (next((each for each in family if each in built), None) for family in (KEMS, DSAS))
    return list(filter(None, smallest))


def _show(hw: Accelerator, scheme: Scheme) -> list[bench.Result]:
    runs = []
    for step in (_exchange if isinstance(scheme, KemParams) else _signature)(hw, scheme.name):
        print(f"  {step:<54}{cost(hw)}")
        if hw.backend != "model":
            runs.append(bench.measure(hw))
    return runs


def _compare_means(hw: Accelerator, schemes: list[Scheme], activity: Activity) -> None:
    print("\nPapers give the total of three operations. Here are means over seeded inputs:\n")
    results = []
    for scheme in schemes:
        total = sum(bench.operation_runs(scheme).values())
        runs = activity.track(scheme.name, bench.run_operations(hw, scheme), total)
        results += bench.summarise(runs)
    print_results(results)


def _compare_single_runs(shown: list[list[bench.Result]]) -> None:
    """One signature says little about the mean, so its total is kept out of the table."""
    print("\nPapers give the total of three operations:\n")
    results, notes = [], []
    for runs in shown:
        *operations, total = bench.summarise(runs)
        results += operations
        if not any(run.attempts for run in runs):
            results.append(total)
        elif total.published:
            notes.append(_SIGNING_NOTE.format(total=total, published=total.published))
    print_results(results)
    print(*notes, sep="\n")


def _exchange(hw: Accelerator, name: str) -> Iterator[str]:
    print(f"\n{name} key exchange on {hw.backend}")
    kem = hw.ml_kem(name)
    ek, dk = kem.keygen()
    yield f"keygen  Alice makes a public key of {len(ek):,} bytes"
    secret, ciphertext = kem.encaps(ek)
    yield f"encaps  Bob sends her the secret {secret[:8].hex()}..."
    recovered = kem.decaps(dk, ciphertext)
    yield f"decaps  Alice gets the secret    {recovered[:8].hex()}..."
    _require(recovered == secret, "the two secrets differ")
    print("  The secrets match.")


def _signature(hw: Accelerator, name: str) -> Iterator[str]:
    print(f"\n{name} signature on {hw.backend}")
    dsa = hw.ml_dsa(name)
    pk, sk = dsa.keygen(SEED)
    yield f"keygen  Alice makes a public key of {len(pk):,} bytes"
    signature = dsa.sign(sk, MESSAGE, deterministic=True)
    yield f"sign    she makes a signature of {len(signature):,} bytes"
    valid = dsa.verify(pk, MESSAGE, signature)
    yield "verify  Bob checks it"
    _require(valid, "the core rejected its own signature")
    print("  The signature is valid.")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise DeviceError(problem)
