"""The languages that have stop words, and the signs that tell them apart.

The lists of the main languages are our own and hold function words only: the published ones also remove words such
as "fire", "research", "Recht", "trabajo" and "Москва". The other languages borrow theirs from Stopwords ISO.
"""

from typing import NamedTuple


class Language(NamedTuple):
    sure: str = ""
    """Stop words that mean nothing else in any main language. They are stopped in every text, and show its language."""
    doubtful: str = ""
    """Stop words only in a text of this language, such as German "war"."""
    endings: str = ""
    """Typical endings of up to four letters, for texts with few function words. A single letter counts anywhere."""
    borrowed: bool = False
    """Whether the Stopwords ISO list applies too: as doubtful words, or as sure ones in a script of their own."""


EVERYWHERE = "rt via http https htt www re fw fwd etc vs ii iii"
"""Stop words whatever the language."""
ACRONYMS = "us who it pm"
"""English stop words that are names when written in capitals. Any short stop word of another language is, too."""
ARTICLES = "die den"
"""Doubtful words that show their language when a capitalised noun follows."""
PARTICLES = (
    "的了是在和与及或被把将对为从向给让等也都就又还已不没很这那我你他她它们吗呢吧啊有称因后前时到用要能会说该致遭再仍最太"
    "與將對為從給讓還沒這們嗎稱後時會說該多人个個年月日岁歲名第例次位条條件元万萬亿億"
)
"""Han characters that do a job of their own when they stand alone, and so are not taken for part of a name."""

STOP_WORDS = {
    "en": Language(
        sure="""about above across after again against almost along already also although always am among an and
        another any anyone anything are aren't around as at away be because been before being below between both by
        can can't cannot could couldn't did didn't do does doesn't doing don't during each e.g. either else enough
        even ever every everyone everything few for from further get gets getting got had hadn't has hasn't have
        haven't having he her here hers herself him himself his how however i.e. if im in into is isn't it its
        itself ive just least less let many may maybe me might more most much must my myself neither never no none
        nor nothing now of off often on once one only onto other others otherwise our ours ourselves out over own
        per perhaps please pm quite rather really same several shall she should shouldn't since so
        some someone something still such than thank thanks that the their theirs them themselves then there thereby
        therefore thereof they this those though through throughout thus to too toward towards under unless until up
        upon us very was wasn't we were weren't what whatever when where whereas whether which while who whom whose
        why will with within without won't would wouldn't yes yet you your yours yourself two three four five seven
        eight nine amid despite lol""",
        doubtful="all but not or these six ten",
        endings="ing ings ed ly th ght ks ws ys ds ts ps ty ry cy ay ey ow ew ck ss ll ies ure ship ous ers",
    ),
    "de": Language(
        sure="""ab aber alle allem aller alles als am an andere anderen auch auf aus außer bei beide beiden beim
        bereits bis bisher bitte bleiben bleibt bzw da dabei dafür dagegen daher damit danach dann daran darauf darf
        darüber darum das dass davon dazu dein deine dem denen denn der deren des deshalb dessen dich diese diesem
        diesen dieser dieses doch dort drei durch dürfen eigentlich ein eine einem einen einer eines einige einmal
        er erneut erst ersten erster erstmals es etwa etwas euch euer fünf für ganz geben gegen gegenüber geht
        gewesen gibt habe haben hatte hatten hätte heute hier hinter ich ihm ihn ihnen ihr ihre ihrem ihren ihrer im
        immer in ist ja jede jedem jeden jeder jedes jedoch jetzt kann kein keine keinem keinen keiner kommen kommt
        können konnte könnte lassen lässt laut machen mehr mehrere mein meine meinem meinen meiner mir mit muss
        müssen musste nach neben nein neue neuem neuen neuer neues nicht nichts nie noch nur ob oder offenbar ohne
        sagt sagte schon sehr sei seien seine seinem seinen seiner seit selbst sich sie sind so sogar soll sollen
        sollte sondern sowie statt steht trotz über um und uns unser unsere unter viel viele vielen vier vom von vor
        während wäre waren warum was wegen weiter weitere weiteren weiterhin welche welcher wenig weniger wenn wer
        werde werden wie wieder will wir wird wo wohl wollen wollte worden wurde würde wurden würden z.B. zu zum zur
        zurück zwar zwei zwischen""",
        doubtful="""allen bald bin bist darin den die dies dir du erste fast gar hast hat hin ins mal man mich nun
        sein war weil""",
        endings="ung ngen keit heit lich isch sche chen cht chte iert eren nnen ssen tten ften nden tag tz ität ä ö ü",
    ),
    "fr": Language(
        sure="""afin ainsi alors après au aucun aucune aujourd'hui aussi autre autres avaient avait avant avec avez
        avoir avons beaucoup ça ce cela celle celles celui ces cet cette ceux chaque chez comme contre dans de déjà
        depuis des deux doit donc du elle elles en entre est et étaient était été être eux faire fait faut ici il
        ils je jamais la le les leur leurs lors lui mais me même mes moi moins ne ni nos notre nous on ont ou où
        parce pas peu peut pourquoi près puis quand que quel quelle quelques qui quoi sa se selon serait ses si soit
        sont sous suis sur toi toujours tous toute toutes très trois trop tu un une vers voici vos votre vous""",
        doubtful="""ai as aux bien car comment dit dont encore es ma mon non or par pendant plus pour sans sera son
        ta te tes ton tout va""",
        endings="é eux aux eur eurs ique ait aire ère ères ité è ê ç",
    ),
    "es": Language(
        sure="""además ahí ahora algunas algunos allí antes aquí así aún aunque cada como cómo cual cuál cuando
        cuándo de del desde después donde dónde durante él ella ellas ellos en entre es esa esas ese eso esos esta
        está estaba estamos están estar estas este esto estos estoy fue fueron había hace hacer hacia hasta la le
        les lo luego más me menos mi mientras mis mismo mucha muchas mucho muchos muy nada ni no nos nosotros
        nuestra nuestro otra otras otro otros para pero poco por porque puede pueden pues que qué quien quién se sí
        según ser será si sido siempre sobre sólo somos su sus también tanto te tengo tiene tienen toda todas todos
        tras tres tu tú tus un una unas unos usted vez""",
        doubtful="""al algo ante bajo con contra dice dos el era ha han hay he hoy las los mas sea sin solo son soy
        tan todo uno va van ver ya yo""",
        endings="ción sión dad ado ados ada adas idos ando ía ó á í ñ nto ntos ones",
    ),
    "it": Language(
        sure="""abbiamo agli alla alle allo altra altre altri altro anche avere aveva che ci ciò comunque contro
        cosa così cui da dalla dalle degli del della delle dello di dopo essere fra già gli hanno il in invece la le
        lo loro lui mai mentre mi miei molto ne negli nei nel nella nelle noi nostra nostro oggi ogni oltre per
        perché però più poi proprio può qualche quale quando quanto quella quelli quello questa queste questi questo
        qui quindi sarà se sei sempre senza si sia siamo sono stata stati su sua sui sul sulla sulle suo suoi tra
        tre tu tutta tutte tutti tutto un una vi voi""",
        doubtful="""ad ai al ancora chi come con dai dal dei dove due ed era fa fare ha ho io lei ma me mia mio no
        non ora prima solo sta stato te ti uno""",
        endings="ione ioni ità tà tto tti tta ggio ato ati ata nto nti lli ò",
    ),
    "pt": Language(
        sure="""à ainda além antes ao aos após aquela aquele aqui as às assim até cada como da das de dela dele
        depois desde dessa desse desta deste diz do dois durante ela elas ele eles enquanto então entre essa essas
        esse esses esta está estão estava este estou foi foram há isso isto já lhe mais me mesmo meu minha muita
        muito muitos na não nas nem nessa nesse nesta neste no nos nós nossa nosso numa onde ou outra outro outros
        para pela pelas pelo pelos pode por porque pra quando que quem se seja sem ser será seu seus só sobre sua
        suas também te tem têm ter tinha toda todas todos três tudo um uma vai você vocês""",
        doubtful="agora com contra dos em era eu faz hoje mas num os sou são todo",
        endings="ã õ ç ê á ade ado ados ada adas ando eiro eira nto ntos",
    ),
    "nl": Language(
        sure="""aan achter alle alleen als altijd bij daar dat de deze dit doen dus echter een eens en er gaan gaat
        geen geweest haar hebben heb heeft het hier hij iets ik in is je jij jullie kan komen komt kunnen maar meer
        mij mijn moet moeten na naar niet niets nieuwe nog nu of om omdat onder ons onze ook over sinds te tegen
        tijdens toch toen tussen twee uit veel volgens voor waar waarom waren was wat we weer wel werd werden wie
        wij wil worden wordt zal ze zegt zelf zich zij zijn zo zonder zou""",
        doubtful="al ben dan den der die door had hem hoe hun me men met op toe tot van",
        endings="ijk ijke heid ngen tie ties aar ij",
    ),
    "ru": Language(
        sure="""без более больше будет будут бы был была были было быть вам вас ваш ведь весь во вот все всё всего
        всех вы где да даже для до его ее её ей ему если есть еще ещё же за зачем здесь из из-за или им их как какой
        когда которая которого которое которые который которых кто ли либо лишь между меня мне много может можно мой
        мы на над надо нам нас наш не него нее неё ней нет ни них ничего но ну об однако около он она они оно от
        очень перед по под пока после потом потому почему при про раз сам свое своего своей свои своих свой свою
        себе себя сейчас со так также такой там тебе тебя тем теперь то тогда того тоже только том тот тут ты уж уже
        чего чем через что чтобы эта эти этих это этого этой этом этот эту""",
    ),
    "bg": Language("ще че това този тази са като след към във със", borrowed=True),
    "ca": Language("amb els dels als però què això aquest aquesta més perquè", borrowed=True),
    "cs": Language("že jsem jsou jsme není bude byl byla bylo při podle který která které kvůli ve", borrowed=True),
    "da": Language("og på er ikke det som fra efter være blev skal hvad nogle", borrowed=True),
    "fa": Language("از به در را که این است برای با", borrowed=True),
    "fi": Language("ja ei että ovat oli mutta myös kuin tämä voi jälkeen olla", borrowed=True),
    "hu": Language("az és hogy nem egy már csak vagy szerint után miatt", borrowed=True),
    "id": Language("di untuk dengan dari ini itu tidak akan ke pada juga sudah dalam", borrowed=True),
    "no": Language("og av på er ikke det som fra etter være ble skal hva noen", borrowed=True),
    "pl": Language("się nie na że przez dla czy już będzie są oraz po od tylko", borrowed=True),
    "ro": Language("și şi în cu pe că să pentru este sunt fost după către", borrowed=True),
    "sv": Language("och att är för på av inte det som ett från efter ska", borrowed=True),
    "tl": Language(
        sure="ang ng mga sa na ay naman po ako kayo natin lahat yung nga",
        doubtful="lang din rin ka ko mo",
        borrowed=True,
    ),
    "tr": Language("ve bir bu için ile çok daha olarak sonra değil gibi kadar", borrowed=True),
    "uk": Language("що це від як та які який вже після є її його", borrowed=True),
    "ur": Language("ہے ہیں کے کی کا میں سے نے کو اور", borrowed=True),
    "vi": Language("và của là có không được những các với này đã một", borrowed=True),
    "ja": Language(
        sure="""ありま ありません ください くだ さい しました しま ている てい おりま ござい いただ いただき なりま
        いたし ません でしょう""",
        borrowed=True,
    ),
    "zh": Language(
        sure="""我的 你的 他的 她的 真的 没有 不要 不能 不会 不是 原来 一个 这是 也是 都是 有多 到底 应该 可能 已经
        非常 现在 是不是 沒有 不會 原來 一個 這是 這個 這些 這樣 那個 我們 你們 他們 什麼 怎麼 為什麼 因為 對於 關於
        還是 還有 應該 已經 現在 雖然""",
        borrowed=True,
    ),
    **dict.fromkeys(("ar", "bn", "el", "he", "hi", "ko", "th"), Language(borrowed=True)),
}

OWN_SCRIPT = ("ar", "bn", "el", "he", "hi", "ja", "ko", "th", "zh")
CODES = tuple(STOP_WORDS)
LANGUAGES = ("auto", *sorted(CODES))
"""The values of the `language` setting: "auto", or an ISO 639-1 code."""
