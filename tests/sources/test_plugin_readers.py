"""What another package's reader yields passes the checks that our own records do."""

import json

import pytest

from motionatlas_dagster.sources.formats import FORMATS
from motionatlas_dagster.sources.plugin_readers import reader
from tests.sources.fixtures import record, save, video


@pytest.fixture
def source(tmp_path):
    """Writes a file of records for each video, in a layout that is registered for this test alone."""
    reader("mine", ".mine")(lambda file: json.loads(file.read_text()))

    def write(**records):
        for name, own in records.items():
            video(tmp_path / f"{name}.mp4", 3)
            save(tmp_path / f"{name}.mine", [record(f"{name}.mp4", **fields) for fields in own])
        return tmp_path

    yield write
    del FORMATS["mine"]


def test_an_id_that_is_used_twice_costs_only_the_later_record(source, read):
    found = read(source(a=[{"id": "x"}, {"id": "x", "row": 1}], b=[{"id": "x"}, {"id": "y"}]))
    assert list(found.entities) == ["x", "y"]
    assert list(found.problems) == ["a.mine, record 2", "b.mine, record 1"]
    assert all("duplicate id 'x', first used in a.mine, record 1" in reason for reason in found.problems.values())


def test_a_rate_below_zero_is_refused(source, read):
    found = read(source(a=[{"id": "x", "fps": -8}], b=[{"id": "y", "fps": 8}]))
    assert list(found.entities) == ["y"] and "`fps` is -8" in found.problems["a.mine"]


def test_a_label_is_one_line_and_no_class_number(source, read):
    found = read(source(a=[{"id": "x", "label": "toy\n\x00car"}, {"id": "y", "label": 3}]))
    assert [entity.label for entity in found.entities.values()] == ["toy car", ""]
