FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/topictide UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --no-install-project
COPY . .
RUN uv sync --frozen --no-default-groups --no-editable
# numba keys its cache on file times, of which an image keeps only whole seconds. The bytecode records them too.
RUN cd /opt/topictide/lib/python3*/site-packages \
    && find models -name '*.py' -exec touch -d 2020-01-01 {} + \
    && python -m compileall -q models

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 topictide && install -d -o topictide -m 700 /data
COPY --from=build /opt/topictide /opt/topictide
ENV PATH=/opt/topictide/bin:$PATH \
    NUMBA_CACHE_DIR=/home/topictide/kernels \
    TOPICTIDE_DATA=/data \
    TOPICTIDE_HOST=0.0.0.0
USER topictide
WORKDIR /home/topictide
# Compiled now, a worker starts in seconds. On another kind of processor it compiles again by itself.
RUN python -c "from workers.warmup import warm_up; warm_up()"
EXPOSE 8000
ENTRYPOINT ["topictide"]
CMD ["serve"]
