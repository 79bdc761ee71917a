"""The ways to write yes and no."""

_YES = ("1", "1.0", "true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "是")
_NO = ("0", "0.0", "false", "f", "no", "n", "falsch", "nein", "faux", "non", "否")
_TRUTHS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


def truth_of(text: str) -> float | None:
    """1 for a yes, 0 for a no, and None for anything else."""
    return _TRUTHS.get(text.casefold())
