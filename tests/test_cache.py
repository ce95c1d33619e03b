import errno
import os
import shutil
import subprocess
import sys

import pytest

from pqc_hw import ToolError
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


def empty_the_stamp(path):
    path.unlink()
    (path.parents[1] / "complete").write_text("{}")


def put_a_file_in_its_place(path):
    shutil.rmtree(path.parents[1])
    path.parents[1].touch()


DAMAGE = [
    os.unlink,
    lambda path: path.write_text("b"),
    lambda path: (path.parents[1] / "complete").write_bytes(b"\xff"),
    empty_the_stamp,
    put_a_file_in_its_place,
]


@pytest.mark.parametrize("damage", DAMAGE)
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


def test_a_full_disk_is_named_and_leaves_nothing(product, tmp_path):
    def make(directory):
        (directory / "half").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ToolError, match=r"No space left on device.*PQC_HW_CACHE"):
        cached("kind", "a", make)
    assert not list(tmp_path.rglob("half"))


# Says what it does, and waits for a line in the middle of its build.
BUILDER = """
from pqc_hw.cache import cached

def make(directory):
    (directory / "file").write_text("half")
    print("building", flush=True)
    (directory / "file").write_text(input())

print("asking", flush=True)
print((cached("kind", "a", make) / "file").read_text())
"""


def builder():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-c", BUILDER], **pipes)
    assert process.stdout.readline() == "asking\n"
    return process


@pytest.mark.usefixtures("product")
@pytest.mark.parametrize("killed", [False, True])
def test_two_processes_at_once(killed):
    """The second waits for the first's product, or takes over if the first dies."""
    with builder() as first:
        assert first.stdout.readline() == "building\n"
        with builder() as second:
            if killed:
                first.kill()
            else:
                assert first.communicate("first\n")[0] == "first\n"
            printed = second.communicate("second\n")[0]
    assert printed == ("building\nsecond\n" if killed else "first\n")
