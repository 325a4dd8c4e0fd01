"""Features as people write and save them, under both commands."""

import json

import pytest

HEAD = "Feature: F\n  Scenario: S\n"
GIVEN = "    Given the static memory manager\n"
OUTLINE = "Feature: F\n  Scenario Outline: S\n" + GIVEN
RULE = HEAD + "    Given a rule object says:\n"
TABLE = "      | label |\n      | a=b   |\n"
GOOD = "  Scenario: good\n" + GIVEN
STEPS = """\
import behave
from support.vocabulary import Table, parameter_type, precondition, then

parameter_type("Share", r"\\d+", lambda text: 1 / int(text))
precondition("a need of {count:d}", lambda count: [] if 1 / count else [])
precondition("a share of {share:Share}", [])

@then("I read a table without a colon")
def read(context): ...

@then("my rows are:", table=Table(required=("name",), optional=("when",)))
def rows(context): ...

@behave.then("my text is:")
def text(context): ...

@behave.then('I see "{word}"')
def see(context, word): ...
"""
MISTAKES = {
    "no table": (RULE, "3: the step needs a table: a rule object says:"),
    "no table, and no needs": (HEAD + "    Then the node has gained exactly:\n", "3: the step needs a table"),
    "text for a table": (RULE + '      """\n      a=b\n      """\n', "3: the step needs a table"),
    "a table without its heading": (RULE + "      | a=b |\n", "3: the step's table has nothing under its heading"),
    "a blank table": (RULE + "      | label |\n      | |\n", "3: the step's table has nothing under its heading"),
    "an ignored table": (HEAD + GIVEN + TABLE, "3: the step takes no table: the static memory manager"),
    "ignored text": (HEAD + GIVEN + '      """\n      a\n      """\n', "3: the step takes no text"),
    "own step without text": (HEAD + "    Then my text is:\n", "3: the step needs a table or text"),
    "a misspelt column": (
        HEAD + "    Then my rows are:\n | name | wen |\n | a | b |\n",
        "3: the step has no column 'wen'; did you mean when?",
    ),
    "a missing column": (HEAD + "    Then my rows are:\n | when |\n | b |\n", "3: the step needs the column 'name'"),
    "a repeated column": (RULE + " | label | label |\n | a=b | c=d |\n", "3: the column 'label' is given twice"),
    "a repeated column of examples": (OUTLINE + " Examples:\n | a | a |\n", "5: the column 'a' is given twice"),
    "an open row": (RULE + " | label |\n | a=12\n", "5: a row of a table must end with |"),
    "open text": (HEAD + '    Then my text is:\n  """\n' + GOOD, '4: the text that starts here has no closing """'),
    "needs that raise": (HEAD + "    Given a need of 0\n", "3: cannot tell what the step needs (ZeroDivisionError"),
    "an argument that raises": (HEAD + "    Given a share of 0\n", "3: cannot read the step's arguments"),
    "no steps": (HEAD + GOOD, "2: the scenario has no steps"),
    "only a background": ("Feature: F\n  Background:\n" + GIVEN + "  Scenario: S\n", "4: the scenario has no steps"),
    "bullets": (HEAD + "\n    - Then all is well\n", "4: this line would be ignored"),
    "a bullet with a control character": (HEAD + "    - Then all is \x1b[0m well\n", "3: this line would be ignored"),
    "the same in a background": ("Feature: F\n  Background:\n  - Given a \x1b[0m\n" + GOOD, "3: this line would be"),
    "a bullet before a step": (HEAD + "    1. Given a thing\n" + GIVEN, "3: this line would be ignored"),
    "a misspelt keyword": (HEAD + "    Gvien the static memory manager\n" + GIVEN, "3: this line would be ignored"),
    "two slips": (HEAD + "    Gven the static memroy manager\n" + GIVEN, "3: this line would be ignored"),
    "no keyword": (HEAD + "    the static memory manager\n" + GIVEN, "3: this line would be ignored"),
    "a colon": (HEAD + "    Given: a thing\n" + GIVEN, "3: this line would be ignored"),
    "a bullet in a background": ("Feature: F\n  Background:\n  - Given a thing\n" + GOOD, "3: this line would be"),
    "a misspelt heading": ("Feature: F\n  Scenaro: S\n    Given a thing\n" + GOOD, "2: this line would be ignored"),
    "no heading": ("Feature: F\n  Rule: R\n" + GIVEN + GOOD, "3: this line would be ignored"),
    "a bullet after a step": (HEAD + GIVEN + "    - Then more\n", "4: not valid Gherkin"),
    "no examples": (OUTLINE + GOOD, "2: the outline has no Examples"),
    "examples without a table": (OUTLINE + "    Examples:\n" + GOOD, "4: the Examples have no rows"),
    "examples without rows": (OUTLINE + "    Examples:\n      | a |\n" + GOOD, "4: the Examples have no rows"),
    "a misspelt placeholder": (
        OUTLINE + '    Then I see "<wrod>"\n    Examples:\n | word |\n | a |\n',
        "4: the Examples have no column 'wrod'; did you mean word?",
    ),
    "an unknown language": ("# language: xx\n" + HEAD + GIVEN, "1: Gherkin has no language 'xx'"),
    "Windows-1252": ((HEAD + "    # Café\n" + GIVEN).encode("cp1252"), "3: not text in UTF-8"),
    "UTF-16": ((HEAD + GIVEN).encode("utf-16"), "1: not text in UTF-8"),
    "a no-break space": (HEAD + GIVEN.replace("c m", "c\u00a0m"), "3: no such step"),
}


@pytest.fixture
def feature(team):
    (team / "steps/own.py").write_text(STEPS)
    return lambda text: (team / "own.feature").write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_refused_before_the_run_with_file_and_line(nodespec, feature, mistake):
    text, message = MISTAKES[mistake]
    feature(text)
    done = nodespec("run", "mine")
    assert done.stderr.startswith(f"nodespec: mine/own.feature:{message}")
    assert (done.returncode, done.stderr.count("\n"), done.stdout) == (2, 1, "")


@pytest.mark.parametrize("mistake", ["no table", "bullets", "no examples", "UTF-16"])
def test_behave_refuses_the_same(behave, feature, mistake):
    text, message = MISTAKES[mistake]
    feature(text)
    done = behave("mine")
    assert done.stderr.startswith(f"nodespec: mine/own.feature:{message}")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_prose_and_a_teams_own_tables_are_no_mistakes(nodespec, feature):
    feature(
        "Feature: F\n  When a node is busy, pods suffer.\n  Then they\n  - and we - complain.\n  Scenarios follow.\n"
        "  Scenario: S\n    The kubelet decides.\n    They agree.\n    - see the ticket\n"
        f'{GIVEN}    Then I read a table without a colon\n{TABLE}    And my text is:\n    """\n    a\n    """\n'
        "    And my rows are:\n      | name |\n      | a |\n"
        '  Scenario Outline: O\n    Then I see "<none> <word>"\n    Examples:\n | word |\n | a |\n'
    )
    assert nodespec("run", "--dry-run", "mine").stdout.endswith("2 scenarios selected, and none run\n")


@pytest.mark.parametrize("selection", [["mine", "--tags=not @todo"], ["mine/own.feature:2"], ["mine", "--name=good"]])
def test_a_draft_that_is_not_selected_is_no_mistake(nodespec, feature, selection):
    feature(f"Feature: F\n{GOOD}  @todo\n  Scenario: later\n  @todo\n  Scenario Outline: much later\n{GIVEN}")
    assert nodespec("run", "--dry-run", *selection).stdout.endswith("1 scenario selected, and none run\n")


def test_a_bom_and_crlf_change_nothing(nodespec, behave, feature):
    def listings():
        runs = nodespec("run", "--dry-run", "mine"), behave("--dry-run", "--no-summary", "mine")
        return [(done.returncode, done.stdout) for done in runs]

    feature(HEAD + GIVEN)
    clean = listings()
    feature("\ufeff" + (HEAD + GIVEN).replace("\n", "\r\n"))
    assert listings() == clean
    assert all(code == 0 and GIVEN.strip() in text for code, text in clean)


def test_every_undefined_step_is_named_once_with_the_nearest_phrase(nodespec, feature):
    feature(
        "Feature: F\n  Background:\n    Given the static memory manger\n  Scenario: S\n    Given two nods\n"
        "  Scenario Outline: O\n    Given xyzzy <n>\n    Examples:\n | n |\n | 1 |\n | 2 |\n"
    )
    assert nodespec("run", "mine").stderr.splitlines() == [
        "nodespec: 3 mistakes in the features:",
        "  mine/own.feature:3: no such step: the static memory manger; did you mean the static memory manager?",
        "  mine/own.feature:5: no such step: two nods; did you mean two nodes?",
        "  mine/own.feature:7: no such step: xyzzy 1",
    ]


@pytest.mark.parametrize(
    ("names", "selected"),
    [
        (["CPU-03 [2]"], ["A container of 2 CPUs"]),
        (["CPU-03/3", "CPU-05"], ["A container of 3 CPUs", "Two pods get different CPUs"]),
        (
            ["CPU-03 [1] A container of 1 CPU", "Two pods get diff"],
            ["A container of 1 CPU", "Two pods get different CPUs"],
        ),
    ],
)
def test_a_row_is_selected_by_id_and_case(nodespec, names, selected):
    done = nodespec("run", "--dry-run", "-f", "json", "--no-summary", *(f"--name={name}" for name in names))
    listed = [each for feature in json.loads(done.stdout) for each in feature.get("elements", [])]
    ran = [each for each in listed if each["type"] == "scenario"]
    assert [each["name"].partition(" -- ")[0] for each in ran] == selected
