"""No command replaces or deletes a file that it did not write, or one that it reads."""

import json

import pytest
from toy import toy_rows

import morpholens
from morpholens import InputError
from morpholens.cards.report import Section, Table
from morpholens.core.files import check_out
from morpholens.core.models.run_folder import RunFolder
from morpholens.experiments.report_folder import ReportFolder

ROWS = toy_rows(60)
SETTINGS = {"data": {"checksum": "1"}, "model": None}


def put(folder, name, text="mine"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def state(folder):
    """Each file's content, and False for each folder."""
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_stops(folder, message, command):
    before = state(folder)
    with pytest.raises(InputError, match=message) as refusal:
        command()
    assert "\n" not in str(refusal.value) and state(folder) == before


def train(out, data=ROWS, **options):
    return morpholens.train(data, out, **{"architecture": "majority"} | options)


def report(out, *, settings=SETTINGS, finish=True, resume=False, overwrite=False, inputs=()):
    """What a study does with its folder."""
    with ReportFolder(out, settings, ["majority"], resume=resume, overwrite=overwrite, inputs=inputs) as folder:
        if not folder.finished:
            train(out / "majority", resume=True)
            part = folder.part("data", lambda _: Section("data", "Data", [Table(ROWS[:2], "Rows.")]))
            if finish:
                folder.finish("A study", [part], {})


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "name", ["README.md", "config.json", "split.tsv", "run.json", "fold-1", "fold-2/notes.txt", ".resume/run.json"]
)
def test_training_stops_at_a_users_file(tmp_path, name, overwrite):
    put(tmp_path, name, '{"settings": {"seed": 1}, "seeds": [1], "files": ["README.md"]}')
    assert_stops(tmp_path, name, lambda: train(tmp_path, folds=2, overwrite=overwrite))


def test_training_never_replaces_its_input(tmp_path):
    train(tmp_path)
    assert_stops(
        tmp_path, "split.tsv is also an input", lambda: train(tmp_path, tmp_path / "split.tsv", overwrite=True)
    )


def test_a_single_file_replaces_nothing_that_is_read_from_a_folder(tmp_path):
    read = ["run/run.json", "run/split.tsv", "run/seed-1/config.json", "set/data/test.csv", "one/nouns.tsv"]
    for name in (*read, "run/scores.json"):
        put(tmp_path, name)
    folders = [tmp_path / name for name in ("run", "set", "one")]
    for name in read:
        with pytest.raises(InputError, match="also an input"):
            check_out(tmp_path / name, True, *folders)
    check_out(tmp_path / "run/scores.json", True, *folders)


def test_overwrite_clears_a_whole_run_and_nothing_else(tmp_path):
    options = {"architecture": "lstm", "config": {"hidden_size": 8}, "epochs": 1, "keep_epochs": True}
    train(tmp_path, folds=2, seeds=2, **options)
    mine = ["notes.txt", "tables/a.tsv", "fold-1/seed-1/rules.json", "fold-3/config.json", ".resume/notes.txt"]
    for name in mine:
        put(tmp_path, name)
    train(tmp_path, overwrite=True)
    files = {name: content for name, content in state(tmp_path).items() if content}
    assert files.keys() == {*mine, "README.md", "config.json", "rules.json", "run.json", "split.tsv"}
    assert all(files[name] == b"mine" for name in mine) and not (tmp_path / "fold-2").exists()


@pytest.mark.parametrize("name", ["README.md", "split.tsv"])
def test_a_users_file_in_the_place_of_ours_is_theirs(tmp_path, name):
    train(tmp_path)
    put(tmp_path, name)
    for option in ({"overwrite": True}, {"resume": True}):
        assert_stops(tmp_path, name, lambda option=option: train(tmp_path, **option))


def test_an_interrupted_run_is_replaced_but_not_what_was_put_beside_it(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(RunFolder, "finish", lambda *_: 1 / 0)
        train(tmp_path, folds=2)
    for name in ("README.md", "fold-1/.rules.json.77.partial", "fold-2/.partial/model.safetensors"):
        put(tmp_path, name)
    assert_stops(tmp_path, "README.md", lambda: train(tmp_path, overwrite=True))
    (tmp_path / "README.md").unlink()
    train(tmp_path, overwrite=True)
    assert state(tmp_path).keys() == {"README.md", "config.json", "rules.json", "run.json", "split.tsv"}


@pytest.mark.parametrize("seeds", [[], 2, [1, "1/../../kept"]])
def test_a_runs_record_with_odd_seeds_is_no_record(tmp_path, seeds):
    train(tmp_path)
    put(tmp_path, "run.json", json.dumps(json.loads((tmp_path / "run.json").read_bytes()) | {"seeds": seeds}))
    assert_stops(tmp_path, "already exists", lambda: train(tmp_path, overwrite=True))


def test_nothing_is_deleted_or_written_through_a_link(tmp_path):
    train(run := tmp_path / "run", folds=2)
    (run / "fold-1").rename(tmp_path / "kept")
    (run / "fold-1").symlink_to(tmp_path / "kept")
    kept = state(tmp_path / "kept")
    assert_stops(tmp_path, "fold-1", lambda: train(run, folds=2, overwrite=True))
    train(run, overwrite=True)
    assert state(tmp_path / "kept") == kept


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["README.md", "train.parquet", "test.parquet"])
def test_an_export_stops_at_a_users_file(tmp_path, name, overwrite):
    put(tmp_path, name)
    assert_stops(tmp_path, name, lambda: morpholens.data_export(ROWS, tmp_path, overwrite=overwrite))


def test_an_export_replaces_an_export_unless_it_reads_it(tmp_path):
    morpholens.data_export(ROWS, tmp_path)
    put(tmp_path, "notes.txt")
    for data in (tmp_path, tmp_path / "train.parquet"):
        assert_stops(
            tmp_path, "also an input", lambda data=data: morpholens.data_export(data, tmp_path, overwrite=True)
        )
    morpholens.data_export({"train": ROWS, "validation": ROWS}, tmp_path, overwrite=True)
    assert state(tmp_path).keys() == {"README.md", "train.parquet", "validation.parquet", "notes.txt"}
    put(tmp_path, "test.parquet")
    assert_stops(tmp_path, "test.parquet", lambda: morpholens.data_export(ROWS, tmp_path, overwrite=True))


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "name", ["report.html", "record.json", "tables", "figures/x", "majority", "majority/README.md", ".parts/x"]
)
def test_a_report_stops_at_a_users_file(tmp_path, name, overwrite):
    put(tmp_path, name, '{"settings": {}, "files": ["tables/data-1.tsv"]}')
    assert_stops(tmp_path, name, lambda: report(tmp_path, overwrite=overwrite))


@pytest.mark.parametrize(
    "name", ["report.html", "tables/errors-1-all-errors.tsv", "majority/README.md", "majority/seed-1/x"]
)
def test_an_interrupted_report_stops_at_what_was_put_in_its_way(tmp_path, name):
    report(tmp_path, finish=False)
    put(tmp_path, name)
    for option in ({}, {"overwrite": True}):
        assert_stops(tmp_path, name, lambda option=option: report(tmp_path, **option))


def test_a_reports_record_names_nothing_outside_its_own_files(tmp_path):
    report(out := tmp_path / "study")
    names = ["../data-1.tsv", "tables/../../data-1.tsv", str(tmp_path / "data-1.tsv"), "notes.txt", "tables/mine.tsv"]
    for name in names:
        put(out, name)
    record = json.loads((out / "record.json").read_bytes())
    put(out, "record.json", json.dumps(record | {"files": record["files"] + names}))
    assert_stops(out, "also an input", lambda: report(out, overwrite=True, inputs=[out / "tables/data-1-rows.tsv"]))
    report(out, overwrite=True)
    assert all((out / name).read_text() == "mine" for name in names)


def test_a_record_that_lists_no_runs_has_those_on_its_data(tmp_path):
    train(tmp_path / "run")
    settings = SETTINGS | {"data": json.loads((tmp_path / "run/run.json").read_bytes())["settings"]["data"]}
    report(out := tmp_path / "study", settings=settings, finish=False)
    record = json.loads((out / "record.json").read_bytes())
    del record["runs"]
    put(out, "record.json", json.dumps(record))
    report(out, settings=settings)
    assert (out / "report.html").exists() and not (out / ".parts").exists()
    put(out, "record.json", json.dumps(record | {"versions": {}}))
    train(out / "majority", ROWS[1:], overwrite=True)
    assert_stops(out, "majority already exists", lambda: report(out, settings=settings, overwrite=True))


def test_a_second_command_stops_while_a_report_is_open(tmp_path, monkeypatch):
    monkeypatch.setattr("morpholens.core.ownership.LOCK_PATIENCE", 0)
    with ReportFolder(tmp_path, SETTINGS, resume=False, overwrite=False):
        assert_stops(tmp_path, "another process", lambda: report(tmp_path, overwrite=True))
        assert_stops(tmp_path, "another process", lambda: train(tmp_path, overwrite=True))
        assert_stops(tmp_path, "another process", lambda: morpholens.data_export(ROWS, tmp_path, overwrite=True))
    report(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "record.json", "tables", "majority"}
