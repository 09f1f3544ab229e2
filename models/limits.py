"""Fixed limits on what one URL may cost. Those that users can change are in the settings."""

# Browsers and CDNs agree on about this much; longer addresses are nearly always generated junk.
URL_LENGTH = 2_048
# Room for the full index of a large manual. Links past it are dropped.
LINKS_PER_PAGE = 10_000
# Of an HTML page. This many take several seconds and about a gigabyte to read.
ELEMENTS = 400_000
# The sitemap protocol's own limit on entries.
SITEMAP_ENTRIES = 50_000
# And its limit on a file, once inflated.
SITEMAP_BYTES = 50 * 1024 * 1024
# The headers of a response, with those of its interim responses. Chromium allows as much.
HEAD_BYTES = 256 * 1024
# Servers send one or two 1xx responses before the answer.
INTERIM_RESPONSES = 20
# RFC 6265 section 6.1 asks for 50 cookies for a domain. Servers refuse a header line of more than 8 KB.
COOKIES, COOKIE_JAR_BYTES = 50, 7_000
# Sites with a jar: four times the most hosts that are fetched from at once.
COOKIE_JARS = 4_096
# RFC 9309 section 2.5 asks crawlers to read at least this much.
ROBOTS_BYTES = 500 * 1024
# RFC 9309 section 2.3.1.2 asks for five; page chains through login and locale hops run longer.
REDIRECTS = 10
# A book of 400 pages. Text past it is dropped.
TEXT_CHARACTERS = 1_000_000
# Ten times what the largest permitted page needs on a slow machine.
PARSE_SECONDS = 20
# Seed files and example pages: far more than any list that a person keeps.
INPUT_FILE_BYTES = 50 * 1024 * 1024
