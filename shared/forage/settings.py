"""Everything that a process reads from its environment, as `FORAGE_*` variables."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from forage.services import Service

MEGABYTE = 1_000_000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FORAGE_", env_ignore_empty=True, frozen=True)

    data: Path = Field(default_factory=lambda: user_data_path("forage"))
    model_cache: Path = Field(default_factory=lambda: user_cache_path("forage") / "models")
    admin_key: SecretStr | None = None

    # Where the gateway listens, and where the gRPC services and every metrics port do.
    host: str = "127.0.0.1"
    port: int = 7700
    gateway_workers: int = Field(1, gt=0)
    service_host: str = "127.0.0.1"
    # How browsers reach the gateway, for picture links. By default, as the request came.
    public_url: str | None = None
    # The origins whose pages may call the gateway, or "*".
    allowed_origins: Annotated[tuple[str, ...], NoDecode] = ()
    # Where callers find each service, as a gRPC target: `host:port`, with every address of the host a
    # replica, or `ipv4:10.0.0.1:7702,10.0.0.2:7702`. The service itself listens on the last port.
    encoder_address: str = "127.0.0.1:7701"
    retrieval_address: str = "127.0.0.1:7702"
    patches_address: str = "127.0.0.1:7703"
    feedback_address: str = "127.0.0.1:7704"
    completion_address: str = "127.0.0.1:7705"
    rerank_address: str = "127.0.0.1:7706"
    # The gateway's; the other services follow in the order of `Service`.
    metrics_port: int = 7750
    # By default, `service_host`.
    metrics_host: str | None = None

    # What callers show to the gRPC services, which do not start off loopback without it.
    service_token: SecretStr | None = None
    # PEM files. Services speak TLS with the first two, and callers with the third.
    service_tls_cert: Path | None = None
    service_tls_key: Path | None = None
    service_tls_ca: Path | None = None
    # A port that answers gRPC health checks alone, with no token or TLS, however busy the service is.
    probe_port: int | None = None
    # Calls or requests that one replica holds at once. It refuses more.
    max_calls: int = Field(256, gt=0)
    # Callers reconnect this often, and so find new replicas.
    connection_seconds: float = Field(30, gt=0)
    # After SIGTERM a replica serves on for the first, and then gives what it has begun the second to end.
    drain_seconds: int = Field(0, ge=0)
    grace_seconds: int = Field(5, gt=0)

    # `forage.redis_client` has the forms of these URLs.
    redis_url: str = "redis://127.0.0.1:6379"
    redis_password: SecretStr | None = None
    session_redis_url: str | None = None
    session_redis_password: SecretStr | None = None
    redis_sentinel_password: SecretStr | None = None
    redis_tls_ca: Path | None = None
    # Replicas of the durable Redis that must have a write before it is answered 202.
    redis_copies: int = Field(0, ge=0)
    queue_bytes: int = Field(512 * MEGABYTE, gt=0)
    # In the data folder, an index is optimised after this many changes. Below it, scanning every vector is
    # about as quick as the graph, and exact.
    optimise_changes: int = Field(25_000, gt=0)
    session_seconds: int = Field(3600, gt=0)

    # Without it the indexes are in the data folder, and retrieval has one replica.
    qdrant_url: str | None = None
    qdrant_grpc_port: int = 6334
    qdrant_api_key: SecretStr | None = None
    qdrant_tls_ca: Path | None = None
    # Of each new index.
    qdrant_shards: int = Field(1, gt=0)
    qdrant_replicas: int = Field(1, gt=0)

    # The models of new indexes.
    text_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    picture_model: str = "google/siglip2-base-patch16-224"
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    threads: int | None = Field(None, gt=0)
    # Where the encoder's models and the cross-encoder run. By default, on a GPU if one can be used.
    device: Literal["auto", "cpu", "cuda"] = "auto"
    # With it, trained models are kept in the durable Redis, up to this size, and not in the data folder.
    shared_model_bytes: int | None = Field(None, gt=0)
    # A Kubernetes Job's manifest. With it, each training is such a Job and not the gateway's child process.
    trainer_job: Path | None = None

    image_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    image_fetch_seconds: float = Field(10, gt=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["json", "text"] = "json"
    # Exceptions' messages may quote what users sent, so they are logged only on request.
    log_sensitive: bool = False

    @field_validator("allowed_origins", "image_hosts", mode="before")
    @classmethod
    def _split_on_commas(cls, names: object) -> object:
        return names.lower().replace(",", " ").split() if isinstance(names, str) else names

    def address(self, service: Service) -> str:
        address: str = getattr(self, f"{service}_address")
        return address

    def metrics_port_of(self, service: Service) -> int:
        return self.metrics_port + list(Service).index(service)
