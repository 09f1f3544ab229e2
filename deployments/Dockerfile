# One image for Prefect, Dask and the crawls, since all of them must import the same Thresher.
FROM python:3.12-slim
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[dask]" && rm -r /src
RUN useradd --create-home thresher && install --directory --owner thresher /crawls
USER thresher
WORKDIR /home/thresher
