import json
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest
from stand_in_hub import StandInHub

HF_CACHE = Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface"), "hub")
HF_CACHE = Path(
    os.environ.setdefault("MORPHOLENS_TEST_MODELS", str(HF_CACHE))
)  # Test processes inherit the change below.
# The Hub's libraries read these on import. No test may reach the real Hub.
HUB, HF_HOME = StandInHub(), tempfile.TemporaryDirectory()
os.environ.update(
    HF_ENDPOINT=HUB.url,
    HF_HOME=HF_HOME.name,
    HF_TOKEN="hf_test",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_ETAG_TIMEOUT="60",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_TELEMETRY="1",
    NO_PROXY="127.0.0.1",
    OMP_NUM_THREADS="1",  # Two test processes share the cores. A test of parallel work asks for `two_cores`.
    OMP_WAIT_POLICY="PASSIVE",
)
SHARED = Path(__file__).parents[2] / "shared"
os.environ["MORPHOLENS_MIRROR"] = str(SHARED / "data")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def hub(monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
    yield HUB
    HUB.failure = None


@pytest.fixture
def two_cores():
    """Whatever OMP_NUM_THREADS says."""
    import torch

    from morpholens.core.worker_pool import allowed_cores

    if allowed_cores() < 2:
        pytest.skip("workers need Linux and two cores")
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def shared():
    """Other people's data and predictions, which are not part of the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the reference data is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def downloaded():
    """The folder of a public model that .ci/run has fetched."""
    from huggingface_hub import try_to_load_from_cache

    def folder(name):
        weights = try_to_load_from_cache(name, "model.safetensors", HF_CACHE)
        if not isinstance(weights, str):
            pytest.skip(f"{name} has not been downloaded; see .ci/run")
        return Path(weights).parent

    return folder


@pytest.fixture(scope="session")
def published(shared):
    return json.loads((shared / "reference/values.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parent / "inputs"


@pytest.fixture
def cli(capsys):
    from morpholens.cli import run

    def call(*arguments, status=0):
        capsys.readouterr()
        found = run(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if "--json" in arguments and out else None)

    return call


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    from toy import toy_rows

    path = tmp_path_factory.mktemp("data") / "toy.tsv"
    toy_rows(1000).to_csv(path, sep="\t", index=False)
    return path


@pytest.fixture(scope="session")
def trained(toy_file, tmp_path_factory):
    """Runs on the toy language, each trained once."""
    import morpholens

    runs = {}

    def get(architecture="lstm", **options):
        key = (architecture, *sorted(options.items()))
        if key not in runs:
            out = tmp_path_factory.mktemp("run")
            defaults = {"epochs": 2 if architecture == "transducer" else 12}
            morpholens.train(toy_file, out, architecture=architecture, language="de", **defaults | options)
            runs[key] = out
        return runs[key]

    return get


def _failed_if_skipped(report):
    """Under .ci/run, no test may go missing unseen."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("MORPHOLENS_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipping is not allowed in CI: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))
