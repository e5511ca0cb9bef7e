"""Who does what to whom, from the tracks of one video.

Nearness is judged on the ground. Two entities are compared within one frame, so the camera's motion does not touch the
gap between them; it matters only for which of the two changes it. Contact is never measured, only ruled out.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations

from motionatlas_dagster.facts import Fact
from motionatlas_dagster.facts.relation import Relation
from motionatlas_dagster.motion.relations import company, gaps, hiding, ruled_out
from motionatlas_dagster.motion.relations.ground import stand_on_ground
from motionatlas_dagster.motion.relations.neighbours import near_in_the_picture, near_on_the_ground
from motionatlas_dagster.motion.relations.pair import pairs_of
from motionatlas_dagster.motion.relations.sightings import Party, Shot, shots_with
from motionatlas_dagster.motion.travel import stays_in_place

__all__ = ["FEW", "Party", "examine", "find_relations"]

FEW = 8
"""Among so few entities every pair is examined, and among more only neighbours."""


def examine(parties: Sequence[Party]) -> list[Relation]:
    """What the tracks show and what they rule out, in order of their start. The order of `parties` does not matter."""
    shots = shots_with(sorted(parties, key=lambda party: party.entity_id)) if len(parties) > 1 else ()
    trajectories = {party.entity_id: party.trajectory for party in parties}
    stays = cache(lambda entity_id: stays_in_place(trajectories[entity_id]))
    return sorted((each for shot in shots for each in _in_shot(shot, stays)), key=lambda each: (each.start_time, each))


def find_relations(parties: Sequence[Party]) -> dict[str, list[Fact]]:
    """By entity id, facts of the attribute `relation`. Read: the entity follows `other_id`."""
    found: dict[str, list[Fact]] = {party.entity_id: [] for party in parties}
    for each in (each for each in examine(parties) if not each.ruled_out):
        found[each.actor_id].append(each.fact)
    return found


def _in_shot(shot: Shot, stays: Callable[[str], bool]) -> Iterator[Relation]:
    """A box that loses its feet behind something seems to leap away, so what stays in place is never said to travel."""
    ground, ids = stand_on_ground(shot), [each.entity_id for each in shot.sightings]
    for first, second in combinations(range(len(ids)), 2) if len(ids) <= FEW else near_on_the_ground(ground):
        pairs = list(pairs_of(shot, ground, first, second))
        yield from ruled_out.by_distance(shot, first, second, pairs)
        for pair in pairs:
            for one, other, view in ((first, second, pair), (second, first, pair.swapped())):
                for fact in filter(None, (*gaps.read(view), *company.read(view))):
                    movers = {"meets": (), "moves_with": (one, other)}.get(fact.value, (one,))
                    if any(stays(ids[each]) for each in movers):
                        continue
                    yield (found := Relation.of(ids[one], ids[other], fact))
                    yield from ruled_out.by_relation(found, view)
    for other, neighbours in near_in_the_picture(shot).items():
        for one, hidden in hiding.read(shot, other, neighbours):
            if hidden:
                yield (found := Relation.of(ids[one], ids[other], hidden))
                yield found.swapped()
