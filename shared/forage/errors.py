"""Errors are part of the API: one table ties each stable code to its HTTP status."""

from enum import Enum

DOCS = "/docs#errors"


class Code(Enum):
    """The lower-case name is the `code` that clients see; `rpc` derives the gRPC status from `http`."""

    INVALID_REQUEST = 400, "A field is unknown, missing or out of range."
    MALFORMED_PAYLOAD = 400, "The body or file is not readable JSON, JSON Lines or CSV."
    INVALID_FILTER = 400, "The filter does not parse."
    INVALID_DOCUMENT = 400, "A document has no usable id, or is past a limit."
    INVALID_IMAGE = 400, "The picture cannot be decoded, or is too large."
    IMAGE_HOST_NOT_ALLOWED = 400, "The picture's host is not in `FORAGE_IMAGE_HOSTS`."
    IMAGE_FETCH_FAILED = 400, "The picture's server gave an error or no answer in time."
    INVALID_MODEL = 400, "The model is unknown or of an unsupported kind."
    INVALID_EVENT = 400, "An event is malformed, or names what its search did not show."
    INVALID_EXAMPLES = 400, "The training examples are too few, malformed, or name unknown documents."
    INVALID_BACKUP = 400, "The file is not a backup, or is cut off or damaged."
    TRAINER_MISSING = 400, "Training needs the `train` extra, which is not installed."
    TOO_MANY_TURNS = 400, "The need already holds the most turns that it can."
    ANSWER_TOO_LARGE = 400, "The documents that were asked for are too large for one answer."
    MISSING_KEY = 401, "There is no `Authorization: Bearer KEY` header."
    INVALID_KEY = 401, "The key or picture link is wrong, revoked or expired."
    FORBIDDEN = 403, "The key does not allow this call, index or field."
    ROUTE_NOT_FOUND = 404, "No such path."
    INDEX_NOT_FOUND = 404, "No such index."
    DOCUMENT_NOT_FOUND = 404, "No such document, or none that this key may see."
    IMAGE_NOT_FOUND = 404, "The document has no picture."
    TASK_NOT_FOUND = 404, "No such task; finished ones are kept for a week."
    KEY_NOT_FOUND = 404, "No such key."
    MODEL_NOT_FOUND = 404, "No such trained model."
    USER_NOT_FOUND = 404, "Nothing is held on this user."
    SESSION_NOT_FOUND = 404, "The session is unknown, expired, or another key's or index's."
    QUERY_NOT_FOUND = 404, "The `query_id` is unknown or has expired with its session."
    METHOD_NOT_ALLOWED = 405, "The path does not take this method."
    INDEX_CONFLICT = 409, "The setting cannot change while the index holds documents, or a restore meets it."
    MODEL_IN_USE = 409, "An index uses the trained model."
    MODEL_STORE_FULL = 409, "The trained models would take more than `FORAGE_SHARED_MODEL_BYTES`."
    MODEL_MISMATCH = 409, "The index's vectors were made by another model than the one now served."
    UNSUPPORTED_FORMAT = 409, "The data was stored by a newer Forage."
    PAYLOAD_TOO_LARGE = 413, "The body has too many bytes, values or records."
    UNSUPPORTED_MEDIA_TYPE = 415, "The `Content-Type` is not one that the call reads."
    QUEUE_FULL = 429, "The write queue is full; retry after `Retry-After` seconds."
    TOO_MANY_REQUESTS = 429, "The key is past its `requests_per_minute`."
    INTERNAL = 500, "A fault in Forage; the server's log has the cause."
    UNAVAILABLE = 503, "A service that the call needs is down, late or overloaded, or the disk is full."

    def __init__(self, http: int, meaning: str) -> None:
        self.http = http
        self.meaning = meaning

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def type(self) -> str:
        if self.http in (401, 403):
            return "auth"
        return "system" if self.http == 429 or self.http >= 500 else "invalid_request"


class ForageError(Exception):
    """A failure to show to the caller. The message names the field, what came and what would be right."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
