"""What the generators take, and the private names of SDV, ctgan and rdt that they rest on."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import fewlabel as fl
from fewlabel.generators.base import OUTCOME

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "grade": np.concatenate([RANDOM.normal(40, 3, 60), RANDOM.normal(80, 3, 60)]).round(1),
        "support": RANDOM.choice(["none", "tutor", "mentor"], 120),
    }
)
Y = ["fail"] * 60 + ["pass"] * 60


@pytest.fixture(scope="module")
def tvae():
    return fl.TVAE(epochs=1, random_state=0).fit(X, Y)


def test_no_generator_is_another():
    for generator, other in [(fl.TVAE, fl.CTGAN), (fl.TVAE, fl.Copula), (fl.CTGAN, fl.Copula)]:
        assert not issubclass(generator, other)


@pytest.mark.parametrize(
    "generator", [fl.Resample(min_confidence=0.6), fl.Resample(ratio=0.01, keep_classes=True), fl.TVAE(epochs=1)]
)
def test_a_polars_frame_gives_the_same_rows_under_the_same_names(generator):
    blanked = X.mask(np.eye(120, 2, dtype=bool))
    generator.set_params(random_state=0)
    expected = generator.draw(blanked, Y)
    assert list(expected.columns) == ["grade", "support", OUTCOME]
    pd.testing.assert_frame_equal(generator.draw(pl.from_pandas(blanked), pl.Series(Y)), expected)
    assert list(generator.fit(pl.from_pandas(blanked), Y).sample(1).columns) == list(expected.columns)


@pytest.mark.parametrize("step", ["fit", "draw"])
@pytest.mark.parametrize(
    ("rows", "message"), [(sparse.eye_array(120), "sparse"), (np.eye(120), "DataFrame, got ndarray")]
)
def test_what_is_no_frame_is_refused(step, rows, message):
    with pytest.raises(TypeError, match=message):
        getattr(fl.Resample(), step)(rows, Y)


def test_labels_of_another_length_are_refused():
    with pytest.raises(ValueError, match="inconsistent numbers"):
        fl.Resample(fit_on="all").fit(X, Y[1:])


@pytest.mark.parametrize("generator", [fl.Copula(), fl.CTGAN(epochs=1, batch_size=20)])
def test_sdvs_private_set_random_state_decides_the_sample(generator):
    generator.set_params(random_state=0).fit(X, Y)
    first, other, again = (generator.sample(20, seed) for seed in (1, 2, 1))
    pd.testing.assert_frame_equal(first, again)
    assert not first["grade"].equals(other["grade"])


def test_sdvs_private_model_is_the_network_that_the_decoder_copies(tvae):
    import torch

    latent = np.random.default_rng(0).standard_normal((5, 128), np.float32)
    outputs, noise = tvae.model_._model.decoder(torch.from_numpy(latent))
    np.testing.assert_allclose(tvae.decoder_._forward(latent), outputs.detach().numpy(), atol=1e-5)
    np.testing.assert_array_equal(tvae.decoder_.noise, noise.detach().numpy())


def test_ctgans_private_column_list_gives_the_layout_of_the_outputs(tvae):
    transformer = tvae.model_._model.transformer
    assert [info.column_name for info in transformer._column_transform_info_list] == ["c0", "c1", "c2"]
    grade, support, outcome = tvae.decoder_.columns
    assert grade["width"] + support["width"] + outcome["width"] == transformer.output_dimensions
    outputs = np.zeros((3, transformer.output_dimensions))
    outputs[:, grade["width"] : grade["width"] + 3] = np.eye(3)
    assert transformer.inverse_transform(outputs)["c1"].tolist() == support["levels"]


@pytest.mark.parametrize("place", [0, 0.1])
def test_rdts_private_mixture_gives_the_numbers_that_ctgan_decodes(tvae, place):
    transformer, grade = tvae.model_._model.transformer, tvae.decoder_.columns[0]
    n_components = len(grade["means"])
    assert n_components >= 2
    outputs = np.zeros((n_components, transformer.output_dimensions))
    outputs[:, 0] = place
    outputs[:, 1 : grade["width"]] = np.eye(n_components)
    expected = np.array(grade["means"]) + place * np.array(grade["spreads"])
    np.testing.assert_allclose(transformer.inverse_transform(outputs)["c0"], expected)


def test_the_tvae_is_sdvs_with_its_faster_mixtures(monkeypatch):
    faster = fl.TVAE(random_state=0).draw(X, Y)
    monkeypatch.setattr("fewlabel.generators.sdv_models.patch", lambda *_: nullcontext())
    pd.testing.assert_frame_equal(faster, fl.TVAE(random_state=0).draw(X, Y))


def test_ctgan_names_a_batch_size_that_it_cannot_take():
    with pytest.raises(ValueError, match="multiple of 10, got 64"):
        fl.CTGAN(batch_size=64).fit(X, Y)


@pytest.mark.parametrize("kind", [fl.TVAE, fl.CTGAN])
def test_a_gpu_is_used_when_asked_and_only_then(kind):
    import torch

    def draw(gpu):
        return kind(epochs=2, batch_size=20, gpu=gpu, random_state=0).draw(X, Y)

    if not torch.cuda.is_available():
        with pytest.raises(ValueError, match="no CUDA device"):
            draw(gpu=True)
        return
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    draw(gpu=False)
    assert torch.cuda.max_memory_allocated() == before
    rows = draw(gpu=True)
    assert torch.cuda.max_memory_allocated() > before
    assert len(rows) == 60 and rows["grade"].between(X["grade"].min(), X["grade"].max()).all()
    pd.testing.assert_frame_equal(draw(gpu=True), rows)
