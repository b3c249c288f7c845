#!/usr/bin/env python3
"""Prints the results of `vulcl-bench --json` as a Markdown table, and draws them as an SVG chart."""

import argparse
import json
import math
from html import escape
from pathlib import Path
from typing import Any

Json = dict[str, Any]

LABEL_WIDTH, PLOT_WIDTH, ROW_HEIGHT, TOP = 290, 480, 22, 70
DOUBLINGS = 3  # The axis runs from 1/8 to 8.


def verdict_for(row: Json, peer: str) -> Json | None:
    return next((verdict for verdict in row["verdicts"] if verdict["peer"] in (peer, None)), None)


def cell(result: Json | None, unit: str) -> str:
    if result is None or "measured" not in result:
        return next(iter(result or [""]))
    value = result["measured"]
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(report: Json, peer: str) -> str:
    names = [driver["name"] for driver in report["drivers"]]
    lines = [
        ["workload", *names, f"vulcl ÷ {peer}", "target"],
        ["---"] + ["--:"] * (len(names) + 1) + ["---"],
    ]
    for row in report["rows"]:
        judged = ["", ""]
        if verdict := verdict_for(row, peer):
            ratio = f"{verdict['figure']:.2f}" if verdict["peer"] else ""
            judged = [ratio, f"{verdict['target']}, {'met' if verdict['met'] else '**short**'}"]
        lines.append([row["title"], *(cell(result, row["unit"]) for result in row["results"]), *judged])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def position(speed: float) -> float:
    doublings = max(-DOUBLINGS, min(DOUBLINGS, math.log2(speed)))
    return round(LABEL_WIDTH + PLOT_WIDTH * (1 + doublings / DOUBLINGS) / 2, 1)


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(row: Json, verdict: Json, y: int) -> str:
    """Times are inverted, so that every bar points right where vulcl is faster."""
    power = -1 if "time_at_most" in row["target"] else 1
    speed, wanted = verdict["figure"] ** power, float(verdict["target"].split()[1]) ** power
    left, right = sorted([position(1), position(speed)])
    colour = "#2166ac" if verdict["met"] else "#e08214"
    return (
        text(LABEL_WIDTH - 10, y + 12, "end", row["title"])
        + f'<rect x="{left}" y="{y}" width="{max(right - left, 1):.1f}" height="15" fill="{colour}"/>'
        + f'<path d="M{position(wanted)} {y - 2}v19" stroke="black" stroke-width="2"/>'
        + text(LABEL_WIDTH + PLOT_WIDTH + 55, y + 12, "end", f"{speed:.2f}×")
    )


def chart(report: Json, peer: str) -> str:
    compared = [(row, v) for row in report["rows"] if (v := verdict_for(row, peer)) and v["peer"]]
    width, height = LABEL_WIDTH + PLOT_WIDTH + 70, TOP + ROW_HEIGHT * len(compared) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"',
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width / 2, 18, "middle", f"vulcl's speed over {peer}'s on {report['drivers'][0]['device']}"),
        text(
            width / 2,
            36,
            "middle",
            "Right is faster. The black mark is the target; orange falls short of it.",
        ),
    ]
    for doubling in range(-DOUBLINGS, DOUBLINGS + 1):
        x = position(2.0**doubling)
        parts.append(f'<path d="M{x} {TOP - 6}V{height - 8}" stroke="#ccc"/>')
        parts.append(text(x, TOP - 10, "middle", f"{2.0**doubling:g}×"))
    parts += [bar(row, verdict, TOP + ROW_HEIGHT * index) for index, (row, verdict) in enumerate(compared)]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that vulcl-bench --json wrote")
    parser.add_argument("--svg", type=Path, help="where to write the chart")
    parser.add_argument(
        "--peer", default="", help="part of the name of the driver to compare with (default: the first)"
    )
    options = parser.parse_args()
    try:
        report = json.loads(options.results.read_bytes())
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.results}: {error}")
    peers = [
        driver["name"] for driver in report["drivers"][1:] if options.peer.lower() in driver["name"].lower()
    ]
    if not peers:
        parser.error("the results hold no such driver to compare with")
    print(table(report, peers[0]))
    if options.svg:
        options.svg.write_text(chart(report, peers[0]), encoding="utf-8")


if __name__ == "__main__":
    main()
