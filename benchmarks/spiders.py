"""The Scrapy spiders that Thresher is compared with: broad-crawl settings, keyword priorities, JSON Lines output.

python -m benchmarks.spiders stock|selectolax|focused|polite TOPIC SEEDS_FILE BUDGET OUTPUT
"""

import asyncio
import re
import sys
from pathlib import Path
from urllib.parse import urljoin

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor
from selectolax.lexbor import LexborHTMLParser

# From "Broad Crawls" in Scrapy's manual.
BROAD = {
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "LOG_LEVEL": "ERROR",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
# For harvest: one queue in strict order, and few requests at a time, so that priorities count.
FOCUSED = {"SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue", "CONCURRENT_REQUESTS": 4}
# As Thresher's defaults: one request at a time to a host, a second apart, and as many hosts at once.
POLITE = {
    "DOWNLOAD_DELAY": 1,
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "CONCURRENT_REQUESTS": 256,
}


class Budget:
    """A downloader middleware that lets exactly the budget through."""

    left = 0

    def __init__(self, crawler):
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def process_request(self, request):
        if not request.url.endswith("/robots.txt"):
            Budget.left -= 1
            if Budget.left == -1:  # Closing at once spares Scrapy the emptying of its queue.
                self.closing = asyncio.ensure_future(self.crawler.engine.close_spider_async(reason="budget"))
            if Budget.left < 0:
                raise scrapy.exceptions.IgnoreRequest


class StockSpider(scrapy.Spider):
    """Scrapy's own selectors and link extractor."""

    name = "stock"
    extractor = LinkExtractor()

    def __init__(self, topic, seeds):
        super().__init__()
        self.start_urls, self.seen = seeds, set(seeds)
        stems = {word.removesuffix("s") for word in re.findall(r"\w{3,}", topic.lower())} - {"and", "the"}
        self.stems = sorted(stems)

    def read(self, response):
        text = " ".join(response.xpath("//body//text()[not(parent::script or parent::style)]").getall())
        return (
            response.css("title::text").get(),
            text,
            [(link.url.partition("#")[0], link.text) for link in self.extractor.extract_links(response)],
        )

    def parse(self, response):
        if not isinstance(response, TextResponse):
            return
        title, text, links = self.read(response)
        lowered = text.lower()
        score = min(1.0, 300 * sum(map(lowered.count, self.stems)) / (len(text) + 500))
        yield {"url": response.url, "title": title, "text": text, "score": score}
        for url, anchor in links:
            if url not in self.seen:
                self.seen.add(url)
                words = f"{anchor} {url}".lower()
                yield scrapy.Request(
                    url, priority=int(10 * score + 10 * sum(stem in words for stem in self.stems)), dont_filter=True
                )


class SelectolaxSpider(StockSpider):
    """The same with a faster parser."""

    def read(self, response):
        tree = LexborHTMLParser(response.text)
        anchors = {(node.attrs["href"] or "").partition("#")[0]: node for node in tree.css("a[href]")}
        links = [(urljoin(response.url, href), node.text()) for href, node in anchors.items() if href]
        title = tree.css_first("title")
        return (
            title and title.text(),
            tree.body.text() if tree.body else "",
            [link for link in links if link[0].startswith("http")],
        )


def main(kind, topic, seeds, budget, output):
    Budget.left = int(budget)
    settings = BROAD | {"focused": FOCUSED, "polite": POLITE}.get(kind, {})
    settings |= {"FEEDS": {output: {"format": "jsonlines"}}, "DOWNLOADER_MIDDLEWARES": {Budget: 200}}
    process = AsyncCrawlerProcess(settings)
    process.crawl(
        SelectolaxSpider if kind == "selectolax" else StockSpider, topic=topic, seeds=Path(seeds).read_text().split()
    )
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
