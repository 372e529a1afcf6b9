"""How often probes and interventions by layer claim an effect where none was planted: docs/uncertainty.md.

python benchmarks/planted_sites.py [TRIALS]

Each trial draws new words for the toy network of the tests, whose circuit uses the first letter and not the features.
"""

import sys
from pathlib import Path

from measuring import row

import morpholens

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from planted_circuit import ROWS, Circuit

ANALYSES = {
    "A probe at the best site": lambda rows: morpholens.probe(Circuit(has_circuit=False), rows, language="de"),
    "Erasing what is not used": lambda rows: morpholens.intervene(
        Circuit(), rows, language="de", method="erasure", label="features"
    ),
    "Erasing what is used": lambda rows: morpholens.intervene(Circuit(), rows, language="de", method="erasure"),
}


def main(trials: int = 100) -> None:
    row("Finding", "Stated in"), row("---", "---")
    for name, analyse in ANALYSES.items():
        samples = (ROWS.sample(1500, random_state=trial) for trial in range(trials))
        splits = ({"train": rows[:800], "validation": rows[800:1100], "test": rows[1100:]} for rows in samples)
        row(name, f"{sum(analyse(data).findings[0].is_shown for data in splits) / trials:.0%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
