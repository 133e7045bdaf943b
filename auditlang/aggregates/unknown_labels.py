"""Whether a label names a group of people, or may only say that their group is not known.

No list can hold every word for the unknown. So the groups are listed instead: where an attribute's labels are of a
familiar kind, such as sexes, races or bands of a number, one that is not of that kind is in doubt.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum


class LabelKind(IntEnum):
    GROUP = 0
    DOUBTFUL = 1  # compared with the others, but never their benchmark
    CODE = 2  # such as U or -99: judged like the unknown, but a standard asks before it leaves one out
    UNKNOWN = 3


_SUBJECT = r"\b(sex|gender|race|ethnicity|ethnic|origin|identity|age|status|information|info|data|value|group)\b"
_ANSWER = "(answer|declare|disclose|identify|provide|report|respond|say|self identify|specify|state)"
_UNKNOWN = (
    "unk|unknown|unspecified|undisclosed|undeclared|unreported|unanswered|unavailable|unstated|missing|refused"
    "|declined?|withheld|no (answer|response)"
    "|not (answered|applicable|asked|available|collected|declared|disclosed|given|known|provided|recorded|reported"
    "|specified|stated)"
    f"|(i )?(declined?|(prefers?|choose|chose) not|(do|does|did) ?n ?o?t (wish|want)) to {_ANSWER}"
)
# Words that often mean it, wherever they stand in a label.
_HINTS = (
    r"unknow\w*|unkn|refus\w*|declin\w*|withh[eo]ld\w*|opt(ed)? ?out|skipped|blank|pending|redacted|suppressed|masked"
    "|un(assigned|categorized|classified|coded|defined|determined|identified|recorded|sure)|indeterminate|confidential"
    "|unable to|(rather|prefers?|choose|chose) not|(do|does|did) ?n ?o?t (know|answer|say)|no ?(response|reply|answer)"
    r"|desconocid\w+|desconhecid\w+|ignorad\w+|inconnue?s?|unbekannt\w*|onbekend|sconosciut\w+|okand|ukjent|ukendt"
    r"|nieznan\w+|неизвестн\w+|sin (dato|especificar|informacion|respuesta)s?|sem (declaracao|informacao|resposta)"
    r"|(keine|ohne) angaben?|prefiero no|nao (declarad|informad)\w+|sans reponse"
    r"|\w*(不明|不詳|不详|未知|未回答|無回答)\w*"
)
_PLACEHOLDER = r"[\s?.*_–—/()-]*|no (data|information)|xx+|uu+|zz+|#?n[/.][adrs]\.?|ns/nc|dnr|pnts|tbd|\W?(nan|null)\W?"
_SPARE_LETTERS = {"U", "X", "Z"}
_CODE = r"[\s?.*_–—-]+|-[1-9]|-?9+[789]"
_AMOUNTS = "one two few some several many more low medium high mild moderate severe small large"  # 0 is one of these
# To be without one of these is to be in a group.
_TRAITS = r"(disab|impair|relig|faith|veteran|militar|citizen|marri|child|depend|pregnan|employ|insur|qualif|degree)\w*"
_NEGATIONS = {"no", "non", "not", "without"}
_FILLERS = {*_NEGATIONS, "a", "alone", "an", "and", "any", "of", "only", "or", "some", "with"}
_REST = {"other", "others", "another", "both", "joint", "mixed", "multiple"}

_SEXES = (
    "m f male males female females man men woman women boy boys girl girls hombre hombres mujer mujeres masculino "
    "femenino feminino homme hommes femme femmes masculin feminin mann frau mannlich weiblich 男 女 男性 女性"
)
_GENDERS = (
    "w h d nb nonbinary binary binario binaire trans transgender cis cisgender intersex genderqueer genderfluid fluid "
    "agender conforming nonconforming spirit diverse divers"
)
_RACES = "white whites black blacks caucasian african hispanic latino latina latinx asian minority"
_PEOPLES = (
    "american indian alaska alaskan native hawaiian pacific islander indigenous aboriginal eastern arab european "
    "caribbean british irish chinese filipino japanese korean vietnamese pakistani bangladeshi mexican puerto cuban "
    "hmong somali samoan chamorro maori pasifika inuit metis nations roma traveller jewish brown color colour coloured "
    "races multi multiracial biracial aian nhpi nhopi aapi api mena nh bipoc poc bame"
)
_SYNONYMS = (
    {"f", "female", "females", "woman", "women"},
    {"m", "male", "males", "man", "men"},
    {"white", "whites", "caucasian"},
    {"black", "blacks", "african american", "black or african american"},
    {"hispanic", "latino", "hispanic or latino", "hispanic latino"},
)
_SEVERAL = r"\b(two|2) (or )?more\b|\bmore than one\b|^2$|^(any |some )?(an)?other\b|^mixed\b"
# Each kind has the words that show it, two labels of which must occur, and the further words that its labels may hold.
_KINDS = [
    (set(signs.split()), set(further.split()))
    for signs, further in (
        (_SEXES, _GENDERS),
        (_RACES, _PEOPLES),
        ("w b wh bl", "a h i l o p as hi ai pi nh"),
        ("yes no y n true false", ""),
    )
]


def words_of(label: str) -> list[str]:
    """In lower case, without accents, and without those that only repeat what the attribute is."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", label) if not unicodedata.combining(char))
    return re.sub(_SUBJECT, "", " ".join(re.findall(r"[^\W_]+", letters.casefold()))).split()


def synonyms(labels: Sequence[str]) -> list[str]:
    """Labels that plainly name one group, as where two systems' exports were stacked."""
    found = ([label for label in labels if " ".join(words_of(label)) in names] for names in _SYNONYMS)
    return next((same for same in found if len(same) > 1), [])


def label_kinds(labels: Sequence[str], declared: Collection[str] = (), attribute: str = "") -> list[LabelKind]:
    """Of each of an attribute's labels. Those that the spec has `declared` to be groups are groups."""
    words = {label: words_of(label) for label in labels}
    unknown = {label for label in labels if re.fullmatch(_UNKNOWN, " ".join(words[label]))}
    doubtful = set(_doubtful({label: words[label] for label in labels if label not in unknown}, attribute))
    found = dict.fromkeys(doubtful, LabelKind.DOUBTFUL) | dict.fromkeys(_codes(words, unknown), LabelKind.CODE)
    found |= dict.fromkeys(unknown, LabelKind.UNKNOWN)
    return [LabelKind.GROUP if label in declared else found.get(label, LabelKind.GROUP) for label in labels]


def _codes(words: dict[str, list[str]], unknown: Collection[str]) -> list[str]:
    """Signs and numbers beside two or more words, and 99 or -9 beside a run of numbers."""
    signs = [label for label in words if re.fullmatch(f"{_CODE}|0|u", label, re.IGNORECASE)]
    if not signs:
        return []
    rest = {label: held for label, held in words.items() if label not in signs and label not in unknown}
    if len(rest) < 2 or not all(any(map(str.isalpha, label)) for label in rest):
        return [label for label in _spare_codes(words) if re.fullmatch("-9+|9{2,}", label)]
    is_counted = any(re.match(r"\W*[0-9]", label) or set(_AMOUNTS.split()) & set(held) for label, held in rest.items())
    is_lettered = min(map(len, rest)) == 1 and not any(
        sum(_is_among(held, kind) for held in rest.values()) > 1 for kind, _ in _KINDS
    )
    real = {"0"} if is_counted else set()
    return [label for label in signs if label not in real and not (is_lettered and label.upper() in ("0", "U"))]


def _doubtful(words: dict[str, list[str]], attribute: str) -> Iterator[str]:
    yield from (label for label in words if re.search(rf"\b({_UNKNOWN}|{_HINTS})\b", " ".join(words[label])))
    yield from (label for label in words if re.fullmatch(_PLACEHOLDER, label, re.IGNORECASE))
    yield from _spare_codes(words)
    yield from _spare_letters(words)
    affirmed = [set(held) for held in words.values() if _NEGATIONS.isdisjoint(held)]
    # "Not captured" denies nothing that another label says.
    denials = (label for label in words if len(affirmed) > 1 and _NEGATIONS.intersection(words[label][:1]))
    yield from (label for label in denials if not _is_about(words[label], [*affirmed, set(words_of(attribute))]))
    if familiar := _familiar(words):
        yield from (label for label in words if label not in familiar and not _is_the_rest(words[label]))


def _is_the_rest(words: list[str]) -> bool:
    return _is_among(words, _REST) or bool(re.search(_SEVERAL, " ".join(words)))


def _familiar(words: dict[str, list[str]]) -> set[str]:
    """The labels that are of the attribute's kind, if it has one that can be told."""
    for signs, further in _KINDS:
        fitting = {label for label in words if _is_among(words[label], signs | further | _REST)}
        showing = [label for label in fitting if not signs.isdisjoint(words[label])]
        # A long list of codes holds F and M by chance.
        if len(showing) > 1 and (2 * len(fitting) >= len(words) or max(map(len, showing)) > 2):
            named = {word for word in signs | further if len(word) > 3}  # one is enough, as in "Asian-Pac-Islander"
            return fitting | {label for label in words if named.intersection(words[label])}
    bands = {label for label in words if re.search("[0-9]", label)}
    codes = {label for label in words if len(label) <= 3 and label.isupper()}
    # "Veteran" and "Not a veteran" leave room for nobody else.
    opposed = {frozenset(phrase) - _FILLERS for phrase in words.values() if _NEGATIONS.intersection(phrase)}
    opposed &= {frozenset(phrase) - _FILLERS for phrase in words.values() if _NEGATIONS.isdisjoint(phrase)}
    sides = {label for label in words if any(subject and subject <= set(words[label]) for subject in opposed)}
    if len(bands) > 1 and 2 * len(bands) >= len(words):
        return bands
    codes = codes if len(set(map(len, codes))) == 1 else set()  # "UK" and "USA" are names
    return next((alike for alike in (codes, sides) if len(alike) > 1 and 2 * len(alike) > len(words)), set())


def _is_about(denial: list[str], affirmed: list[set[str]]) -> bool:
    subject = set(denial) - _FILLERS
    known = [*affirmed, *(signs | further for signs, further in _KINDS[:2])]
    is_trait = any(re.fullmatch(_TRAITS, word) for word in subject)
    return denial == ["no"] or is_trait or any(subject & words for words in known)


def _is_among(words: list[str], known: set[str]) -> bool:
    return not known.isdisjoint(words) and set(words) <= known | _FILLERS


def _spare_letters(labels: Collection[str]) -> list[str]:
    """Such as U or X, unless the letter is one of a run."""
    letters = {label.upper(): label for label in labels if len(label) == 1 and label.isascii()}
    spare = sorted(_SPARE_LETTERS & letters.keys())
    return [letters[letter] for letter in spare if not {chr(ord(letter) - 1), chr(ord(letter) + 1)} & letters.keys()]


def _spare_codes(labels: Collection[str]) -> list[str]:
    """Such as 9 or -1 beside 1 and 2, or 99 beside words."""
    codes = {int(label): label for label in labels if re.fullmatch("-?[0-9]{1,9}", label)}
    spare = {code for code in codes if re.fullmatch("-[0-9]+|9*[789]", str(code))}
    usual = codes.keys() - spare
    if not any(re.search("[0-9]", label) for label in set(labels) - {codes[code] for code in spare}):
        return [codes[code] for code in spare] if len(labels) - len(spare) > 1 else []
    if len(usual) < 2 or 2 * len(usual) < len(labels):
        return []
    run = max(usual)
    while run + 1 in codes:
        run += 1
    return [codes[code] for code in spare if code > run or (code < 0 and code + 1 not in usual)]
