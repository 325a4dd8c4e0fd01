"""What the subjects declare, and what is generated from it."""

from nodespec import ROOT
from support import catalog
from support.cluster.permissions import MANIFEST
from support.kube import kinds
from support.run import role, sweep


def test_every_folder_of_a_subject_is_in_the_catalog():
    assert {path.parent.name for path in ROOT.glob("support/subjects/*/__init__.py")} == set(catalog.NAMES)


def test_the_role_is_current():
    assert MANIFEST.read_text() == role.render(), "run `make docs`"


def test_the_sweep_deletes_every_kind_that_is_declared_as_swept():
    listed = {*sweep.DELETE_BEFORE_RESTORE, *sweep.DELETE_AFTER_RESTORE, *sweep.REMOVE_LAST}
    assert kinds.SWEPT - listed == {kinds.PRIORITY_CLASS, kinds.CRD}  # These two go last, by rules of their own.


def test_no_two_subjects_have_one_setting():
    names = [name for subject in catalog.SUBJECTS if subject.settings for name in subject.settings.model_fields]
    names += catalog.CoreSettings.model_fields
    assert sorted(names) == sorted(catalog.Settings.model_fields)
