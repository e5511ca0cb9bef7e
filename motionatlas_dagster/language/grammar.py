"""How a subject is called once it has been named, and verbs that agree with it."""

import re
from dataclasses import dataclass
from typing import Self

from motionatlas_dagster.language.subject import COLOUR, again, is_person, named

_AFTER_THE_HEAD = re.compile(r" (?:in|on|at|with|of|by|near|wearing|holding|riding|that|which|who)\b.*")
_TWO_THINGS = re.compile(rf"(?:^| )(?!(?:{COLOUR}) )[\w-]+ and (?:(?:its|the|an?|his|her|their) .+|[\w-]+)$")
_MANY = re.compile(r"(?:[^sui']s|people|men|children|geese|mice|cattle|^they)$")
_HE = re.compile(r"(?:\bman|[^ou]man|boy|guy|father)$")
_SHE = re.compile(r"(?:woman|girl|lady|mother)$")
_PERSON_OR_THING = re.compile(r"[eo]r$")


@dataclass(frozen=True)
class Referent:
    """Some words for the entity, as a sentence's subject and as its object."""

    words: str
    as_object: str
    plural: bool

    @classmethod
    def named(cls, subject: str) -> Self:
        head = _head(subject)
        return cls(subject, cls.pronoun(subject).as_object, bool(_TWO_THINGS.search(head) or _MANY.search(head)))

    @classmethod
    def pronoun(cls, subject: str) -> Self:
        """Or a short name, where the noun could be a person's or a thing's, as "the boxer" could."""
        head = _head(subject)
        many = _TWO_THINGS.search(head) or _MANY.search(head)
        if not many and _SHE.search(head):
            return cls("she", "her", False)
        if not many and _HE.search(head) and is_person(head):
            return cls("he", "him", False)
        if many or is_person(head):
            return cls("they", "them", True)
        return cls(again(subject), again(subject), False) if _PERSON_OR_THING.search(head) else cls("it", "it", False)

    def agreeing(self, predicate: str) -> str:
        """`predicate` starts with a verb in the third person singular."""
        if not self.plural:
            return predicate
        verb, rest = re.findall(r"(\w*)(.*)", predicate, re.DOTALL)[0]
        irregular = {"is": "are", "has": "have", "was": "were", "goes": "go", "does": "do"}
        return str(irregular.get(verb) or re.sub(r"(?:(?<=ss)e|(?<=[cs]h)e)?s$", "", verb)) + rest


def may_be_a_person(label: str) -> bool:
    """An entity with no label may be."""
    return not label or Referent.pronoun(named(label)).words != "it"


def _head(subject: str) -> str:
    return _AFTER_THE_HEAD.sub("", subject.lower())
