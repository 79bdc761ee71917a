"""The copy of a visitor's work that their browser tab keeps, to outlive the server's session."""

import base64
import logging
import secrets
from dataclasses import dataclass, replace
from enum import StrEnum

from knn_core import KNNError, Workspace
from knn_dashboard.state.budget import budget
from knn_dashboard.state.footprint import need_to_work
from knn_dashboard.state.packing import MOST_SEALED_BYTES, Packer, Parcel, TooLargeError
from knn_dashboard.state.snapshot import Snapshot
from knn_dashboard.state.work import Work

KEY_BYTES = 32
PER_SEALED_BYTE = 10  # memory, to unpack whole numbers, which compress the most


class Loss(StrEnum):
    """Why work did not come back whole. tab_copy.js uses the same words."""

    TOO_LARGE = "too large"
    MISSING = "missing"
    LAST_CHANGE = "last change"


@dataclass(frozen=True)
class Kept:
    now: Snapshot
    chosen_query: int
    chosen_row: int | None
    is_unsaved: bool
    followed_link: str | None
    learnt_from: Workspace | None


@dataclass(frozen=True)
class Offer:
    """Some parts of the copy that a tab holds. The key and the parts are in base64."""

    owner: str  # of the session that made the copy
    key: str
    count: int  # of all its parts
    start: int
    parts: list[str]
    loss: str | None = None


class TabCopy:
    def __init__(self, work: Work) -> None:
        self.owner = secrets.token_hex(8)
        self.replaces: str | None = None  # the earlier owner, once its copy has been dealt with
        self.followed_link: str | None = None
        self.is_too_large = False
        self.loss: Loss | None = None
        self.refusal: str | None = None  # why the server cannot take the copy back just now
        self._work, self._untouched = work, work.now
        self._packer = Packer(secrets.token_bytes(KEY_BYTES))
        self._arriving: Offer | None = None
        self._parts: list[bytes] = []
        self._oversized: Snapshot | None = None

    @property
    def key(self) -> str:
        return base64.b64encode(self._packer.key).decode()

    @property
    def is_arriving(self) -> bool:
        return self._arriving is not None

    @property
    def received(self) -> int:
        return len(self._parts)

    def parcel(self) -> Parcel:
        """The work as it is now. It has no parts if there is nothing to keep, or too much."""
        work = self._work
        if self._oversized is None or not _same_tables(self._oversized, work.now):
            self._oversized = None
        if work.now is not self._untouched and self._oversized is None:
            try:
                self.is_too_large = False
                return self._packer.pack(
                    Kept(
                        work.now,
                        work.chosen_query,
                        work.chosen_row,
                        work.is_unsaved,
                        self.followed_link,
                        work.learnt_from,
                    )
                )
            except TooLargeError:
                self._oversized = work.now
        self.is_too_large = self._oversized is not None
        self.send_all_again()
        return Parcel([], {})

    def send_all_again(self) -> None:
        self._packer = Packer(self._packer.key)

    def take(self, offer: Offer) -> None:
        """Gather an earlier session's copy, and restore it once it is whole."""
        is_news = offer.owner not in (self.owner, self.replaces) and offer.start == self.received
        if not is_news or self.refusal:
            return
        self._arriving = replace(offer, parts=[])
        self._parts += map(base64.b64decode, offer.parts)
        if self.received < offer.count and sum(map(len, self._parts)) <= MOST_SEALED_BYTES:
            return
        parts, self._parts = self._parts, []
        try:
            self.loss = Loss(offer.loss) if offer.loss else None
            if parts:
                self._restore(Packer(base64.b64decode(offer.key)), parts)
        except KNNError as error:
            self.refusal = error.message
            return
        except Exception as error:  # a damaged copy, or one from another release, can fail anyhow
            logging.getLogger(__name__).warning("A tab's copy was unusable: %s", type(error))
            self.loss = Loss.MISSING
        self.move_on()

    def try_again(self) -> None:
        self.refusal = None

    def move_on(self) -> None:
        """From now on the tab keeps this session's work in place of the earlier one's."""
        if self._arriving:
            self.replaces = self._arriving.owner
        self._arriving = self.refusal = None

    def dismiss_loss(self) -> None:
        self.loss = None

    def _restore(self, packer: Packer, parts: list[bytes]) -> None:
        work = self._work
        with budget.taking_in(work.account, PER_SEALED_BYTE * sum(map(len, parts))):
            kept: Kept = packer.unpack(parts)
            kept.now.workspace.settings.check()
            budget.admit(work.account, need_to_work(kept.now))
        work.clear()
        work.now, work.chosen_query = kept.now, kept.chosen_query
        work.choose_row(kept.chosen_row)
        work.learnt_from = kept.learnt_from
        work.account.need = need_to_work(work.now)
        if not kept.is_unsaved:
            work.saved = work.workspace
        self._packer, self.followed_link = packer, kept.followed_link


def _same_tables(a: Snapshot, b: Snapshot) -> bool:
    return all(getattr(a.workspace, n) is getattr(b.workspace, n) for n in ("training", "queries"))
