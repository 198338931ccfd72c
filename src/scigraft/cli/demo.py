from pathlib import Path

import typer

from scigraft.cli import options
from scigraft.cli.app import app

SHOWN_AT_EACH_END = 3


@app.command()
def demo(
    out: options.OutFolder = Path("scigraft-demo"),
    encoder: options.Encoder = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Build a graph, train, score and write a review page, on a small bundled example."""
    from scigraft.progress import log
    from scigraft.workflows.demo import demo

    ranked = demo(out, encoder=encoder, overwrite=overwrite).sort("p_correct")
    ends = {"wrong": ranked, "right": ranked.reverse()}
    for verdict, claims in ends.items():
        typer.echo(f"\nMost likely {verdict}, with the chance of being correct:")
        for row in claims.head(SHOWN_AT_EACH_END).iter_rows(named=True):
            claim = "  {p_correct:.3f}  {source} {relation} {target}\n         {evidence}"
            typer.echo(claim.format_map(row))
    log.info("\nWrote %s. Open %s in a browser to review the claims.", out, out / "review.html")
