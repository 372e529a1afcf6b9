import functools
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
        monkeypatch.setattr(builtin, "HOST", f"http://127.0.0.1:{server.server_port}")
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
        monkeypatch.setattr(builtin, "HOST", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(InputError, match="could not download"):
            load_corpus("unimorph/xyz")
        server.shutdown()
        server.socket.shutdown(socket.SHUT_RDWR)  # The port stays ours, and refuses.
        with pytest.raises(InputError, match="ConnectionError"):
            load_corpus("unimorph/xyz")
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]
