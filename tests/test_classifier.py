"""The whole-recipe estimator: generators, auto, prevalence and group thresholds."""

import numpy as np
import pandas as pd
import polars
import pytest
import sklearn
from helpers import course
from scipy.sparse import csr_array
from scipy.stats import ks_2samp
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fewlabel as fl
from fewlabel.data.encoding import Encoder
from fewlabel.evaluation.scores import reliability
from fewlabel.generators.base import OUTCOME
from fewlabel.generators.decoder import Decoder
from fewlabel.generators.fidelity import describe


def rows_and_labels(*size, **options):
    table = course(*size, **options)
    return table[["Gender", "Grade", "Logins", "Support"]], table["Outcome"]


def test_encoder_equals_scikit_learns_steps():
    X = rows_and_labels()[0]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)[["Grade", "Logins", "Gender", "Support"]]
    theirs = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["Grade", "Logins"]),
        (
            make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")),
            ["Gender", "Support"],
        ),
        sparse_threshold=0,
    ).fit(X[:200])
    new = X[200:].replace("Tutor", "unseen")
    np.testing.assert_allclose(Encoder().fit(X[:200]).transform(new), theirs.transform(new), atol=1e-12)


def test_a_column_of_dates_is_encoded_as_categories():
    X = pd.DataFrame({"start": pd.to_datetime(["2026-09-01", "2027-02-01", "2026-09-01", None])})
    assert Encoder().fit(X).transform(X).tolist() == [[1, 0], [0, 1], [1, 0], [1, 0]]


def test_cross_validation_scores_labelled_rows_only():
    X, y = rows_and_labels()
    model = fl.FewLabelClassifier(fl.Rasco(), fl.TVAE(), random_state=0)
    found = cross_validate(
        model, X, y, cv=fl.LabelledKFold(3), scoring="roc_auc", return_indices=True, error_score="raise"
    )
    assert sorted(np.concatenate(found["indices"]["test"])) == list(range(120))
    assert all(set(range(120, 300)) <= set(train) for train in found["indices"]["train"])
    assert found["test_score"].mean() > 0.75


@pytest.mark.parametrize("generator", [fl.TVAE, fl.CTGAN, fl.Copula, fl.Resample])
def test_generators_repeat_with_their_seed_and_keep_to_their_columns(generator):
    X, y = rows_and_labels()
    X = X.rename(columns={"Logins": "emails_sent"}).assign(Support=X["Support"].where(X.index % 3 > 0))
    first, again, other = (generator(random_state=seed).draw(X, y) for seed in (0, 0, 1))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)
    assert len(first) == 150
    assert first.notna().all(axis=None)
    assert first["emails_sent"].between(X["emails_sent"].min(), X["emails_sent"].max()).all()


def test_the_saved_decoder_samples_as_sdv_does(tmp_path):
    tvae = fl.TVAE(epochs=60, random_state=0).fit(*rows_and_labels())
    tvae.decoder_.save(tmp_path / "tvae.npz")
    ours, theirs = Decoder.load(tmp_path / "tvae.npz").sample(4000), fl.Copula._sample(tvae, 4000, 1)
    for name in ("Grade", "Logins"):
        assert ks_2samp(ours[name], theirs[name]).pvalue > 0.001
    for name in ("Gender", "Support", OUTCOME):
        shares = pd.concat([rows[name].value_counts(normalize=True) for rows in (ours, theirs)], axis=1).fillna(0)
        assert shares.diff(axis=1).abs().max(axis=None) < 0.04


def test_generator_options():
    X, y = rows_and_labels()
    y = y.where(y.index > 0, "rare")
    assert "rare" not in set(fl.TVAE(epochs=30, random_state=0).draw(X, y)[OUTCOME])
    assert "rare" in set(fl.TVAE(epochs=30, keep_classes=True, random_state=0).draw(X, y)[OUTCOME])
    assert not fl.Resample(fit_on="all", random_state=0).draw(X, y)["Grade"].isin(X["Grade"][:120]).all()
    assert 0 < len(fl.Resample(fit_on="all", min_confidence=0.9, random_state=0).draw(X, y)) < 150


def test_fidelity_counts_copies_and_losses():
    X = rows_and_labels()[0]
    synthetic = X[X["Support"] == "Tutor"].head(20).assign(**{OUTCOME: "1"})
    synthetic.iloc[:5, 1] += 0.01
    about = describe(X, ["a", "b"], synthetic)
    assert (about["copies"], about["lost_classes"]) == (15, ["a"])
    assert about["lost_categories"] == {"Support": ["Mentor", "None"]}


def test_auto_is_calibrated_and_names_each_class_as_often_as_it_occurs():
    X, truth = rows_and_labels(4000, 4000)
    model = fl.FewLabelClassifier(random_state=0).fit(X[:2000], truth[:2000].where(truth.index[:2000] < 300))
    sizes, said, happened = reliability((truth[2000:] == "dropout").to_numpy(), model.predict_proba(X[2000:])[:, 1])
    assert np.average(abs(said - happened), weights=sizes) < 0.05
    assert np.mean(model.predict(X[2000:]) == "dropout") == pytest.approx(np.mean(truth[:300] == "dropout"), abs=0.04)


def test_synthetic_rows_do_not_move_autos_class_shares():
    X, y = rows_and_labels(1000, 150)
    weak = X.nsmallest(50, "Grade").sample(3000, replace=True, random_state=0)
    plain, flooded = (fl.FewLabelClassifier(random_state=0).fit(X, y, synthetic_rows=rows) for rows in (None, weak))
    assert flooded.predict_proba(X)[:, 1].mean() == pytest.approx(plain.predict_proba(X)[:, 1].mean(), abs=0.01)


@pytest.mark.parametrize("method", [fl.AutoSSL(), fl.Rasco()])
def test_prevalence_corrects_labels_that_are_no_random_sample(method):
    X, truth = rows_and_labels(2000, 2000)
    y = truth.where(truth.groupby(truth).cumcount() < np.where(truth == "dropout", 70, 30))
    model = fl.FewLabelClassifier(method, positive="dropout", prevalence=0.3, random_state=0).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.3, abs=0.02)
    assert np.mean(model.predict(X) == "dropout") == pytest.approx(0.3, abs=0.04)


def unequal_groups(labelled=400):
    X, truth = rows_and_labels(6000, 6000)
    X = X.assign(Grade=X["Grade"] + np.random.default_rng(0).normal(0, 8, 6000))
    group = np.where(X["Grade"] + np.random.default_rng(1).normal(0, 25, 6000) < 55, "a", "b")
    return X[["Grade"]], truth, truth[:3000].where(truth.index[:3000] < labelled), group


@pytest.mark.parametrize("method", [fl.AutoSSL(), fl.Rasco()])
@pytest.mark.parametrize(("constraint", "left"), [("demographic_parity", 0.25), ("equalized_odds", 0.5)])
def test_group_thresholds_close_the_gap_on_new_rows(method, constraint, left):
    from fairlearn import metrics

    X, truth, y, group = unequal_groups()
    gaps = []
    for fairness in (None, fl.GroupThresholds(constraint)):
        model = fl.FewLabelClassifier(method, fairness=fairness, random_state=0).fit(X[:3000], y, group[:3000])
        chosen = model.predict(X[3000:], group[3000:]) == "dropout"
        gaps.append(
            getattr(metrics, f"{constraint}_difference")(
                truth[3000:] == "dropout", chosen, sensitive_features=group[3000:]
            )
        )
    assert gaps[0] > 0.1
    assert gaps[1] < left * gaps[0]


@pytest.mark.parametrize("labelled", [400, 3000])
def test_unseen_and_tiny_groups_get_the_shared_threshold(labelled):
    X, _, y, group = unequal_groups(labelled)
    group = np.where(np.arange(3000) >= 2995, "tiny", group[:3000])
    fair = fl.FewLabelClassifier(fairness=fl.GroupThresholds(), random_state=0).fit(X[:3000], y, group)
    plain = fl.FewLabelClassifier(random_state=0).fit(X[:3000], y).predict(X[:500])
    for name in ("tiny", "unseen", None):
        np.testing.assert_array_equal(fair.predict(X[:500], [name] * 500), plain)
    assert (fair.predict(X[:500], ["a"] * 500) != plain).any()
    with pytest.raises(ValueError, match="sensitive"):
        fair.predict(X)


@pytest.mark.parametrize("way", ["in X", "group_columns", "routed"])
def test_group_thresholds_can_be_cross_validated(way):
    X, _, y, group = unequal_groups()
    X, group = X[:3000], pd.Series(group[:3000], name="Group")
    model = fl.FewLabelClassifier(fairness=fl.GroupThresholds(), random_state=0)
    rows, options = X.join(group), {"params": {"sensitive": group}}
    if way == "group_columns":
        model, options = model.set_params(group_columns=["Group"]), {"scoring": "accuracy"}
    with sklearn.config_context(enable_metadata_routing=way == "routed"):
        rows = X if way == "routed" else rows
        found = cross_validate(model, rows, y, cv=list(fl.LabelledKFold(2).split(X, y)), error_score="raise", **options)
    train, test = next(fl.LabelledKFold(2).split(X, y))
    features = rows if way == "in X" else X
    by_hand = fl.FewLabelClassifier(fairness=fl.GroupThresholds(), random_state=0)
    by_hand.fit(features.iloc[train], y.iloc[train], group[train].to_numpy())
    assert found["test_score"][0] == np.mean(by_hand.predict(features.iloc[test], group[test]) == y.iloc[test])


def test_several_sensitive_columns_make_one_group_of_each_combination():
    X, y = rows_and_labels(1500, 200)
    model = fl.FewLabelClassifier(fairness=fl.GroupThresholds(), random_state=0).fit(X, y, X[["Gender", "Support"]])
    joined = X["Gender"] + " & " + X["Support"]
    assert set(model.fairness_.thresholds_) == set(joined)
    np.testing.assert_array_equal(model.assess(X).margin, model.assess(X, X[["Support", "Gender"]]).margin)
    with pytest.raises(ValueError, match="2 sensitive columns, got 1"):
        model.predict(X, X["Gender"])


def test_a_numbered_group_is_the_same_group_in_any_type():
    X, _, y, group = unequal_groups()
    is_a = group[:3000] == "a"
    model = fl.FewLabelClassifier(fairness=fl.GroupThresholds(), random_state=0).fit(X[:3000], y, is_a.astype(int))
    expected = model.predict(X[:3000], is_a.astype(int))
    assert (expected != model.predict(X[:3000], [None] * 3000)).any()
    for same in (is_a, is_a.astype(float)):
        np.testing.assert_array_equal(model.predict(X[:3000], same), expected)


def test_a_plain_classifier_is_refused_as_a_method():
    with pytest.raises(ValueError, match=r"Supervised\(GaussianNB\(\)\)"):
        fl.FewLabelClassifier(GaussianNB()).fit(*rows_and_labels())


def test_polars_columns_keep_their_names():
    X, y = rows_and_labels()
    frame = polars.from_pandas(X)
    model = fl.FewLabelClassifier(random_state=0).fit(frame, polars.from_pandas(y))
    expected = fl.FewLabelClassifier(random_state=0).fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(frame), expected)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.select("Gender", "Logins", "Grade", "Support"))


def test_sparse_and_infinite_input_is_refused():
    X, y = rows_and_labels()
    with pytest.raises(TypeError, match="toarray"):
        fl.FewLabelClassifier().fit(csr_array(X[["Grade", "Logins"]]), y)
    with pytest.raises(ValueError, match="infinity"), np.errstate(invalid="ignore"):
        fl.FewLabelClassifier().fit(X.assign(Grade=X["Grade"].where(X.index > 0, np.inf)), y)
