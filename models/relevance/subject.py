"""Take from a topic the words that say what it is about, so that a word, a list and a sentence ask for the same."""

import re

from thresher.models.text.stop_words import ENGLISH_STOP_WORDS

# What a request may open with, in English, German, French, Spanish, Portuguese, Italian, Dutch and Russian.
_OPENING = """
i i'm i'd im we we're am are is would like want need looking searching interested find show give get collect gather
me us to for please all any some the a an good best recent new latest that which and or blog blogs web news posts post
articles article pages page sites websites documents documentation docs texts stories papers notes information info
content material anything everything something tips guides tutorials discussions writing written talk
ich wir suche suchen möchte will interessiere mich nach alle alles die und beiträge blogbeiträge artikel seiten texte
informationen nachrichten neuigkeiten berichte
je j'aimerais nous cherche recherche veux des les tous tout et billets textes informations actualités
busco quiero estoy buscando los las todo todos y artículos entradas publicaciones páginas información noticias textos
procuro quero estou procurando os e tudo artigos postagens informações notícias
cerco voglio sto cercando gli tutto tutti articoli pagine informazioni notizie
ik zoek wil naar en artikelen berichten pagina's informatie nieuws
я ищу хочу найти мне нужны все всё и статьи посты страницы материалы информация информацию новости записи
"""
# The words that end such an opening. Without one, as in "web pages" or "news feeds", the words are the subject.
_LINKS = r"""
about|on|regarding|concerning|covering|discussing|describing|explaining|(?:related|relating)\ to|dealing\ with
|(?:looking|searching)\ for|interested\ in|über|zum\ thema|zu[mr]?|sur|concernant|à\ propos\ d[eu]s?|sobre|acerca\ de
|su(?:l|ll[aeo]|i|gli)?|riguardo|over|о|об|про
"""
_LEAD_IN = re.compile(rf"\s*(?:(?:{'|'.join(_OPENING.split())}),?\s+){{1,16}}(?:{_LINKS})\s+", re.I | re.VERBOSE)
_FILLER = re.compile(
    r"\b(?:and (?:related|similar)(?: topics| subjects| things)?$|such as|including|e\.g\.|i\.e\.)"
    r"|\b(?:(?:places?|where|how|ways?|when) (?-i:to go)\b)"
    r"|^我?[想要在]?(?:寻找|查找|了解|找)?(?:关于|有关|關於|有關)"
    r"|(?:相关|方面)?的(?:文章|网页|页面|新闻|内容|博客|帖子|资料|报道)。?$"
    r"|(?:について|に関する)の?(?:記事|ページ|投稿|情報)?(?:を探して.{0,4})?。?$"
    r"|에 (?:관한|대한) (?:글|기사|페이지|정보)$",
    re.I,
)
_ITEM_END = re.compile(r"[,;:，、；：\n]|\s(?:and|or|und|oder|et|ou|y|и|или|&)\s")
_LOWER_CASE_NAME = re.compile(r"(?<![\w.'’-])(?:^go|go$|[cdr])(?![\w'’-]|\.\w)|^it(?= \w+$|$)")
_SURELY_ENGLISH = frozenset({"the", "and", "of", "with", "how", "what", "about", "for", "from", "that"})


def subject_items(text: str) -> list[str]:
    """The items of a topic, as between its commas, without filler. A name such as go gets its capital."""
    text = text.replace("’", "'")
    subject = _FILLER.sub(",", text[lead_in.end() :] if (lead_in := _LEAD_IN.match(text)) else text)
    items = [_LOWER_CASE_NAME.sub(lambda name: name[0].upper(), item.strip()) for item in _ITEM_END.split(subject)]
    if not _SURELY_ENGLISH.isdisjoint(text.lower().split()):  # They would be rare words on a page in French.
        items = [" ".join(word for word in item.split() if not _is_english_filler(word)) for item in items]
    return list(filter(None, items)) or [text]


def _is_english_filler(word: str) -> bool:
    return word.lower() in ENGLISH_STOP_WORDS and word != "Go" and not (word.isupper() and len(word) > 1)
