"""What ML-KEM and ML-DSA share on the host's side."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from ..errors import ConfigError, InvalidKeyError
from ..isa.registers import COMMAND, Algorithm, KeySource, Operation
from ..params import DsaParams, KemParams
from ..programs.layout import window
from .arguments import Bytes, octets, random_or
from .device import Device, Job, Outcome

_P = TypeVar("_P", KemParams, DsaParams)
_SECRET = ("seed", "randomness", "secret", "private")


class SchemeDriver(Generic[_P]):
    def __init__(self, device: Device, params: _P) -> None:
        self._device = device
        self._params: _P = params

    @property
    def name(self) -> str:
        """NIST's name for the parameter set."""
        return self._params.name

    def keygen(self, seed: Bytes | None = None) -> tuple[bytes, bytes]:
        """A new public and private key. The same `seed` gives the same pair."""
        seed = random_or(seed, f"an {self.name} seed", self._params.seed_size)
        public, private = self._run(Operation.KEYGEN, {"seed": seed}, ["public", "private"]).outputs
        return public, private

    def _public_key(self, key: Bytes) -> dict[str, bytes]:
        what = f"an {self.name} public key"
        return {"public": octets(key, what, self._params.public_size, error=InvalidKeyError)}

    def _private_key(self, key: Bytes) -> dict[str, bytes]:
        sizes = self._params.seed_size, self._params.private_size
        key = octets(key, f"an {self.name} private key", *sizes, error=InvalidKeyError)
        return {"seed" if len(key) == self._params.seed_size else "private": key}

    def _run(
        self,
        operation: Operation,
        inputs: Mapping[str, bytes],
        outputs: Sequence[str] = (),
        message: Iterable[bytes] = (),
    ) -> Outcome:
        if operation.name.lower() not in self._device.config.operations:
            raise ConfigError(f"this Config leaves out {self.name} {operation.name.lower()}")
        regions = window(self._params)
        from_seed = "seed" in inputs and operation is not Operation.KEYGEN
        job = Job(
            self.name,
            operation.name.lower(),
            COMMAND.pack(
                algorithm=Algorithm.of(self._params),
                operation=operation,
                key_source=KeySource.SEED if from_seed else KeySource.WINDOW,
                external_mu="mu" in inputs,
            ),
            inputs={regions[name]: data for name, data in inputs.items()},
            outputs=[regions[name] for name in outputs],
            secrets=[regions[name] for name in (*inputs, *outputs) if name in _SECRET],
            streams=[message],
        )
        return self._device.execute(job)
