"""A simulated model that writes a checklist for a balloon that goes left, with one planted fault of each kind."""

import re

from tests.server import SERVER_ERROR

MOMENT = "As it crosses the lawn"
# aspect, key, distractors
SOUND = [
    ("spatial", "passes in front of the trees", ["passes behind the hill", "keeps beside the fence", "skirts a pond"]),
    ("parts", "trails its knot below", ["trails its knot ahead", "swings its knot around", "tucks its knot in"]),
    ("kinematics", "follows a straight line", ["follows a zigzag", "follows a wide arc", "follows a spiral"]),
    ("interaction", "brushes the grass", ["bumps a bench", "snags on a branch", "strikes a wall"]),
    ("state", "keeps upright", ["lies on its side", "hangs upside down", "shrivels"]),
    ("camera", "is filmed from knee height", ["is filmed from above", "is filmed from below", "is filmed from afar"]),
]
PLANTED = {
    "wrong way": ("kinematics", "moves to the right", ["hovers", "spins", "wobbles"]),
    "same options": ("state", "stays round", ["Stays round.", "goes flat", "bursts"]),
    "yes or no": ("state", "Yes, it gleams", ["No, it is dull", "Maybe so", "Now and then"]),
    "too few": ("state", "stays taut", ["goes slack"]),
    "no value": ("state", "stays whole", ["bursts", "splits", "None of the above"]),
    "echo": ("spatial", "nears the oak", ["nears the birch", "nears the elm", "nears the pine"]),
    "long key": ("parts", "lets its string trail far out behind in one long lazy curve", ["coils", "snaps", "knots"]),
    "common sense": ("state", "is full of gas", ["is full of sand", "is full of nails", "is full of soup"]),
    "not described": ("interaction", "startles a bird", ["startles a cat", "startles a dog", "startles a child"]),
    "paraphrase": ("interaction", "skims the turf", ["hits a post", "lands in water", "rubs a hedge"]),
    "repeats a measurement": ("kinematics", "moves to the left", ["hovers", "spins", "wobbles"]),
}
EVERY = [*SOUND, *PLANTED.values()]


def sentence(predicate):
    return f"The blue balloon {predicate}."


class Writer:
    def __init__(self):
        self.broken_schema = None

    def __call__(self, seen):
        if seen.schema_name == self.broken_schema:
            return SERVER_ERROR
        return getattr(self, seen.schema_name.lower())(seen.prompt)

    def description(self, prompt):
        told = [(aspect, key) for aspect, key, _ in EVERY if key != PLANTED["not described"][1]]
        aspects = {name: " ".join(sentence(key) for aspect, key in told if aspect == name) for name, _, _ in SOUND}
        return {"moment": MOMENT, **aspects}

    def atomicfacts(self, prompt):
        return {"facts": [{"text": sentence(key), "attribute": "manner", "aspect": aspect} for aspect, key, _ in EVERY]}

    def draft(self, prompt):
        fact = re.search(r"^Fact: (.*)", prompt, re.MULTILINE)[1]
        number, (_, key, others) = next((n, each) for n, each in enumerate(EVERY) if sentence(each[1]) == fact)
        hint = " by the oak" if key == PLANTED["echo"][1] else ""
        key, *distractors = ({"text": text, "statement": sentence(text)} for text in (key, *others))
        question = f"{MOMENT}, what does the blue balloon do{hint} (point {number})?"
        return {"question": question, "key": key, "distractors": distractors, "topic": "The blue balloon moves."}

    def choice(self, prompt):
        """As a judge it finds an option in the description. Blind, it knows of gas, and otherwise always says A."""
        options = dict(re.findall(r"^([A-Z])\. (.*)", prompt, re.MULTILINE))
        described = re.search(r"<description>(.*)</description>", prompt, re.DOTALL)
        known = described[1] if described else sentence("is full of gas")
        fallback = next(letter for letter, text in options.items() if not described or "not mention" in text)
        return {"answer": next((letter for letter, text in options.items() if sentence(text) in known), fallback)}

    def repeats(self, prompt):
        numbers = {key: int(number) for number, key in re.findall(r"^(\d+)\. .* -> (.*)", prompt, re.MULTILINE)}
        return {"duplicates": [{"number": numbers["skims the turf"], "repeats": numbers["brushes the grass"]}]}
