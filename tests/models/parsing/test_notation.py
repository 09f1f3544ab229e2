import pytest
import turbohtml

from thresher.models.parsing.notation import rewrite_notation

MATHML = "<math><semantics><mi>x</mi><annotation encoding='application/x-tex'>x^2</annotation></semantics></math>"


def rewritten(html):
    tree = turbohtml.parse(f"<body>{html}")
    rewrite_notation(tree)
    return tree


@pytest.mark.parametrize(
    "formula",
    [
        f"<span class=katex><span class=katex-mathml>{MATHML}</span><span class=katex-html>x2</span></span>",
        f"<span class=MathJax_Preview>x2</span><span class=MathJax>x2{MATHML}</span><script type=math/tex>x^2</script>",
        f"<mjx-container><mjx-math>x2</mjx-math><mjx-assistive-mml>{MATHML}</mjx-assistive-mml></mjx-container>",
        r"<span class=mwe-math-element><span><math alttext='{\displaystyle x^2}'><mi>x</mi></math></span>"
        r"<img class=mwe-math-fallback-image-inline alt='{\displaystyle x^2}'></span>",
        r"<span class='math notranslate'>\(x^2\)</span>",
        "<img class=latex src=a.png alt=x^2>",
        "<img src=a.png alt=$x^2$>",
    ],
)
def test_a_formula_appears_once_as_tex(formula):
    assert rewritten(f"<p>So {formula}.").text == "So x^2."


def test_mathml_without_a_source_is_translated():
    html = "<math><mfrac><msup><mi>x</mi><mn>2</mn></msup><msqrt><mi>y</mi><mo>+</mo><mn>1</mn></msqrt></mfrac></math>"
    assert rewritten(html).text == r"\frac{x^{2}}{\sqrt{y+1}}"


def test_other_images_are_no_formulas():
    assert rewritten(r"<img src=latex.png alt='A glove'><img alt='C:\Users\owl'><img alt='$5 or $6'>").text == ""


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("2<sup>32</sup> rows", "2^32 rows"),
        ("<i>x</i><sup><i>n</i>+1</sup>", "x^(n+1)"),
        ("10<sup>−3</sup> km<sup>2</sup>", "10^−3 km^2"),
        ("(a+b)<sup>2</sup>c", "(a+b)^(2)c"),
        ("2<sup>2<sup>n</sup></sup>", "2^(2^n)"),
        ("e<sup>ix</sup>", "e^(ix)"),
        ("1<sup>st</sup> 2<sup>e</sup> M<sup>me</sup> 4<sup>TM</sup> X<sup>®</sup>", "1st 2e Mme 4TM X®"),
        ("$19<sup>99</sup> or 5<sup>50</sup> €", "$19.99 or 5.50 €"),
        ("owls<sup>2</sup> in 2019<sup>3</sup>.<sup>4</sup>", "owls[2] in 2019[3].4"),
        ("12<sup><a href=#n>3</a></sup> 12<sup>[4]</sup>", "12[3] 12[4]"),
        ("<h2>Owls<a href=#o>¶</a><a href=#o>#</a><a href=#o>\u200b</a></h2>", "Owls"),
        ("<h2>Owls<a class=anchor href=#o>Permalink</a></h2>", "Owls"),
        ("<h2><a class=anchor href=#o>Links</a></h2><p><a href=#top>#</a>", "Links#"),
    ],
)
def test_text_reads_as_it_looks(html, text):
    assert rewritten(html).text == text


@pytest.mark.parametrize(
    "html",
    [
        "<pre>a<br><br> 1</pre>",
        "<pre><div>a</div><div></div><div> 1</div></pre>",
        "<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line> 1</span></pre>",
        "<pre><span class=line>a</span><span class=line></span><span class=line> 1</span></pre>",
        "<pre><span class=token-line>a<br></span><span class=token-line><br></span><span class=token-line> 1<br></pre>",
        "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span>\n<span class=linenos>3</span> 1</pre>",
        "<div><div><button>Kopieren</button></div><pre>a\n\n 1<span class=copy-btn>Copy</span></pre></div>",
        "<table><tr><td class=linenos><pre>1\n2\n3</pre><td class=code><div><pre>a\n\n 1</pre></div></table>",
        "<table><tr><td data-line-number=1><td>a<tr><td data-line-number=2><td>\n<tr><td><td> 1</table>",
        "<table><tr><td class=gutter><div>1</div><td><div class=line>a</div> <div class=line></div>"
        "<div class=line><code>&nbsp;</code>1</div></table>",
        "<div class=CodeMirror><pre>xxxx</pre><div class=CodeMirror-code><div><div>1</div><pre>a</pre></div>"
        "<pre>\u200b</pre><pre> 1</pre></div></div>",
        "<p><code>a<br>\n<br>\n&nbsp;1</code></p>",
    ],
)
def test_code_has_true_lines_and_nothing_else(html):
    tree = rewritten(html)
    assert [pre.text.rstrip() for pre in tree.select("pre")] == [tree.text.rstrip()] == ["a\n\n 1"]


def test_a_table_of_numbered_data_is_no_code():
    assert len(rewritten("<table><tr><td>1<td class=code>DE<tr><td>2<td class=code>FR</table>").select("td")) == 4
