"""Small charts as text and SVG, for the terminal, the report and the Prefect UI."""

from collections.abc import Sequence

_BARS = "▁▂▃▄▅▆▇█"
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 250, 44, 16, 30, 44
_POINTS = 300
_COLOURS = ("#2f8f5b", "#c9822b")


def sparkline(values: Sequence[float]) -> str:
    """One bar for each value, scaled to the largest."""
    top = max(values, default=0) or 1
    return "".join(_BARS[round(value / top * (len(_BARS) - 1))] for value in values)


def harvest_chart(points: Sequence[tuple[int, int, int, float]]) -> str:
    """Harvest and average of information against requests, from each round's running totals."""
    points = [*points[:: max(1, len(points) // _POINTS)], *points[-1:]]
    most = max((requests for _, requests, _, _ in points), default=1)
    width, height = _WIDTH - _LEFT - _RIGHT, _HEIGHT - _TOP - _BOTTOM
    lines = {
        "Harvest": [(requests, relevant / requests) for _, requests, relevant, _ in points],
        "Average of information": [
            (requests, information) for _, requests, relevant, information in points if relevant
        ],
    }
    parts = []
    for share in 0, 0.25, 0.5, 0.75, 1:
        x, y = _LEFT + share * width, _TOP + (1 - share) * height
        parts.append(f'<path d="M{_LEFT} {y}h{width}" stroke="#888" stroke-opacity=".25"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{share:g}</text>')
        parts.append(
            f'<text x="{x}" y="{_TOP + height + 18}" text-anchor="{"end" if share == 1 else "middle"}">'
            f"{share * most:,.0f}</text>"
        )
    for place, (colour, (name, line)) in enumerate(zip(_COLOURS, lines.items(), strict=True)):
        path = " ".join(f"{_LEFT + x / most * width:.1f},{_TOP + (1 - y) * height:.1f}" for x, y in line)
        parts.append(
            f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2.5" '
            'stroke-linejoin="round" stroke-linecap="round"/>'
        )
        parts.append(f'<text x="{_LEFT + 90 * place}" y="16" fill="{colour}" font-weight="600">{name}</text>')
    parts.append(f'<text x="{_LEFT + width / 2}" y="{_HEIGHT - 6}" text-anchor="middle">requests</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" role="img" '
        'aria-label="Harvest over time" font-family="system-ui, '
        f'sans-serif" font-size="14" fill="#888">{"".join(parts)}</svg>'
    )
