import base64
import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from knn_core.messages import Message, quoted
from knn_core.samples import SAMPLES
from knn_dashboard.state import actions, editing, packing, sources
from knn_dashboard.state.analysis import Analysis
from knn_dashboard.state.packing import Packer
from knn_dashboard.state.snapshot import Upload
from knn_dashboard.state.tab_copy import Loss, Offer, TabCopy
from knn_dashboard.state.work import Work
from tests.tables import clusters, mixed

KEY = bytes(32)


def offer_of(copy):
    parcel = copy.parcel()
    parts = [base64.b64encode(parcel.new_parts[name]).decode() for name in parcel.names]
    return Offer(copy.owner, copy.key, len(parts), 0, parts)


def uploaded(frame):
    work = Work()
    copy = TabCopy(work)
    sources.take_upload(work, "training", Upload("t.csv", frame.to_csv(index=False).encode()))
    return work, copy


def round_trip(records):
    parcel = Packer(KEY).pack(records)
    return Packer(KEY).unpack([parcel.new_parts[name] for name in parcel.names])


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_comes_back_with_the_same_answers(name):
    work, other = Work(), Work()
    copy = TabCopy(work)
    sources.choose_sample(work, name)
    TabCopy(other).take(offer_of(copy))
    assert Analysis(other).predictions().equals(Analysis(work).predictions())
    assert not other.is_unsaved


def test_a_copy_arrives_in_any_number_of_offers_and_ignores_repeats():
    (work, copy), other = uploaded(mixed()), Work()
    whole, taker = offer_of(copy), TabCopy(other)
    for start, part in enumerate(whole.parts):
        assert other.workspace.sample == "ten_wines"
        for _ in range(2):
            taker.take(dataclasses.replace(whole, start=start, parts=[part]))
    assert other.workspace.training.equals(work.workspace.training)
    assert other.workspace.training is other.now.training_origin.frame
    assert other.now.training_origin.upload.data == work.now.training_origin.upload.data
    assert (other.settings, other.is_unsaved, taker.loss) == (work.settings, True, None)
    assert taker.parcel().new_parts == {}


def test_tables_and_messages_come_back_exactly():
    frame = pd.DataFrame(
        {
            "whole": [1, 2**62],
            "optional": pd.array([1, None], "Int64"),
            "number": [np.inf, np.nan],
            "text": ["猫", None],
            "category": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "date": pd.to_datetime(["2020-01-31", None]),
            "flag": [True, False],
        }
    )
    frame.attrs["roles"] = {"whole": "id"}
    message = Message("No {name}.", name=quoted("{x}"))
    found, empty, said, power = round_trip((frame, frame.iloc[:0], message, np.inf))
    pd.testing.assert_frame_equal(found, frame)
    assert (found.attrs, list(empty), power) == (frame.attrs, list(frame), np.inf)
    assert said.render(value="<{}>".format) == "No <{x}>."


def test_an_edit_sends_little_and_nothing_is_readable():
    frame, packer = clusters(200_000).assign(note="confidential"), Packer(KEY)
    first = packer.pack(frame)
    edited = frame.copy()
    edited.loc[7, "note"] = "somewhat more confidential"
    assert len(packer.pack(edited).new_parts) <= 3 < len(first.new_parts) / 3
    with pytest.raises(ValueError, match="MAC"):
        Packer(b"1" * 32).unpack(list(first.new_parts.values()))


def test_a_damaged_copy_is_told_and_changes_nothing():
    offer, other = offer_of(uploaded(mixed())[1]), Work()
    taker = TabCopy(other)
    taker.take(dataclasses.replace(offer, parts=[offer.parts[0]] * offer.count))
    assert (taker.loss, other.workspace.sample) == (Loss.MISSING, "ten_wines")


def test_a_copy_can_hold_only_our_own_records():
    records = {"fractions.Fraction": {"dict": [["numerator", 1]]}}
    description = json.dumps({"records": records, "contents": []}).encode()
    with pytest.raises(ValueError, match="not a record"):
        Packer(KEY).unpack([packing._sealed(KEY, description)])


def test_a_copy_that_the_server_has_no_room_for_is_kept_for_later(monkeypatch):
    offer, other = offer_of(uploaded(clusters(400_000))[1]), Work()
    taker = TabCopy(other)
    monkeypatch.setenv("KNN_MEMORY_MB", "512")
    taker.take(offer)
    assert taker.refusal
    assert taker.replaces is None
    monkeypatch.delenv("KNN_MEMORY_MB")
    taker.try_again()
    taker.take(offer)
    assert len(other.workspace.training) == 400_000


def test_a_learnt_distance_comes_back_as_it_was_before_an_edit():
    (work, copy), other = uploaded(clusters(gap=1)), Work()
    work.turn(metric="learned", weights="distance")
    analysis = Analysis(work)
    analysis.predictions()
    actions.edit_training(work, editing.with_cells(work.workspace.training, {0: {"m0": "2.5"}}))
    before = analysis.predictions()
    TabCopy(other).take(offer_of(copy))
    pd.testing.assert_frame_equal(Analysis(other).predictions(), before)


def test_a_long_description_comes_back_or_is_refused_beforehand(monkeypatch):
    names = [f"gene {n:0200}" for n in range(25_000)]
    assert round_trip(names) == names
    monkeypatch.setattr(packing, "LONGEST_DESCRIPTION", 1_000_000)
    with pytest.raises(packing.TooLargeError):
        Packer(KEY).pack(names)
