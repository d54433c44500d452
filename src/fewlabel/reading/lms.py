"""What is particular to the exports of each learning management system."""

import re

import pandas as pd

from fewlabel.reading.cells import as_text, key

# Canvas

EXCUSED = "ex"  # a mark that was excused, so has no value
# In the rows under the gradebook's headings.
SETTINGS = r"points possibles?|puntos posibles|pontos possíveis|mögliche punkte|manual posting|muted"
# A teacher's "student view".
TEST_STUDENT = r"student, test|test student|estudiante,? (de )?prueba|aluno,? (de )?teste|étudiant,? test|teststudent"
_CANVAS_TOTAL = r"(.* )?(current|final) (score|grade|points)"


def without_assignment_id(heading: str) -> str:
    """Each course gives its assignments new ids: "Quiz 1 (1201)" is next term's "Quiz 1 (3407)"."""
    return re.sub(r"\s*\((?!100\))\d{3,}\)$", "", heading)


# Moodle

DOWNLOAD_TIME = "last downloaded from this course"  # a timestamp that ends each row of the gradebook
_MOODLE_TOTAL = r"(course total|kurs gesamt|total del curso|total du cours|total do curso|totale corso)( \(.*\))?"
_MOODLE_TOTAL += r"|.* total \((real|percentage|letter)\)"

# The log's headings follow the site's language. Its descriptions are always English.
LOG_TIME = ("Hora", "Zeit", "Heure", "Ora", "Tijd", "timestamp", "date")
LOG_NAME = ("User full name", "Nombre completo del usuario", "Vollständiger Name", "Nom complet", "Nome completo")
LOG_NAME += ("Nom complet de l'utilisateur", "student id", "user id", "user")  # type: ignore[assignment]
LOG_ACTIVITY = ("Event context", "Contexto del evento", "Ereigniskontext", "Contexte de l'événement")
LOG_DESCRIPTION, LOG_ORIGIN = ("Descripción", "Beschreibung", "Descrição"), ("Origen", "Herkunft", "Origine", "Origem")
SYSTEM_ORIGINS = ["cli", "restore"]
# Other descriptions may begin with the id of the person that something was done to.
OWN_ACTION = (
    r"^The user with (?:the )?id '(\d+)' (?:has )?(?:viewed|submitted|created|started|accepted|uploaded|graded)"
)
EXCUSED_OR_UNASSIGNED = (EXCUSED, "n/a")
TICKS = {"complete": "1", "incomplete": "0"}  # Canvas's marks for work that is only ticked off
# Who graded whom. A quiz logs its mark as the student's own action.
GRADING = r"^The user with id '(\d+)' updated the grade .*for the user with id '(\d+)'"
STAFF_ROLE = r"(?i)teach|instructor|tutor|staff|manager|admin|designer|observer|^ta$"
STAFF_ACTION = (
    r"has graded|viewed the grading|grader report|log report|(?:created|updated|deleted) the '\w+' activity"
    r"|(?:created|updated|deleted) section|updated the course with"
)


def is_total(heading: str) -> bool:
    """Is it one of the totals that Canvas or Moodle adds to a gradebook?"""
    return bool(re.fullmatch(f"{_CANVAS_TOTAL}|{_MOODLE_TOTAL}", key(heading)))


def completion_headings(headings: list[str], body: pd.DataFrame) -> list[str]:
    """The completion report has no heading over its names, nor over the date that follows each activity."""
    named = list(headings)
    for position in range(1, len(headings)):
        if headings[position - 1] and not headings[position]:
            cells = as_text(body.iloc[:, position]).dropna()
            if len(cells) and cells.str.contains(r"\d:\d\d|\d\d[-/.]\d\d[-/.]\d\d").all():
                named[position] = f"{headings[position - 1]} (date)"
    if named != headings and not named[0] and "name" not in map(key, named):
        named[0] = "Name"
    return named
