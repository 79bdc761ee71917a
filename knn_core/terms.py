"""Words that programs see in English, such as roles and column names, for showing to people."""

from knn_core.messages import Message

_TERMS = {
    str(word): word
    for word in (
        # Roles and types
        Message("feature"),
        Message("label"),
        Message("id"),
        Message("group"),
        Message("ignored"),
        Message("number"),
        Message("category"),
        Message("ordered"),
        Message("text"),
        Message("date"),
        Message("vector"),
        # Headings
        Message("name"),
        Message("type"),
        Message("role"),
        Message("blanks"),
        Message("reason"),
        Message("class"),
        Message("rows"),
        Message("precision"),
        Message("recall"),
        Message("f1"),
        Message("query"),
        Message("prediction"),
        Message("actual"),
        Message("low"),
        Message("high"),
        Message("verdict"),
        Message("row"),
        Message("rank"),
        Message("distance"),
        Message("seat"),
        Message("vote"),
        Message("vote_share"),
        Message("unanswered"),
        Message("unfamiliar"),
        Message("tied"),
        Message("contested"),
        Message("clear"),
    )
}


def term(word: str) -> Message:
    """The word as a message, which can be drawn in any language. Never pass a user's own text."""
    return _TERMS.get(word) or Message(word)
