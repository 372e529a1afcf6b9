"""The transducer's test accuracy beside the published records: the table in docs/results.md.

python benchmarks/accuracy.py OUT [PATTERN]

Finished runs in OUT are reused. PATTERN, a regular expression, chooses runs by name.
"""

import json
import re
import sys
from pathlib import Path
from statistics import fmean

import morpholens

LANGUAGES_2016 = "arabic finnish georgian german hungarian maltese navajo russian spanish turkish"
LANGUAGES_2017 = ("german", "russian", "english")
FURTHER_2017 = ("northern-sami", "faroese", "navajo", "finnish", "romanian", "sorani")
LANGUAGES_2022 = ("ang", "ara", "asm", "evn", "got", "hun", "kor", "krl", "poma", "tur")
# Each group's runs, their options, and the best known figure with its source.
GROUPS = {
    "dankers2021": (["dankers2021"], {}, "93.0, the paper's BiLSTM; 94.5 by analogy"),
    "russian-navec": (["sigmorphon2016/russian"], {"vectors": "navec"}, "90.06, King et al. 2020"),
    "russian-navec-five": (["sigmorphon2016/russian"], {"vectors": "navec", "seeds": 5}, "92.38, King et al. 2020"),
    "2016": ([f"sigmorphon2016/{name}" for name in LANGUAGES_2016.split()], {}, "94.39 single; 96.34 ensemble"),
    "2017-low-five": ([f"conll2017/{name}-low" for name in LANGUAGES_2017], {"seeds": 5}, "69.7, CLUZH"),
    "2017-medium-five": ([f"conll2017/{name}-medium" for name in LANGUAGES_2017], {"seeds": 5}, "85.7, CLUZH"),
    "2023": ([f"sigmorphon2023/{code}" for code in ("deu", "eng", "fin", "jap", "rus", "swa")], {}, "94.0, ByT5"),
    "2017-further-low": ([f"conll2017/{name}-low" for name in FURTHER_2017], {}, "28.3, CLUZH's ensemble"),
    "2017-further-medium": ([f"conll2017/{name}-medium" for name in FURTHER_2017], {}, "69.6, CLUZH's ensemble"),
    "2022-small": ([f"sigmorphon2022/{code}-small" for code in LANGUAGES_2022], {}, "57.3, the best for each"),
    "2022-large": ([f"sigmorphon2022/{code}-large" for code in LANGUAGES_2022], {}, "70.7, the best for each"),
} | {
    f"acquisition-{code}": (
        [f"acquisition2022/{code}-{size}" for size in range(100, most + 1, 100)],
        {},
        f"{record}, CLUZH",
    )
    for code, most, record in (("ara", 1000, 59.6), ("deu", 600, 76.7), ("eng", 1000, 85.7))
}


def result(data: str, folder: Path, options: dict) -> dict:
    saved = folder.with_suffix(".json")
    if not saved.exists():
        saved.write_text(json.dumps(morpholens.train(data, folder, resume=True, **options)))
    return json.loads(saved.read_text())


def main(out: str, pattern: str = "") -> None:
    print("| Data | Options | Test accuracy | 95% interval | Calibration error | Seconds | Best known |")
    print("|---|---|---|---|---|---|---|")
    for group, (names, options, record) in GROUPS.items():
        flags, accuracies = " ".join(f"--{name} {value}" for name, value in options.items()), []
        for data in names:
            if re.search(pattern, name := f"{group}-{data.rpartition('/')[2]}"):
                found = result(data, Path(out, name), options)
                test, (low, high) = found["test"], found["test"]["interval"]
                accuracies.append(100 * test["accuracy"])
                figures = f"{accuracies[-1]:.2f} | {100 * low:.1f} to {100 * high:.1f}"
                figures += f" | {100 * test['calibration_error']:.1f}"
                print(
                    f"| {data} | {flags} | {figures} | {found['seconds']:.0f} | {record * (len(names) == 1)} |",
                    flush=True,
                )
        if len(accuracies) == len(names) > 1:
            print(f"| **mean** | | **{fmean(accuracies):.2f}** | | | | {record} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
