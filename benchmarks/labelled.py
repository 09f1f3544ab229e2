"""The labelled pages, which live beside the checkout, and their split by site."""

import sys
import zlib

from benchmarks.webs import SHARED
from thresher.models.web.sites import site_of_host
from thresher.models.web.urls import host_of

sys.path.append(str(SHARED / "pages"))

import pages

FOLDS = 4

__all__ = ["FOLDS", "fold_of", "pages"]


def fold_of(url):
    return zlib.crc32(site_of_host(host_of(url)).encode()) % FOLDS
