"""What a Node's conditions say is wrong with it."""

from support.kube.kinds import Object

HEALTHY = {
    "Ready": "True",
    "MemoryPressure": "False",
    "DiskPressure": "False",
    "PIDPressure": "False",
    "NetworkUnavailable": "False",
}


def with_conditions(text: str, node: Object) -> str:
    """Return the text, followed in brackets by the reason and message of each condition that is not healthy."""
    causes = (
        ": ".join(filter(None, (each.get("reason"), each.get("message"))))
        for each in node["status"].get("conditions", [])
        if each["status"] != HEALTHY.get(each["type"], each["status"])
    )
    said = "; ".join(filter(None, dict.fromkeys(causes)))
    return f"{text} ({said})" if said else text
