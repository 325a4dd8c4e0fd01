"""A fresh machine's first result of `make acceptance TAGS=@smt-alignment`, and an earlier commit's if given"""

from tests.bench.checkouts import RESULT, Checkout
from tests.bench.measuring import show


def main(folder, args):
    times = []
    for name, revision in (("before", args.before), ("first", "HEAD")):
        if not revision:
            continue
        checkout = Checkout(folder.parent / name, revision)
        seconds, outcome = checkout.run("make", "acceptance", "TAGS=@smt-alignment", log="first.txt", until=RESULT)
        show(revision, f"{seconds:.0f} s; {outcome}")
        times.append(seconds)
    if args.before:
        show("HEAD takes", f"{times[1] / times[0]:.2f} of the time")
