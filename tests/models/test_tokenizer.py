import random
import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

from models.batch import JOINED, USABLE
from models.text import plurals
from models.text.languages import LANGUAGES, STOP_WORDS
from models.text.tokenizer import Tokenizer

STANDARD = Tokenizer()
PIECES = """the die war hat und Die US l qu anti com www http s t ies E v AI Obama cats é e\u0301 ß 地震 肖 战 𠮷 น้ำ の
भूकंप 🙂 \ud83d \0 \x1b \u200d ™ ﬁ 1 23 <b> </b> <a <!-- --> <script> </script> [url] &amp; &#x41; :// a@b.co"""
FRAGMENTS = [*PIECES.split(), *"      \n\t...--''’__&#+@:/<>=$"]


def usable(text, tokenizer=STANDARD):
    tokens = tokenizer.split([text]).usable()
    return [tokens.spelling(token) for token in range(len(tokens.words))]


def word_id(word):
    return int(STANDARD.split([word]).words[0])


def finds(query, text, tokenizer=STANDARD):
    wanted = tokenizer.query(query)
    return len(wanted) > 0 and bool(np.isin(wanted, tokenizer.split([text]).words).all())


def rows(tokens):
    cells = [(int(word), int(mark)) for word, mark in zip(tokens.words, tokens.marks, strict=True)]
    cells = [(*cell, tokens.spelling(token)) for token, cell in enumerate(cells)]
    return [cells[first:stop] for first, stop in zip(tokens.offsets, tokens.offsets[1:], strict=False)]


def jumbles(seed, count):
    draw = random.Random(seed)
    return ["".join(draw.choices(FRAGMENTS, k=draw.randrange(14))) for _ in range(count)]


def naive_hash(folded):
    state = 0xCBF29CE484222325
    for character in folded:
        state = (state ^ ord(character)) * 0x9E3779B97F4A7C15 % 2**64
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
    return state ^ state >> 31


def naive_id(word):
    word = re.sub(r"[-_]|(?<!\d)\.", "", word.casefold())
    if word in plurals.SINGULARS:
        return naive_hash(plurals.SINGULARS[word])
    for plural, singular in ((r"(\w\w)ies$", r"\1y"), (r"(\w(ss|ch|sh|\wx))es$", r"\1"), (r"(\w\w[^sui])s$", r"\1")):
        if re.search(plural, word):
            return naive_hash(re.sub(plural, singular, word))
    return naive_hash(word)


def naive_row(text):
    """The rules for English prose with codes and addresses, as regular expressions."""
    stop_words = set(f"{STOP_WORDS['en'].sure} {STOP_WORDS['en'].doubtful}".split())
    text = re.sub(r"</?\w+>|https?://[^\s<]+|[\w.]*@[\w.]+", lambda hidden: "|" * len(hidden[0]), text)
    row, last = [], None
    for match in re.finditer(r"((?:[A-Z]\.){2,}|\w+(?:(?<=\D)-\d+|(?<=\d)\.\d+)*)(?:'s)?", text):
        word = match[1]
        if len(word) > 1 and not word[0].isdigit() and word.lower() not in stop_words:
            joined = last is not None and re.fullmatch(" +|-", text[last : match.start()]) is not None
            row.append((naive_id(word), USABLE | JOINED * joined, word))
            last = match.end(1)
    return row


def test_kernels_match_regular_expressions():
    words = """The of and not Harbour storm STORMS cities boxes churches classes virus news movies women Straße café
    Obama's U.K. COVID-19 E4012 v2.3 x 2011 3.5 <b> </div> https://example.org/a?b=c jo.doe@example.org @bob"""
    draw = random.Random(1)
    texts = [
        "".join(word + draw.choice([" ", " ", "  ", ", ", " \n", " - "]) for word in draw.choices(words.split(), k=12))
        for _ in range(400)
    ]
    texts = [f"with {text}" for text in texts]  # which makes each one English
    assert rows(STANDARD.split(texts).usable()) == [naive_row(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("E4012 in v2.3, COVID-19 and AI in the U.S. #Obama", "E4012 v2.3 COVID-19 AI U.S. #Obama"),
        ("ai, fire, research", "ai fire research"),
        ("AT&T, S&P, C++, C#, 5G, 2FA, 0x80070005, ERR_RESET", "AT&T S&P C++ C# 5G 2FA 0x80070005 ERR_RESET"),
        ("anti-war e-mail on Wall-Street", "anti-war e-mail Wall Street"),
        ("Obama’s plan isn't O'Brien's; we'll see", "Obama plan O'Brien see"),
        ("WHO tells us the US and MIT know who broke it", "WHO tells US MIT know broke"),
        ("BANK SAYS IT WILL LEAVE US", "BANK SAYS LEAVE US"),
        ("call +1 (555) 123-4567 or 555.123.4567", "call"),
        ("$5B, 4,200, 3.5%, 10th, 5pm, 1990s, 2020-03-01T12:00:00Z", ""),
        ("ask jo.doe+x@example.com, <Jo@example.org>, @bob_smith", "ask"),
        ("see https://example.com/cats?dogs=1 www.example.xyz bit.ly/abc example.org Amazon.com", "see Amazon"),
        ("storm.http://t.co/abc 地震http://t.cn/abc受伤", "storm 地震 受伤"),
        ('<p class="lead">Big<br/>storm</p><!-- note --><style>p {color: red}</style>', "Big storm"),
        ("<script>if (a < bee) run()</script>[quote=bob]storm[/quote]", "storm"),
        ('price <cost and profit> loss <div class="cut', "price cost profit loss"),
        ("caf&eacute;&nbsp;fish &amp;amp; chips &lt;div&gt; &#83;torm&hellip;", "café fish chips Storm"),
        ("Acme™ ﬁre ＡＩ har\xadbour\0storm🙂rain❤\ufe0fsnow", "Acme fire AI harbour storm rain snow"),
        ("Fire at Og plant", "Fire plant"),
        ("Soldiers die in war", "Soldiers die war"),
        ("Soldiers Die In Libya War", "Soldiers Die Libya War"),
        ("Bin Laden's son sold a hat in Los Angeles", "Bin Laden son sold hat Los Angeles"),
        ("Die Wahl war knapp", "Wahl knapp"),
        ("Merkel hat gewonnen", "Merkel gewonnen"),
        ("Das Recht der Menschen in Not", "Recht Menschen Not"),
        ("Le prix de l'électricité pour les écoles", "prix électricité écoles"),
        ("No hay trabajo en el país", "trabajo país"),
        ("Det är inte bara regn och storm", "regn storm"),
        ("В Москве было землетрясение", "Москве землетрясение"),
        ("दिल्ली में भूकंप के झटके", "दिल्ली भूकंप झटके"),
        ("四川发生了地震", "四川 发生 地震"),
        ("肖战的疫苗", "肖战 疫苗"),
        ("𠮷の学校で地震がありました", "学校 地震"),
        ("น้ำท่วมในกรุงเทพมหานคร", "น้ำ ท่วม กรุงเทพมหานคร"),
    ],
)
def test_usable_words(text, words):
    assert usable(text) == words.split()


def test_a_long_text_may_change_language():
    text = "Das war nicht die Lage, und " * 20 + "they went to the war with " * 20
    assert usable(text)[:3] == ["Lage"] * 3
    assert usable(text)[-2:] == ["went", "war"]


def test_a_set_language_decides_the_doubtful_words():
    assert usable("Libya war", Tokenizer(language="de")) == ["Libya"]
    assert usable("die Lage und the war", Tokenizer(language="en")) == ["die", "Lage", "und", "war"]
    assert all(usable("the Zorblax", Tokenizer(language=language)) == ["Zorblax"] for language in LANGUAGES)
    with pytest.raises(ValueError, match=r"'english'.*auto"):
        Tokenizer(language="english")


@pytest.mark.parametrize(
    "spellings",
    [
        "storm Storms STORM #storm storm's", "city cities", "movie movies", "box boxes", "cache caches",
        "crash crashes", "virus viruses", "API APIs", "woman women", "U.S. US", "COVID-19 covid19", "Straße STRASSE",
        "café cafe\u0301 CAFÉS", "ΟΔΟΣ οδος", "İzmir izmir", "E4012 Ｅ４０１２",
    ],
)  # fmt: skip
def test_spellings_share_an_id(spellings):
    assert len({word_id(word) for word in spellings.split()}) == 1


@pytest.mark.parametrize(
    "pair",
    ["news new", "Hamas Hama", "Paris pari", "Kurs Kur", "Marie Mary", "loss los", "schön schon", "v2.3 v23", "C# C"],
)
def test_different_words_keep_their_own_ids(pair):
    assert len({word_id(word) for word in pair.split()}) == 2


def test_ids_are_permanent():
    assert [word_id("storm"), word_id("地震")] == [0xFF27A214FDBBBB67, 0x745FB6A9F04132D5]


def test_only_neighbours_are_joined():
    texts = ["interest  rates of central-bank, oil\nprice #gas", "bin Laden", "四川地震 疫苗"]
    tokens = STANDARD.split(texts).usable()
    assert [tokens.spelling(token) for token in np.flatnonzero(tokens.marks & JOINED)] == [
        "rates", "bank", "Laden", "地震",
    ]  # fmt: skip


def test_stop_words_of_the_user_are_searchable_but_unusable():
    tokenizer = Tokenizer(stop_words=["TICKETS", "Acme Corp", "回应", "us"])
    text = "new ticket today Acme Corp US 小米回应"
    assert usable(text, tokenizer) == ["new", "today", "小米"]
    assert not (tokenizer.split([text]).marks & JOINED).any()
    assert finds("ticket", text, tokenizer)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("covid", "COVID-19 cases"), ("covid-19", "post-COVID-19 #x"), ("covid 19", "#COVID19"), ("obama", "Obama's"),
        ("obama", "#Obama"), ("Obama's", "Obama"), ("électricité",
        "de l'e\u0301lectricite\u0301"), ("the of", "of the"),
        ("e4012", "log_E4012.txt"), ("INC-1234", "re: inc-1234_notes"), ("1234", "INC-1234"), ("2.3", "v2.3"),
        ("jo@example.com", "<Jo@Example.com>."), ("example.com", "jo@example.com"), ("@bob", "RT @bob: hello"),
        ("https://t.co/Ab1", "see https://t.co/Ab1."), ('"storm" -rain* (OR', "rain or storms"), ("email", "e-mail"),
        ("<DAL>", "Delta <DAL>"), ("भूकंप", "दिल्ली में भूकंप के"), ("землетрясение", "ЗЕМЛЕТРЯСЕНИЕ"), ("猫", "熊猫"),
    ],
)  # fmt: skip
def test_query_finds(query, text):
    assert finds(query, text)


def test_a_korean_word_is_found_without_its_particle():
    text = "로그인 오류가 AI에서 발생했습니다."

    assert [finds(query, text) for query in ("오류", "ai", "발생", "류가")] == [True, True, True, False]
    assert len(STANDARD.split([text]).usable().words) == 4


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("jo@example.com", "Jo wrote to al@example.com"), ("E4012", "E4013 4012"), ("INC-12", "INC-13 at 12"),
        ("v2.3", "v2.4 v3"), ("地震", "震动土地"), ("storm rain", "storm"), ("art", "party"), ("?!", "what?!"),
    ],
)  # fmt: skip
def test_query_does_not_find(query, text):
    assert not finds(query, text)


@pytest.mark.parametrize(
    ("text", "shortest"), [("四川发生地震多人受伤", 1), ("東京で大きな地震がありました", 2), ("น้ำท่วมกรุงเทพมหานคร", 3)]
)
def test_every_stretch_of_unspaced_text_finds_it(text, shortest):
    for start in range(len(text)):
        assert all(finds(text[start:end], text) for end in range(start + shortest, len(text) + 1))


@pytest.mark.parametrize("mode", ["standard", "whitespace"])
def test_tokens_do_not_depend_on_the_batch(mode):
    tokenizer, texts = Tokenizer(mode=mode, stop_words=["cats"]), jumbles(2, 3000)
    together = tokenizer.split(texts)
    assert rows(together) == [rows(tokenizer.split([text]))[0] for text in texts]
    assert together.words.all()
    assert (together.starts < together.ends).all()
    assert len(tokenizer.split([])) == 0


def test_a_text_is_found_by_itself_whatever_the_settings():
    other = Tokenizer(language="de", stop_words=["Obama"])
    for text in jumbles(3, 1500):
        assert np.isin(STANDARD.query(text), other.split([text]).words).all(), text


def test_composed_and_decomposed_texts_are_alike():
    text = "Việt Nam, 한국어, がっこう, Ångström, йод"
    assert rows(STANDARD.split([unicodedata.normalize("NFD", text)])) == rows(STANDARD.split([text]))


def test_whitespace_mode_takes_tokens_as_given():
    tokenizer, texts = Tokenizer(mode="whitespace", stop_words=["the"]), ["The the\u3000cats, 42", *jumbles(4, 300)]
    assert rows(tokenizer.split(texts)) == [
        [(naive_hash(word), USABLE * (word != "the"), word) for word in text.split()] for text in texts
    ]
    assert finds("cats,", texts[0], tokenizer)
    assert not finds("cats", texts[0], tokenizer)


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a@", "a-1", "<a b=", "<script>", "<!--", "[url=", "&amp;", "\u0301\u0323", "地", "ก", "die "]
)
def test_a_megabyte_of_one_thing_leaves_the_next_word_alone(unit):
    """Quadratic work would make this hang."""
    text = unit * (1_000_000 // len(unit.encode()))
    assert usable(text + " | storm")[-1] == "storm"


def test_languages_import_without_numba():
    code = "import sys, models.text.languages; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
