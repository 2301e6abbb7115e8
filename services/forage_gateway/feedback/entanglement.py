"""Matrices and logs of visits, and their decompositions."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from forage.v1.feedback_pb2 import AnalyzeRequest, Entanglement, MatrixRow, ObservedVisit
from forage_gateway.bodies import Body, Id

_MOST_VISITS, _LONGEST_SIDE = 100_000, 256


class UnjudgedVisit(Body):
    user: Id | None = None
    task: Id | None = None
    behaviour: dict[Id, FiniteFloat | None] = Field(description="Any names. `null` is the same as absent.")

    def message(self) -> ObservedVisit:
        observed = {name: value for name, value in self.behaviour.items() if value is not None}
        return ObservedVisit(user=self.user or "", task=self.task or "", behaviour=observed)


class JudgedVisit(UnjudgedVisit):
    useful: bool

    def message(self) -> ObservedVisit:
        visit = super().message()
        visit.useful = self.useful
        return visit


class AnalysisBody(Body):
    matrix: list[Annotated[list[FiniteFloat], Field(min_length=1, max_length=_LONGEST_SIDE)]] = Field(
        [], max_length=_LONGEST_SIDE
    )
    visits: list[JudgedVisit] = Field([], max_length=_MOST_VISITS)
    predict: list[UnjudgedVisit] = Field([], max_length=_MOST_VISITS)

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if bool(self.matrix) == bool(self.visits):
            raise ValueError("Send either a `matrix` or `visits`, and not an empty one")
        if self.predict and self.matrix:
            raise ValueError("`predict` needs `visits` to learn from")
        return self

    def message(self) -> AnalyzeRequest:
        return AnalyzeRequest(
            matrix=[MatrixRow(cells=row) for row in self.matrix],
            visits=[visit.message() for visit in self.visits],
            predict=[visit.message() for visit in self.predict],
        )


class Decomposition(BaseModel):
    user: str | None = Field(description="`null`, like `task`, for everyone.")
    task: str | None
    visits: int
    matrix: list[list[float]] = Field(description="At unit norm. From visits: useless first, then useful.")
    singular_values: list[float]
    schmidt_number: int
    entropy: float = Field(description="In bits.")
    p_value: float | None = Field(description="Of the permutation test; `null` for a bare matrix.")
    entangled: bool

    @classmethod
    def of(cls, found: Entanglement, **more: Any) -> Self:
        return cls(
            user=found.user or None,
            task=found.task or None,
            visits=found.visits,
            matrix=[list(row.cells) for row in found.matrix],
            singular_values=list(found.singular_values),
            schmidt_number=found.schmidt_number,
            entropy=found.entropy,
            p_value=found.p_value or None,
            entangled=found.entangled,
            **more,
        )


class Analysis(Decomposition):
    behaviours: list[str] = Field(description="The matrices' columns.")
    groups: list[Decomposition] = Field(description="Each user, each task, and each user on a task.")
    predictions: list[float] = Field(description="P(useful) for each of `predict`.")


class UserEntanglement(BaseModel):
    """A matrix needs a visit that was rated useful and one that was not, and is `null` until then."""

    behaviours: list[str]
    everyone: Decomposition | None
    user: Decomposition | None
    tasks: list[Decomposition] = Field(description="The user's, by the first phrase of each need.")

    @classmethod
    def of(cls, behaviours: Sequence[str], found: Sequence[Entanglement]) -> Self:
        groups = [Decomposition.of(group) for group in found]
        return cls(
            behaviours=list(behaviours),
            everyone=next((group for group in groups if not group.user), None),
            user=next((group for group in groups if group.user and not group.task), None),
            tasks=[group for group in groups if group.task],
        )
