"""The stored signatures are valid, by implementations other than the core."""

import pytest
import slhdsa
from pqcrypto.sign import falcon_512, falcon_1024

from pqc_hw.params import DSAS, FALCONS, SLH_DSAS
from pqc_hw.samples import samples


@pytest.mark.parametrize(
    ("scheme", "oracle"), [*zip(FALCONS, (falcon_512, falcon_1024), strict=True)]
)
def test_falcon(scheme, oracle):
    assert len(set(samples(scheme))) == 4
    for each in samples(scheme):
        assert len(each.message) == 32
        assert oracle.verify(each.public, each.message, each.signature)


def test_slh_dsa():
    [each] = samples(SLH_DSAS[0])
    key = slhdsa.PublicKey.from_digest(each.public, slhdsa.shake_128s)
    assert key.verify_pure(each.message, each.signature)


def test_other_schemes_have_none():
    assert samples(DSAS[0]) == ()
