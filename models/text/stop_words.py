"""The function words of English and Chinese. Other languages take theirs from word frequencies."""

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
LISTED_STOP_WORDS = frozenset(_ENGLISH.split()) | frozenset(_CHINESE.split())
