"""The built-in data sets: where each lives, at which commit, and whom to credit."""

import json
import logging
import os
import re
from csv import QUOTE_NONE
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.rows import ROW
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts import unimorph
from morpholens.dataset_scripts.splitting import SPLIT_NAMES
from morpholens.dataset_scripts.tables import read_rows_and_spelling
from morpholens.dataset_scripts.text_files import read_text, split_lines

logger = logging.getLogger(__name__)

FOLDER = Path(__file__).parent
HOST = "https://raw.githubusercontent.com"
LISTING_HOST = "https://api.github.com"
DANKERS = "i-machine-think/morphology_and_generalisation"
TASK_2022 = "sigmorphon/2022InflectionST"
ALBRIGHT_HAYES, TASK_2021 = "colincwilson/mingen", "sigmorphon/2021Task0"
SURPRISE_LANGUAGES_2022 = ("hye", "kaz", "slp")
COMMITS = {
    DANKERS: "57a5cb0d3b6bde4b21915694ea4dc264728ca938",
    "ryancotterell/sigmorphon2016": "f397ed13b2aac85c08712f984a28a9d9671b2a97",
    "sigmorphon/conll2017": "519bb1677a7c747b3863d37069ffd395062288d8",
    ALBRIGHT_HAYES: "2c97f989cb1429839a62b4d2734a29afefb46c78",
    TASK_2021: "a8b31713b838bdb32a9bd84a866ee7d330a0badb",
    TASK_2022: "e96ceb622317930741913ecf3c31604a00aa44a6",
    "sigmorphon/2023InflectionST": "e7f1b325b76b41e9ead998e449b17ec1cf536a9c",
    "UniversalDependencies/UD_Russian-GSD": "5400f2fd7264b7699727bb61b09f53841899df26",
    "unimorph/rus": "50dcabfd0a04bd4d187ffb0d5cdd54af94863dec",
}
LANGUAGE_CODES = {
    "arabic": "ar", "english": "en", "finnish": "fi", "georgian": "ka", "german": "de", "hungarian": "hu",
    "maltese": "mt", "navajo": "nv", "russian": "ru", "spanish": "es", "turkish": "tr",
    "ara": "ar", "deu": "de", "eng": "en", "fin": "fi", "nld": "nl", "jap": "ja", "rus": "ru", "swa": "sw",
}  # fmt: skip


@dataclass(frozen=True)
class Family:
    """Data sets that share a source and a naming scheme."""

    usage: str
    pattern: str
    content: str
    credit: str
    licence: str | None = None


FAMILIES = {
    "german-nouns": Family(
        "german-nouns",
        "",
        "German plurals by gender; ships with the package",
        "German Wiktionary contributors, compiled by Gregor Weichbrodt in german-nouns 1.2.5",
        "cc-by-sa-4.0",
    ),
    "dankers2021": Family(
        "dankers2021",
        "",
        "German plurals by gender, lower case, in the paper's splits",
        "Dankers et al. 2021, from the German Wiktionary",
    ),
    "sigmorphon2016": Family(
        "sigmorphon2016/LANGUAGE",
        "/(arabic|finnish|georgian|german|hungarian|maltese|navajo|russian|spanish|turkish)",
        "Task 1: arabic, finnish, georgian, german, hungarian, maltese, navajo, russian, spanish, turkish",
        "The SIGMORPHON 2016 shared task (Cotterell et al. 2016), from Wiktionary",
    ),
    "conll2017": Family(
        "conll2017/LANGUAGE-SIZE",
        "/(?!scottish-gaelic-high)([a-z-]+)-(low|medium|high)",
        "Task 1: 52 languages at sizes low, medium and (but for scottish-gaelic) high, as in conll2017/german-low",
        "The CoNLL-SIGMORPHON 2017 shared task (Cotterell et al. 2017)",
    ),
    "albright-hayes2003": Family(
        "albright-hayes2003[/all][/spelling]",
        "(/all)?(/spelling)?",
        "The past tenses of 4,253 English verbs with their frequency, in IPA or in spelling; /all holds none out",
        "Albright and Hayes 2003, from CELEX, in the IPA of Wilson and Li 2021",
    ),
    "sigmorphon2021": Family(
        "sigmorphon2021/CODE",
        "/(deu|eng|nld)",
        "Part 2: German (deu), English (eng) and Dutch (nld) verbs in IPA",
        "The SIGMORPHON 2021 shared task on reinflection (Pimentel et al. 2021), from CELEX and UniMorph",
    ),
    "sigmorphon2022": Family(
        "sigmorphon2022/CODE-SIZE",
        "/([a-z]{3,4})-(small|large)",
        "Part 1, with unseen lemmas and cells: 33 small and 20 large sets, as in sigmorphon2022/tur-small",
        "The SIGMORPHON-UniMorph 2022 shared task on generalization (Kodner et al. 2022)",
    ),
    "acquisition2022": Family(
        "acquisition2022/CODE-ROWS",
        "/(?!deu-(?:[7-9]|10)00)(ara|deu|eng)-((?:[1-9]|10)00)",
        "Arabic (ara) and German (deu) plurals and the English (eng) past tense, as vocabularies of 100, 200 and so on "
        "to 1000 words (deu: 600), as in acquisition2022/eng-400",
        "The SIGMORPHON-UniMorph 2022 shared task on language acquisition (Kodner and Khalifa 2022)",
    ),
    "sigmorphon2023": Family(
        "sigmorphon2023/CODE",
        "/([a-z]{3}(?:_[a-z]+)?)",
        "Part 1: 27 data sets, as in sigmorphon2023/deu",
        "The SIGMORPHON-UniMorph 2023 shared task on inflection",
    ),
    "unimorph": Family(
        "unimorph/ISO",
        "/([a-z]{3,4})",
        "Full paradigms by ISO 639-3 code, split by lemma, as in unimorph/deu",
        "The UniMorph project and its contributors",
    ),
}


def family_of(name: str) -> Family | None:
    return FAMILIES.get(name.partition("/")[0])


def load_builtin_and_spelling(name: str) -> tuple[dict[str, pd.DataFrame], str | None, UserSpelling]:
    """The splits of a built-in data set, its language's code, and how its files spell their words."""
    key = name.partition("/")[0]
    match = re.fullmatch(key + FAMILIES[key].pattern, name)
    if not match:
        raise InputError(f"no data set {name!r}; write {FAMILIES[key].usage} ({FAMILIES[key].content})")
    if key == "german-nouns":
        rows = pd.read_parquet(FOLDER / "german_nouns.parquet")
        return {str(split): part.drop(columns="split") for split, part in rows.groupby("split")}, "de", UserSpelling()
    if key == "dankers2021":
        splits = {"train": _dankers("train"), "validation": _dankers("val"), "test": _dankers("test")}
        return splits, "de", UserSpelling()
    if key == "albright-hayes2003":
        verbs = _albright_hayes(in_spelling=bool(match[2]))
        return (
            {"train": verbs} | dict.fromkeys(["validation", "test"] if match[1] else [], verbs[:0]),
            "en",
            UserSpelling(),
        )
    if key == "sigmorphon2021":
        splits = {"train": _task_2021(f"{match[1]}.train"), "test": _task_2021(f"{match[1]}.dev")}
        return splits, LANGUAGE_CODES[match[1]], UserSpelling()
    if key == "unimorph":
        rows, spelling = _unimorph(match[1])
        splits = {"train": rows}
    else:
        repository, columns, paths = _shared_task_files(key, *match.groups())
        tables, spelling = _read_files([fetch(repository, path) for path in paths], columns)
        splits = dict(zip(SPLIT_NAMES, tables, strict=True))
    return splits, _language_code(key, match[1]), spelling


def is_spaced(name: str) -> bool:
    """Whether a built-in data set has spaces between its sounds."""
    return name in ("albright-hayes2003", "albright-hayes2003/all") or name.startswith("sigmorphon2021/")


def read_plain_table(repository: str, path: str, **options: Any) -> pd.DataFrame:
    table = pd.read_csv(fetch(repository, path), sep="\t", dtype="str", na_filter=False, quoting=QUOTE_NONE, **options)
    return table.apply(lambda column: column.str.normalize("NFC"))


def _albright_hayes(in_spelling: bool) -> pd.DataFrame:
    """Without stress, which their nonce verbs do not mark. ɝ is only the stressed ɚ."""
    verbs = read_plain_table(ALBRIGHT_HAYES, "albrighthayes2003/CELEXFull_ipa.tsv")
    kind, unstressed = "orth" if in_spelling else "ipa", str.maketrans("ɝ", "ɚ", "ˈˌ")
    lemmas, forms = (verbs[f"{name}_{kind}"].str.translate(unstressed) for name in ("lemma", "past"))
    return pd.DataFrame({"lemma": lemmas, "features": "V;PST", "form": forms, "frequency": verbs["celex_freq"]})


def _task_2021(file: str) -> pd.DataFrame:
    return read_plain_table(TASK_2021, f"part2/{file}", usecols=range(3), names=["lemma", "form", "features"])[ROW]


def _read_files(files: list[Path], columns: str) -> tuple[list[pd.DataFrame], UserSpelling]:
    tables, spelling = [], UserSpelling()
    for file in files:
        rows, file_spelling = read_rows_and_spelling(file, columns=columns)
        tables.append(rows)
        spelling |= file_spelling
    return tables, spelling


def _language_code(key: str, language: str) -> str | None:
    if language in LANGUAGE_CODES:
        return LANGUAGE_CODES[language]
    code = language.partition("_")[0]
    return code if key not in ("sigmorphon2016", "conll2017") and len(code) == 3 else None


def _shared_task_files(key: str, language: str, size: str = "") -> tuple[str, str, list[str]]:
    if key == "sigmorphon2016":
        paths = [f"data/{language}-task1-{split}" for split in ("train", "dev", "test")]
        return "ryancotterell/sigmorphon2016", "lemma,features,form", paths
    if key == "conll2017":
        paths = [f"all/task1/{language}-train-{size}", f"all/task1/{language}-dev"]
        return (
            "sigmorphon/conll2017",
            "lemma,form,features",
            [*paths, f"answers/task1/{language}-uncovered-test"],
        )
    if key in ("sigmorphon2022", "acquisition2022"):
        group = "surprise" if language in SURPRISE_LANGUAGES_2022 else "development"
        stem = f"part1/{group}_languages/{language}" if key == "sigmorphon2022" else f"part2/{language}"
        return TASK_2022, "lemma,form,features", [f"{stem}_{size}.train", f"{stem}.dev", f"{stem}.gold"]
    paths = [f"part1/data/{language}.{split}" for split in ("trn", "dev", "tst")]
    return "sigmorphon/2023InflectionST", "lemma,features,form", paths


def _unimorph(code: str) -> tuple[pd.DataFrame, UserSpelling]:
    """The rows of all of a language's files of paradigms."""
    repository = f"unimorph/{code}"
    listed = [code] if repository in COMMITS else _file_names(repository)
    names = unimorph.paradigm_files(code, listed) if listed else unimorph.KNOWN_FILES.get(code, [code])
    with TemporaryDirectory() as folder:
        unpacked = [Path(folder, f"{name}.tsv") for name in names]
        for name, file in zip(names, unpacked, strict=True):
            unimorph.write_whole_lines(fetch(repository, name), file, f"{repository}/{name}")
        tables, spelling = _read_files(unpacked, "lemma,form,features")
    if not listed:
        logger.warning("%s could not be listed, so only %s was read; it may have more.", repository, ", ".join(names))
    return pd.concat(tables, ignore_index=len(tables) > 1), spelling


def length_test_words(name: str) -> pd.DataFrame | None:
    """The lemmas and features that a data set's makers chose for the length test, if they chose any."""
    return dankers_sources("s_length.src") if name == "dankers2021" else None


def dankers_sources(file: str) -> pd.DataFrame:
    """Lemmas and genders from lines such as `<f> f r a u </s>`."""
    genders = {"<m>": "MASC", "<f>": "FEM", "<n>": "NEUT"}
    lines = [line.split(" ") for line in split_lines(read_text(fetch(DANKERS, f"wiktionary/{file}")))]
    return pd.DataFrame(
        {"lemma": ["".join(line[1:-1]) for line in lines], "features": [genders[line[0]] for line in lines]}
    )


def _dankers(split: str) -> pd.DataFrame:
    forms = split_lines(read_text(fetch(DANKERS, f"wiktionary/wiktionary_{split}.tgt")))
    return dankers_sources(f"wiktionary_{split}.src").assign(form=[form.replace(" ", "") for form in forms])


def fetch(repository: str, path: str) -> Path:
    """A file of a GitHub repository, from MORPHOLENS_MIRROR or the cache, checked if its checksum is known."""
    import pooch

    lines = (FOLDER / "downloads.sha256").read_text(encoding="utf-8").splitlines()
    checksums = {name: checksum for checksum, name in map(str.split, lines)}
    checksum = checksums.get(f"{repository}/{path}")
    if mirror := os.environ.get("MORPHOLENS_MIRROR"):
        file = Path(mirror, repository, path)
        if not file.is_file():
            raise InputError(f"{file}: not in MORPHOLENS_MIRROR; check the name, or unset it to download")
        if checksum and pooch.file_hash(file) != checksum:
            raise InputError(f"{file}: differs from the published file (wrong checksum)")
        return file
    name = f"{repository}/{COMMITS.get(repository, 'HEAD')}/{path}"
    return _download(f"{HOST}/{name}", name, checksum)


def _file_names(repository: str) -> list[str]:
    """What lies at the top of a repository. Empty if GitHub does not say: it answers 60 such requests an hour."""
    if mirror := os.environ.get("MORPHOLENS_MIRROR"):
        return [path.name + "/" * path.is_dir() for path in Path(mirror, repository).glob("*")]
    try:
        listing = _download(f"{LISTING_HOST}/repos/{repository}/contents", f"{repository}/listing.json", None)
        return [entry["name"] + "/" * (entry["type"] == "dir") for entry in json.loads(listing.read_bytes())]
    except InputError:
        return []
    except ValueError, TypeError, KeyError:  # Such as a proxy's page in its place.
        listing.unlink()
        return []


def _download(url: str, name: str, checksum: str | None) -> Path:
    """Into the cache, under `name`, unless it is already there."""
    import pooch

    file = Path(os.environ.get("MORPHOLENS_CACHE") or pooch.os_cache("morpholens"), name)
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, checksum, file.name, file.parent, progressbar=True))
    except (OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = "wrong checksum" if type(error) is ValueError else status or type(error).__name__
        raise InputError(f"could not download {url} ({cause}); check the name and your connection") from None
