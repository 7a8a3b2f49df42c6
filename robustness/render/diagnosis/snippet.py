"""The code that trains the chosen recipe on what the diagnosis has read."""

from pathlib import Path
from typing import Any

from robustness.diagnosis.choice import AUTO
from robustness.diagnosis.diagnosis import TableDiagnosis


def snippet(diagnosis: TableDiagnosis) -> str:
    """`repr` makes every name a Python literal, whatever it holds."""
    table = str(diagnosis.evidence.sources.table)
    source = table if table.startswith("openml:") else _absolute(Path(table))
    settings = (f"{name}={value!r}" for name, value in _settings(diagnosis).items())
    lines = [""]
    for argument in [repr(source), *settings]:
        if lines[-1] and len(lines[-1]) + len(argument) > 90:
            lines.append("")
        lines[-1] += f" {argument},"
    return "\n".join(
        [
            "from robustness import train",
            "model = train(",
            *(f"   {line}" for line in lines),
            ")",
            "print(model.predict(model.features.head()))  # or any DataFrame with these columns",
        ]
    )


def _settings(diagnosis: TableDiagnosis) -> dict[str, Any]:
    evidence, recipe = diagnosis.evidence, diagnosis.choice.chosen
    sources, uses_votes = evidence.sources, recipe.mitigation == AUTO
    reading = (sources.options if uses_votes else evidence.options_without_votes).as_mapping()
    optional = {
        "text": evidence.text_columns,
        "embeddings": sources.embeddings,
        "rechecked": [_absolute(path) for path in sources.rechecked],
        "votes": uses_votes and sources.votes and _absolute(sources.votes),
        "vote_columns": uses_votes and list(sources.vote_columns),
    }
    return {
        "target": str(diagnosis.table.labels.name),
        **recipe._asdict(),
        "seed": diagnosis.seed,
        **reading,
        **{name: value for name, value in optional.items() if value},
    }


def _absolute(path: Path) -> str:
    """So that the code runs from any folder."""
    return str(path.expanduser().absolute())
