"""SLH-DSA (FIPS 205)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..errors import InputError
from ..isa.registers import Operation
from ..params import SlhParams
from .arguments import Bytes, Message, chunks, octets, random_or, rereadable
from .keys import PrivateKey, PublicKey
from .message import frame
from .scheme import KeyedDriver


@dataclass(frozen=True)
class _Anew:
    """A stream that the core may ask for more than once."""

    make: Callable[[], Iterable[bytes]]

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.make())


class SlhDsa(KeyedDriver[SlhParams]):
    """One SLH-DSA parameter set on a core.

    A private key has 4 n bytes, or is a `KeySlot`, or its seed SK.seed || SK.prf || PK.seed. A
    message is bytes or a binary file.
    """

    def sign(
        self,
        sk: PrivateKey,
        message: Message,
        context: Bytes = b"",
        *,
        prehash: str | None = None,
        deterministic: bool = False,
        randomness: Bytes | None = None,
    ) -> bytes:
        """slh_sign or, with the name of a `prehash` function, hash_slh_sign.

        Signing is hedged unless it is `deterministic`. `randomness` fixes addrnd, for known-answer
        tests.
        """
        if prehash is not None:
            framed = b"".join(frame(message, context, prehash))
            return self.sign_internal(
                sk, framed, deterministic=deterministic, randomness=randomness
            )
        return self._sign(
            sk, message, lambda each: frame(each, context, None), deterministic, randomness
        )

    def sign_internal(
        self,
        sk: PrivateKey,
        message: Message,
        *,
        deterministic: bool = False,
        randomness: Bytes | None = None,
    ) -> bytes:
        """slh_sign_internal, which takes M' as it is. FIPS 205 reserves it for testing."""
        return self._sign(sk, message, chunks, deterministic, randomness)

    def verify(
        self,
        pk: PublicKey,
        message: Message,
        signature: Bytes,
        context: Bytes = b"",
        *,
        prehash: str | None = None,
    ) -> bool:
        """Whether `signature` is valid. One of the wrong length is not."""
        return self._verify(pk, frame(message, context, prehash), signature)

    def verify_internal(self, pk: PublicKey, message: Message, signature: Bytes) -> bool:
        """The counterpart of `sign_internal`."""
        return self._verify(pk, chunks(message), signature)

    def _sign(
        self,
        sk: PrivateKey,
        message: Message,
        framed: Callable[[Message], Iterable[bytes]],
        deterministic: bool,
        randomness: Bytes | None,
    ) -> bytes:
        if deterministic and randomness is not None:
            raise InputError("deterministic signing takes no randomness")
        key, n = self._private_key(sk), self._params.n
        inputs = {} if deterministic else {"randomness": random_or(randomness, "randomness", n)}
        with rereadable(message) as again:
            framed(again())  # so that a bad argument is refused before the core starts
            streams = [_Anew(lambda: framed(again()))]
            return self._run(Operation.SIGN, key, inputs, (), streams, bool(deterministic)).emitted

    def _verify(self, pk: PublicKey, message: Iterable[bytes], signature: Bytes) -> bool:
        key, n = self._public_key(pk), self._params.n
        signature = octets(signature, "the signature")
        if len(signature) != self._params.signature_size:
            return self._refuse()
        inputs, streams = {"randomizer": signature[:n]}, [message, [signature[n:]]]
        return self._run(Operation.VERIFY, key, inputs, (), streams).run.result == 1
