FROM python:3.11-slim-bookworm AS build

RUN apt-get update && apt-get install --yes --no-install-recommends g++
# hnswlib is compiled here, and would otherwise use instructions that only the building machine may have.
ENV HNSWLIB_NO_NATIVE=1
ARG EXTRAS=models
COPY . /source
RUN python -m venv /opt/pagebolt \
    && /opt/pagebolt/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]"


FROM python:3.11-slim-bookworm

RUN useradd --uid 7474 --user-group --create-home pagebolt \
    && install --directory --owner pagebolt --group pagebolt --mode 700 /data
COPY --from=build /opt/pagebolt /opt/pagebolt
# Login stays on: the server refuses NEO4J_AUTH=none on these addresses.
ENV PATH=/opt/pagebolt/bin:$PATH \
    PAGEBOLT_DATA=/data/pagebolt \
    PAGEBOLT_BOLT=0.0.0.0:7687 \
    PAGEBOLT_HTTP=0.0.0.0:7474 \
    HF_HOME=/data/models
USER 7474:7474
WORKDIR /data
VOLUME /data
EXPOSE 7687 7474
ENTRYPOINT ["pagebolt"]
CMD ["serve"]
