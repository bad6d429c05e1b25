from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from labkit.course.exercises import Exercise
from labkit.course.questions import Question
from labkit.errors import unknown


@dataclass(frozen=True, kw_only=True)
class Lab:
    id: str  # The chapter number, as text.
    title: str
    minutes: int
    questions: Sequence[Question]
    exercises: Sequence[Exercise]
    stack: Mapping[str, Any] = field(default_factory=dict)  # Arguments for the Stack that the lab starts.

    def question(self, name: str) -> Question:
        known = {question.id: question for question in self.questions}
        if name not in known:
            raise unknown(f"question in lab {self.id} called", name, known)
        return known[name]

    def exercise(self, name: str) -> Exercise:
        known = {exercise.id: exercise for exercise in self.exercises}
        if name not in known:
            raise unknown(f"exercise in lab {self.id} called", name, known)
        return known[name]
