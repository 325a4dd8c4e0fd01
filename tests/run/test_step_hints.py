import pytest

from support.run.step_hints import step_hint
from support.vocabulary import registry
from tests.engine.specification import scenarios


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            'every given node has the kernel argumnet "idle=poll"',
            'every given node has the kernel argument "{argument}"',
        ),
        ('every given node has the kernel argumnet "no"', 'every given node has the kernel argument "{argument}"'),
        ('every given node lacks the kernel argument "x"', 'every given node has no kernel argument "{argument}"'),
        ('every given node has nno kernel argument "x"', None),
        ("a pinned container splits a core", None),
        ("the kernel does not agree with the kubelet's checkpoint", None),
        ('the kubelet admits the pod with "SMTAlignmentError"', None),
    ],
)
def test_no_step_of_the_opposite_meaning_is_suggested(typed, meant):
    scenarios()  # It loads the steps.
    hint = step_hint(typed, (each.pattern for each in registry.steps["then"]))
    assert hint == (f"; did you mean {meant}?" if meant else "")
