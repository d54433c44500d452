import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import optuna
import pandas as pd
import pytest
from helpers import QUICK, course, file_arguments, stored

from fewlabel.charts.tuning import study_figures
from fewlabel.report.effects import effects, leaders, rank_methods
from fewlabel.report.figures import fit_times, synthetic_columns
from fewlabel.report.findings import findings
from fewlabel.report.page import write_report
from fewlabel.report.study import Study
from fewlabel.report.tables import plain_table, result_tables
from fewlabel.tracking.runs import Run

NOISE = np.random.default_rng(0)


def study_of(*lines):
    """Runs with the given macro F1 by fold. Without the pool they score 0.5 in each, and the plain classifier 0.4."""
    runs, details = [], []
    for folds, changes in lines:
        settings = {"dataset.name": "a", "labeled_ratio": "0.1", "seed": "0", "cv.folds": str(len(folds))}
        settings |= {"method": "rasco", "classifier": "dt", "generator": "none", "fairness": "none"} | changes
        tags = {"data.simulated": "false", "fewlabel.code": "c", "data.fingerprint": settings.pop("rows", "f")}
        metrics = {
            "pooled_dp_diff": settings.pop("gap", np.mean(folds)),
            "folds": len(folds),
            "constant_folds": settings.pop("constant", 0),
        }
        runs.append(Run("id", "name", "1", "", settings, tags, metrics))
        scores = {"f1_macro": list(folds), "dp_diff": list(folds)}
        controls = {"control_folds": {"f1_macro": [settings.pop("plain", 0.4)] * len(folds)}}
        if not settings.pop("old", False):
            controls["no_pool_folds"] = {"f1_macro": [0.5] * len(folds)}
        details.append({"folds": scores, **controls, "labels_used": [5], "rows": 50})
    return Study("study", runs, details)


def test_ties_are_ties_and_a_constant_run_wins_no_fairness():
    study = study_of(
        ([0.6, 0.8], {}),
        ([0.7, 0.7], {"method": "cobc"}),
        ([0.0, 0.0], {"method": "setred", "constant": 2}),
        ([0.9, 0.9], {"method": "supervised"}),
    )
    tables = result_tables(study)
    assert (
        tables["f1_macro"][0].wins.to_dict()
        == tables["pooled_dp_diff"][0].wins.to_dict()
        == {"rasco": 1, "cobc": 1, "setred": 0}
    )
    bold = re.findall(r"textbf\S*\}(\S+)\\\\(\S+)\\end", tables["f1_macro"][0].latex())
    assert bold == [("0.7000", "(0.1414)"), ("0.7000", "(0.0000)")]


def test_a_long_latex_table_continues_and_loses_no_row():
    text = plain_table("name", "Title", pd.DataFrame({"n": range(70)})).latex()
    assert re.findall(r"caption\{(.*)\}", text) == [
        r"Title.}\label{tab:name",
        *[r"Table~\ref{tab:name}, continued"] * 2,
    ]
    assert re.findall(r"(?m)^(\d+) ", text) == [str(n) for n in range(70)]


def test_other_data_protocols_and_settings_are_kept_apart():
    study = study_of(
        ([0.6, 0.8], {"method.n_estimators": "30"}),
        ([0.6, 0.8], {"method.n_estimators": "5"}),
        ([0.6, 0.8], {"method.n_estimators": "30", "rows": "g"}),
        ([0.6, 0.8, 0.7], {"method.n_estimators": "30"}),
    )
    assert (len(study.results), study.results["data"].nunique()) == (4, 3)
    assert rank_methods(study) is None


def test_effects_are_paired_by_fold():
    hard_or_easy = NOISE.uniform(0.3, 0.8, 10)
    study = study_of((hard_or_easy, {}), (hard_or_easy + 0.02 + NOISE.normal(0, 0.002, 10), {"generator": "tvae"}))
    [synthetic] = effects(study, "synthetic", ["data"]).to_dict("records")
    assert (synthetic["verdict"], synthetic["mean"]) == ("higher", pytest.approx(0.02, abs=0.003))
    assert effects(study, "unlabelled", ["data"])["mean"][0] == pytest.approx(hard_or_easy.mean() - 0.5)


def test_the_findings_name_a_method_that_goes_against_the_mean():
    changes = {"rasco": -0.1, "setred": -0.1, "cobc": 0.05}
    study = study_of(*((0.5 + change + np.linspace(-0.01, 0.01, 10), {"method": m}) for m, change in changes.items()))
    [answer] = [sentence for sentence in findings(study, None) if sentence.startswith("Did")]
    assert "no, they did harm (-0.050" in answer
    assert answer.endswith("). They clearly helped cobc on a.")


def test_a_set_up_with_fewer_ratios_does_not_compete_and_the_findings_say_so():
    whole = [([0.6, 0.7], {}), ([0.6, 0.7], {"labeled_ratio": "0.2"})]
    assert findings(study_of(*whole), None)[0] == "On a, rasco dt has a mean macro F1 of 0.650."
    first = findings(study_of(*whole, ([0.9, 0.9], {"classifier": "xgb"})), None)[0]
    assert first.endswith("of 0.650. Set-ups that lack some of its ratios or seeds are left out: 1.")


def test_a_run_without_the_true_control_is_not_measured():
    said = " ".join(findings(study_of(([0.7, 0.8], {"old": True})), None))
    assert "the same method on the labels alone, averaged over the methods: on a, not measured." in said
    assert "+0.350" in said  # over the plain classifier


def test_fairness_is_won_by_the_pooled_gap():
    study = study_of(([0.3, 0.3], {"gap": 0.01}), ([0.1, 0.1], {"method": "cobc", "gap": 0.08}))
    assert result_tables(study)["pooled_dp_diff"][0].wins.to_dict() == {"rasco": 1, "cobc": 0}


def test_cells_are_compared_on_the_same_seeds():
    easy_seed, elsewhere = ([0.9, 0.9], {"seed": "1"}), ([1, 1], {"method": "setred", "seed": "7"})
    study = study_of(([0.5, 0.5], {}), easy_seed, ([0.6, 0.6], {"method": "cobc"}), elsewhere)
    [table] = result_tables(study)["f1_macro"]
    assert table.wins.to_dict() == {"rasco": 0, "cobc": 1, "setred": 0}
    assert list(table.text.iloc[0, 2:]) == ["0.5000 (0.0000)", "0.6000 (0.0000)", "1.0000 (0.0000)‡"]
    assert findings(study, None)[0].startswith("On a, cobc dt has the highest")


def test_ranks_have_the_plain_classifier_and_count_independent_datasets():
    datasets = [{"dataset.name": name} for name in ("student_por", "student_mat")]
    datasets += [{"dataset.name": "oulad", "dataset.module": one, "dataset.presentation": "2013J"} for one in "ABC"]
    ranks = rank_methods(study_of(*(([0.3 * n] * 2, {"method": str(n)} | own) for n in (1, 2) for own in datasets)))
    assert ranks.n_datasets == 4
    assert ranks.ranking.ranks.to_dict() == {"2": 1, "plain classifier": 2, "1": 3}


def test_on_pure_noise_nothing_is_told_apart():
    study = study_of(
        *(
            (NOISE.normal(0.5, 0.05, 10), {"method": m, "dataset.name": d, "rows": d, "plain": 0.5})
            for m in "abcdefgh"
            for d in "wxyz"
        )
    )
    assert set(effects(study, "unlabelled", ["data", "method"])["verdict"]) == {"cannot tell"}
    assert not any(leader.beaten for leader in leaders(study))
    ranks = rank_methods(study)
    assert ranks.ranking.p > 0.05
    assert ranks.n_datasets == 4


def test_importing_the_report_leaves_matplotlibs_settings_alone():
    script = (
        "import matplotlib; before = matplotlib.rcParams.copy(); "
        "import fewlabel.report.page, fewlabel.charts.tuning; "
        "assert matplotlib.rcParams.copy() == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_figures_have_our_style_and_the_user_keeps_theirs(tmp_path):
    study = study_of(([0.5, 0.6], {"dataset.name": "$a$"}))
    study.results[["accuracy", "accuracy_std", "fit_seconds"]] = 0.5
    study.results["details"][0].update(groups=[], rounds={"accuracy": []})
    search = optuna.create_study()
    search.optimize(lambda trial: trial.suggest_float("$b$", 0, 1), n_trials=3)
    theirs = {"font.size": 20, "svg.fonttype": "path", "text.parse_math": True}
    with matplotlib.rc_context(theirs):
        write_report(study, tmp_path)
        figures = study_figures(search, ["f1_macro"])
        assert {key: matplotlib.rcParams[key] for key in theirs} == theirs
    assert ">$a$</text>" in (tmp_path / "figures" / "unlabelled.svg").read_text(encoding="utf-8")
    assert ">$b$</text>" in figures["importance.svg"]


def test_a_whole_report(cli):
    grid = (
        "dataset=student,eap2024",
        "method=rasco,cobc,tri_training",
        "generator=none,resample",
        "labeled_ratio=0.1,0.3",
    )
    cli("train", "-m", *QUICK, *grid, "hydra.sweeper.controls=true", "tracking.models=false")
    assert "Did synthetic rows help?" in cli("report", "--out", "report")
    page, runs = Path("report/index.html").read_text(), pd.read_csv("report/runs.csv")
    assert not re.search(r'(src|href)="(?!data:|#|tables/|figures/|runs.csv)', page)
    assert "Simulated data" in page
    assert len(runs) == len(stored()) == 30
    expected = "learning_curves unlabelled plain synthetic critical_difference wins fairness groups pseudo_labels"
    assert {path.stem for path in Path("report/figures").glob("*.pdf")} == {
        *expected.split(),
        "synthetic_columns",
        "time",
    }
    assert (
        rf"{runs['f1_macro'][0]:.4f}\\({runs['f1_macro_std'][0]:.4f})"
        in Path("report/tables/f1_macro_1.tex").read_text()
    )


def test_a_report_replaces_an_earlier_one_and_keeps_other_files(cli):
    def files(folder):
        return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*")}

    cli("train", "-m", *QUICK, "method=self_training", "generator=none,resample", "labeled_ratio=0.1,0.3")
    cli("report", "--out", "reused")
    assert {"figures/learning_curves.pdf", "tables/accuracy_2.tex"} <= files("reused")
    Path("reused/tables/mine.tex").write_text("by the user")
    cli("train", *QUICK, "method=supervised", "tracking.experiment=other")
    cli("report", "--out", "reused")
    cli("report", "--out", "new")
    assert files("reused") == files("new") | {"tables/mine.tex"}


def test_users_names_stay_text(cli):
    rows = course()
    rows.assign(Gender=rows["Gender"].map({"Male": "<script>x()</script>", "Female": r"=A1&$\input{x}$"})).to_csv(
        "course.csv", index=False
    )
    cli("train", *file_arguments("course.csv", name="<b>_$"), "cv.folds=2")
    cli("report", "--out", "report")
    page = Path("report/index.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>_" not in page
    assert r"=A1\&\$\textbackslash{}input\{x\}\$" in Path("report/tables/groups.tex").read_text()
    assert r"'=A1&$\input{x}$" in set(pd.read_csv("report/tables/groups.csv")["group"])


def test_how_early_a_prediction_works(cli, real_data):
    cli("train", "-m", *QUICK, "dataset=oulad", "dataset.k=0,2", "method=auto")
    cli("report", "--out", "report")
    assert "Assignments due so far" in Path("report/figures/earliness.svg").read_text()
    assert stored()[1].metrics["roc_auc"] > stored()[0].metrics["roc_auc"] + 0.1


def test_synthetic_columns_leave_out_no_rows():
    study = study_of(([0.5, 0.6], {"generator": "tvae"}))
    bands = [*"abcdefghijkl", "a very long name of a category", "(other)"]
    column = {"score": 0.1, "bands": bands, "real": [1 / 13] * 13 + [0], "synthetic": [0.1] + [0] * 11 + [0.9, 0]}
    study.results["details"][0]["synthetic"] = {"columns": {"job": column}}
    [ax] = synthetic_columns(study).axes
    real, synthetic = (dict(zip((t.get_text() for t in ax.get_yticklabels()), bar.datavalues)) for bar in ax.containers)
    assert len(real) == 10
    assert sum(real.values()) == pytest.approx(1)
    assert real["(other)"] == pytest.approx(4 / 13)
    assert synthetic["a very long name…"] == 0.9


@pytest.mark.parametrize("slowest", [0.31, 0.45, 4.4, 90, 9000])
def test_the_time_axis_has_a_scale(slowest):
    study = study_of(([0.5, 0.6], {}), ([0.5, 0.6], {"method": "cobc"}))
    study.results["fit_seconds"] = [0.3, slowest]
    [ax] = fit_times(study).axes
    low, high = ax.get_xlim()
    assert 2 <= sum(low <= tick <= high for tick in ax.get_xticks()) <= 12
