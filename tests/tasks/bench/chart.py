"""The comparison as bars, with a scale for each command."""

from tasks.bench.measure import Figures

COLOURS = {"hashicorp/aws": "#b0b7c0", "hashicorp/null": "#6e7781", "tfwasm": "#654ff0"}
LEFT, LONGEST, LINE = 120, 440, 20


def chart(rows: dict[str, dict[str, Figures]]) -> str:
    parts, y = [], 0
    for title, contenders in rows.items():
        y += LINE + 6
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{title}</text>')
        slowest = max(figures.seconds for figures in contenders.values())
        for name, figures in contenders.items():
            y += LINE
            width = round(LONGEST * figures.seconds / slowest)
            label = f"{figures.seconds:.2f} s, {figures.mebibytes:.0f} MiB"
            parts.append(f'<text x="10" y="{y}">{name}</text>')
            parts.append(f'<rect x="{LEFT}" y="{y - 12}" width="{width}" height="15" fill="{COLOURS[name]}"/>')
            parts.append(f'<text x="{LEFT + width + 6}" y="{y}">{label}</text>')
    size = f'width="700" height="{y + LINE}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
