"""What a page's markup shows of its being a wall or an empty shell."""

import copy
import re
from itertools import accumulate, islice

import turbohtml

from thresher.models.parsing.document import Signs
from thresher.models.parsing.outline import INLINE, NO_TEXT

# Only what vendors put on the pages that they send in place of a site's. Their sensors are on ordinary pages too.
_CHALLENGE = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-wrapper, #cf-error-details,"  # Cloudflare
    " .cf-browser-verification, #sec-if-cpt-container, #sec-cpt-if,"  # and Akamai
    " iframe[src*=_Incapsula_Resource], #distilIdentificationBlock,"  # Imperva
    " [src*='captcha-delivery.com'], #px-captcha, .px-captcha-container,"  # DataDome and PerimeterX
    " #anubis_challenge, script[src*='/.within.website/'], script[src*='/ddos-guard/js-challenge'],"
    " script[src*='/_fs-ch-'], form[action*=validateCaptcha], form[action*=checkcaptcha]"  # Fastly, Amazon and Yandex
)
_CAPTCHA = "[class*=captcha i], [id*=captcha i], .cf-turnstile, [class*=geetest], [data-sitekey]"
_PARKING = (
    "[src*=sedoparking], [src*=parkingcrew], [src*='parking-lander'], [src*='/adsense/domains/'], [data-adblockkey]"
)
_MOUNT = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #swagger-ui, [id$='-root'], [id$='-app'], app-root,"
    " redoc, router-view, router-outlet, [ng-app], [ng-view], [ui-view], [data-reactroot], [data-v-app]"
)
# What no reader sees. The other elements without text stay until they have been counted as fields and media.
_HIDDEN = (
    "script, style, noframes, #blazor-error-ui,"
    " form:is([hidden], [id*=hidden], [style*='display:none'], [style*='display: none'])"
)
_MENUS = "nav, footer, [role=navigation], [role=contentinfo], [role=banner], header:not(main *, article *)"
_BANNER = ", ".join(
    f"[{name}*={word} i]" for name in ("id", "class") for word in ("cookie", "consent", "gdpr", "onetrust", "didomi")
)
_DECORATION = re.compile(
    r"(?<![a-z])(?:logo|(?:fav)?icon|spinner|loading|(?:pre)?loader|splash|pixel)(?![a-z])|captcha|(?:width|height)=[01]$",
    re.IGNORECASE,
)
_INLINE_SELECTOR = ", ".join(tag.replace(":", r"\:") for tag in sorted(INLINE))
_ON_SCRIPTS = re.compile(r"java\s?script|(?<![.\w])js\b|\bscript(?:s|ing)\b|browser|скрипт", re.IGNORECASE)
_NEED = re.compile(
    r"enabl|disabl|turn|requir|need|without|a[ck]tiv|attiv|ativ|abilit|benötig|nécess|włącz|schakel|включ|启用|开启|啟用"
    r"|有効|활성",
    re.IGNORECASE,
)
_ON_CONSENT = re.compile(r"cookie|consent|privac|partner|daten|données|datos")
# A page with more characters in its paragraphs, those on consent aside, or with more elements, is not looked into.
_MOST_CHARACTERS, _MOST_ELEMENTS = 1_500, 1_000
# Nor is one with this many in all, menus and indentation included.
_MOST_RAW_CHARACTERS = 50_000
# A notice that scripts are needed is a sentence or three.
_NOTICE_CHARACTERS = 400


def signs_of(tree: turbohtml.Document) -> Signs | None:
    """The signs on a page, or None if it plainly has too much content to need them. The tree is left as it is."""
    paragraphs = (node.text.lower() for node in tree.iter_elements(("p", "pre")))
    lengths = accumulate(len(" ".join(text.split())) for text in paragraphs if not _ON_CONSENT.search(text))
    if any(length > _MOST_CHARACTERS for length in lengths) or any(islice(tree.iter_elements(), _MOST_ELEMENTS, None)):
        return None
    if (body := tree.select_one("body")) is None:
        return Signs(is_frameset=True)
    content = copy.copy(body).remove(_HIDDEN)
    if len(content.text) > _MOST_RAW_CHARACTERS:
        return None
    notices = [
        node
        for node in content.select("noscript")
        if len(text := _text(node)) <= _NOTICE_CHARACTERS and (not text or _ON_SCRIPTS.search(text))
    ]
    has_script_notice = any(map(_text, notices))
    banners = [node for node in content.select(_BANNER) if not node.select_one("main, article, nav, h1")]
    banner = max(map(_text, banners), key=len, default="")
    for node in notices + banners:
        node.extract()
    if content.select_one("main:not(aside *), article:not(aside *)"):  # Otherwise an aside may be all there is.
        content.remove("aside")
    heading = content.remove(_MENUS).select_one("h1") or content.select_one("h2, h3")
    custom = [node for node in content.children if isinstance(node, turbohtml.Element) and "-" in node.tag]
    media = content.select("img, video, audio, canvas, object, embed, iframe")
    return Signs(
        heading=_text(heading)[:200] if heading else "",
        banner=banner,
        links=len(content.select("a[href]:not([href^='#'], form *), area[href]")),
        has_media=not all(map(_is_decoration, media)),
        has_button=bool(content.select_one("button, [role=button], input:is([type=submit i], [type=button i])")),
        has_field=bool(content.select_one("input:is(:not([type]), [type=text i], [type=email i], [type=tel i])")),
        has_password=bool(content.select_one("input[type=password i]")),
        has_captcha=bool(content.select_one(_CAPTCHA)) and not content.select_one("textarea:not([name*=captcha])"),
        is_challenge=bool(tree.select_one(_CHALLENGE)),
        is_parked=bool(tree.select_one(_PARKING)),
        has_script=bool(tree.select_one("script:not([type*=json])")),
        has_script_notice=has_script_notice,
        has_bare_mount=any(not node.select_one("a[href]") for node in (*content.select(_MOUNT), *custom)),
        lines=_lines(content),  # Last, since it flattens the copy.
    )


def asks_for_scripts(sentence: str) -> bool:
    """Whether a sentence says that scripts are needed. Inside <noscript>, to speak of them is enough."""
    return bool(_ON_SCRIPTS.search(sentence) and _NEED.search(sentence)) or "please enable it" in sentence.lower()


def _text(node: turbohtml.Element) -> str:
    return " ".join(" ".join(node.strings).split())


def _is_decoration(node: turbohtml.Element) -> bool:
    described = (
        f"{name}={(node.attr(name) or '')[-200:]}" for name in ("src", "alt", "class", "id", "width", "height")
    )
    return any(map(_DECORATION.search, described))


def _lines(content: turbohtml.Element) -> tuple[str, ...]:
    anchors = {" ".join(node.text[:500].split()) for node in content.select("a[href]")}
    content.remove(", ".join(("label", "button", *NO_TEXT))).strip_tags(_INLINE_SELECTOR).normalize()
    lines = (" ".join(line.split()) for text in content.strings for line in re.split("[|·•]", text))
    return tuple(line for line in lines if line and line not in anchors)
