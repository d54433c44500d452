"""A run's reliability plot. It is a template because every run has one, and Matplotlib takes longer than a run."""

_SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="370" height="365" viewBox="-50 -20 370 365"
font-family="sans-serif" font-size="12">
<rect x="-50" y="-20" width="370" height="365" fill="white"/>
<path d="M0 0V300H300" fill="none" stroke="black"/><path d="M0 300L300 0" stroke="grey" stroke-dasharray="4"/>
<polyline points="{points}" fill="none" stroke="#0072b2" stroke-width="2"/>{marks}
<g text-anchor="middle"><text x="0" y="316">0</text><text x="150" y="316">0.5</text><text x="300" y="316">1</text>
<text x="-14" y="154">0.5</text><text x="-14" y="4">1</text><text x="150" y="336">Mean score</text>
<text transform="translate(-34 150) rotate(-90)">Share that was positive</text></g></svg>
"""
_SIDE = 300  # of the plot in the template, whose y axis runs downwards


def reliability_svg(bands: dict[str, list[float]]) -> str:
    """`bands` has each band's mean `score`, and the share of its rows that were `observed` to be positive."""
    xs = [round(_SIDE * score, 1) for score in bands["score"]]
    ys = [round(_SIDE * (1 - share), 1) for share in bands["observed"]]
    points = list(zip(xs, ys))
    marks = "".join(f'<circle cx="{x}" cy="{y}" r="4" fill="#0072b2"/>' for x, y in points)
    return _SVG.format(points=" ".join(f"{x},{y}" for x, y in points), marks=marks)
