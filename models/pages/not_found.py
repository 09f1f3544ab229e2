"""Tell when a sentence says that a page was not found, in any of the web's main languages."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from functools import cache

# For each language: the stems of its words for a page, and the ways to say that something is missing. A "~" stands for
# up to three words. Accents are ignored, here and in the text.
_WORDINGS = {
    "en": (
        "page|url|link|address|article|post|content|document|resource|looking for|requested|object",
        "(?:(?:could |does )?not|(?:could|does)?n't|cannot|unable to|failed to) ~(?:found|find|locate|exists?)"
        "|no longer (?:exists?|available|here)"
        "|nothing (?:was )?(?:found|here)|no such|(?:is|gone|went|be|page) missing|(?:not|n't) (?:available|here)"
        "|(?:been|was) (?:removed|deleted)|(?:is|has) gone|non-?existent|(?<=page )unavailable|looked everywhere",
    ),
    "de": (
        "seite|url|link|adresse|artikel|beitrag|inhalt|dokument|objekt|gesucht|suchen",
        "(?:wurde |konnte )?nichts? ~(?:gefunden|finden|auffindbar|vorhanden|existier)"
        "|(?:existiert|gibt es|finden) ~nicht"
        "|nicht mehr (?:verfügbar|zu geben)|wurde ~(?:gelöscht|entfernt)",
    ),
    "nl": (
        "pagina|url|link|adres|artikel|bericht|zoek",
        "niets? ~(?:gevonden|vinden|bestaat)|bestaat ~niet|onvindbaar|niet meer beschikbaar",
    ),
    "af": ("bladsy|blad", "nie ~(?:gevind|vind|gekry)|bestaan nie"),
    "sv": (
        "sida|adress|länk|leta|söker",
        "(?:kunde |kan )?(?:inte|ej) ~(?:hitta|funnen|finna)|(?:hittades|hittar|hittade|finns|existerar) ~(?:inte|ej)"
        "|saknas",
    ),
    "da, no": (
        "sid[ea]|adresse|link|lenke|leder|leter|lette|søg",
        "(?:blev |kunne )?ikk[ej]e? ~(?:fundet|funne[nt]?|finde|finne)"
        "|(?:findes|finnes|finst|fandt|fant|fann|finner|eksisterer) ~ikk",
    ),
    "is": ("síð", "(?:fannst|finnst|fundum) ~ekki|ekki (?:til|fund)"),
    "fi": ("sivu|osoite|etsi", "ei ~(?:löy|olemassa)|emme ~löy"),
    "et": ("leht|lehe", "ei ~(?:leitud|leia|leidnud|leida|eksisteeri)|pole olemas"),
    "lv": ("lap", "nav ~atr(?:ast|od)|neeksistē|netika atrast|neizdevās atrast|nevar\\w* atrast|nepastāv"),
    "lt": ("puslap", "nerast|neegzistuoja|nepavyko rasti|nerad"),
    "fr": (
        "page|url|lien|adresse|article|contenu|document|cherchez",
        "introuvable|inexistante?|(?:non|pas|rien) ~trouv|n'existe (?:pas|plus)|ne trouv\\w+ pas"
        "|impossible de trouver|plus disponible",
    ),
    "es, gl": (
        "pá[gx]ina|url|enlace|dirección|artículo|contenido|busca",
        "non? ~(?:encontr|encuentr|existe|atop|hall)|inexistente|ya no está disponible",
    ),
    "ca": ("pàgina|adreça|enllaç|cerca|busca", "no (?:s'ha )?~(?:trob|existeix)"),
    "pt": (
        "página|url|link|endereço|artigo|conteúdo|procura",
        "(?:não|nada) ~(?:encontr|existe|localiz)|inexistente|não está mais disponível",
    ),
    "it": (
        "pagina|url|link|indirizzo|articolo|contenuto|cerca",
        "(?:non|impossibile) (?:siamo riusciti )?~(?:trova|trovia|esist)|inesistente|non è più disponibile",
    ),
    "ro": ("pagin|adres|cauți|căuta", "nu ~(?:găsi|exist)|negăsit|inexistent"),
    "eu": ("orri", "ez ~(?:aurki|existitzen)|ezin ~aurki"),
    "cy": ("[td]udalen", "(?:heb|ni|methu) ~(?:[cg]h?anf[ou]|ddarganfod|dod o hyd)"),
    "ga": ("leathana", "gan aimsiú|ní\\w* ~(?:aimsí|bhfuarthas)"),
    "pl": ("stron|adres|artykuł|szuka", "nie ~(?:znale|odnale|istnieje)|nie ma takiej|nieznalezion"),
    "cs, sk": (
        "strán|adres|hled|hľad",
        "nenalez|nenáj|nenaš|neexistuj|(?:neb[yo]l|nelze|nepoda[řr]il|nemožno|nemůž|nemôž)\\w* ~(?:nal[eé]z|náj)",
    ),
    "sl, hr, bs, sr": (
        "stran|adres|traži|išče",
        "n[ie]\\w{0,3} ~(?:prona[đćš]|na[đć]|naj[dt])|ne (?:obstaja|postoji)|nepostojeć",
    ),
    "hu": ("oldal|lap|keres", "nem ~(?:talál|létez)|nincs ilyen"),
    "sq": ("faq", "(?:nuk|s') ?~(?:gjet|gjend|gjej|ekziston)"),
    "el": ("σελίδ|διεύθυνσ|ψάχν", "δεν? ~(?:βρέθ|βρεθ|βρήκ|βρού|υπάρχ|εντοπ)"),
    "tr, az": ("sayfa|səhifə|adres|aradığ", "bulunam|bulamad|bulunmuyor|mevcut değil|tapılmad|mövcud deyil"),
    "uz": ("sahifa", "topilmad|mavjud emas"),
    "ru": (
        "страниц|адрес|ссылк|стать[яи]|документ|материал|ищете|искали",
        "не ~(?:найд|найти|нашли|существует|обнаруж)|нет такой|такой ~нет|несуществующ|была удалена",
    ),
    "uk, be": ("сторін|старон|адрес|шука", "не ~(?:знай|існу)"),
    "bg, mk, sr": ("стран|адрес|търс|траж", "н(?:е|ије|исмо) ~(?:намер|открит|съществ|прона|нађ|најд|постој|постои)"),
    "kk": ("бет|парақ", "табылма"),
    "mn": ("хууд", "олдсонгүй|олдохгүй"),
    "ka": ("გვერდ", "(?:ვერ|არ) ~(?:მოიძებნ|არსებობს|ნაპოვნ|ვიპოვ)"),
    "hy": ("էջ", "չի ~գտնվ|չգտնվ|գոյություն չունի|գտնված չ"),
    "ar": ("صفح|رابط|تبحث", "غير (?:موجود|متوفر|متاح)|(?:لم|لا|تعذر) ~(?:العثور|يعثر|نعثر|نجد|إيجاد|توجد)|ليست موجود"),
    "fa": ("صفحه|برگه|دنبال", "(?:یافت|پیدا) ن|وجود ندارد|موجود نیست"),
    "ur": ("صفح", "نہیں مل|موجود نہیں"),
    "he": ("דף|עמוד|חיפש|חפש", "(?:לא|אינו) ~(?:מוצא|נמצא|קיים|למצוא|מצאנו)"),
    "hi": ("पृष्ठ|पेज|पन्ना|तलाश|खोज", "नहीं मिल|मौजूद नहीं|नहीं पाया|लापता"),
    "mr": ("पृष्ठ|पान|पेज", "(?:सापड|आढळ|मिळा)\\w* नाही"),
    "ne": ("पृष्ठ|पेज", "फेला परेन|भेटिएन"),
    "bn": ("পৃষ্ঠা|পাতা|পেজ|খুঁজছ", "খুঁজে পাইনি|পাওয়া (?:যায়|গেল|যাচ্ছে) ?ন"),
    "ta": ("பக்க", "கிடைக்கவில்லை|காணப்படவில்லை|காணவில்லை|கண்டுபிடிக்க முடியவில்லை"),
    "te": ("పేజీ|పుట", "కనుగొనబడలేదు|కనబడలేదు|కనబడుటలేదు|దొరకలేదు"),
    "id, ms": ("laman|tautan|cari", "(?:tidak|tak) ~(?:ditemu|dijumpai|menemu|ada\\b|wujud)"),
    "tl": ("pahina|page", "hindi ~(?:na|ma)(?:hanap|kita|tagpuan)"),
    "sw": ("ukurasa", "hau[kj][ua]patikana|haupatikani|haupo"),
    "vi": ("trang|liên kết|nội dung", "không ~(?:tìm thấy|tồn tại|tìm được)"),
    "th": ("หน้า|เพจ", "ไม่พบ|ไม่มีอยู่|หา.{0,20}ไม่เจอ"),
    "zh": (
        "[页頁]面?|[网網][页頁址]|文章|[内內]容|[链連鏈][接結]|要找",
        "不存在|[没沒]有[您你]要找|找不到|(?:未|[没沒]有?|[无無]法|未能)找到|未[发發][现現]|不[见見]了|[丢走]失|走丢|已?被[删刪]除",
    ),
    "ja": (
        "ページ|記事|url|お探し",
        "(?:見つかりま?せ|見つからな|みつかりませ|見つけ.{0,8}ません|存在し(?:ません|ない)|未検出)[ぁ-ん]*",
    ),
    "ko": ("페이지|문서|주소", "찾을 수가? ?없|찾지 못|존재하지 않|없습니다|없음"),
}
_GAP = r"(?:\w+ ){0,3}?"
# Words that such a headline may have beside those: an exclamation, an apology, or the word for an error.
_FILLER = (
    r"\b(?:http|wh?o+ps|[ouh]+ps|uh|oh|hoppla|sorry|err(?:or|eur|ore|o)|fehler|fout|fe[ji]?l|virhe|bł[aą]d"
    r"|chyba|hiba|hata|eroare|greska|ошибка|помилка|грешка|σφαλμα|خطا|שגיאה|loi|leider|file|datei|fichier|this|that"
    r"|page|werden|cette|esta|questa|diese|deze)\b|404|错误|錯誤|抱歉|エラー|오류"
)
# What a site has a page for each of.
_THING = re.compile(
    r"\b(?:produ[ck]?to?|produit|prodotto|item|listing|job|event|recipe|category|user|profile|channel|thread|topic|vid[eé]o"
    r"|benutzer|profil|utilisateur|usu[aá]rio|utente|товар|пользователь|видео)\b|商品|用户|视频|ユーザー|動画",
    re.IGNORECASE,
)
_MARKS = frozenset({"Mn", "Mc", "Cf"})
# A headline is a few words; a sentence that says no more than this has up to thirty.
_LONGEST_STATEMENT = 200


class Statement(IntEnum):
    """How plainly a sentence says that a page was not found."""

    NONE = 0
    LOOSE = 1  # It speaks of a page, and of something missing.
    BARE = 2  # It says nothing else: "404", "Not found", "Oops! That page can't be found."


def statement_in(sentence: str) -> Statement:
    """The plainest reading of a sentence in any of the languages."""
    if len(sentence) > _LONGEST_STATEMENT:
        return Statement.NONE
    return max(_readings(_folded(sentence.lower())), default=Statement.NONE)


def as_of_a_page(headline: str) -> str:
    """Read "Product not found" as "page not found". Only a headline means that: a sentence may tell of the stock."""
    return _THING.sub("page", headline)


def _readings(sentence: str) -> Iterator[Statement]:
    filler, languages = _patterns()
    has_code = bool(re.search(r"(?<![\w.,])404(?![.,]?\d)", sentence))
    if has_code and not re.search(r"\w", filler.sub("", sentence)):
        yield Statement.BARE
    for page, missing in languages:
        if missing.search(sentence):
            names_page = has_code or page.search(sentence)
            rest = re.findall(r"\w+", filler.sub(" ", page.sub(" ", missing.sub(" ", sentence))))
            # Articles and auxiliaries are short in any language.
            if not rest or (names_page and len(rest) <= 3 and max(map(len, rest)) <= 3):
                yield Statement.BARE
            elif names_page:
                yield Statement.LOOSE


def _folded(text: str) -> str:
    """Without accents, vowel signs and joiners, which Python does not count as parts of a word."""
    letters = unicodedata.normalize("NFKD", text.replace("’", "'"))
    return unicodedata.normalize("NFC", "".join(one for one in letters if unicodedata.category(one) not in _MARKS))


@cache
def _patterns() -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], re.Pattern[str]]]]:
    """The filler, and each language's two patterns. They match whole words, where the script has spaces."""
    languages = []
    for language, wordings in _WORDINGS.items():
        page, missing = (_folded(stems).replace("~", _GAP) for stems in wordings)
        if language not in {"zh", "ja", "th"}:
            # A page may end a compound, and "n't" ends a verb.
            page, missing = rf"\b\w*?(?:{page})\w*", rf"(?:\b|(?=n't))(?:{missing})\w*"
        languages.append((re.compile(page), re.compile(missing)))
    return re.compile(_folded(_FILLER)), languages
