# One image for Prefect, Dask and the crawls, since all of them must import the same Thresher.
FROM python:3.12-slim
# The whole checkout: thresher/ holds symbolic links to flows/, tasks/, storage/ and models/.
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[dask]" && rm -r /src
RUN useradd --create-home thresher && install --directory --owner thresher /crawls
USER thresher
# Prefect copies its UI before it serves it, and this user cannot write to site-packages.
ENV PREFECT_UI_STATIC_DIRECTORY=/home/thresher/prefect-ui
WORKDIR /home/thresher
