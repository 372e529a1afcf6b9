import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn import functional as F
from toy import tiny_model, toy_rows

import morpholens
from morpholens.core.classes import ClassScheme
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.probes.activations import at_steps
from morpholens.probes.interventions.steering import Steering, gradient_step
from morpholens.probes.probing import linear_probes
from morpholens.probes.probing.labels import ProbeRows
from morpholens.probes.probing.linear_probes import train_probes
from morpholens.systems.materials import Materials


@pytest.mark.parametrize("architecture", ["lstm", "bilstm-attention", "med"])
@torch.no_grad()
def test_activations_equal_torch_nn(architecture):
    model = tiny_model(architecture)
    word = morpholens.activations(model.inflector(), ["badu", "mal", "tok"], "FEM")[1]
    assert word.tokens == ["[FEM]", "m", "a", "l", "</s>"]
    values = {name: torch.from_numpy(by_seed[0]) for name, by_seed in word.values.items()}
    x = model.embedding(torch.tensor([model.config.vocabulary.ids[token] for token in word.tokens]))
    torch.testing.assert_close(values["h"][-1], model.encoder(x)[0])
    if architecture != "lstm":
        return
    for step in range(5):
        torch.testing.assert_close((values["h"][:, step], values["c"][:, step]), model.encoder(x[: step + 1])[1])
    for layer, (from_input, from_state, *biases) in enumerate(model.encoder.all_weights):
        inputs, before = values["h"][0] if layer else x, F.pad(values["h"][layer], (0, 0, 1, -1))
        i, f, _, o = (inputs @ from_input.T + before @ from_state.T + sum(biases)).sigmoid().chunk(4, -1)
        torch.testing.assert_close([values[gate][layer] for gate in "ifo"], [i, f, o])


def classification(words=600, size=20):
    torch.manual_seed(0)
    x = torch.randn(words, 3, size)
    return x, torch.distributions.Categorical(logits=2 * x[:, 1, :4]).sample()


def test_a_probe_among_others_equals_one_alone_in_a_plain_loop():
    x, labels = classification(100)
    together, start = train_probes(x, labels, 4, epochs=5), train_probes(x[:, 1:2], labels, 4, epochs=0, repeats=3)
    alone = train_probes(x[:, 1:2], labels, 4, epochs=5, repeats=1)
    torch.testing.assert_close(together.weight[1, 0], alone.weight[0, 0])
    layer, order = torch.nn.Linear(20, 4), torch.Generator().manual_seed(0)
    layer.load_state_dict({"weight": start.weight[0, 2], "bias": start.bias[0, 2]})
    optimiser = torch.optim.Adam(layer.parameters(), linear_probes.MAX_RATE)
    for _ in range(5):
        for rows in torch.randperm(100, generator=order).split(16):
            optimiser.zero_grad()
            F.cross_entropy(layer(x[rows, 1]), labels[rows]).backward()
            optimiser.step()
    torch.testing.assert_close(together.weight[1, 2], layer.weight.detach())


def test_probes_are_close_to_logistic_regression():
    x, labels = classification()
    ours = train_probes(x, labels, 4).logits(x)[1, 0].softmax(0).T
    theirs = torch.from_numpy(LogisticRegression(alpha=1e-6).fit(x[:, 1], labels).predict_proba(x[:, 1]))
    assert (ours - theirs).abs().mean() < 0.015


def test_sparse_probes_keep_the_dimensions_that_matter():
    x, labels = classification()
    kept = (train_probes(x[:, 1:2], labels, 4, sparse=True).weight[0] != 0).all(0)
    assert kept[range(4), range(4)].all()
    assert kept[:, 4:].float().mean() < 0.1


def test_the_gates_gradient_equals_autograds():
    torch.manual_seed(0)
    locations, noise, upstream = torch.randn(200, requires_grad=True), torch.rand(200).logit(), torch.randn(200)
    gates = linear_probes._gates(locations, noise)
    penalty = linear_probes.PENALTY * (locations + 2 / 3 * torch.tensor(11.0).log()).sigmoid().sum()
    (expected,) = torch.autograd.grad((gates * upstream).sum() + penalty, locations)
    torch.testing.assert_close(linear_probes._gate_gradient(locations, gates, upstream), expected)


def test_probes_read_the_class_better_than_controls(trained, toy_file, cli):
    result = cli(
        "probe",
        trained(keep_epochs=True),
        toy_file,
        "--over-epochs",
        "1,8",
        "--word",
        "bal",
        "--features",
        "f",
        "--json",
    ).json
    rows = pd.DataFrame(result["rows"])
    assert set(rows["task"]) == {"class", "control", "sparse", "baseline"}
    assert {8, 12} <= set(rows["epoch"])
    f1 = rows.query("train_step == step and epoch == 12").groupby(["task", "component", "step"])["macro_f1"].mean()
    assert set(f1["class"].index) == {(c, s) for c in ("h+c", "h", "c", "i", "f", "o") for s in (1, 2, 3, -3, -2, -1)}
    assert f1["class", "h+c", -1] > 0.85 > f1["class", "h+c", 1] > f1["baseline", "random", -1]
    assert f1["control", "h+c", -1] < 0.8
    assert max(result["word"][-4:], key=lambda row: row["share"])["class"] == "-(e)n"


def test_any_column_can_be_probed_in_any_architecture(trained):
    rows = toy_rows(400).assign(first=lambda rows: rows["lemma"].str[1].isin(["a", "i"]))
    found = morpholens.probe(trained("med"), rows, label="first").query(
        "task == 'class' and train_step == 3 and step == 3"
    )
    assert found["True_f1"].min() > 0.95


def test_the_step_is_the_gradient_and_reaches_the_right_states(trained, toy_file):
    inflector = morpholens.load(trained())
    steering = Steering(inflector, ProbeRows.of(Materials(load_corpus(toy_file), inflector.description.scheme)))
    words = pd.DataFrame({"lemma": ["bad", "timok", "bañ"], "features": ["FEM", "NEUT", "FEM"]})
    states, probes = at_steps(inflector, words, [-1])["h+c"][:, 0].requires_grad_(), steering.probes.of_state
    targets = torch.tensor([1, 0, 2])
    loss = F.cross_entropy(probes.logits(states[:, None])[0, 3].T, targets, reduction="sum")
    torch.testing.assert_close(gradient_step(probes, states, targets)[3], -torch.autograd.grad(loss, states)[0])
    plain, states = inflector.inflect(words["lemma"], words["features"]), states.detach().numpy()
    assert inflector.steer(words, 0 * states) == plain
    assert inflector.steer(words[:1], states[1:2] - states[:1]) == plain[1:2]


def test_interventions_correct_more_than_random_steps(trained, tmp_path, cli):
    rows = toy_rows(3000)
    odd = rows.index % 4 == 0  # The model cannot know that these take another class.
    rows.assign(form=rows["form"].mask(odd, rows["lemma"] + "s")).to_csv(tmp_path / "rows.csv", index=False)
    found = pd.DataFrame(cli("intervene", trained(), tmp_path / "rows.csv", "--json").json["rows"]).set_index(
        ["direction", "class"]
    )
    assert found.loc[("probe", "all"), "corrected_share"] > found.loc[("random", "all"), "corrected_share"] + 0.2
    lengths = found.xs("all", level=1)["step_norm"].tolist()
    assert lengths == pytest.approx([lengths[0]] * 3, rel=1e-4)
    (word,) = cli(
        "intervene", trained(), tmp_path / "rows.csv", "--word", "bad", "--features", "FEM", "--to=-s", "--json"
    ).json["rows"]
    assert (word["before"], word["after"]) == ("baden", "bads")


def test_what_cannot_be_probed_or_steered_is_refused(trained, toy_file, cli):
    for command in ("probe", "intervene"):
        assert "lacks the capability 'activations'" in cli(command, trained("atp", epochs=None), toy_file, status=2).err
    assert "--keep-epochs" in cli("probe", trained(), toy_file, "--epoch", 3, status=2).err


def test_the_second_class_is_probed_however_rare():
    rows = toy_rows(600).assign(kind=["rare"] * 10 + ["common"] * 590)
    assert ProbeRows.of(
        Materials(load_corpus({"train": rows, "dev": rows}), ClassScheme("", ())), "kind", 100
    ).classes == ["common", "rare"]
