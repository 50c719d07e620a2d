"""The server's peak memory, and how time and memory grow with the rows."""

from .data import encode, generate
from .report import number, ratio, row, table
from .server import Post
from .settings import Settings
from .timing import race

SHAPES = "10000x50 100000x50 250000x50 500000x50 1000000x50"

METHOD = """A fresh server for each size, on Gaussian columns at 6 decimals. Peak resident memory is read after one request, and
again after the timed repeats. Target: both within twice the float64 matrix plus 50 MB. Bytes per row leave out the idle
server. Growth is the time per row over that of the size before; up to 1.5x counts as linear."""


def run(settings: Settings) -> None:
    columns = ("limit, MB", "one request, MB", "of limit", "repeated, MB", "of limit", "bytes per row")
    table("Memory and growth", METHOD, "n x d", *columns, "engine, ns per row", "request, ns per row", "growth")
    before = None
    for shape in settings.shapes(SHAPES):
        post = Post(encode(generate(shape, rounded=True).request()))
        with settings.binary.start() as server:
            idle = server.peak_bytes()
            server.send(post)
            once = server.peak_bytes()
            times = race({"server": server.trial(post)}, settings.rounds)["server"]
            repeated = server.peak_bytes()
        limit = 2 * 8 * shape.n * shape.d + 50e6
        per_row = 1e6 * times["total"] / shape.n
        row(
            shape,
            number(limit / 1e6),
            number(once / 1e6),
            ratio(once / limit, most=1),
            number(repeated / 1e6),
            ratio(repeated / limit, most=1),
            number((once - idle) / shape.n),
            number(1e6 * times["engine"] / shape.n),
            number(per_row),
            ratio(per_row / before, most=1.5) if before else "",
        )
        before = per_row
