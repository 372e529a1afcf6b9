import morpholens


def test_a_named_copy_keeps_its_name_at_an_earlier_epoch(trained):
    model = morpholens.load(trained("lstm", epochs=2, keep_epochs=True))
    named = model.named("mine")
    assert named.name == named.at_epoch(1).name == "mine" != model.name
    assert repr(named).startswith("<mine: lstm, seed 1")
