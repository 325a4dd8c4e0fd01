"""`.ci/run` with empty caches"""

from tests.bench.checkouts import Checkout
from tests.bench.measuring import show


def main(folder, args):
    seconds, outcome = Checkout(folder.parent / "head", "HEAD").run(".ci/run", log="ci.txt")
    show("HEAD", f"{seconds:.0f} s; {outcome}")
