"""What languages are called."""

from functools import cache

from thresher.models.text.codes import language_code

# As the menus of multilingual sites give them, in folded case. Loading them all from CLDR would take 80 MB.
_OWN_NAMES = {
    "ar": "العربية, عربي",
    "bg": "български",
    "bn": "বাংলা",
    "ca": "català",
    "cs": "čeština, česky",
    "da": "dansk",
    "de": "deutsch",
    "el": "ελληνικά",
    "en": "english",
    "es": "español, castellano",
    "et": "eesti",
    "fa": "فارسی",
    "fi": "suomi, suomeksi",
    "fr": "français",
    "he": "עברית",
    "hi": "हिन्दी, हिंदी",
    "hr": "hrvatski",
    "hu": "magyar",
    "id": "bahasa indonesia",
    "it": "italiano",
    "ja": "日本語",
    "ko": "한국어",
    "lt": "lietuvių",
    "lv": "latviešu",
    "ms": "bahasa melayu",
    "nl": "nederlands",
    "no": "norsk, norsk bokmål",
    "pl": "polski",
    "pt": "português, português brasileiro, português do brasil",
    "ro": "română",
    "ru": "русский",
    "sk": "slovenčina, slovensky",
    "sl": "slovenščina",
    "sr": "српски, srpski",
    "sv": "svenska",
    "ta": "தமிழ்",
    "th": "ไทย, ภาษาไทย",
    "tr": "türkçe",
    "uk": "українська",
    "ur": "اردو",
    "vi": "tiếng việt",
    "zh": "中文, 简体中文, 繁體中文, 正體中文",
}
COMMON_LANGUAGES = frozenset(_OWN_NAMES)
CODES_BY_OWN_NAME = {name: code for code, names in _OWN_NAMES.items() for name in names.split(", ")}


@cache
def name_of(code: str, *, written_in: str = "en") -> str:
    """What one language calls another, or itself, by CLDR. The code stands in for a name that it lacks."""
    from babel import Locale, localedata  # Few crawls need it.

    writer = {"tl": "fil"}.get(written_in, language_code(written_in))
    return str(Locale(writer).languages.get(code, code)) if writer and localedata.exists(writer) else code
