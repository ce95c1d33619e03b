import os

import pytest

from pqc_hw.cache import cached


@pytest.fixture
def product(monkeypatch, tmp_path):
    """Makes a file that holds its input, and lists in `made` each time that it had to."""
    monkeypatch.setenv("PQC_HW_CACHE", str(tmp_path))

    def product(text, **options):
        def make(directory):
            product.made.append(text)
            (directory / "inner").mkdir()
            (directory / "inner" / "file").write_text(text)

        return cached("kind", text, make, **options) / "inner" / "file"

    product.made = []
    return product


def test_each_input_is_made_once(product):
    assert [product(text).read_text() for text in "aba"] == list("aba")
    assert product.made == list("ab")


@pytest.mark.parametrize("damage", [os.unlink, lambda path: path.write_text("b")])
def test_a_damaged_product_is_made_again(product, damage):
    damage(product("a"))
    assert product("a").read_text() == "a"


def test_an_interrupted_product_is_made_again(product):
    def make(directory):
        (directory / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", "a", make)
    assert not (product("a").parent.parent / "half").exists()


def test_the_least_recently_used_go(product):
    for age, text in enumerate("ab"):
        os.utime(product(text).parent.parent / "complete", (age, age))
    for text in "acab":
        product(text, kept=2)
    assert product.made == list("abcb")
