# Two images: `serving`, the default, has no torch, and `trainer` adds it.

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/forage/venv/bin:$PATH \
    FORAGE_MODEL_CACHE=/opt/forage/models \
    HF_HOME=/var/cache/forage/hub


FROM base AS serving-packages
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/forage/venv && pip install --constraint constraints.txt '.[kubernetes]'
# For a GPU, cuda.
ARG DEVICE=cpu
RUN --mount=type=cache,target=/root/.cache/pip \
    [ "$DEVICE" = cpu ] || scripts/use-gpu /opt/forage/venv
# With the default models built, a new pod needs neither the hub nor minutes to start.
RUN --mount=type=cache,target=/var/cache/forage/hub FORAGE_DEVICE=$DEVICE forage prepare


FROM serving-packages AS trainer-packages
# For a GPU, https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN --mount=type=cache,target=/root/.cache/pip \
    pip install --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX" torch \
    && pip install --constraint constraints.txt '.[train]'


FROM base AS runtime
# `forage serve` starts its own Redis.
RUN apt-get update && apt-get install -y --no-install-recommends redis-server && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/forage forage \
    && install -d -o forage -g forage /var/lib/forage /var/cache/forage
COPY --from=serving-packages --chown=10001:10001 /opt/forage/models /opt/forage/models
ARG DEVICE=cpu
ENV FORAGE_DATA=/var/lib/forage FORAGE_HOST=0.0.0.0 FORAGE_DEVICE=$DEVICE
USER 10001:10001
EXPOSE 7700
ENTRYPOINT ["forage"]
CMD ["serve"]


FROM runtime AS trainer
COPY --from=trainer-packages /opt/forage/venv /opt/forage/venv


FROM runtime AS serving
COPY --from=serving-packages /opt/forage/venv /opt/forage/venv
