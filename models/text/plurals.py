"""Words that the plural rules in `words` would get wrong."""

# Without its s, each of these would be another word or name.
_NOT_PLURALS = """
news aids arms goods means series species windows
acoustics aerobics aesthetics analytics athletics ceramics civics cosmetics diagnostics dynamics economics electronics
ethics forensics genetics graphics gymnastics hydraulics linguistics logistics mathematics mechanics optics phonetics
physics politics pragmatics robotics semantics statistics
customs futures odds lens mars does times always towards besides sometimes perhaps
hamas texas kansas dallas athens wales leeds philippines andes
adams andreas andrews carlos charles daniels edwards elias evans hans james jonas jones lucas marcos matthews nicolas
owens peters phillips richards roberts rogers simons stevens thomas williams
kurs fels hals mais eins pays cours fonds temps corps fois sans dans vers tres dios
"""
_ADD_S = """
ad id pc tv mp dj ev vm ngo api cpu gpu sku uri kpi taxi ski menu guru bureau emoji wiki alibi safari tsunami nazi
israeli iraqi saudi pakistani somali yemeni
movie cookie selfie zombie rookie calorie brownie goalie hippie hoodie smoothie freebie newbie prairie aussie
cache niche ache headache avalanche tranche moustache mustache
recherche marche branche noche coche classe adresse
"""
_ADD_ES = """
bus gas bias virus bonus campus census status focus surplus alias lens
hero echo veto cargo embargo potato tomato tornado torpedo volcano mosquito
"""
_IRREGULAR = """
men:man women:woman children:child feet:foot teeth:tooth mice:mouse wives:wife knives:knife wolves:wolf thieves:thief
shelves:shelf halves:half crises:crisis analyses:analysis diagnoses:diagnosis hypotheses:hypothesis indices:index
matrices:matrix criteria:criterion phenomena:phenomenon corpora:corpus quizzes:quiz
"""

SINGULARS = (
    {word: word for word in _NOT_PLURALS.split()}
    | {word + "s": word for word in _ADD_S.split()}
    | {word + "es": word for word in _ADD_ES.split()}
    | {word: word for word in _ADD_ES.split()}
    | {plural: singular for plural, _, singular in (pair.partition(":") for pair in _IRREGULAR.split())}
)
