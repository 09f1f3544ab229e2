"""The function words of English, Chinese, Japanese, Korean and Thai. Others are told by their frequency."""

import re
import unicodedata

_ENGLISH = """
a about above across actually after again against ago ain't all almost along already also although always am among an
and another any anybody anymore anyone anything anyway anyways anywhere are aren't around as at away be became because
become becomes been before behind being below beside besides between beyond both but by came can can't cannot cant
come comes could couldn't did didn't didnt do does doesn't doesnt doing don't done dont during each either else enough
especially etc even ever every everybody everyone everything everywhere except few for from further get gets getting
go goes going gone gonna got gotta gotten had hadn't has hasn't have haven't having he he'd he'll her here hers
herself him himself his how however i i'd i'll i'm i've if im in indeed instead into is isn't it it'll its itself ive
just least less let lot lots many may maybe me might mine more most much must my myself neither never no nobody none
nor not nothing now of off often oh ok okay on once one only onto or other others otherwise our ours ourselves out
over own per perhaps probably quite rather really said same say says several shall she she'd she'll should shouldn't
since so some somebody somehow someone something sometimes somewhere soon still such than that thats the their theirs
them themselves then there therefore these they they'd they'll they're they've this those though through throughout
thus till to too toward towards u under unless until up upon us very via wanna was wasn't we we'd we'll we're we've
well went were weren't what whatever when whenever where whereas whether which while who whoever whom whose why will
with within without won't would wouldn't yeah yes yet you you'd you'll you're you've your yours yourself 's
"""
_CHINESE = """
的 地 得 了 着 过 是 在 和 与 及 或 而 但 也 都 就 还 又 才 很 更 最 太 不 没 没有 有 这 那 这个 那个
这些 那些 这样 这种 我 你 他 她 它 我们 你们 他们 自己 其 之 以 于 对 从 到 向 把 被 让 给 为 由 等 个
一 一个 一些 一种 上 下 中 里 后 前 时 将 会 能 要 可 可以 已 已经 说 来 去 吗 呢 吧 啊 什么 怎么 因为
所以 如果 但是 而且 并 并且 以及 或者 虽然 就是 还是 不是 只 却 则 该 各 每 所 此 据 对于 由于 通过
"""
# Beside those of `is_japanese_ending`. Some are the pieces into which ICU cuts verb endings.
_JAPANESE = """
私 僕 俺 彼 彼女 自分 何 事 物 者 方 的 等 為 様 及び 又は 場合 今回 以下 以上 思い 思う 思 言う 言 行う 行 出来る
出来 しま した され れる すれ られ べら なか いま きま りま れま えま せん てい では ですが なので すると どうか
ことに くだ にし さい しない しょう しく きた ありま だが えて しよう かな われ させる となり だけど そうだ そのため
このように したら には とは にも での への からの ている ています について による により によって における に対して
に対する に関して に関する
"""
_KOREAN = """
것 그 저 수 등 및 때 더 또 안 못 잘 좀 왜 뭐 거 건 내 제 너 우리 저희 그것 이것 이런 그런 저런 어떤 모든 다른 여러
각 그리고 그러나 하지만 그래서 또는 또한 즉 바로 매우 너무 가장 다시 이미 아직 함께 같이 때문 경우 대한 대해 위한
위해 통해 따라 있 없 않 같 되 하 아니 중 후 전 위 의해 여기 거기
"""
# Particles, the copula, and the endings of verbs, with the 하다 and 되다 that make verbs of nouns.
_KOREAN_ENDINGS = """
이 가 은 는 을 를 의 에 에서 에게 께 께서 한테 로 으로 로서 으로서 로써 으로써 와 과 랑 도 만 까지 부터 보다 처럼
마다 조차 밖에 나 라 란 라고 라는 들 인 일 임 입니다 예요 에요 였 다 고 며 면 으며 으면 면서 지만 는데 은데 도록
려면 으려면 려고 어 아 어서 아서 어야 아야 었 았 겠 던 기 게 지 요 죠 습니다 습니까 세요 십시오 으십시오 하 한 할 함
해 해서 해야 했 하여 합니다 되 된 될 됨 돼 됐 됩니다 시키 적
"""
_THAI = """
ที่ และ ใน ของ การ ความ เป็น มี ได้ ไม่ ให้ ว่า จะ ไป มา กับ แต่ หรือ ก็ นี้ นั้น นี่ นั่น จาก โดย เพื่อ ซึ่ง อยู่ แล้ว ยัง ต้อง คือ ถ้า หาก เมื่อ
เพราะ จึง ด้วย ถึง ตาม ต่อ แก่ แห่ง บน อย่าง เช่น ทั้ง ทุก บาง แต่ละ อื่น อีก มาก กว่า ที่สุด เลย กัน ไว้ ขึ้น ลง ออก เข้า ถูก ทำ ทำให้ สามารถ
อาจ ควร เคย กำลัง สำหรับ เกี่ยว เกี่ยวกับ ระหว่าง หลัง ก่อน ขณะ เรา ผม ฉัน คุณ เขา เธอ มัน ท่าน ใคร อะไร ไหน ใด อย่างไร ทำไม ครับ ค่ะ
คะ นะ ไหม ไม่มี ไม่ใช่ ไม่ได้ ใช่ เท่านั้น เพียง แค่ ๆ ฯ
"""
ENGLISH_STOP_WORDS, KOREAN_ENDINGS = frozenset(_ENGLISH.split()), frozenset(_KOREAN_ENDINGS.split())
# Each of the others quotes English. NFKC, as in `normalise`, takes the Thai vowel ำ apart.
LISTED_STOP_WORDS = {
    language: ENGLISH_STOP_WORDS | frozenset(unicodedata.normalize("NFKC", words).split())
    for language, words in {
        "en": _CHINESE,
        "zh": _CHINESE,
        "ja": _JAPANESE,
        "ko": _KOREAN + _KOREAN_ENDINGS,
        "th": _THAI,
    }.items()
}
# In their own languages these are as frequent as function words, and yet pages can be about them.
FREQUENT_PLACES = frozenset(
    """
barcelona brasil budapest catalunya danmark eiropas europos france indonesia íslands istanbul italia jakarta
kuala latvijas latvijā lietuvos lietuvoje malaysia norge pilipinas românia rīgas slovenije suomen suomessa suomi sverige
türkiye vilniaus ελλάδα българия софия македонија россии україни україні ישראל السعودية ایران تهران پاکستان भारत दिल्ली
বাংলাদেশ বাংলাদেশের சென்னை
""".casefold().split()
)
_HIRAGANA_WORD = re.compile("[\u3041-\u309f]+")
# Nouns that are written in hiragana, such as ねこ and うどん, are rarer than this.
_GRAMMAR_FREQUENCY = 5e-5


def is_japanese_ending(word: str, frequency: float) -> bool:
    """Whether a word is a particle, an auxiliary or part of an inflection. Those are written in hiragana."""
    is_partial = len(word) == 1 or "っ" in (word[0], word[-1])
    return bool(_HIRAGANA_WORD.fullmatch(word)) and (is_partial or frequency > _GRAMMAR_FREQUENCY)
