"""Analysis and training from a file, as it was saved."""

from typing import Annotated, TypeVar

from fastapi import Query
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from forage.cells import Decimal
from forage.trained.examples_file import read_examples
from forage.trained.request import Plan
from forage.visits_file import read_visits
from forage_gateway.feedback.entanglement import Analysis, AnalysisBody
from forage_gateway.routes.feedback import analyze
from forage_gateway.routes.parameters import Accepted, Admin, IndexName, Using, router
from forage_gateway.routes.training import Training, train
from forage_gateway.uploads import TAKES_RECORDS, File

routes = router("files")

_Body = TypeVar("_Body", bound=BaseModel)


class FileAnalysis(Analysis):
    left_out: list[str] = Field(description="The columns that hold no numbers.")


class FilePlan(Plan):
    decimal: Decimal | None = None


@routes.post("/feedback/analyze/file", openapi_extra=TAKES_RECORDS)
def analyze_file(key: Admin, file: File, using: Using, decimal: Decimal | None = None) -> FileAnalysis:
    """Rows of `useful`, perhaps `user` and `task`, and a column for each behaviour."""
    visits = read_visits(*file, decimal)
    analysis = analyze(key, _as_body(AnalysisBody, visits.body), using)
    return FileAnalysis(**dict(analysis), left_out=visits.left_out)


@routes.post("/indexes/{index}/train/file", status_code=202, openapi_extra=TAKES_RECORDS)
def train_on_file(
    key: Admin, index: IndexName, plan: Annotated[FilePlan, Query()], file: File, using: Using
) -> Accepted:
    """The body holds the examples, and the query the options."""
    body = plan.model_dump(exclude={"decimal"}) | {"examples": read_examples(*file, plan.decimal)}
    return train(key, index, _as_body(Training, body), using)


def _as_body(model: type[_Body], body: object) -> _Body:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        raise RequestValidationError([{**e, "loc": ("body", *e["loc"])} for e in error.errors()]) from None
