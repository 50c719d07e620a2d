"""Markdown tables, printed a row at a time."""


def table(title: str, method: str, *columns: str) -> None:
    print(f"\n## {title}\n\n{method}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio(value: float, *, least: float | None = None, most: float | None = None) -> str:
    """A ratio, with its verdict if it has a target."""
    text = f"{value:.2f}x"
    if least is None and most is None:
        return text
    held = (least is None or value >= least) and (most is None or value <= most)
    return f"{text} held" if held else f"**{text} missed**"
