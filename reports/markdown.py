"""report.md."""

from textwrap import indent

from reports import escaping, sentences, tables
from reports.layout import bullets, paragraphs
from reports.robustness import robustness_table
from reports.scoring import ScoredRun


def markdown_report(scored: ScoredRun) -> str:
    blocks = [
        f"# Results: {escaping.markdown(sentences.title(scored))}",
        bullets(sentences.notes(scored)),
        tables.leaderboard(scored).markdown(),
    ]
    details = [tables.published_results(scored), tables.per_class(scored), tables.costs(scored)]
    details.append(robustness_table(scored))
    blocks += [table.markdown() for table in details if table.rows]
    if findings := sentences.findings(scored):
        blocks += ["## Which differences are significant", sentences.METHOD, bullets(findings)]
    if scored.ranked:
        blocks += ["## Confusion matrices", "Pairs, as a mean over seeds."]
        blocks += [tables.confusion(scored, entry).markdown("###") for entry in scored.ranked]
    blocks.append(commands_section(scored.run.commands))
    return paragraphs(*blocks)


def commands_section(commands: list[str]) -> str:
    # Indented, not fenced: no text inside can close an indented block.
    listing = indent("\n".join(commands), "    ")
    return paragraphs("## Repeat this run", listing) if commands else ""
