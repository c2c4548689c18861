"""The figures that are stored with a row."""

from smoothbench.report.rows import Row


def row_figures(row: Row) -> dict[str, bytes]:
    """SVG files by name: the row's probes and reports by layer, and its study's history and importance."""
    if not row["study"] and not any(fit["probes"] or fit["reports"] for fit in row["fits"]):
        return {}
    from smoothbench.report.figures import row_drawings

    return {f"{drawing.name}.svg": drawing.files("svg")["svg"] for drawing in row_drawings(row)}
