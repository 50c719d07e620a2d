"""What the command line asks of every section."""

from dataclasses import dataclass

from .data import Shape
from .server import Binary


@dataclass(frozen=True)
class Settings:
    binary: Binary
    chosen_shapes: list[Shape]
    columns: list[str]
    features: list[str]
    rounds: int
    seconds: int

    def shapes(self, default: str) -> list[Shape]:
        return self.chosen_shapes or [Shape.parse(text) for text in default.split()]
