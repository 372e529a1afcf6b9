import functools
import gzip
import json
import lzma
import socket
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from morpholens import InputError
from morpholens.dataset_scripts import builtin
from morpholens.dataset_scripts.corpus import load_corpus

LANGUAGES_2016 = "arabic finnish georgian german hungarian maltese navajo russian spanish turkish"


def test_german_nouns_are_real_and_split_by_lemma():
    corpus = load_corpus("german-nouns")
    rows = corpus.split("all")
    assert rows[rows["lemma"] == "Haus"].values.tolist() == [["Haus", "NEUT", "Häuser"]]
    assert set(rows["features"]) == {"MASC", "FEM", "NEUT"}
    assert all(form[0].isalnum() for form in rows["form"])
    assert sum(split["lemma"].nunique() for split in corpus.splits.values()) == rows["lemma"].nunique() > 70_000


def test_dankers_table_1(cli, published):
    shown, table = cli("data", "show", "dankers2021", "--json").json, published["table1"]
    assert shown["splits"] == {"train": 45_976, "validation": 6_548, "test": 6_571}
    assert [row["count"] for row in shown["classes"]] == list(table["count"].values())
    assert [round(row["mean_length"], 2) for row in shown["classes"]] == list(table["mean_length"].values())
    assert (shown["duplicate_rows"], shown["seen_in_training"]["test"]) == (
        1,
        {"lemma": 35, "lemma_and_cell": 11},
    )


@pytest.mark.parametrize(
    ("name", "file"),
    [(f"sigmorphon2016/{name}", f"{name}-task1-train") for name in LANGUAGES_2016.split()]
    + [(f"conll2017/{name}-{size}", f"{name}-train-{size}") for name, size in [("german", "low"), ("russian", "high")]]
    + [(f"sigmorphon2023/{code}", f"{code}.trn") for code in ["deu", "eng", "fin", "jap", "rus", "swa"]],
)
def test_shared_tasks_keep_every_row_and_every_distinction(shared, name, file):
    lines = next(shared.glob(f"data/**/{file}")).read_text(encoding="utf-8").strip().split("\n")
    written = [line.split("\t")[2 if "2017" in name else 1] for line in lines]
    cells = load_corpus(name).split("train")["features"]
    assert len(cells) == len(lines)
    letters = [tuple(sorted(filter(str.isalnum, features))) for features in written]
    assert len(set(zip(cells, letters, strict=True))) == cells.nunique()


def point_at(server, monkeypatch):
    for host in ("HOST", "LISTING_HOST"):
        monkeypatch.setattr(builtin, host, f"http://127.0.0.1:{server.server_port}")


def test_downloads_are_checked_and_cached(tmp_path, monkeypatch):
    served = tmp_path / "served"
    for path in (
        "unimorph/xyz/HEAD/xyz",
        f"sigmorphon/conll2017/{builtin.COMMITS['sigmorphon/conll2017']}/all/task1/german-train-low",
    ):
        (served / path).parent.mkdir(parents=True)
        (served / path).write_text("".join(f"w{i}\tw{i}s\tN;PL\n\n" for i in range(10)))
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        point_at(server, monkeypatch)
        monkeypatch.delenv("MORPHOLENS_MIRROR")
        monkeypatch.setenv("MORPHOLENS_CACHE", str(tmp_path / "cache"))
        assert [len(rows) for rows in load_corpus("unimorph/xyz").splits.values()] == [8, 1, 1]
        with pytest.raises(InputError, match="wrong checksum"):
            load_corpus("conll2017/german-low")
        with pytest.raises(InputError, match="404"):
            load_corpus("unimorph/abc")
        server.shutdown()
    assert len(load_corpus("unimorph/xyz").split("all")) == 10
    with pytest.raises(InputError, match="unimorph/ISO"):
        load_corpus("unimorph/../x")


def test_a_cut_off_download_and_no_network_leave_nothing_in_the_cache(tmp_path, monkeypatch):
    class CutOff(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            self.wfile.write(b"w\tws\tN;PL\n")

    monkeypatch.delenv("MORPHOLENS_MIRROR")
    monkeypatch.setenv("MORPHOLENS_CACHE", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), CutOff) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        point_at(server, monkeypatch)
        with pytest.raises(InputError, match="could not download"):
            load_corpus("unimorph/xyz")
        server.shutdown()
        server.socket.shutdown(socket.SHUT_RDWR)  # The port stays ours, and refuses.
        with pytest.raises(InputError, match="ConnectionError"):
            load_corpus("unimorph/xyz")
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]


def paradigms(letter, count):
    return "".join(f"{letter}{number}\t{letter}{number}s\tN;PL\n\n" for number in range(count)).encode()


UNIMORPH = {
    "kaz": {"kaz": paradigms("a", 10), "kaz.noun.tsv": paradigms("b", 20), "README.md": b"Kazakh"},
    "uzb": {"uzb": paradigms("a", 10), "uzb_verbs": paradigms("b", 20)},
    "fin": {"fin.1": paradigms("a", 10), "fin.2": paradigms("b", 20), "fin.derivations": b"a\tb\tN:V\t-b\n"},
    "slk": {"slk.xz": lzma.compress(paradigms("a", 30))},
    "ckt": {"ckt": paradigms("a", 10) + b"x\txs\n" + paradigms("b", 20)},
    "poma": {"poma": paradigms("a", 30)},
    "xyz": {"xyz": paradigms("a", 10), "xyz-adj.gz": gzip.compress(paradigms("b", 20)), "verbs": paradigms("c", 5)},
}


@pytest.mark.parametrize("source", ["listed", "unlisted", "mirror"])
def test_every_row_of_a_unimorph_language_is_read_or_reported(tmp_path, monkeypatch, caplog, source):
    for code, files in UNIMORPH.items():
        folder = tmp_path / "unimorph" / code / ("" if source == "mirror" else "HEAD")
        folder.mkdir(parents=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        if source == "listed":
            (listing := tmp_path / f"repos/unimorph/{code}/contents").parent.mkdir(parents=True)
            listing.write_text(json.dumps([{"name": name, "type": "file"} for name in files]))
    monkeypatch.setenv("MORPHOLENS_MIRROR", str(tmp_path) if source == "mirror" else "")
    monkeypatch.setenv("MORPHOLENS_CACHE", str(tmp_path / "cache"))
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        point_at(server, monkeypatch)
        counts = {code: len(load_corpus(f"unimorph/{code}").split("all")) for code in UNIMORPH}
        server.shutdown()
    assert counts == dict.fromkeys(UNIMORPH, 30) | {"xyz": 10 if source == "unlisted" else 30}
    assert "ckt/ckt: left out 1 line(s) without a lemma, a form and features; the first is line 21" in caplog.text
    assert ("xyz could not be listed" if source == "unlisted" else "left out verbs") in caplog.text


def test_a_size_that_conll2017_lacks_is_not_offered():
    with pytest.raises(InputError, match=r"no data set .*but for scottish-gaelic"):
        load_corpus("conll2017/scottish-gaelic-high")


def test_dankers_keeps_its_dashes_and_has_its_own_words_for_the_length_test(shared):
    assert "–" in set(load_corpus("dankers2021").split("all")["form"])
    assert len(builtin.length_test_words("dankers2021")) == 102
    assert builtin.length_test_words("german-nouns") is None
