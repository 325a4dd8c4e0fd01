"""`make acceptance TAGS=@core` once the lab is up, beside an earlier commit's if one is given"""

from tests.bench.checkouts import Checkout
from tests.bench.measuring import outcomes, show, show_split


def main(folder, args):
    times = []
    for name, revision in (("core", "HEAD"), ("before", args.before)):
        if not revision:
            return
        checkout = Checkout(folder.parent / name, revision, cold=name == "before")
        _, outcome = checkout.run("make", "acceptance", "TAGS=@core", log="core.txt")
        times.append(checkout.report["seconds"])
        show(revision, f"{times[-1]:.0f} s; {outcomes(checkout)}; {outcome}")
        show_split(checkout)
    show("HEAD takes", f"{times[0] / times[1]:.2f} of the time")
