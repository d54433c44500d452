"""One OULAD course, as it was known on the day that its k-th assignment was due."""

from pathlib import Path

import pandas as pd

from fewlabel import params
from fewlabel.errors import UserError, unknown

NOT_SUBMITTED = -1  # as in the `student` table


def early_snapshot(folder: Path, module: str, presentation: str, k: int | None) -> pd.DataFrame:
    def read(name: str) -> pd.DataFrame:
        if not (file := folder / f"{name}.csv").is_file():
            raise UserError(f"dataset=oulad reads a folder of OULAD's files, and there is no {file}.")
        return pd.read_csv(file, na_values=["?"])

    def of_course(table: pd.DataFrame) -> pd.DataFrame:
        for column, what, value in (
            ("code_module", "module", module),
            ("code_presentation", "presentation", presentation),
        ):
            if value.upper() not in set(table[column]):
                raise unknown(f"dataset.{what}", value, sorted(set(table[column])))
            table = table[table[column] == value.upper()].drop(columns=column)
        return table

    due = of_course(read("assessments")).query("assessment_type != 'Exam'").sort_values(["date", "id_assessment"])
    params.whole("dataset.k", k, 0)
    params.between("dataset.k", k, 0, len(due))
    due = due.head(k)
    day = due["date"].max() if k else 0

    spells = of_course(read("studentRegistration"))
    enrolled = spells[~(spells["date_unregistration"] <= day) & ~(spells["date_registration"] > day)]
    students = of_course(read("studentInfo")).merge(enrolled[["id_student"]])
    work = read("studentAssessment").query("date_submitted <= @day")
    for number, assessment in enumerate(due["id_assessment"], start=1):
        scores = work[work["id_assessment"] == assessment].set_index("id_student")["score"]
        handed_in = students["id_student"].isin(scores.index)
        students[f"assignment_{number}"] = students["id_student"].map(scores).where(handed_in, NOT_SUBMITTED)
    failed = students.pop("final_result").isin(["Fail", "Withdrawn"])
    return students.assign(final_result=failed.map({True: "Fail or Withdrawn", False: "Pass or Distinction"}))
