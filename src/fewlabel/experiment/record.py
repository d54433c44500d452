"""All that is stored about one run."""

import json
from dataclasses import asdict
from typing import Any

import yaml

from fewlabel import __version__
from fewlabel.data.profile import profile
from fewlabel.data.table import Table
from fewlabel.experiment.identity import code_version
from fewlabel.experiment.planner import Cell, flatten
from fewlabel.experiment.recipe import build
from fewlabel.experiment.summary import Summary
from fewlabel.generators.decoder import Decoder
from fewlabel.model import FORMAT
from fewlabel.tracking.runs import KEY_TAG, KIND_TAG, RunRecord

NO_BETTER_THAN_CHANCE = "On the known outcomes, this model was not shown to rank better than chance."
NOT_STORED = "not stored, since it is its training rows; tracking.store_rows=true stores it"


def known_fault(cell: Cell) -> str:
    fault = getattr(build(cell.config, "method"), "known_fault", "")
    return fault and f"{cell.choices['method']} has a known fault: {fault}."


def run_record(
    cell: Cell,
    key: str,
    table: Table,
    summary: Summary,
    cautions: list[str],
    model: bytes | None,
    decoder: Decoder | None,
) -> RunRecord:
    config = cell.config
    weak = [] if summary.details["intervals"]["roc_auc"][1] > 0.5 else [NO_BETTER_THAN_CHANCE]
    tags = {
        KEY_TAG: key,
        KIND_TAG: "run",
        "fewlabel.version": __version__,
        "fewlabel.code": code_version(),
        "data.simulated": str(table.spec.simulated).lower(),
        "data.fingerprint": table.fingerprint,
        "data.cautions": " ".join(cautions),
        "data.credit": "" if table.spec.path else table.spec.credit,
        "method.known_fault": known_fault(cell),
        "method.views": json.dumps(summary.details["views"], ensure_ascii=False) if summary.details["views"] else "",
        "model.note": NOT_STORED if config["tracking"]["models"] and model is None else "",
    }
    facts = {
        "format": FORMAT,
        "name": table.label,
        "simulated": table.spec.simulated,
        "calibrated": summary.details["calibrated"],
        "cautions": cautions + weak,
        "uses_groups": bool(config["fairness"]),
        "schema": asdict(table.schema),
        "profile": profile(table.features) if model else {},
    }
    return RunRecord(
        name=cell.name(),
        params={name: _text(value) for name, value in flatten(config).items()} | cell.choices,
        tags={name: value for name, value in tags.items() if value} | cell.tags,
        metrics=summary.metrics,
        series=summary.series,
        config=yaml.safe_dump(config, allow_unicode=True, sort_keys=False),
        details=summary.details | {"cautions": cautions + weak},
        classifier=model,
        facts=facts,
        decoder=decoder if config["tracking"]["models"] else None,
    )


def _text(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
