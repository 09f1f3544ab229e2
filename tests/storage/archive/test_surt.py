import pytest

from thresher.storage.archive.surt import surt_key

# The keys are what the `surt` package 0.3.1, which pywb uses, gives for these URLs.
KEYS = {
    "http://a.org/": "org,a)/",
    "https://www2.a.co.uk:8443/X/": "uk,co,a:8443)/x",
    "http://a.org.:443/": "org,a:443)/",
    "http://127.0.0.1:81/a": "1,0,0,127:81)/a",
    "http://[2001:db8::1]:8080/": "2001:db8::1:8080)/",
    "http://xn--bcher-kva.de/": "de,xn--bcher-kva)/",
    "http://a.org/it%27s_%28x%29": "org,a)/it's_(x)",
    "http://a.org//a//b/": "org,a)/a/b",
    "http://a.org/a/b%2F..%2Fc": "org,a)/a/c",
    "http://a.org/caf%C3%A9%20%E9": "org,a)/caf%c3%a9%20%e9",
    "http://a.org/50%-off/%2525%23": "org,a)/50%25-off/%25%23",
    "http://a.org/a%3Fb?c%26a=%27": "org,a)/a?b?a='&c",
    "http://a.org/?": "org,a)/",
    "http://a.org/?b=2&A=1&a-b=1&a": "org,a)/?a&a=1&a-b=1&b=2",
    "http://a.org/?a1=2&a=1&&": "org,a)/?&&a=1&a1=2",
    "http://a.org/?q=a+b%20c&utm_source=x": "org,a)/?q=a+b%20c&utm_source=x",
    "http://a.org/?PHPSESSID=0123456789abcdef0123456789abcdef": "org,a)/",
    "http://a.org/?a=1&sid=0123456789abcdef0123456789abcdef": "org,a)/?&a=1",
    "http://a.org/?jsessionid=0123456789abcdef0123456789abcdef&a=1": "org,a)/?a=1",
    "http://a.org/?sid=12": "org,a)/?sid=12",
    "http://a.org/;jsessionid=0123456789abcdef0123456789abcdef": "org,a)/;jsessionid=0123456789abcdef0123456789abcdef",
    "http://a.org/?ASPSESSIONIDABCDEFGH=abcdefghijklmnopqrstuvwx&a": "org,a)/?a",
    "http://a.org/?CFID=1&CFTOKEN=2&a=1": "org,a)/?a=1",
    "http://a.org/(S(abcdefghijklmnopqrstuvwx))/Page.aspx": "org,a)/page.aspx",
    "http://a.org/a/(abcdefghijklmnopqrstuvwx)/page.aspx": "org,a)/a/page.aspx",
    "http://a.org/(abcdefghijklmnopqrstuvwx)/page": "org,a)/(abcdefghijklmnopqrstuvwx)/page",
}


@pytest.mark.parametrize(("url", "key"), KEYS.items())
def test_keys_are_those_that_pywb_looks_up(url, key):
    assert surt_key(url) == key
