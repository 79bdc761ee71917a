"""Carries the copy of the work to and from tab_copy.js."""

from typing import Any

from knn_core.messages import tr
from knn_dashboard.state.packing import Parcel
from knn_dashboard.state.tab_copy import Loss, Offer, TabCopy
from knn_dashboard.views.internals.departures import close_early
from knn_dashboard.views.internals.server import serve
from knn_dashboard.views.internals.shell import component


def receive(copy: TabCopy) -> None:
    """Call this first. A new session has no callbacks yet, so the events are read as results."""
    events = component("tab_copy")(
        key="tab_copy_in",
        data={"listens": True, "label": tr("Bringing back your work…")},
        on_offer_change=lambda: None,
        on_lacks_change=lambda: None,
    )
    if events.get("offer"):
        offer = Offer(**events["offer"])
        close_early(offer.owner)
        copy.take(offer)
    if events.get("lacks"):
        copy.send_all_again()


def send(copy: TabCopy) -> None:
    """Call this once the run has changed the work, and before anything slow is computed."""
    parcel = Parcel([], {}) if copy.is_arriving else copy.parcel()
    data: dict[str, Any] = {
        "owner": copy.owner,
        "replaces": copy.replaces,
        "received": copy.received,
        "isRefused": copy.refusal is not None,
        "key": copy.key,
        "names": parcel.names,
        "loss": Loss.TOO_LARGE if copy.is_too_large else None,
    }
    if parcel.new_parts:
        # Fetched apart from the page's own connection, so that the page does not wait for it.
        data["address"] = serve(b"".join(parcel.new_parts.values()))
        data["sizes"] = [[name, len(part)] for name, part in parcel.new_parts.items()]
    component("tab_copy")(key="tab_copy_out", data=data)
