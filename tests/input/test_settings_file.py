import pytest

from support.catalog import Settings, load_settings
from support.errors import BadInput

PLAIN = 'nodes: "pool=test"\nstrict: "true"\ntimeout_scale: "2.5"\npod_labels:\n  a: "true"\n  b: "010"\n  c: "1.10"\n'
SAVED = {
    "plain": PLAIN,
    "BOM": "\ufeff" + PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "UTF-16, as PowerShell writes it": PLAIN.encode("utf-16"),
    "unquoted": PLAIN.replace('"', ""),
    "no last newline": PLAIN.strip(),
    "between document marks": f"---\n{PLAIN}---\n",
    "with blank settings": f"{PLAIN}context:\ntolerations: ~\nreports: null\n",
    "with a merge": PLAIN.replace('a: "true"', "<<: {a: true, b: overridden}"),
}


def load(path):
    return load_settings({"settings": str(path)}, {})


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(typed, way):
    labels = {"a": "true", "b": "010", "c": "1.10"}
    assert load(typed(SAVED[way])) == Settings(nodes="pool=test", strict=True, timeout_scale=2.5, pod_labels=labels)


@pytest.mark.parametrize("content", ["", "\ufeff", "# Nothing yet\n", "---\n", "{}"])
def test_an_empty_file_changes_nothing(typed, content):
    assert load(typed(content)) == Settings()


def test_a_selector_in_quotes_keeps_its_negation(typed):
    assert load(typed('disposable: "!production, pool=telco"')).disposable == "!production, pool=telco"


def test_a_label_with_nothing_after_it_is_kept(typed):
    assert load(typed("pod_labels:\n  exempt:\n")).pod_labels == {"exempt": ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# Ours\r\nstrict: maybe\r\nNodes: all\r\n", "3: unknown name 'Nodes'; did you mean nodes?"),
        ("strict: yes\nnodez:\n", "2: unknown name 'nodez'; did you mean nodes?"),
        ("xyzzy: 1\n", "1: unknown name 'xyzzy'"),
        ("tolerations:\n- key: a\n  efect: NoSchedule\n", "3: unknown name 'efect'; did you mean effect?"),
        ("tolerations:\n- a\n- effect: NoSchedule\n", "3: tolerations.1: expected a key, or operator Exists"),
        ("tolerations:\n- {key: a, operator: Exists, value: b}", "2: tolerations.0: operator Exists takes no value"),
        (
            "tolerations:\n- {key: a, tolerationSeconds: 5}",
            "2: tolerations.0: tolerationSeconds needs the effect NoExecute",
        ),
        ("strict: yes\nclaim_size: 1GB\n", "2: claim_size: expected a size, such as 1Gi (found '1GB')"),
        ("nodes: a\nstrict: yes\nnodes: b\n", "3: nodes is given twice"),
        ("pod_labels:\n  a: b\n  a: b\n", "3: a is given twice"),
        ("nodes: a\n---\nnodes: b\n", "3: a second YAML document; join the two"),
        (
            "strict: yes\ndisposable: !production, pool=telco\n",
            "2: YAML takes a leading ! for a tag: put the value in quotes",
        ),
        ("nodes: ! production\n", "1: YAML takes a leading ! for a tag: put the value in quotes"),
        ("nodes: !!null all\n", "1: YAML takes a leading ! for a tag: put the value in quotes"),
        ("tolerations: !any\n- a\n", "1: YAML takes a leading ! for a tag: put the value in quotes"),
        ('context: ""\n', "1: context: is empty: give it a value, or leave it out (found '')"),
        ("nodes=all\n", "1: expected lines of the form `name: value`"),
        ("- nodes: all\n", "1: expected lines of the form `name: value`"),
        (
            "pod_labels:\n\ta: b\n",
            "2: not valid YAML: indent with spaces, not tabs, and quote a leading @, % or `",
        ),
        (
            "nodes:\u00a0all\nstrict: yes\n",
            "2: not valid YAML: mapping values are not allowed in this context; line 1 has a no-break space",
        ),
        ("nodes: all\n# Café\n".encode("cp1252"), "2: not text in UTF-8"),
        ("nodes: &a [*a]\n", "1: an alias is inside its own anchor"),
        pytest.param("nodes:\n" + "- " * 2000, "2: the values are nested too deeply", id="deep"),
        pytest.param("#" * (2**20 + 1), "1: the file is larger than 1 MB", id="large"),
    ],
)
def test_a_mistake_is_told_with_file_and_line(typed, content, message):
    with pytest.raises(BadInput) as raised:
        load(typed(content))
    assert str(raised.value) == f"my.yaml:{message}"


@pytest.mark.parametrize(("name", "reason"), [("absent.yaml", "No such file or directory"), ("", "Is a directory")])
def test_a_file_that_cannot_be_read(tmp_path, name, reason):
    with pytest.raises(BadInput) as raised:
        load(tmp_path / name)
    assert str(raised.value) == f"cannot read {tmp_path / name}: {reason}"
