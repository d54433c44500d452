"""All that is stored about one run, as finished files."""

import io
import json
from typing import Any

import numpy as np
import pandas as pd
import yaml

from fewlabel import __version__
from fewlabel.charts.reliability import reliability_svg
from fewlabel.courses import starter
from fewlabel.data.profile import profile
from fewlabel.data.table import Table
from fewlabel.experiment.card import model_card
from fewlabel.experiment.description import run_description
from fewlabel.experiment.fold import FoldResult
from fewlabel.experiment.identity import code_version
from fewlabel.experiment.importance import importance_table
from fewlabel.experiment.job import Job
from fewlabel.experiment.run_config import flatten
from fewlabel.experiment.summary import Summary
from fewlabel.files import csv_bytes
from fewlabel.generators.decoder import Decoder
from fewlabel.model import Facts, model_files
from fewlabel.model.storage import SavedPredictor
from fewlabel.tracking.models import ModelPackage
from fewlabel.tracking.runs import DETAILS_FILE, GENERATOR_FILE, KEY_TAG, KIND_TAG, Run, RunRecord

NO_BETTER_THAN_CHANCE = "On the known outcomes, this model was not shown to rank better than chance."


def run_record(job: Job, table: Table, summary: Summary, final: FoldResult, decoder: Decoder | None) -> RunRecord:
    config, settings = job.config, job.config.settings()
    cautions = [job.sampling.caution] if job.sampling.caution else []
    _, lowest_auc, _ = summary.details["intervals"]["roc_auc"]
    details: dict[str, Any] = summary.details | {
        "cautions": cautions if lowest_auc > 0.5 else [*cautions, NO_BETTER_THAN_CHANCE],
        "ranks_only": job.sampling.ranks_only,
        "calibrated": summary.details["calibrated"] and not cautions,
    }
    tags = {
        KEY_TAG: job.key,
        KIND_TAG: "run",
        "fewlabel.version": __version__,
        "fewlabel.code": code_version(),
        "data.simulated": str(table.spec.simulated).lower(),
        "data.fingerprint": table.fingerprint,
        "data.cautions": job.sampling.caution,
        "fairness.note": details.get("gap_note", ""),
        "data.credit": "" if table.spec.is_own else table.spec.credit,
        "method.known_fault": job.known_fault,
        "method.views": json.dumps(details["views"], ensure_ascii=False) if details["views"] else "",
        "tested.top": details["tested"][0],
        "model.note": f"not stored, since {final.why_not_stored}" if final.why_not_stored else "",
    }
    files = _files(details)
    files["config.yaml"] = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False).encode()
    if decoder and config.tracking.models:
        decoder.save(file := io.BytesIO())
        files[GENERATOR_FILE] = file.getvalue()
    tags["mlflow.note.content"] = run_description(details, list(files), simulated=table.spec.simulated)
    record = RunRecord(
        name=config.name(),
        leading_words=job.leading_words,
        dataset=table.label,
        params={name: _text(value) for name, value in flatten(settings).items()} | config.options,
        tags={name: value for name, value in tags.items() if value} | job.provenance | config.tags,
        metrics=summary.metrics,
        series=summary.series,
        files=files,
        model=_package(final.model, table, details, uses_groups=bool(config.fairness)) if final.model else None,
    )
    if record.model:  # so that it has one however it is registered
        run = Run("", record.name, "", "", record.params, record.tags, record.metrics)
        record.model.card = model_card(table.label, run, details)
    return record


def _package(predictor: SavedPredictor, table: Table, details: dict[str, Any], *, uses_groups: bool) -> ModelPackage:
    schema = table.schema
    claims = {name: details[name] for name in ("calibrated", "cautions", "ranks_only", "tested")}
    if table.week is None:
        known, weights = profile(table.training_features(np.arange(len(table.y)))), None
    else:  # a course's features are set against its own class, so they cannot shift
        known, weights = {}, starter.shipped() if starter.COLUMN in schema.names else {}
    facts = Facts(table.label, schema, known, table.spec.simulated, starter=weights, **claims)
    columns = schema.names + [one.column.name for one in schema.sensitive if uses_groups]
    return ModelPackage(model_files(predictor, facts), list(dict.fromkeys(columns)), uses_groups, predictor.libraries)


def _files(details: dict[str, Any]) -> dict[str, bytes]:
    # Through a second parse, which turns NaN into the null that JSON has.
    strict = json.loads(json.dumps(details), parse_constant=lambda _: None)
    confusion = pd.DataFrame(details["confusion"], columns=[f"predicted {name}" for name in details["classes"]])
    confusion.insert(0, "true", details["classes"])
    files = {
        DETAILS_FILE: json.dumps(strict, ensure_ascii=False).encode(),
        "confusion_matrix.csv": csv_bytes(confusion),
        "reliability.svg": reliability_svg(details["reliability"]).encode(),
    }
    if "importance" in details:
        n_folds = len(details["folds"]["accuracy"])
        files["importance.csv"] = csv_bytes(importance_table(details["importance"], n_folds).round(4))
    if details["groups"]:
        files["groups.csv"] = csv_bytes(pd.DataFrame(details["groups"]).round(4))
    return files


def _text(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
