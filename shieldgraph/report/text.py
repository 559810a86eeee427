"""Figures and names as a page shows them."""


def percent(share: float) -> str:
    """Rounding never turns some into none, or most into all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def legible(text: str, most: int = 60) -> str:
    """Without characters that could reverse a line. A long text keeps both ends, where names tend to differ."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
