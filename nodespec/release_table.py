"""Writes support/kubelet/releases.tsv by asking real kubelets: `python -m nodespec.release_table 1.29 1.30 ...`.

A kubelet's help leaves out the gates that are GA or deprecated. So each kubelet is also asked for every name that
another one lists, that the table has already, or that is given as a further argument.
"""

import re
import sys

from nodespec.local_kubelet import LocalKubelet
from support.kubelet.releases import ABSENT, TABLE
from support.kubelet.schema import HEAD


def _listed(kubelet: LocalKubelet) -> dict[str, str]:
    text = kubelet.output("--help")
    gates = re.findall(r"(\w+)=true\|false \(\w+ - default=(\w+)\)", text)
    flags = re.findall(r"(?m)^ {2,6}(?:-\w, )?(--[-\w]+)", text)
    return {name: "on" if default == "true" else "off" for name, default in gates} | dict.fromkeys(flags, "known")


def _asked(kubelet: LocalKubelet, name: str) -> str:
    if name.startswith("--"):
        return "known" if kubelet.knows_flag(name[2:]) else ABSENT
    for on in (False, True):
        refusal = kubelet.refusal(HEAD | {"featureGates": {name: on}, "maxPods": -1}) or ""  # That ends it early.
        if "unrecognized feature gate" in refusal:
            return ABSENT
        if "is locked" in refusal:
            return "locked-off" if on else "locked-on"
    return "known"


def main(arguments: list[str]) -> None:
    kubelets = [LocalKubelet.of_release(int(each[2:])) for each in arguments if each.startswith("1.")]
    listed = [_listed(kubelet) for kubelet in kubelets]
    earlier = [line.partition("\t")[0] for line in TABLE.read_text().splitlines()[1:]]
    lines = [["name", *(kubelet.version for kubelet in kubelets)]]
    for name in sorted({*earlier, *(each for each in arguments if not each.startswith("1."))}.union(*listed)):
        states = [own.get(name) or _asked(kubelet, name) for kubelet, own in zip(kubelets, listed, strict=True)]
        lines += [[name, *states]] if set(states) != {ABSENT} else []
    TABLE.write_text("".join("\t".join(line) + "\n" for line in lines))


if __name__ == "__main__":
    main(sys.argv[1:])
